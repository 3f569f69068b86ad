package api

import (
	"encoding/json"
	"regexp"
	"time"

	"github.com/durafs/durafs/internal/rawtext"
)

// The types of RunEvent.
const (
	RunStarted = "started"
	RunOutput  = "output"
	RunWaiting = "waiting" // keeps a proxy from dropping a silent run
	RunEnded   = "ended"
)

// RunEvent is a line of a run's stream.
type RunEvent struct {
	Type string     `json:"type"`
	Run  *RunRecord `json:"run,omitempty"`
	*Piece
}

// RunRequest asks for a run.
type RunRequest struct {
	// Backend is empty for the default.
	Backend string           `json:"backend,omitempty"`
	Source  rawtext.String   `json:"source"`
	Input   json.RawMessage  `json:"input,omitempty"`
	Env     []rawtext.String `json:"env,omitempty"`
	// Stdin is all of standard input, unless OpenStdin is set: then the run's stdin route takes the rest.
	Stdin     rawtext.String `json:"stdin,omitempty"`
	OpenStdin bool           `json:"open_stdin,omitempty"`
	// Timeout can only be shorter than the backend's.
	Timeout Duration `json:"timeout,omitzero"`
	Atomic  bool     `json:"atomic,omitempty"`
	// Shell is what a native backend runs the source with, by default sh. Dir is the working folder, from the tree's root.
	Shell string         `json:"shell,omitempty"`
	Dir   rawtext.String `json:"dir,omitempty"`
	// Terminal, if set, gives a native run a pseudo-terminal for its standard files. All its output is then Stdout.
	Terminal *TerminalSize `json:"terminal,omitempty"`
	// SaveOutput keeps all of the output for a while after the run. It goes in the query, where an older daemon ignores it.
	SaveOutput bool `json:"-"`
	// Mark is for the run's record. The server sets it.
	Mark string `json:"-"`
	// Yield gives the run a low priority. The server sets it for a tenant that has limits.
	Yield bool `json:"-"`
}

// The shells of a RunRequest.
const (
	ShellSh   = "sh"
	ShellBash = "bash"
)

// bashOnly matches what dash and BusyBox's sh say of bash's syntax.
var bashOnly = regexp.MustCompile(`(?mi)^sh: (\d+: )?(syntax error|bad substitution|(\[\[|source|declare|shopt|pushd|function): not found|set: illegal option)`)

// NeedsBash says whether the output of a run shows that sh has met something which only bash has.
func NeedsBash(output string) bool { return bashOnly.MatchString(output) }

// The states of a run.
const (
	StateRunning   = "running"
	StateExited    = "exited" // by itself, with any status
	StateTimedOut  = "timed_out"
	StateCancelled = "cancelled"
	StateFailed    = "failed"
)

// RunRecord describes a run. A workspace stores its runs as this JSON too.
type RunRecord struct {
	ID      int64  `json:"id"`
	Backend string `json:"backend"`
	// Tree is the branch's name, or @ and the snapshot's.
	Tree string `json:"tree"`
	// Source is its first 4 KiB.
	Source      rawtext.String `json:"source"`
	ReadOnly    bool           `json:"read_only"`
	Atomic      bool           `json:"atomic"`
	Terminal    bool           `json:"terminal,omitempty"`
	Confinement Confinement    `json:"confinement"`
	State       string         `json:"state"`
	Started     time.Time      `json:"started"`
	Ended       time.Time      `json:"ended,omitzero"`
	// Exit is nil while it runs.
	Exit *int `json:"exit"`
	// Error says what went wrong, other than in the code.
	Error       rawtext.String  `json:"error,omitempty"`
	Result      json.RawMessage `json:"result,omitempty"`
	OutputBytes int64           `json:"output_bytes"`
	// Branch has the changes of an atomic run that were neither merged nor dropped.
	Branch string `json:"branch,omitempty"`
	// Mark is a digest of the idempotency key and the request that started it, if it had a key.
	Mark string `json:"mark,omitempty"`
	// Checkpoint has the branch as the run found it, until that expires. A run that cannot write has none.
	Checkpoint string `json:"checkpoint,omitempty"`
	// Changes is set when a run that has a checkpoint ends.
	Changes *RunChanges `json:"changes,omitempty"`
	RunSynced
}

// RunChanges is what differed on a run's branch from its start to its end, whoever wrote it.
type RunChanges struct {
	// Count leaves out the folders that came or went with what they hold. Paths has up to 100 of those counted.
	Count int          `json:"count"`
	Paths []Difference `json:"paths"`
	// TooMany says that thousands differed, so that they were neither counted nor listed.
	TooMany bool `json:"too_many,omitempty"`
}

// RunSynced is how the changes of a run on a mirror came back.
type RunSynced struct {
	// SyncPending says that some may not be in the workspace yet.
	SyncPending bool `json:"sync_pending,omitempty"`
	// Conflicts has paths that changed in the workspace too, during the run.
	Conflicts []rawtext.String `json:"conflicts,omitempty"`
}

// The streams of a run.
const (
	Stdout = "stdout"
	Stderr = "stderr"
)

// Piece is some output.
type Piece struct {
	Stream string `json:"stream"`
	// Offset counts the bytes of both streams before it.
	Offset int64          `json:"offset"`
	Data   rawtext.String `json:"data"`
}
