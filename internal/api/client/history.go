package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
)

// Snapshot keeps the tree as it is now, under a new name.
func (w Workspace) Snapshot(ctx context.Context, name string) (api.Made, error) {
	return fetch[api.Made](ctx, w.c, w.request(http.MethodPost, "/snapshot", url.Values{"name": {name}}))
}

// Fork starts a branch from the tree.
func (w Workspace) Fork(ctx context.Context, name string) (api.Made, error) {
	return fetch[api.Made](ctx, w.c, w.request(http.MethodPost, "/fork", url.Values{"name": {name}}))
}

// Origin returns the branch that the tree came from.
func (w Workspace) Origin(ctx context.Context) (string, error) {
	origin, err := fetch[api.Origin](ctx, w.c, w.request(http.MethodGet, "/origin", nil))
	return origin.Branch, err
}

// Log describes the workspace's branches and snapshots.
func (w Workspace) Log(ctx context.Context) ([]api.LogEntry, error) {
	return fetch[[]api.LogEntry](ctx, w.c, w.request(http.MethodGet, "/log", nil))
}

// Trees lists the branches as ":NAME" and the snapshots as "@NAME" or ":BRANCH@NAME".
func (w Workspace) Trees(ctx context.Context) ([]string, error) {
	return fetch[[]string](ctx, w.c, w.request(http.MethodGet, "/trees", nil))
}

// Diff lists what it takes to get from the tree to another.
func (w Workspace) Diff(ctx context.Context, to api.Ref, emit func(api.Difference) error) error {
	return fetchLines(ctx, w.c, w.request(http.MethodGet, "/diff", url.Values{"to": {to.String()}}), emit)
}

// Patch passes the same to read, as a patch for git.
func (w Workspace) Patch(ctx context.Context, to api.Ref, read func(io.Reader) error) error {
	return w.c.send(ctx, w.request(http.MethodGet, "/patch", url.Values{"to": {to.String()}}), read)
}

// Restore makes the branch hold what a snapshot does.
func (w Workspace) Restore(ctx context.Context, snapshot string) (api.Restored, error) {
	return fetch[api.Restored](ctx, w.c, w.request(http.MethodPost, "/restore", url.Values{"snapshot": {snapshot}}))
}

// Merge brings another tree's changes into the branch. prefer may be empty.
func (w Workspace) Merge(ctx context.Context, from api.Ref, prefer string) (api.Merged, error) {
	return fetch[api.Merged](ctx, w.c, w.request(http.MethodPost, "/merge", url.Values{"from": {from.String()}, "prefer": {prefer}}))
}
