package connect

import (
	"context"
	"errors"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
)

// Attend returns when the mount or the mirror at dir has ended. If ctx ends first, Attend ends
// it by force, and returns the conflicts of a mirror's last round. It brings back a daemon that
// dies meanwhile, and with it the mount.
func (c *Connector) Attend(ctx context.Context, dir string) ([]api.SyncConflict, error) {
	lasting := context.WithoutCancel(ctx)
	for {
		current, err := c.Connect(lasting)
		if err != nil {
			return nil, err
		}
		if ctx.Err() != nil {
			admin.Of(current).WarnOfIgnored(lasting, dir, c.Warn)
			conflicts, err := admin.Of(current).Unmount(lasting, dir, true)
			if api.CodeOf(err) == api.CodeNotFound {
				return nil, nil
			}
			return conflicts, err
		}
		err = admin.Of(current).AwaitUnmount(ctx, dir)
		if ctx.Err() == nil && !errors.Is(err, client.ErrUnreachable) {
			return nil, err
		}
		c.Close()
	}
}
