package api

import (
	"time"

	"github.com/durafs/durafs/internal/rawtext"
)

// ProjectConfig is the name of a project's settings, in its folder.
const ProjectConfig = ".durafs.toml"

// ProjectBackend stands in the record of a run that its client carries out itself, on a project's branch.
const ProjectBackend = "run"

// CauseOwnEdits is that of the checkpoint which parts an apply to a project's folder from what the user does there next.
const CauseOwnEdits = "your own changes in the folder"

// ProjectRun asks for a branch of a folder of the host, in which the client is to run a command.
type ProjectRun struct {
	Folder rawtext.String `json:"folder"`
	// Branch is forked from the folder as it is now, unless it exists. If it is empty, a name is picked.
	Branch string `json:"branch"`
	// Command and Confinement are for the run's record. PID is the client's, from which the command descends.
	Command     rawtext.String `json:"command"`
	Confinement Confinement    `json:"confinement"`
	PID         int            `json:"pid"`
}

// The types of ProjectEvent.
const (
	ProjectCopying = "copying"
	ProjectWarning = "warning"
	// ProjectReady starts the client's turn, which it ends by sending the command's exit status as the run's standard input.
	ProjectReady = "ready"
	// ProjectStop tells the client to end the command.
	ProjectStop  = "stop"
	ProjectEnded = "ended"
)

// ProjectEvent is one line of the answer to a ProjectRun.
type ProjectEvent struct {
	Type string `json:"type"`
	// DoneBytes and TotalBytes say how far the first copy has got.
	DoneBytes  int64          `json:"done_bytes,omitempty"`
	TotalBytes int64          `json:"total_bytes,omitempty"`
	Message    rawtext.String `json:"message,omitempty"`
	// Site is the folder of the host that shows the branch. Forked says that the branch is new.
	Site   rawtext.String `json:"site,omitempty"`
	Forked bool           `json:"forked,omitempty"`
	Run    *RunRecord     `json:"run,omitempty"`
}

// Branch describes one that has been forked, and its work.
type Branch struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	// From is the branch that it came from. If that is gone, the counts are against main.
	From string `json:"from,omitempty"`
	// LastRun is the newest that is under way, or else the newest of all, if there is a record of any.
	LastRun *RunRecord `json:"last_run,omitempty"`
	// These count what a review would show.
	Files        int `json:"files"`
	AddedLines   int `json:"added_lines"`
	RemovedLines int `json:"removed_lines"`
	Commits      int `json:"commits"`
}
