package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
)

// selecting takes a selection whose Into, if it has one, is a WS.
func selecting(s api.Selection) url.Values {
	return url.Values{"into": {s.Into}, "path": s.Paths, "all": boolean(s.All)}
}

// Review describes what the tree has changed since it was forked or last applied.
func (w Workspace) Review(ctx context.Context, s api.Selection, withPatches bool) (api.Review, error) {
	query := selecting(s)
	query["patches"] = boolean(withPatches)
	return fetch[api.Review](ctx, w.c, w.request(http.MethodGet, "/review", query))
}

// ReviewPatch passes the same to read, as a patch for git. With brief, a binary file is only named.
func (w Workspace) ReviewPatch(ctx context.Context, s api.Selection, brief bool, read func(io.Reader) error) error {
	query := selecting(s)
	query["brief"] = boolean(brief)
	return w.c.send(ctx, w.request(http.MethodGet, "/review/patch", query), read)
}

// Apply brings those changes into a branch.
func (w Workspace) Apply(ctx context.Context, opts api.ApplyOptions) (api.Applied, error) {
	query := selecting(opts.Selection)
	query["dry_run"], query["markers"], query["prefer"] = boolean(opts.DryRun), boolean(opts.Markers), []string{opts.Prefer}
	return fetch[api.Applied](ctx, w.c, w.request(http.MethodPost, "/apply", query))
}
