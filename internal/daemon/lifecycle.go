package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/daemon/places"
	"github.com/durafs/durafs/internal/daemon/workspaces"
)

const defaultKeepDeleted = api.Lifetime(7 * 24 * time.Hour)

// keepDeleted is the default if the config file has a fault, which is no reason to refuse a delete.
func (d *daemon) keepDeleted() api.Lifetime {
	if config, err := d.Config(); err == nil && config.KeepDeleted != nil {
		return *config.KeepDeleted
	}
	return defaultKeepDeleted
}

// occupants has runs first, since their idle sites are mirrors and mounts.
func (d *daemon) occupants() []workspaces.Occupant {
	return []workspaces.Occupant{d.runs, d.mirrors, d.mounts}
}

func (d *daemon) Delete(ctx context.Context, ref api.Ref) error {
	return d.afterDelete(ref, d.workspaces.Discard(ctx, ref, d.keepDeleted(), d.occupants()...))
}

func (d *daemon) Purge(ctx context.Context, ref api.Ref) error {
	return d.afterDelete(ref, d.workspaces.Delete(ctx, ref, d.occupants()...))
}

func (d *daemon) expire(ctx context.Context, ref api.Ref) error {
	return d.afterDelete(ref, d.workspaces.Expire(ctx, ref, d.keepDeleted(), d.occupants()...))
}

// afterDelete removes what the other parts keep for a workspace, unless its delete has failed.
func (d *daemon) afterDelete(ref api.Ref, failure error) error {
	if failure != nil || ref.Tree != (api.Tree{}) {
		return failure
	}
	path, err := d.workspaces.FileOf(ref)
	if err != nil {
		return err
	}
	if p := d.home.ProjectOf(d.home.NameOf(path)); p.Name != "" {
		err = d.projects.Forget(p)
	}
	return errors.Join(err, places.RemoveAll(d.home.Caches(path)))
}

func (d *daemon) Create(ctx context.Context, ref api.Ref, spec api.Creation, content server.Content) error {
	return d.workspaces.Create(ctx, ref, spec, content)
}

func (d *daemon) Replicates() bool { return d.opts.Replica.Location != "" }

func (d *daemon) ChangeProperties(ctx context.Context, hold server.Hold, change func(*api.Properties) error) (api.Properties, error) {
	return d.workspaces.ChangeProperties(ctx, hold, change)
}

func (d *daemon) Trash(ctx context.Context, name string) ([]api.DeletedWorkspace, error) {
	return d.workspaces.Trash(ctx, name)
}

func (d *daemon) Undelete(ctx context.Context, w api.DeletedWorkspace, as string) error {
	return d.workspaces.Undelete(ctx, w, as)
}

func (d *daemon) PurgeDeleted(ctx context.Context, w api.DeletedWorkspace) error {
	return d.workspaces.PurgeDeleted(ctx, w)
}
