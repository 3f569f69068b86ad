package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api/transport"
)

// selecting takes a selection whose Into, if it has one, is a WS.
func selecting(s Selection) url.Values {
	return url.Values{"into": {s.Into}, "path": s.Paths, "all": transport.Bool(s.All)}
}

// Review describes what the tree has changed since it was forked or last applied.
func (w Workspace) Review(ctx context.Context, s Selection, withPatches bool) (Review, error) {
	query := selecting(s)
	query["patches"] = transport.Bool(withPatches)
	return transport.Fetch[Review](ctx, w.tree().Request(http.MethodGet, "/review", query))
}

// ReviewPatch passes the same to read, as a patch for git. With brief, a binary file is only named.
func (w Workspace) ReviewPatch(ctx context.Context, s Selection, brief bool, read func(io.Reader) error) error {
	query := selecting(s)
	query["brief"] = transport.Bool(brief)
	return transport.Send(ctx, w.tree().Request(http.MethodGet, "/review/patch", query), read)
}

// Apply brings those changes into a branch.
func (w Workspace) Apply(ctx context.Context, opts ApplyOptions) (Applied, error) {
	query := selecting(opts.Selection)
	query["dry_run"], query["markers"], query["prefer"] = transport.Bool(opts.DryRun), transport.Bool(opts.Markers), []string{opts.Prefer}
	return transport.Fetch[Applied](ctx, w.tree().Request(http.MethodPost, "/apply", query))
}
