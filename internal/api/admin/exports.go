package admin

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Export returns once the workspace can be mounted.
func (c *Daemon) Export(ctx context.Context, spec api.ExportSpec) (api.Export, error) {
	return transport.Fetch[api.Export](ctx, c.conn().Request(http.MethodPost, "/exports", nil).WithJSON(spec))
}

// Unexport returns once the export has ended and its changes are on disk.
func (c *Daemon) Unexport(ctx context.Context, ref api.Ref, force bool) error {
	query := url.Values{"workspace": {ref.String()}, "force": transport.Bool(force)}
	return transport.Send(ctx, c.conn().Request(http.MethodDelete, "/exports", query), nil)
}
