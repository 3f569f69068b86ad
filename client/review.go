package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
	"github.com/durafs/durafs/internal/rawtext"
)

// The sides of a changed file, for [Workspace.ReviewFile].
const (
	SideOld = api.SideOld
	SideNew = api.SideNew
)

// The sides that can win a conflict: the tree that is applied, and the branch that takes it.
const (
	PreferFrom = api.PreferFrom
	PreferInto = api.PreferInto
)

// selecting has only what is set, so that a route refuses what it cannot take.
func selecting(s Selection) url.Values {
	query := url.Values{"into": {s.Into}, "path": s.Paths, "all": transport.Bool(s.All), "version": {s.Version}}
	if s.Against != "" {
		query.Set("against", s.Against)
	}
	if s.Exact {
		query["exact"] = transport.Bool(true)
	}
	return query
}

// Review describes what the tree has changed since it was forked or last applied.
func (w Workspace) Review(ctx context.Context, s Selection, opts ReviewOptions) (Review, error) {
	query := selecting(s)
	query["patches"], query["names_only"], query["cursor"] = transport.Bool(opts.Patches), transport.Bool(opts.NamesOnly), []string{opts.Cursor}
	if opts.Limit != 0 {
		query["limit"] = transport.Decimal(opts.Limit)
	}
	return transport.Fetch[Review](ctx, w.tree().Request(http.MethodGet, "/review", query))
}

// ReviewPatch passes the same to read, as a patch for git. With brief, a binary file is only named.
func (w Workspace) ReviewPatch(ctx context.Context, s Selection, brief bool, read func(io.Reader) error) error {
	query := selecting(s)
	query["brief"] = transport.Bool(brief)
	return transport.Send(ctx, w.tree().Request(http.MethodGet, "/review/patch", query), read)
}

// ReviewSummary counts those changes, and their Conflicts.
func (w Workspace) ReviewSummary(ctx context.Context, s Selection) (ReviewSummary, error) {
	return transport.Fetch[ReviewSummary](ctx, w.tree().Request(http.MethodGet, "/review/summary", selecting(s)))
}

// ReviewFile copies one side of a changed file to out: SideOld or SideNew. path is the file's Path in a
// Review, which for a renamed file is the new one. It takes the place of the selection's Paths.
func (w Workspace) ReviewFile(ctx context.Context, s Selection, path, side string, out io.Writer) error {
	s.Paths, s.Exact = []string{path}, false
	query := selecting(s)
	query.Set("side", side)
	return transport.Send(ctx, w.tree().Request(http.MethodGet, "/review/file", query), func(body io.Reader) error {
		_, err := io.Copy(out, body)
		return err
	})
}

// Conflicts lists those at which an Apply would stop. It changes nothing, and any token that can review may ask.
func (w Workspace) Conflicts(ctx context.Context, s Selection) ([]ApplyConflict, error) {
	return transport.Fetch[[]ApplyConflict](ctx, w.tree().Request(http.MethodGet, "/review/conflicts", selecting(s)))
}

// Apply brings those changes into a branch. Without Paths it brings all, but with Exact it refuses to.
func (w Workspace) Apply(ctx context.Context, opts ApplyOptions) (Applied, error) {
	body := api.ApplyBody{Choices: opts.Choices}
	for _, path := range opts.Paths {
		body.Paths = append(body.Paths, rawtext.String(path))
	}
	query := selecting(opts.Selection)
	query.Del("path")
	query["dry_run"], query["markers"], query["prefer"] = transport.Bool(opts.DryRun), transport.Bool(opts.Markers), []string{opts.Prefer}
	return transport.Fetch[Applied](ctx, w.tree().Request(http.MethodPost, "/apply", query).WithJSON(body))
}
