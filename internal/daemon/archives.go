package daemon

import (
	"context"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// The methods here are those of server.Archives.

func (d *daemon) Points(ctx context.Context, name string) ([]api.Point, error) {
	return d.workspaces.Points(ctx, name)
}

func (d *daemon) PointAt(ctx context.Context, name string, at time.Time) (api.Point, error) {
	return d.workspaces.PointAt(ctx, name, at)
}

func (d *daemon) Recover(ctx context.Context, name string, at time.Time, as api.Ref) error {
	return d.workspaces.Recover(ctx, name, at, as)
}

func (d *daemon) BackupEncrypted(ctx context.Context, ref api.Ref, path string, recipients []string) (api.Backup, error) {
	return d.workspaces.BackupEncrypted(ctx, ref, path, recipients)
}
