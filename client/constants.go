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

// The values of a Piece's Stream.
const (
	StreamStdout = api.Stdout
	StreamStderr = api.Stderr
)

// StatusMerged is the Status of an AppliedFile that has got the lines of both sides. Its others are a Difference's.
const StatusMerged = api.StatusMerged

// The values of an ApplyConflict's Settled, beside PreferFrom and PreferInto.
const (
	SettledMarkers = api.SettledMarkers
	SettledBoth    = api.SettledBoth
)

// The values of a RefChange's Outcome.
const (
	RefCreated = api.RefCreated
	RefMoved   = api.RefMoved
	RefKept    = api.RefKept
	RefJoined  = api.RefJoined
	RefBroken  = api.RefBroken
)
