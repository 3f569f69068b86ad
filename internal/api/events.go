package api

import (
	"time"
)

// MediaEvents is the media type of server-sent events.
const MediaEvents = "text/event-stream"

// The types of Event. A stream begins with EventReady or EventReset.
const (
	EventReady            = "ready"
	EventReset            = "reset"
	EventWorkspaceCreated = "workspace_created"
	EventWorkspaceDeleted = "workspace_deleted"
	EventTreeChanged      = "tree_changed"
	EventBranchCreated    = "branch_created"
	EventBranchDeleted    = "branch_deleted"
	EventSnapshotCreated  = "snapshot_created"
	EventSnapshotDeleted  = "snapshot_deleted"
	EventRunStarted       = "run_started"
	EventRunEnded         = "run_ended"
)

// The reasons for an EventReset.
const (
	ResetUnknownID = "unknown_id" // the daemon has restarted, or another gave the id
	ResetBehind    = "behind"     // the events that follow the id are no longer kept
	ResetReplaced  = "replaced"   // one workspace's file has come from elsewhere, as from its replica
)

// Event is an item of the stream that covers many workspaces.
type Event struct {
	// ID resumes the stream after this event.
	ID   string    `json:"id"`
	Type string    `json:"type"`
	Time time.Time `json:"time"`

	Workspace string `json:"workspace,omitempty"`
	// Branch and Snapshot name the tree. A snapshot that was taken of a branch has both.
	Branch   string `json:"branch,omitempty"`
	Snapshot string `json:"snapshot,omitempty"`
	// From is what a new tree was made from, as the WS of a route.
	From string `json:"from,omitempty"`
	*TreeState
	// Run has no result, conflicts or gaps, and only the start of its source and its error.
	Run *RunRecord `json:"run,omitempty"`

	// Reason and Reread come with EventReset. Reread has the routes that give what may have been missed,
	// of Workspace if that is set, and otherwise of all.
	Reason string   `json:"reason,omitempty"`
	Reread []string `json:"reread,omitempty"`
	// Fleet says, with EventReady and EventReset, that other daemons may have events of the same workspaces.
	Fleet bool `json:"fleet,omitempty"`
}

// Reset returns the event which says that others may have been missed.
func Reset(reason string) Event {
	const ws = "/v1/workspaces/{ws}"
	return Event{Type: EventReset, Reason: reason, Reread: []string{"/v1/workspaces", ws + "/trees", ws + "/runs", ws + "/changes"}}
}

// TreeState is a tree after a commit.
type TreeState struct {
	// Rev and Epoch are as the change feed takes them.
	Rev          uint64 `json:"rev"`
	Epoch        string `json:"epoch"`
	Nodes        int64  `json:"nodes"`
	LogicalBytes int64  `json:"logical_bytes"`
}

// Ref selects the event's tree, or its workspace if it has none.
func (e Event) Ref() Ref {
	return Ref{Name: e.Workspace, Tree: Tree{Branch: e.Branch, Snapshot: e.Snapshot}}
}
