package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// If returns the workspace whose calls are for some versions of a file only. It makes sure that the daemon
// knows conditions, since an older one would ignore them, and make the change.
func (w Workspace) If(ctx context.Context, k api.Conditions) (Workspace, error) {
	if k == (api.Conditions{}) {
		return w, nil
	}
	root, err := w.Stat(ctx, "/", false)
	switch {
	case api.CodeOf(err) == api.CodeNoWorkspace:
	case err != nil:
		return w, err
	case root.ETag == "":
		return w, errOlder("conditions")
	}
	w.conditions = http.Header{}
	if k.IfMatch != "" {
		w.conditions.Set("If-Match", k.IfMatch)
	}
	if k.IfNoneMatch != "" {
		w.conditions.Set("If-None-Match", k.IfNoneMatch)
	}
	if !k.IfUnmodifiedSince.IsZero() {
		w.conditions.Set("If-Unmodified-Since", k.IfUnmodifiedSince.UTC().Format(http.TimeFormat))
	}
	return w, nil
}

func errOlder(lacks string) error {
	return api.Errorf(api.CodeInvalid, "the daemon is of an older release, which has no %s: restart it with this one", lacks)
}

// Append adds to the end of a file, in one step.
func (w Workspace) Append(ctx context.Context, path string, content io.Reader, umask uint32) (api.Info, error) {
	return w.uploadFile(ctx, w.request(http.MethodPost, "/append", url.Values{"path": {path}, "umask": octal(umask)}), content)
}

func (w Workspace) uploadFile(ctx context.Context, r request, content io.Reader) (api.Info, error) {
	r.mediaType = api.MediaBytes
	return upload[api.Info](ctx, w.c, r, func(body io.Writer) error {
		_, err := io.Copy(body, content)
		return err
	})
}

// Copy copies a file or a folder from a tree of the same workspace.
func (w Workspace) Copy(ctx context.Context, tree api.Tree, from, to string, noReplace bool) (api.Info, error) {
	source := w.ref
	if tree != (api.Tree{}) {
		source.Tree = tree
	}
	return w.changeNode(ctx, "/copy", url.Values{"from": {source.String()}, "path": {from}, "to": {to}, "no_replace": boolean(noReplace)})
}

// Chmod sets a node's mode.
func (w Workspace) Chmod(ctx context.Context, path string, mode uint32) (api.Info, error) {
	return w.changeNode(ctx, "/chmod", url.Values{"path": {path}, "mode": octal(mode)})
}

// SetTimes sets a node's times. A zero one stays as it is, unless both are: then they become now.
func (w Workspace) SetTimes(ctx context.Context, path string, atime, mtime time.Time) (api.Info, error) {
	query := url.Values{"path": {path}}
	for name, value := range map[string]time.Time{"atime": atime, "mtime": mtime} {
		if !value.IsZero() {
			query.Set(name, value.Format(time.RFC3339Nano))
		}
	}
	return w.changeNode(ctx, "/times", query)
}

// Symlink makes a symlink at path.
func (w Workspace) Symlink(ctx context.Context, target, path string) (api.Info, error) {
	return w.changeNode(ctx, "/symlink", url.Values{"path": {path}, "target": {target}})
}

// Link gives a file one more name.
func (w Workspace) Link(ctx context.Context, existing, path string) (api.Info, error) {
	return w.changeNode(ctx, "/link", url.Values{"path": {existing}, "to": {path}})
}

func (w Workspace) changeNode(ctx context.Context, route string, query url.Values) (api.Info, error) {
	return fetch[api.Info](ctx, w.c, w.request(http.MethodPost, route, query))
}

// ExportArchive copies the files under folder to out, as tar, tar.gz or zip.
func (w Workspace) ExportArchive(ctx context.Context, folder, format string, out io.Writer) error {
	r := w.request(http.MethodGet, "/export", url.Values{"path": {folder}, "format": {format}})
	return w.c.exchange(ctx, r, func(answer *answerBody) error {
		if answer.resp.Header.Get("Content-Type") == api.MediaTree {
			return errOlder("archives")
		}
		_, err := io.Copy(out, answer)
		return err
	})
}
