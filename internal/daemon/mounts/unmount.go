package mounts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/durafs/durafs/fusefs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/nfsd"
)

// Unmount ends the mount at dir, which may be one that someone has made of an NFS export, or a dead one.
// It returns once the mount is gone and its changes are on disk. With force, it detaches a mount that is in use.
func (t *Table) Unmount(ctx context.Context, dir string, force bool) error {
	dir, inMount, err := t.host.Resolve(dir)
	if err != nil {
		return err
	}
	m := t.At(dir)
	if m != nil {
		_ = m.hold.Workspace.Sync() // also if it has ended by itself; a failure comes again below
	}
	err = t.atFolder(ctx, dir, func() error { return t.unmountAt(ctx, dir, inMount, force) })
	if err != nil || m == nil {
		return err
	}
	// Closed at once, the file is whole by itself when the command returns. That can wait for the bucket.
	return t.workspaces.CloseIfUnused(ctx, m.hold.Workspace.Path(), 0)
}

// unmountAt is for a caller who has locked dir.
func (t *Table) unmountAt(ctx context.Context, dir, inMount string, force bool) error {
	if mirror := t.host.MirrorHolding(dir); mirror != "" {
		return api.Missing("mount", "%s is not the top of a mirror: that is at %s", dir, mirror)
	}
	if m := t.At(dir); m != nil {
		return t.unmount(m, force)
	}
	if e := t.exportMountedAt(dir); e != nil {
		return t.atExport(ctx, e.spec.Workspace, func() error { return t.unmountExported(e, dir, force) })
	}
	if inMount != "" {
		return api.Missing("mount", "%s is not a mount point of this daemon: the mount is at %s", dir, inMount)
	}
	if cleared, err := t.fuse.ClearDead(dir); cleared || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	return errNotMounted(dir)
}

func errNotMounted(dir string) error {
	return api.Missing("mount", "this daemon has nothing mounted at %s: 'durafs status' lists its mounts", dir)
}

// unmountExported ends one mount of an export, which the caller has locked.
func (t *Table) unmountExported(e *export, dir string, force bool) error {
	if t.exportMountedAt(dir) != e { // it has ended meanwhile
		return errNotMounted(dir)
	}
	if err := e.unmount(dir, force); err != nil {
		return err
	}
	return e.hold.Workspace.Sync()
}

// Withdraw unmounts a mount, unless it has left its folder already. It leaves the workspace open.
func (t *Table) Withdraw(ctx context.Context, m *Mount, force bool) error {
	return t.atFolder(ctx, m.dir(), func() error {
		if t.At(m.dir()) != m {
			return nil
		}
		return t.unmount(m, force)
	})
}

// EndAll ends every mount and export, for a stop. The workspaces must be refusing new holders. If a mount
// cannot end, all exports go on. It locks one at a time, so one that hangs holds up only the stop.
func (t *Table) EndAll(ctx context.Context, force bool) error {
	// Some may be starting with a hold from before, and some may be ending and have yet to commit.
	if err := errors.Join(t.host.Settle(ctx), t.exporting.Settle(ctx)); err != nil {
		return err
	}
	var errs []error
	for _, m := range t.all() {
		errs = append(errs, t.Withdraw(ctx, m, force))
	}
	errs = append(errs, t.eachExport(ctx, func(e *export) error { return e.unmountAll(force) }))
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return t.eachExport(ctx, func(e *export) error {
		t.endExport(e)
		return nil
	})
}

// eachExport runs do on each export that has not ended by the time that it is locked.
func (t *Table) eachExport(ctx context.Context, do func(*export) error) error {
	var errs []error
	for _, e := range t.allExports() {
		errs = append(errs, t.atExport(ctx, e.spec.Workspace, func() error {
			if t.exportOf(e.spec.Workspace) != e {
				return nil
			}
			return do(e)
		}))
	}
	return errors.Join(errs...)
}

// unmount returns once the mount is gone and its changes are on disk. The caller
// has locked its folder.
func (t *Table) unmount(m *Mount, force bool) error {
	if t.reap(m) {
		return nil
	}
	if m.strays != nil {
		_, _ = m.strays.collect() // what is left shows in the folder
	}
	// First, so that the mount is still there to make room in if this fails.
	if err := m.hold.Workspace.Sync(); err != nil && !force {
		return fmt.Errorf("%s is still mounted, since it has changes that are not on disk: %w; put that right, and unmount again", m.dir(), err)
	}
	err := m.server.Unmount()
	switch {
	case err == nil:
	case force:
		err = m.server.Detach()
	case errors.Is(err, fusefs.ErrBusy), errors.Is(err, nfsd.ErrBusy):
		err = busyMount(m.dir())
	}
	if err != nil {
		return err
	}
	t.forget(m)
	if err := m.hold.Workspace.Sync(); err != nil {
		return fmt.Errorf("%s is unmounted, but its last changes are not on disk; the daemon holds them, and keeps trying: %w", m.dir(), err)
	}
	t.reap(m) // unless it was detached, or a copy of it lives on in another namespace
	return nil
}

func busyMount(dir string) error {
	return api.Errorf(api.CodeBusy, "%s is in use: leave the folder and close its files, or add --force", dir)
}

// Reap clears up after the mount at dir, if there is one that has ended unnoticed.
func (t *Table) Reap(ctx context.Context, dir string) error {
	return t.atFolder(ctx, dir, func() error {
		if m := t.At(dir); m != nil {
			t.reap(m)
		}
		return nil
	})
}

// reap clears up after a mount if it has ended, and says whether it has. The
// caller has locked its folder.
func (t *Table) reap(m *Mount) bool {
	select {
	case <-m.server.Done():
		m.hold.Release()
		t.forget(m)
		return true
	default:
	}
	// NFS does not tell a server of an unmount, so Done can come late.
	if nfs, ok := m.server.(*nfsMount); ok && nfs.hasLeft() {
		t.forget(m)
		return true
	}
	return false
}

// clearUpAfter waits for a mount to end, whoever unmounts it.
func (t *Table) clearUpAfter(m *Mount) {
	<-m.server.Done()
	// Whoever is unmounting it has the folder's lock, and needs the workspace open for a last commit.
	_ = t.atFolder(context.Background(), m.dir(), func() error {
		m.hold.Release()
		t.forget(m)
		return nil
	})
}

// forget takes a mount out of the table, once. The caller has locked its folder.
func (t *Table) forget(m *Mount) {
	if t.At(m.dir()) != m {
		return
	}
	t.records.DropMount(m.dir())
	t.remove(m)
	t.log.Info("unmounted", "dir", m.dir())
}
