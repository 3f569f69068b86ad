package admin

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

func (c *Daemon) part(ctx context.Context, r transport.Request) ([]api.SyncConflict, error) {
	var p api.Parting
	err := transport.FetchLines(ctx, r, func(answer api.Parting) error {
		p = answer
		return nil
	})
	return p.Conflicts, err
}

// Mirror returns once the folder is usable.
func (c *Daemon) Mirror(ctx context.Context, r api.MirrorRequest) (api.Mirror, error) {
	return transport.Fetch[api.Mirror](ctx, c.conn().Request(http.MethodPost, "/mirrors", nil).WithJSON(r))
}

// Mirrors lists the daemon's mirrors; or, unless dir is empty, the one at dir.
func (c *Daemon) Mirrors(ctx context.Context, dir string) ([]api.Mirror, error) {
	return transport.Fetch[[]api.Mirror](ctx, c.conn().Request(http.MethodGet, "/mirrors", url.Values{"dir": {dir}}))
}

// WarnOfIgnored comes before the end of the mirror at dir, or of all if that is empty.
func (c *Daemon) WarnOfIgnored(ctx context.Context, dir string, warn func(string)) {
	mirrors, _ := c.Mirrors(ctx, dir) // the request to end them says more
	for _, m := range mirrors {
		if loss := m.IgnoredLoss(); loss != "" {
			warn(loss)
		}
	}
}

// SyncMirror pushes and pulls once, for the mirror that holds a path.
func (c *Daemon) SyncMirror(ctx context.Context, path string) (api.Synced, error) {
	return transport.Fetch[api.Synced](ctx, c.conn().Request(http.MethodPost, "/mirrors/sync", url.Values{"dir": {path}}))
}

// WatchReceived tells, until ctx ends, how many more bytes the mirror at dir has received.
func (c *Daemon) WatchReceived(ctx context.Context, dir string, more func(bytes int64)) {
	var told int64
	for ctx.Err() == nil {
		list, _ := c.Mirrors(ctx, dir) // it may not exist yet
		if len(list) > 0 && list[0].BytesReceived >= told {
			more(list[0].BytesReceived - told)
			told = list[0].BytesReceived
		}
		select {
		case <-ctx.Done():
		case <-time.After(100 * time.Millisecond):
		}
	}
}
