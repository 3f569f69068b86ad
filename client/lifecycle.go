package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api/transport"
)

// Create makes the workspace, empty or from a template. It fails with CodeExists if there is one.
func (w Workspace) Create(ctx context.Context, spec Creation) (Summary, error) {
	return transport.Fetch[Summary](ctx, w.tree().Creation(ctx, spec))
}

// ChangeLabels sets some labels, and removes others.
func (w Workspace) ChangeLabels(ctx context.Context, changes LabelChanges) (Properties, error) {
	return transport.Fetch[Properties](ctx, w.tree().Request(http.MethodPatch, "/labels", nil).WithJSON(changes))
}

// SetTTL has the workspace expire after some time from now, or never.
func (w Workspace) SetTTL(ctx context.Context, ttl Lifetime) (Properties, error) {
	return transport.Fetch[Properties](ctx, w.tree().Request(http.MethodPut, "/ttl", url.Values{"ttl": {ttl.String()}}))
}

// Purge deletes the workspace without keeping it in the trash.
func (w Workspace) Purge(ctx context.Context) error {
	return transport.Send(ctx, w.tree().Request(http.MethodDelete, "", url.Values{"purge": transport.Bool(true)}), nil)
}

func (w Workspace) inTrash(method, route, id string) transport.Request {
	r := w.tree().Conn().Request(method, "/trash/"+url.PathEscape(w.String())+route, url.Values{})
	if id != "" {
		r.Query.Set("id", id)
	}
	return r
}

// BringBack takes the workspace with an id out of the trash, or else the last one of this name. Unless as is empty, that is its new name.
func (w Workspace) BringBack(ctx context.Context, id, as string) (Summary, error) {
	r := w.inTrash(http.MethodPost, "/undelete", id)
	r.Query.Set("as", as)
	return transport.Fetch[Summary](ctx, r)
}

// PurgeDeleted removes from the trash what BringBack would take.
func (w Workspace) PurgeDeleted(ctx context.Context, id string) error {
	return transport.Send(ctx, w.inTrash(http.MethodDelete, "", id), nil)
}

// ListLabelled is List for the workspaces that have all of some labels.
func (c *Client) ListLabelled(ctx context.Context, labels Labels, page Page) (list []Summary, next string, err error) {
	all, next, err := fetchPage[Summary](ctx, c.conn().Request(http.MethodGet, "/workspaces", url.Values{"label": labels.Pairs()}), page)
	list = []Summary{}
	for _, ws := range all {
		if ws.Labels.Include(labels) { // an older server ignores them, and a script may delete all that it is given
			list = append(list, ws)
		}
	}
	return list, next, err
}

// Trash lists the deleted workspaces that can be brought back, the newest first.
func (c *Client) Trash(ctx context.Context, page Page) (list []DeletedWorkspace, next string, err error) {
	return fetchPage[DeletedWorkspace](ctx, c.conn().Request(http.MethodGet, "/trash", url.Values{}), page)
}
