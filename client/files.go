package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Append adds to the end of a file, in one step.
func (w Workspace) Append(ctx context.Context, path string, content io.Reader) (Info, error) {
	return w.uploadFile(ctx, w.tree().Change(http.MethodPost, "/append", url.Values{"path": {path}, "umask": transport.Octal(w.tree().Umask())}), content)
}

func (w Workspace) uploadFile(ctx context.Context, r transport.Request, content io.Reader) (Info, error) {
	r.MediaType = api.MediaBytes
	switch content.(type) {
	case *bytes.Reader, *bytes.Buffer, *strings.Reader: // they have a length, and neither fail nor wait
		r.Body = content
		return transport.Fetch[Info](ctx, r)
	}
	return transport.Upload[Info](ctx, r, func(body io.Writer) error {
		_, err := io.Copy(body, content)
		return err
	})
}

// Chmod sets a node's mode.
func (w Workspace) Chmod(ctx context.Context, path string, mode uint32) (Info, error) {
	return w.changeNode(ctx, "/chmod", url.Values{"path": {path}, "mode": transport.Octal(mode)})
}

// SetTimes sets a node's times. A zero one stays as it is, unless both are: then they become now.
func (w Workspace) SetTimes(ctx context.Context, path string, atime, mtime time.Time) (Info, error) {
	query := url.Values{"path": {path}}
	for name, value := range map[string]time.Time{"atime": atime, "mtime": mtime} {
		if !value.IsZero() {
			query.Set(name, value.Format(time.RFC3339Nano))
		}
	}
	return w.changeNode(ctx, "/times", query)
}

// Symlink makes a symlink at path.
func (w Workspace) Symlink(ctx context.Context, target, path string) (Info, error) {
	return w.changeNode(ctx, "/symlink", url.Values{"path": {path}, "target": {target}})
}

// Link gives a file one more name.
func (w Workspace) Link(ctx context.Context, existing, path string) (Info, error) {
	return w.changeNode(ctx, "/link", url.Values{"path": {existing}, "to": {path}})
}

func (w Workspace) changeNode(ctx context.Context, route string, query url.Values) (Info, error) {
	return transport.Fetch[Info](ctx, w.tree().Change(http.MethodPost, route, query))
}

// Edit replaces one piece of a file's text, in one step.
func (w Workspace) Edit(ctx context.Context, path string, change Replacement, more ...Replacement) (Edited, error) {
	body, err := json.Marshal(struct {
		Replacement
		More []Replacement `json:"more,omitempty"`
	}{change, more})
	if err != nil {
		return Edited{}, err
	}
	if len(body) > api.MaxJSONBody {
		return Edited{}, api.Errorf(api.CodeInvalid, "the two texts have more than %d MiB: write the whole file instead", api.MaxJSONBody>>20)
	}
	r := w.tree().Change(http.MethodPost, "/edit", url.Values{"path": {path}})
	r.MediaType, r.Body = api.MediaJSON, bytes.NewReader(body)
	return transport.Fetch[Edited](ctx, r)
}

// Mkdir makes a folder.
func (w Workspace) Mkdir(ctx context.Context, path string, parents bool) error {
	query := url.Values{"path": {path}, "umask": transport.Octal(w.tree().Umask()), "parents": transport.Bool(parents)}
	return transport.Send(ctx, w.tree().Change(http.MethodPost, "/mkdir", query), nil)
}

// Move renames a node, or moves it into to if that is a folder, as mv does. [FS.Rename] never does that.
func (w Workspace) Move(ctx context.Context, from, to string, noReplace bool) error {
	query := url.Values{"path": {from}, "to": {to}, "no_replace": transport.Bool(noReplace)}
	return transport.Send(ctx, w.tree().Change(http.MethodPost, "/mv", query), nil)
}

// Remove removes a node.
func (w Workspace) Remove(ctx context.Context, path string, recursive bool) error {
	query := url.Values{"path": {path}, "recursive": transport.Bool(recursive)}
	return transport.Send(ctx, w.tree().Change(http.MethodDelete, "/file", query), nil)
}

// Put gives a file new content, in one step, and makes the folders that lead to it. If content fails, the file stays as it was.
func (w Workspace) Put(ctx context.Context, path string, content io.Reader) (Info, error) {
	return w.uploadFile(ctx, w.putting(path), content)
}

// PutWithMode is Put, and in the same step sets the file's mode, whether it is new or not.
func (w Workspace) PutWithMode(ctx context.Context, path string, content io.Reader, mode uint32) (Info, error) {
	r := w.putting(path)
	r.Query["mode"] = transport.Octal(mode)
	return w.uploadFile(ctx, r, content)
}

func (w Workspace) putting(path string) transport.Request {
	return w.tree().Change(http.MethodPut, "/file", url.Values{"path": {path}, "umask": transport.Octal(w.tree().Umask())})
}

// Copy copies a file or a folder from a tree of the same workspace, which may be this one.
func (w Workspace) Copy(ctx context.Context, source Workspace, from, to string, noReplace bool) (Info, error) {
	query := url.Values{"path": {from}, "to": {to}, "no_replace": transport.Bool(noReplace)}
	return transport.Fetch[Info](ctx, w.tree().Change(http.MethodPost, "/copy", query).WithTree("from", source.tree()))
}
