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
	// Duration holds a time.Duration.
	Duration = api.Duration
	// Lifetime is how long something is kept. Zero means for ever.
	Lifetime = api.Lifetime
	// Size is a number of bytes.
	Size = api.Size
	// Ref selects a workspace, and a Tree in it.
	Ref = api.Ref
	// Tree names a branch or a snapshot. The zero Tree is the main branch.
	Tree = api.Tree
)

// Files and search.
type (
	// Info describes a file, a folder or another node.
	Info = api.Info
	// Type is the kind of a node.
	Type = api.Type
	// Conditions say which versions of a file a call is for.
	Conditions = api.Conditions
	// Replacement is one change of an edit.
	Replacement = api.Replacement
	// Edited is the outcome of an edit.
	Edited = api.Edited
	// FindOptions narrow a search by name. The zero value matches everything.
	FindOptions = api.FindOptions
	// GrepOptions say what text to search for, and in which files.
	GrepOptions = api.GrepOptions
	// Match is a line that Grep has found.
	Match = api.Match
	// Share describes a share link.
	Share = api.Share
)

// Workspaces.
type (
	// Creation says what a new workspace starts with.
	Creation = api.Creation
	// Summary is an item of the list of workspaces.
	Summary = api.Summary
	// WorkspaceStatus describes one workspace in full.
	WorkspaceStatus = api.WorkspaceStatus
	// DeletedWorkspace is a workspace in the trash.
	DeletedWorkspace = api.DeletedWorkspace
	// Properties are a workspace's labels and its expiry.
	Properties = api.Properties
	// Labels are keys and values by which workspaces are found.
	Labels = api.Labels
	// LabelChanges sets labels, and removes those that are nil.
	LabelChanges = api.LabelChanges
	// Quota is how much a workspace may take, and how much it does.
	Quota = api.Quota
	// Replication is how a workspace stands with its replica.
	Replication = api.Replication
	// Upgrade is how far the rewriting of a workspace in a newer format has got.
	Upgrade = api.Upgrade
)

// History.
type (
	// LogEntry describes a branch or a snapshot.
	LogEntry = api.LogEntry
	// Branch describes a forked branch, and its work.
	Branch = api.Branch
	// DeletedBranch is one that can be brought back.
	DeletedBranch = api.DeletedBranch
	// Checkpoint is a state of a branch that is kept so that the next step can be undone.
	Checkpoint = api.Checkpoint
	// Difference is a path in which two trees differ.
	Difference = api.Difference
	// Conflict is a path that both sides have changed.
	Conflict = api.Conflict
	// Made names a branch that has been brought back.
	Made = api.Made
	// Merged is the outcome of a merge.
	Merged = api.Merged
	// Restored is the outcome of a restore.
	Restored = api.Restored
	// Reverted is the outcome of an undo, a redo, or a restore of some paths.
	Reverted = api.Reverted
)

// Review and apply.
type (
	// Selection says which of a tree's changes are meant. The zero one means all that git does not ignore.
	Selection = api.Selection
	// Review is what a tree has changed since it was forked or last applied.
	Review = api.Review
	// ReviewOptions say how much of a review is asked for.
	ReviewOptions = api.ReviewOptions
	// ReviewSummary is a review in numbers.
	ReviewSummary = api.ReviewSummary
	// FileChange is one file of a Review.
	FileChange = api.FileChange
	// Commit is a git commit.
	Commit = api.Commit
	// LeftOut sums up the changes that are not shown, or not applied.
	LeftOut = api.LeftOut
	// ApplyOptions say what an apply brings, and what it does about conflicts.
	ApplyOptions = api.ApplyOptions
	// Applied is the outcome of an apply.
	Applied = api.Applied
	// AppliedFile is a path that an apply changes.
	AppliedFile = api.AppliedFile
	// ApplyConflict is a path whose two sides do not go together.
	ApplyConflict = api.ApplyConflict
	// Hunk is what the two sides have at one place in a text.
	Hunk = api.Hunk
	// RefChange is what an apply does about a git ref.
	RefChange = api.RefChange
)

// Runs.
type (
	// RunRequest asks for a run.
	RunRequest = api.RunRequest
	// RunRecord describes a run.
	RunRecord = api.RunRecord
	// RunSynced says how the changes of a run on a mirror came back.
	RunSynced = api.RunSynced
	// RunChanges sums up what a run has changed.
	RunChanges = api.RunChanges
	// RunEvent is an item of a run's stream.
	RunEvent = api.RunEvent
	// Piece is some of a run's output.
	Piece = api.Piece
	// Backend is a named way to run code.
	Backend = api.Backend
	// Confinement is what keeps code within its backend's rights.
	Confinement = api.Confinement
	// TerminalSize is in characters.
	TerminalSize = api.TerminalSize
)

// Events.
type (
	// Event tells of something that has happened to a workspace.
	Event = api.Event
	// TreeState is a tree after a commit.
	TreeState = api.TreeState
)

// Tokens.
type (
	// Token says what the bearer of a secret may do.
	Token = tokens.Token
	// TokenRequest asks for a token.
	TokenRequest = tokens.Request
	// NewToken is a Token with its secret, which is given only once.
	NewToken = tokens.Made
	// Identity says what a client may do.
	Identity = api.Identity
	// Scope names a set of rights.
	Scope = tokens.Scope
	// Limits bound what a tenant's tokens do together.
	Limits = tokens.Limits
)

// The daemon's Status, and its parts.
type (
	// Status describes a daemon.
	Status = api.Status
	// Hello has a daemon's version and process.
	Hello = api.Hello
	// Mount is a folder of the host that shows a tree.
	Mount = api.Mount
	// Export is a tree that is served over NFS.
	Export = api.Export
	// ExportSpec is what was asked of an Export.
	ExportSpec = api.ExportSpec
	// Mirror is a local copy of a tree that is kept in step.
	Mirror = api.Mirror
	// MirrorSpec is what was asked of a Mirror.
	MirrorSpec = api.MirrorSpec
	// MirrorRemarks say how a Mirror's start went.
	MirrorRemarks = api.MirrorRemarks
	// SyncConflict is a path that a mirror and its authority have both changed.
	SyncConflict = api.SyncConflict
	// Bucket is where a daemon replicates to.
	Bucket = api.Bucket
	// Backfill is the sending of the workspaces that are older than the replica.
	Backfill = api.Backfill
	// BackfillFailure is a workspace that could not be sent.
	BackfillFailure = api.BackfillFailure
	// Stranded is a mount that waits to come back after a crash.
	Stranded = api.Stranded
)
