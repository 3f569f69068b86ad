package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Snapshot keeps the tree as it is now, under a new name, and returns that snapshot.
func (w Workspace) Snapshot(ctx context.Context, name string) (Workspace, error) {
	return w.make(ctx, "snapshot", name)
}

// Fork starts a branch from the tree, and returns that branch. It copies nothing.
func (w Workspace) Fork(ctx context.Context, name string) (Workspace, error) {
	return w.make(ctx, "fork", name)
}

func (w Workspace) make(ctx context.Context, kind, name string) (Workspace, error) {
	made, err := w.tree().Make(ctx, kind, name)
	if err != nil {
		return Workspace{}, err
	}
	_, tree := api.SplitRef(string(made.Workspace))
	return Workspace(w.tree().Sibling(tree)), nil
}

// Origin returns the branch that the tree came from.
func (w Workspace) Origin(ctx context.Context) (string, error) {
	origin, err := transport.Fetch[api.Origin](ctx, w.tree().Request(http.MethodGet, "/origin", nil))
	return origin.Branch, err
}

// Log describes the workspace's branches and snapshots.
func (w Workspace) Log(ctx context.Context) ([]LogEntry, error) {
	return transport.Fetch[[]LogEntry](ctx, w.tree().Request(http.MethodGet, "/log", nil))
}

// Trees lists the branches as ":NAME" and the snapshots as "@NAME" or ":BRANCH@NAME".
func (w Workspace) Trees(ctx context.Context) ([]string, error) {
	return transport.Fetch[[]string](ctx, w.tree().Request(http.MethodGet, "/trees", nil))
}

// Diff lists what it takes to get from the tree to another.
func (w Workspace) Diff(ctx context.Context, to Workspace, emit func(Difference) error) error {
	return transport.FetchLines(ctx, w.tree().Request(http.MethodGet, "/diff", nil).WithTree("to", to.tree()), emit)
}

// Patch passes the same to read, as a patch for git.
func (w Workspace) Patch(ctx context.Context, to Workspace, read func(io.Reader) error) error {
	return transport.Send(ctx, w.tree().Request(http.MethodGet, "/patch", nil).WithTree("to", to.tree()), read)
}

// Restore makes the branch hold what a snapshot does.
func (w Workspace) Restore(ctx context.Context, snapshot string) (Restored, error) {
	return transport.Fetch[Restored](ctx, w.tree().Request(http.MethodPost, "/restore", url.Values{"snapshot": {snapshot}}))
}

// Merge brings another tree's changes into the branch. prefer may be empty.
func (w Workspace) Merge(ctx context.Context, from Workspace, prefer string) (Merged, error) {
	return transport.Fetch[Merged](ctx, w.tree().Request(http.MethodPost, "/merge", url.Values{"prefer": {prefer}}).WithTree("from", from.tree()))
}

// Branches describes the workspace's branches other than main, oldest first.
func (w Workspace) Branches(ctx context.Context) ([]Branch, error) {
	return transport.Fetch[[]Branch](ctx, w.tree().Request(http.MethodGet, "/branches", nil))
}
