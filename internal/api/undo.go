package api

import (
	"time"

	"github.com/durafs/durafs/internal/rawtext"
)

// Checkpoint is a state of a branch that is kept for a while, so that what came next can be undone.
type Checkpoint struct {
	// Name selects its files as a snapshot's name does.
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	// Cause says what was about to happen.
	Cause rawtext.String `json:"cause"`
	// Undone says that an undo has gone back past it.
	Undone bool `json:"undone,omitempty"`
}

// Reverted is the outcome of an undo, a redo, or a restore of some paths.
type Reverted struct {
	// To is the checkpoint that an undo or a redo went to.
	To *Checkpoint `json:"to,omitempty"`
	// Paths counts those that it changed, and Kept is the checkpoint of what it replaced.
	Paths int    `json:"paths"`
	Kept  string `json:"kept,omitempty"`
	// Undeleted says that the step which was undone was the branch's delete.
	Undeleted bool `json:"undeleted,omitempty"`
	// InFolder is set for a project's folder, where the step is taken back by merging lines. Conflicts can stop that.
	InFolder *Applied `json:"in_folder,omitempty"`
}

// DeletedBranch is one that can be brought back.
type DeletedBranch struct {
	Name    string    `json:"name"`
	Deleted time.Time `json:"deleted"`
}
