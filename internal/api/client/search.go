package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/glob"
	"github.com/durafs/durafs/internal/glob/filetypes"
	"github.com/durafs/durafs/internal/rawtext"
)

// Find searches by name and type.
func (w Workspace) Find(ctx context.Context, path string, opts api.FindOptions, emit func(api.Info) error) error {
	query := url.Values{"type": {string(opts.Type)}, "max_depth": decimal(opts.MaxDepth), "gitignore": boolean(opts.Gitignore)}
	filter := glob.Filter{Root: path, Name: opts.Name, Glob: opts.Glob}
	return search(ctx, w, "/find", query, filter, func(info api.Info) rawtext.String { return info.Path }, emit)
}

// Grep searches by content. It applies the types to the answer too, since an older daemon ignores them.
func (w Workspace) Grep(ctx context.Context, path string, opts api.GrepOptions, emit func(api.Match) error) error {
	types, err := filetypes.Of(opts.Types...)
	if err != nil {
		return err
	}
	query := url.Values{
		"pattern": {opts.Pattern}, "fixed": boolean(opts.Fixed), "ignore_case": boolean(opts.IgnoreCase), "max_count": decimal(opts.MaxPerFile),
		"type": opts.Types, "gitignore": boolean(opts.Gitignore), "before": decimal(opts.Before), "after": decimal(opts.After),
	}
	filter := glob.Filter{Root: path, Name: opts.Name, Glob: opts.Glob}
	return search(ctx, w, "/grep", query, filter, func(m api.Match) rawtext.String { return m.Path }, func(m api.Match) error {
		if len(types) > 0 && !types.Has(string(m.Path)) {
			return nil
		}
		return emit(m)
	})
}

// search sends a filter, and applies its glob to the answer too, since an older daemon ignores it.
func search[T any](ctx context.Context, w Workspace, route string, query url.Values, filter glob.Filter,
	pathOf func(T) rawtext.String, emit func(T) error,
) error {
	again := glob.Filter{Root: filter.Root, Glob: filter.Glob}
	if err := again.Check(); err != nil {
		return err
	}
	query.Set("path", filter.Root)
	query.Set("name", filter.NarrowestName())
	query.Set("glob", filter.Glob)
	return fetchLines(ctx, w.c, w.request(http.MethodGet, route, query), func(found T) error {
		if !again.Keeps(string(pathOf(found))) {
			return nil
		}
		return emit(found)
	})
}
