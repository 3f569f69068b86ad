package client

import (
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/tokens"
)

// The usual values of an Info's Type.
const (
	TypeFile    = api.TypeFile
	TypeDir     = api.TypeDir
	TypeSymlink = api.TypeSymlink
)

// The values of a Difference's Status.
const (
	StatusAdded   = api.StatusAdded
	StatusChanged = api.StatusChanged
	StatusRemoved = api.StatusRemoved
	StatusRenamed = api.StatusRenamed
)

// The values of a RunRecord's State.
const (
	StateRunning   = api.StateRunning
	StateExited    = api.StateExited
	StateTimedOut  = api.StateTimedOut
	StateCancelled = api.StateCancelled
	StateFailed    = api.StateFailed
)

// The values of a RunEvent's Type.
const (
	RunStarted = api.RunStarted
	RunOutput  = api.RunOutput
	RunWaiting = api.RunWaiting
	RunEnded   = api.RunEnded
)

// The values of an Event's Type. A later daemon may have more.
const (
	EventReady            = api.EventReady
	EventReset            = api.EventReset
	EventWorkspaceCreated = api.EventWorkspaceCreated
	EventWorkspaceDeleted = api.EventWorkspaceDeleted
	EventTreeChanged      = api.EventTreeChanged
	EventBranchCreated    = api.EventBranchCreated
	EventBranchDeleted    = api.EventBranchDeleted
	EventSnapshotCreated  = api.EventSnapshotCreated
	EventSnapshotDeleted  = api.EventSnapshotDeleted
	EventRunStarted       = api.EventRunStarted
	EventRunEnded         = api.EventRunEnded
)

// The scopes of a token.
const (
	ScopeRead    = tokens.ScopeRead
	ScopeWrite   = tokens.ScopeWrite
	ScopeExec    = tokens.ScopeExec
	ScopeHistory = tokens.ScopeHistory
	ScopeAdmin   = tokens.ScopeAdmin
)
