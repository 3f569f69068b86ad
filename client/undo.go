package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api/transport"
)

// Checkpoints lists those of the branch, newest first.
func (w Workspace) Checkpoints(ctx context.Context) ([]Checkpoint, error) {
	return transport.Fetch[[]Checkpoint](ctx, w.tree().Request(http.MethodGet, "/checkpoints", nil))
}

// Undo takes the branch, or some of its paths, back one step.
func (w Workspace) Undo(ctx context.Context, paths []string) (Reverted, error) {
	return transport.Fetch[Reverted](ctx, w.tree().Request(http.MethodPost, "/undo", url.Values{"path": paths}))
}

// Redo undoes the branch's last undo.
func (w Workspace) Redo(ctx context.Context) (Reverted, error) {
	return transport.Fetch[Reverted](ctx, w.tree().Request(http.MethodPost, "/redo", nil))
}

// RestorePaths makes some paths of the branch hold what they do in a snapshot.
func (w Workspace) RestorePaths(ctx context.Context, snapshot string, paths []string) (Reverted, error) {
	return transport.Fetch[Reverted](ctx, w.tree().Request(http.MethodPost, "/restore/paths", url.Values{"snapshot": {snapshot}, "path": paths}))
}

// Undelete brings the branch back, under another name unless that is empty.
func (w Workspace) Undelete(ctx context.Context, as string) (Made, error) {
	return transport.Fetch[Made](ctx, w.tree().Request(http.MethodPost, "/undelete", url.Values{"as": {as}}))
}

// Deleted lists the workspace's branches that can be brought back.
func (w Workspace) Deleted(ctx context.Context) ([]DeletedBranch, error) {
	return transport.Fetch[[]DeletedBranch](ctx, w.tree().Request(http.MethodGet, "/deleted", nil))
}
