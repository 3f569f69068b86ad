package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api/transport"
)

// Quota reads the workspace's quota.
func (w Workspace) Quota(ctx context.Context) (Quota, error) {
	return transport.Fetch[Quota](ctx, w.tree().Request(http.MethodGet, "/quota", nil))
}

// SetQuota sets it, or with 0 removes it.
func (w Workspace) SetQuota(ctx context.Context, bytes int64) (Quota, error) {
	return transport.Fetch[Quota](ctx, w.tree().Request(http.MethodPut, "/quota", url.Values{"bytes": transport.Decimal(bytes)}))
}
