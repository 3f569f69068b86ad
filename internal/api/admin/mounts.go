package admin

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Mount returns once the folder is usable.
func (c *Daemon) Mount(ctx context.Context, m api.Mount) (api.Mount, error) {
	return transport.Fetch[api.Mount](ctx, c.conn().Request(http.MethodPost, "/mounts", nil).WithJSON(m))
}

// Unmount returns once the mount is gone and its changes are on disk, and a
// mirror's on its authority. CodeUnpushed means that it is gone, but they are not.
func (c *Daemon) Unmount(ctx context.Context, dir string, force bool) ([]api.SyncConflict, error) {
	query := url.Values{"dir": {dir}, "force": transport.Bool(force)}
	return c.part(ctx, c.conn().Request(http.MethodDelete, "/mounts", query))
}

// AwaitUnmount returns once the daemon has nothing mounted at dir. It outlasts a suspension, as the mount does.
func (c *Daemon) AwaitUnmount(ctx context.Context, dir string) error {
	return transport.Send(ctx, c.conn().Patient().Request(http.MethodGet, "/mounts/wait", url.Values{"dir": {dir}}), nil)
}
