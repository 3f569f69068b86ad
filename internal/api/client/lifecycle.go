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

func (w Workspace) creation(spec api.Creation) request {
	query := url.Values{"label": spec.Labels.Pairs(), "quota": decimal(spec.QuotaBytes), "ttl": {spec.TTL.String()}}
	if spec.From != (api.Ref{}) {
		query.Set("from", spec.From.String())
	}
	return w.request(http.MethodPost, "/create", query)
}

// Create makes the workspace, empty or from a template. It fails with CodeExists if there is one.
func (w Workspace) Create(ctx context.Context, spec api.Creation) (api.Summary, error) {
	return fetch[api.Summary](ctx, w.c, w.creation(spec))
}

// CreateFromTree is Create with the files of the tree stream that write produces.
func (w Workspace) CreateFromTree(ctx context.Context, spec api.Creation, umask uint32, write func(io.Writer) error) (api.Summary, error) {
	r := w.creation(spec)
	r.mediaType, r.query["umask"] = api.MediaTree, octal(umask)
	return upload[api.Summary](ctx, w.c, r, write)
}

// ChangeLabels sets some labels, and removes others.
func (w Workspace) ChangeLabels(ctx context.Context, changes api.LabelChanges) (api.Properties, error) {
	body, err := json.Marshal(changes)
	if err != nil {
		return api.Properties{}, err
	}
	r := w.request(http.MethodPatch, "/labels", nil)
	r.mediaType, r.body = api.MediaJSON, bytes.NewReader(body)
	return fetch[api.Properties](ctx, w.c, r)
}

// SetTTL has the workspace expire after some time from now, or never.
func (w Workspace) SetTTL(ctx context.Context, ttl api.Lifetime) (api.Properties, error) {
	return fetch[api.Properties](ctx, w.c, w.request(http.MethodPut, "/ttl", url.Values{"ttl": {ttl.String()}}))
}

// Purge deletes the workspace without keeping it in the trash.
func (w Workspace) Purge(ctx context.Context) error {
	return w.c.send(ctx, w.request(http.MethodDelete, "", url.Values{"purge": boolean(true)}), nil)
}

func (w Workspace) inTrash(method, route, id string) request {
	r := request{method: method, route: "/trash/" + url.PathEscape(w.ref.String()) + route, query: url.Values{}}
	if id != "" {
		r.query.Set("id", id)
	}
	return r
}

// BringBack takes the workspace with an id out of the trash, or else the last one of this name. Unless as is empty, that is its new name.
func (w Workspace) BringBack(ctx context.Context, id, as string) (api.Summary, error) {
	r := w.inTrash(http.MethodPost, "/undelete", id)
	r.query.Set("as", as)
	return fetch[api.Summary](ctx, w.c, r)
}

// PurgeDeleted removes from the trash what BringBack would take.
func (w Workspace) PurgeDeleted(ctx context.Context, id string) error {
	return w.c.send(ctx, w.inTrash(http.MethodDelete, "", id), nil)
}

// Page selects a part of a list. The zero Page is all of it.
type Page struct {
	Limit  int
	Cursor string
}

// fetchPage also returns the cursor of the next page, if there is one.
func fetchPage[T any](ctx context.Context, c *Client, route string, query url.Values, page Page) (items []T, next string, err error) {
	if page != (Page{}) {
		query["limit"], query["cursor"] = decimal(page.Limit), []string{page.Cursor}
	}
	err = c.exchange(ctx, request{method: http.MethodGet, route: route, query: query}, func(answer *answerBody) error {
		next = answer.resp.Header.Get(api.CursorHeader)
		return json.NewDecoder(answer).Decode(&items)
	})
	return items, next, err
}

// ListLabelled is List for the workspaces that have all of some labels.
func (c *Client) ListLabelled(ctx context.Context, labels api.Labels, page Page) (list []api.Summary, next string, err error) {
	all, next, err := fetchPage[api.Summary](ctx, c, "/workspaces", url.Values{"label": labels.Pairs()}, page)
	list = []api.Summary{}
	for _, ws := range all {
		if ws.Labels.Include(labels) { // an older server ignores them, and a script may delete all that it is given
			list = append(list, ws)
		}
	}
	return list, next, err
}

// Trash lists the deleted workspaces that can be brought back, the newest first.
func (c *Client) Trash(ctx context.Context, page Page) (list []api.DeletedWorkspace, next string, err error) {
	return fetchPage[api.DeletedWorkspace](ctx, c, "/trash", url.Values{}, page)
}
