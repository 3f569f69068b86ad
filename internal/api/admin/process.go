package admin

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Hello identifies the daemon. It fails with CodeStopping while that is leaving.
func (c *Daemon) Hello(ctx context.Context) (api.Hello, error) {
	return transport.Fetch[api.Hello](ctx, c.conn().Request(http.MethodGet, "/hello", nil))
}

// Stop has the daemon unmount and close everything, and then exit. It exits
// after CodeUnpushed too.
func (c *Daemon) Stop(ctx context.Context, force bool) ([]api.SyncConflict, error) {
	return c.part(ctx, c.conn().Request(http.MethodPost, "/stop", url.Values{"force": transport.Bool(force)}))
}
