package api

import (
	"time"

	"github.com/durafs/durafs/internal/rawtext"
)

// Stranded is a mount, or a mounted export, that is waiting to come back after a crash.
type Stranded struct {
	Dirs []rawtext.String `json:"dirs"`
	// Warning has the cause, and the ways on.
	Warning rawtext.String `json:"warning"`
}

// Summary is what can be said of a workspace without opening it.
type Summary struct {
	// Name selects the workspace: its name, or its path if it has none.
	Name      rawtext.String   `json:"name"`
	Path      rawtext.String   `json:"path"`
	FileBytes int64            `json:"file_bytes"`
	Modified  time.Time        `json:"modified"`
	Mounts    []rawtext.String `json:"mounts"`
	// Folder is set for a project's workspace, whose main branch follows that folder of the host.
	Folder rawtext.String `json:"folder,omitempty"`
	// Failure is why the last commit failed, while changes wait in memory.
	Failure string      `json:"failure,omitempty"`
	Replica Replication `json:"replica,omitzero"`
	// Outdated is why it is open in an older format.
	Outdated string `json:"outdated,omitempty"`
	// InUse says that a request, a run, a mount or a follower of its changes keeps it open.
	InUse bool `json:"in_use,omitempty"`
	// Upgrade is set while it is being rewritten in the newest format, to be opened.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
	Properties
}

// Upgrade is how far the rewriting of a workspace's file has got.
type Upgrade struct {
	DoneBytes  int64 `json:"done_bytes"`
	TotalBytes int64 `json:"total_bytes"`
}

// WorkspaceStatus describes one workspace.
type WorkspaceStatus struct {
	Summary
	Quota
	PID          int              `json:"pid"`
	Rev          uint64           `json:"rev"`
	Nodes        int64            `json:"nodes"`
	LogicalBytes int64            `json:"logical_bytes"`
	StoredBytes  int64            `json:"stored_bytes"`
	Rows         map[string]int64 `json:"rows"`
}

// CheckReport is the outcome of a check. The workspace is sound if it has no
// problems.
type CheckReport struct {
	Nodes    int64     `json:"nodes"`
	Blobs    int64     `json:"blobs"`
	Bytes    int64     `json:"bytes"`
	Problems []Problem `json:"problems"`
}

// Problem is one piece of damage, with the path that it affects, if any.
type Problem struct {
	// Tree is ":BRANCH" or "@SNAPSHOT", if the path lies in one but main.
	Tree   string         `json:"tree,omitempty"`
	Path   rawtext.String `json:"path,omitempty"`
	Detail rawtext.String `json:"detail"`
	// Mended says that reads put it right, so that nothing is lost.
	Mended bool `json:"mended,omitempty"`
}

// Collected is the outcome of a collection.
type Collected struct {
	Blobs           int64 `json:"blobs"`
	FileBytesBefore int64 `json:"file_bytes_before"`
	FileBytesAfter  int64 `json:"file_bytes_after"`
	// Checkpoints counts those that are still kept, with their content.
	Checkpoints int `json:"checkpoints,omitempty"`
}

// Backup is a finished copy.
type Backup struct {
	Path      rawtext.String `json:"path"`
	FileBytes int64          `json:"file_bytes"`
}
