package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// Attachments lists the bucket prefixes that the tree has attached.
func (w Workspace) Attachments(ctx context.Context) ([]api.Attachment, error) {
	return fetch[[]api.Attachment](ctx, w.c, w.request(http.MethodGet, "/attachments", nil))
}

// AddAttachment attaches s3://BUCKET/PREFIX at a path.
func (w Workspace) AddAttachment(ctx context.Context, path, source string) (api.Attached, error) {
	return fetch[api.Attached](ctx, w.c.forAttachments(), w.request(http.MethodPost, "/attachments", url.Values{"path": {path}, "source": {source}}))
}

// RefreshAttachment lists the prefix of the one at a path again.
func (w Workspace) RefreshAttachment(ctx context.Context, path string) (api.Attached, error) {
	return fetch[api.Attached](ctx, w.c.forAttachments(), w.request(http.MethodPost, "/attachments/refresh", url.Values{"path": {path}}))
}

// RemoveAttachment detaches the one at a path, and returns what it was.
func (w Workspace) RemoveAttachment(ctx context.Context, path string) (api.Attachment, error) {
	return fetch[api.Attachment](ctx, w.c.forAttachments(), w.request(http.MethodDelete, "/attachments", url.Values{"path": {path}}))
}

// forAttachments returns the same client, with time for millions of objects as long as the server shows that it lives.
func (c *Client) forAttachments() *Client {
	slow := *c
	slow.patience.work = time.Hour
	return &slow
}
