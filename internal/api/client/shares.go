package client

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// Share makes a link to a file or a folder, which lasts for life. Unless the daemon gives its URL, that starts
// as this client's own do, if those are on the network.
func (w Workspace) Share(ctx context.Context, path string, life time.Duration) (api.Share, error) {
	share, err := fetch[api.Share](ctx, w.c, w.request(http.MethodPost, "/shares", url.Values{"path": {path}, "expires_in": {life.String()}}))
	if err == nil && share.URL == "" && w.c.token != "" {
		share.URL = strings.TrimSuffix(w.c.base, "/v1") + share.Link
	}
	return share, err
}

// Shares lists the links that still work, oldest first.
func (w Workspace) Shares(ctx context.Context) ([]api.Share, error) {
	return fetch[[]api.Share](ctx, w.c, w.request(http.MethodGet, "/shares", nil))
}

// Unshare revokes a link.
func (w Workspace) Unshare(ctx context.Context, id string) error {
	return w.c.send(ctx, w.request(http.MethodDelete, "/shares/"+url.PathEscape(id), nil), nil)
}
