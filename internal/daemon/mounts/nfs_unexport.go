package mounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/nfsd"
)

// Unexport ends a tree's export for good, with this machine's mounts of it.
func (t *Table) Unexport(ctx context.Context, ws string, force bool) error {
	ref, tree, err := t.exportKey(ws)
	if err != nil {
		return err
	}
	if e := t.exportOf(tree); e != nil {
		_ = e.hold.Workspace.Sync() // also with force; without, a failure comes again below
	}
	if err := t.atExport(ctx, tree, func() error { return t.unexport(ref, tree, force) }); err != nil {
		return err
	}
	return t.workspaces.CloseIfUnused(ctx, workspaces.RefOf(tree).Path, 0)
}

// unexport is for a caller who has locked the export.
func (t *Table) unexport(ref api.Ref, tree rawtext.String, force bool) error {
	if s := t.strandedExport(tree); s != nil {
		err := t.giveUp(s, force)
		if err == nil {
			t.records.ForgetExport(tree)
		}
		return err
	}
	e := t.exportOf(tree)
	if e == nil {
		return api.Missing("export", "workspace %s is not exported: 'durafs status' lists those that are", ref)
	}
	if err := e.unmountAll(force); err != nil {
		return err
	}
	// A kernel hangs up a moment after its unmount has returned.
	for deadline := time.Now().Add(time.Second); !force && e.hasClients(); time.Sleep(pollEvery) {
		if time.Now().After(deadline) {
			return api.Errorf(api.CodeBusy, "a client of %s is still connected, and would hang with its last writes: unmount it there, or add --force", ref)
		}
	}
	t.endExport(e)
	t.records.ForgetExport(tree)
	return nil
}

func (e *export) hasClients() bool {
	return slices.ContainsFunc(e.servers, func(s *nfsd.Server) bool { return s.Clients() > 0 })
}

// unmountAll ends this machine's mounts of an export, which would hang without it.
func (e *export) unmountAll(force bool) error {
	var err error
	for _, server := range e.servers {
		dirs, tableErr := server.Export().MountPoints()
		err = errors.Join(err, tableErr)
		for _, dir := range slices.Backward(dirs) {
			err = errors.Join(err, e.unmount(dir, force))
		}
	}
	if err == nil && !force {
		if err = e.hold.Workspace.Sync(); err != nil {
			err = fmt.Errorf("the export goes on, since it has changes that are not on disk: %w; put that right, and try again", err)
		}
	}
	if force && errors.Is(err, errOthersMount) {
		return nil
	}
	return err
}

var errOthersMount = errors.New("only the user who mounted it, or root, can unmount it")

func (e *export) unmount(dir string, force bool) error {
	switch err := e.servers[0].Export().Unmount(dir, force); {
	case errors.Is(err, nfsd.ErrBusy):
		return busyMount(dir)
	case errors.Is(err, syscall.EPERM):
		return fmt.Errorf("%s would hang without its export, and %w: run 'sudo umount' on it first", dir, errOthersMount)
	default:
		return err
	}
}

// exportMountedAt finds the export that someone has mounted at dir.
func (t *Table) exportMountedAt(dir string) *export {
	for _, e := range t.allExports() {
		if slices.Contains(mountPointsOf(e.servers...), dir) {
			return e
		}
	}
	return nil
}

// endExport leaves changes that are not on disk with the workspace, which stays
// open until they are. The caller has locked the export.
func (t *Table) endExport(e *export) {
	for _, server := range e.servers {
		server.Close()
	}
	t.dropSocket(e.local)
	e.hold.Release()
	t.removeExport(e)
	t.records.RetireExport(e.spec.Workspace)
	t.log.Info("no longer exported", "workspace", string(e.spec.Workspace))
}
