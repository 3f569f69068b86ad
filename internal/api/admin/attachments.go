package admin

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Attachments lists the bucket prefixes that the tree has attached.
func (w Workspace) Attachments(ctx context.Context) ([]api.Attachment, error) {
	return transport.Fetch[[]api.Attachment](ctx, w.tree().Request(http.MethodGet, "/attachments", nil))
}

// AddAttachment attaches s3://BUCKET/PREFIX at a path.
func (w Workspace) AddAttachment(ctx context.Context, path, source string) (api.Attached, error) {
	return transport.Fetch[api.Attached](ctx, w.tree().Request(http.MethodPost, "/attachments", url.Values{"path": {path}, "source": {source}}))
}

// RefreshAttachment lists the prefix of the one at a path again.
func (w Workspace) RefreshAttachment(ctx context.Context, path string) (api.Attached, error) {
	return transport.Fetch[api.Attached](ctx, w.tree().Request(http.MethodPost, "/attachments/refresh", url.Values{"path": {path}}))
}

// RemoveAttachment detaches the one at a path, and returns what it was.
func (w Workspace) RemoveAttachment(ctx context.Context, path string) (api.Attachment, error) {
	return transport.Fetch[api.Attachment](ctx, w.tree().Request(http.MethodDelete, "/attachments", url.Values{"path": {path}}))
}
