package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
)

// AtCheckpoint returns the same workspace, whose changes of files each start with a checkpoint that has a cause.
func (w Workspace) AtCheckpoint(cause string) Workspace {
	w.cause = cause
	return w
}

// Checkpoints lists those of the branch, newest first.
func (w Workspace) Checkpoints(ctx context.Context) ([]api.Checkpoint, error) {
	return fetch[[]api.Checkpoint](ctx, w.c, w.request(http.MethodGet, "/checkpoints", nil))
}

// Undo takes the branch, or some of its paths, back one step.
func (w Workspace) Undo(ctx context.Context, paths []string) (api.Reverted, error) {
	return fetch[api.Reverted](ctx, w.c, w.request(http.MethodPost, "/undo", url.Values{"path": paths}))
}

// Redo undoes the branch's last undo.
func (w Workspace) Redo(ctx context.Context) (api.Reverted, error) {
	return fetch[api.Reverted](ctx, w.c, w.request(http.MethodPost, "/redo", nil))
}

// RestorePaths makes some paths of the branch hold what they do in a snapshot.
func (w Workspace) RestorePaths(ctx context.Context, snapshot string, paths []string) (api.Reverted, error) {
	return fetch[api.Reverted](ctx, w.c, w.request(http.MethodPost, "/restore/paths", url.Values{"snapshot": {snapshot}, "path": paths}))
}

// Undelete brings the branch back, under another name unless that is empty.
func (w Workspace) Undelete(ctx context.Context, as string) (api.Made, error) {
	return fetch[api.Made](ctx, w.c, w.request(http.MethodPost, "/undelete", url.Values{"as": {as}}))
}

// Deleted lists the workspace's branches that can be brought back.
func (w Workspace) Deleted(ctx context.Context) ([]api.DeletedBranch, error) {
	return fetch[[]api.DeletedBranch](ctx, w.c, w.request(http.MethodGet, "/deleted", nil))
}
