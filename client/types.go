package client

import (
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/tokens"
)

// The types of requests and answers are the daemon's own. Its OpenAPI file describes their fields.

// What many areas share.
type (
	// Text is a string that may hold any bytes, as a file's name may. Convert it with string().
	Text = rawtext.String
	// Duration holds a time.Duration, and Lifetime is one in which zero means for ever.
	Duration = api.Duration
	Lifetime = api.Lifetime
	// Size is a number of bytes.
	Size = api.Size
	// Ref selects a workspace and a Tree in it: a branch or a snapshot.
	Ref  = api.Ref
	Tree = api.Tree
)

// Files and search.
type (
	// Info describes a file, a folder or another node, of some Type.
	Info = api.Info
	Type = api.Type
	// Conditions say which versions of a file a call is for.
	Conditions = api.Conditions
	// Replacement is one change of an edit, and Edited the outcome.
	Replacement = api.Replacement
	Edited      = api.Edited
	FindOptions = api.FindOptions
	GrepOptions = api.GrepOptions
	// Match is a line that Grep has found.
	Match = api.Match
	Share = api.Share
)

// Workspaces.
type (
	// Creation says what a new workspace starts with.
	Creation = api.Creation
	// Summary is an item of the list of workspaces, and WorkspaceStatus says more of one.
	Summary          = api.Summary
	WorkspaceStatus  = api.WorkspaceStatus
	DeletedWorkspace = api.DeletedWorkspace
	Properties       = api.Properties
	Labels           = api.Labels
	LabelChanges     = api.LabelChanges
	Quota            = api.Quota
	Replication      = api.Replication
	Upgrade          = api.Upgrade
)

// History.
type (
	LogEntry      = api.LogEntry
	Branch        = api.Branch
	DeletedBranch = api.DeletedBranch
	Checkpoint    = api.Checkpoint
	Difference    = api.Difference
	Conflict      = api.Conflict
	// Made, Merged, Restored and Reverted are the outcomes of an undelete, a merge, a restore and an undo.
	Made     = api.Made
	Merged   = api.Merged
	Restored = api.Restored
	Reverted = api.Reverted
)

// Review and apply.
type (
	// Selection says which of a tree's changes are meant. The zero one means all that git does not ignore.
	Selection     = api.Selection
	Review        = api.Review
	ReviewOptions = api.ReviewOptions
	ReviewSummary = api.ReviewSummary
	FileChange    = api.FileChange
	Commit        = api.Commit
	LeftOut       = api.LeftOut
	ApplyOptions  = api.ApplyOptions
	Applied       = api.Applied
	AppliedFile   = api.AppliedFile
	ApplyConflict = api.ApplyConflict
	Hunk          = api.Hunk
	RefChange     = api.RefChange
)

// Runs.
type (
	RunRequest = api.RunRequest
	RunRecord  = api.RunRecord
	RunSynced  = api.RunSynced
	RunChanges = api.RunChanges
	// RunEvent is an item of a run's stream, which may have a Piece of its output.
	RunEvent     = api.RunEvent
	Piece        = api.Piece
	Backend      = api.Backend
	Confinement  = api.Confinement
	TerminalSize = api.TerminalSize
)

// Events.
type (
	Event     = api.Event
	TreeState = api.TreeState
)

// Tokens.
type (
	Token        = tokens.Token
	TokenRequest = tokens.Request
	// NewToken is a Token with its secret, which is given only once.
	NewToken = tokens.Made
	Identity = api.Identity
	Scope    = tokens.Scope
	Limits   = tokens.Limits
)

// The daemon's Status, and its parts.
type (
	Status          = api.Status
	Hello           = api.Hello
	Mount           = api.Mount
	Export          = api.Export
	ExportSpec      = api.ExportSpec
	Mirror          = api.Mirror
	MirrorSpec      = api.MirrorSpec
	MirrorRemarks   = api.MirrorRemarks
	SyncConflict    = api.SyncConflict
	Bucket          = api.Bucket
	Backfill        = api.Backfill
	BackfillFailure = api.BackfillFailure
	Stranded        = api.Stranded
)
