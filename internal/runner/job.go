package runner

import (
	"context"
	"encoding/json"
	"io"

	"github.com/durafs/durafs/vfscore"
)

// Root is where code sees the workspace, wherever a backend can choose.
const Root = "/workspace"

// Job is code to run, and what it talks to.
type Job struct {
	Source string
	// Input is JSON for a js module's default export, or nil.
	Input json.RawMessage
	// Env has KEY=VALUE pairs, which come after a backend's own defaults.
	Env []string
	// Yield asks for a low priority, which the interpreters give.
	Yield bool
	// None is nil. A read of Stdin may block for ever, so no backend waits for one to return.
	// Stdout and Stderr may be written to from several goroutines.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal, if set, asks for a pseudo-terminal, at which Stdin is typed and which shows on Stdout.
	Terminal *Terminal
}

// Outcome is how code ended by itself.
type Outcome struct {
	// Exit is 128 plus the signal's number, if one ended it.
	Exit int
	// Result is the JSON that a js module's default export returned, or nil.
	Result json.RawMessage
	// Synced is set where the code ran on a mirror, also beside an error.
	Synced
	// Confinement is set by a backend that knows it only once it runs.
	Confinement *Confinement
}

// Target is the tree that a job runs on.
type Target struct {
	Workspace *vfscore.Workspace
	Ref       vfscore.Ref
	Tree      *vfscore.Tree
	// Origin is the branch that Ref was forked from for this run alone, or nil.
	Origin *vfscore.Ref
	// Release is called when a run that has started needs the workspace no more.
	Release func()
}

// Backend runs jobs, for every Spec of its kind.
type Backend interface {
	// Check fails if the backend cannot keep the promises of a Spec here.
	Check(Spec) (Confinement, error)
	// Run returns when nothing of the job can change the tree any more, unless sync is pending.
	// When ctx ends, it kills the job and returns the cause.
	Run(ctx context.Context, spec Spec, target Target, job Job) (Outcome, error)
}
