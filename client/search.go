package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api/transport"
	"github.com/durafs/durafs/internal/glob"
	"github.com/durafs/durafs/internal/glob/filetypes"
)

// Find searches by name and type.
func (w Workspace) Find(ctx context.Context, path string, opts FindOptions, emit func(Info) error) error {
	query := url.Values{"type": {string(opts.Type)}, "max_depth": transport.Decimal(opts.MaxDepth), "gitignore": transport.Bool(opts.Gitignore)}
	filter := glob.Filter{Root: path, Name: opts.Name, Glob: opts.Glob}
	return search(ctx, w, "/find", query, filter, func(info Info) Text { return info.Path }, emit)
}

// Grep searches by content. It applies the types to the answer too, since an older daemon ignores them.
func (w Workspace) Grep(ctx context.Context, path string, opts GrepOptions, emit func(Match) error) error {
	types, err := filetypes.Of(opts.Types...)
	if err != nil {
		return err
	}
	query := url.Values{
		"pattern": {opts.Pattern}, "fixed": transport.Bool(opts.Fixed), "ignore_case": transport.Bool(opts.IgnoreCase), "max_count": transport.Decimal(opts.MaxPerFile),
		"type": opts.Types, "gitignore": transport.Bool(opts.Gitignore), "before": transport.Decimal(opts.Before), "after": transport.Decimal(opts.After),
	}
	filter := glob.Filter{Root: path, Name: opts.Name, Glob: opts.Glob}
	return search(ctx, w, "/grep", query, filter, func(m Match) Text { return m.Path }, func(m Match) error {
		if len(types) > 0 && !types.Has(string(m.Path)) {
			return nil
		}
		return emit(m)
	})
}

// search sends a filter, and applies its glob to the answer too, since an older daemon ignores it.
func search[T any](ctx context.Context, w Workspace, route string, query url.Values, filter glob.Filter,
	pathOf func(T) Text, emit func(T) error,
) error {
	again := glob.Filter{Root: filter.Root, Glob: filter.Glob}
	if err := again.Check(); err != nil {
		return err
	}
	query.Set("path", filter.Root)
	query.Set("name", filter.NarrowestName())
	query.Set("glob", filter.Glob)
	return transport.FetchLines(ctx, w.tree().Request(http.MethodGet, route, query), func(found T) error {
		if !again.Keeps(string(pathOf(found))) {
			return nil
		}
		return emit(found)
	})
}
