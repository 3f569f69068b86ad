package api

import (
	"time"

	"github.com/durafs/durafs/internal/rawtext"
)

// LogEntry describes a branch or a snapshot.
type LogEntry struct {
	Kind string `json:"kind"` // "branch" or "snapshot"
	Name string `json:"name"`
	// Branch is set for a snapshot whose name was taken. Only WS:BRANCH@NAME selects that one.
	Branch  string    `json:"branch,omitempty"`
	Created time.Time `json:"created"`
	// From is ":BRANCH" or "@SNAPSHOT". It is empty for the main branch.
	From         string `json:"from,omitempty"`
	Nodes        int64  `json:"nodes"`
	LogicalBytes int64  `json:"logical_bytes"`
	// UniqueBytes is the content that no other branch or snapshot has.
	UniqueBytes int64 `json:"unique_bytes"`
}

// Origin is the branch that a tree came from.
type Origin struct {
	Branch string `json:"branch"`
}

// Made is a new snapshot or branch.
type Made struct {
	// Workspace selects it.
	Workspace rawtext.String `json:"workspace"`
	// Micros is how long the daemon took to make it durable.
	Micros int64 `json:"micros"`
}

// The ways in which a path can differ.
const (
	StatusAdded   = "added"
	StatusChanged = "changed"
	StatusRemoved = "removed"
	StatusRenamed = "renamed"
)

// Difference is one path that two trees differ in.
type Difference struct {
	Status  string         `json:"status"`
	Path    rawtext.String `json:"path"`
	OldPath rawtext.String `json:"old_path,omitempty"`
	Type    string         `json:"type"`
	// Modified is set for a path that was renamed and also changed.
	Modified bool `json:"modified,omitempty"`
}

// Restored is the outcome of a restore.
type Restored struct {
	// Undo is the snapshot of what was replaced.
	Undo string `json:"undo"`
	// Of is set if the branch had no snapshot of that name, and got that of an unrelated branch.
	Of string `json:"of,omitempty"`
}

// The sides of a merge.
const (
	PreferFrom = "from"
	PreferInto = "into"
)

// Merged is the outcome of a merge.
type Merged struct {
	// Merged is false if conflicts stopped it, and nothing changed.
	Merged    bool       `json:"merged"`
	Paths     int        `json:"paths"`
	Conflicts []Conflict `json:"conflicts"`
	// Undo is a snapshot of the branch as it was, made if it lost a conflict.
	Undo string `json:"undo,omitempty"`
}

// Conflict is a path that both sides changed, with what each did to it.
type Conflict struct {
	Path rawtext.String `json:"path"`
	From string         `json:"from"`
	Into string         `json:"into"`
}
