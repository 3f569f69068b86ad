package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
)

// Workspace calls the routes of one workspace. The file methods are those
// of package filetools, and a change is on disk when its method returns.
type Workspace struct {
	c   *Client
	ref api.Ref
	// cause, if set, is for a checkpoint before each change.
	cause string
	// conditions are the headers that If has set.
	conditions http.Header
}

// Workspace selects a workspace, without asking the daemon anything.
func (c *Client) Workspace(ref api.Ref) Workspace { return Workspace{c: c, ref: ref} }

func (w Workspace) request(method, route string, query url.Values) request {
	if w.cause != "" && query != nil {
		query.Set("checkpoint", w.cause)
	}
	return request{method: method, route: "/workspaces/" + url.PathEscape(w.ref.String()) + route, query: query, header: w.conditions.Clone()}
}

// Status describes the workspace.
func (w Workspace) Status(ctx context.Context) (api.WorkspaceStatus, error) {
	return fetch[api.WorkspaceStatus](ctx, w.c, w.request(http.MethodGet, "", nil))
}

// Locate says where the workspace is, or would be, and where it is mounted.
func (w Workspace) Locate(ctx context.Context) (api.Summary, error) {
	return fetch[api.Summary](ctx, w.c, w.request(http.MethodGet, "/locate", nil))
}

// Delete removes the workspace or its tree. A workspace that has a name goes to the trash.
func (w Workspace) Delete(ctx context.Context) error {
	return w.c.send(ctx, w.request(http.MethodDelete, "", nil), nil)
}

// Check verifies the workspace.
func (w Workspace) Check(ctx context.Context) (api.CheckReport, error) {
	return fetch[api.CheckReport](ctx, w.c, w.request(http.MethodPost, "/check", nil))
}

// GC frees unused content and shrinks the file. It can delete all checkpoints first.
func (w Workspace) GC(ctx context.Context, checkpoints bool) (api.Collected, error) {
	return fetch[api.Collected](ctx, w.c, w.request(http.MethodPost, "/gc", url.Values{"checkpoints": boolean(checkpoints)}))
}

// Backup copies the workspace to a new file on the daemon's host.
func (w Workspace) Backup(ctx context.Context, path string) (api.Backup, error) {
	return fetch[api.Backup](ctx, w.c, w.request(http.MethodPost, "/backup", url.Values{"to": {path}}))
}

// List lists a folder.
func (w Workspace) List(ctx context.Context, path string, emit func(api.Info) error) error {
	return fetchLines(ctx, w.c, w.request(http.MethodGet, "/ls", url.Values{"path": {path}}), emit)
}

// Stat describes a node.
func (w Workspace) Stat(ctx context.Context, path string, follow bool) (api.Info, error) {
	return fetch[api.Info](ctx, w.c, w.request(http.MethodGet, "/stat", url.Values{"path": {path}, "follow": boolean(follow)}))
}

// Cat copies a file to out: length bytes from offset, or all the rest if length
// is negative.
func (w Workspace) Cat(ctx context.Context, path string, offset, length int64, out io.Writer) error {
	query := url.Values{"path": {path}, "offset": decimal(offset)}
	if length >= 0 {
		query["length"] = decimal(length)
	}
	return w.c.send(ctx, w.request(http.MethodGet, "/file", query), func(body io.Reader) error {
		_, err := io.Copy(out, body)
		return err
	})
}

// Put gives a file new content, in one step.
func (w Workspace) Put(ctx context.Context, path string, content io.Reader, opts api.PutOptions) (api.Info, error) {
	r := w.request(http.MethodPut, "/file", url.Values{"path": {path}, "umask": octal(opts.Umask)})
	if opts.Mode != nil {
		r.query["mode"] = octal(*opts.Mode)
	}
	return w.uploadFile(ctx, r, content)
}

// Edit replaces one piece of a file's text, in one step.
func (w Workspace) Edit(ctx context.Context, path string, change api.Replacement, more ...api.Replacement) (api.Edited, error) {
	body, err := json.Marshal(struct {
		api.Replacement
		More []api.Replacement `json:"more,omitempty"`
	}{change, more})
	if err != nil {
		return api.Edited{}, err
	}
	if len(body) > api.MaxJSONBody {
		return api.Edited{}, api.Errorf(api.CodeInvalid, "the two texts have more than %d MiB: write the whole file instead", api.MaxJSONBody>>20)
	}
	r := w.request(http.MethodPost, "/edit", url.Values{"path": {path}})
	r.mediaType, r.body = api.MediaJSON, bytes.NewReader(body)
	return fetch[api.Edited](ctx, w.c, r)
}

// Mkdir makes a folder.
func (w Workspace) Mkdir(ctx context.Context, path string, umask uint32, parents bool) error {
	query := url.Values{"path": {path}, "umask": octal(umask), "parents": boolean(parents)}
	return w.c.send(ctx, w.request(http.MethodPost, "/mkdir", query), nil)
}

// Move renames a node.
func (w Workspace) Move(ctx context.Context, from, to string, noReplace bool) error {
	query := url.Values{"path": {from}, "to": {to}, "no_replace": boolean(noReplace)}
	return w.c.send(ctx, w.request(http.MethodPost, "/mv", query), nil)
}

// Remove removes a node.
func (w Workspace) Remove(ctx context.Context, path string, recursive bool) error {
	query := url.Values{"path": {path}, "recursive": boolean(recursive)}
	return w.c.send(ctx, w.request(http.MethodDelete, "/file", query), nil)
}
