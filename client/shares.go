package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/durafs/durafs/internal/api/transport"
)

// Share makes a link to a file or a folder, which lasts for life. Unless the daemon gives its URL, that starts
// as this client's own do, if those are on the network.
func (w Workspace) Share(ctx context.Context, path string, life time.Duration) (Share, error) {
	share, err := transport.Fetch[Share](ctx, w.tree().Request(http.MethodPost, "/shares", url.Values{"path": {path}, "expires_in": {life.String()}}))
	if server := w.tree().Conn().URL(); err == nil && share.URL == "" && server != "" {
		share.URL = server + share.Link
	}
	return share, err
}

// Shares lists the links that still work, oldest first.
func (w Workspace) Shares(ctx context.Context) ([]Share, error) {
	return transport.Fetch[[]Share](ctx, w.tree().Request(http.MethodGet, "/shares", nil))
}

// Unshare revokes a link.
func (w Workspace) Unshare(ctx context.Context, id string) error {
	return transport.Send(ctx, w.tree().Request(http.MethodDelete, "/shares/"+url.PathEscape(id), nil), nil)
}
