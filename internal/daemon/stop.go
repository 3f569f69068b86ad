package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
)

// drainWait is how long a stop waits for other commands to finish, and for the kernel to end the mounts.
const drainWait = 5 * time.Second

// Stop ends all that the daemon serves. Force cuts off other commands and the programs that use a mount,
// but never gives up a change that is not on disk. ctx bounds only the wait for another stop.
func (d *daemon) Stop(ctx context.Context, force bool) ([]api.SyncConflict, error) {
	if err := d.stopping.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer d.stopping.Release(1)
	ctx = context.WithoutCancel(ctx)
	if d.hasStopped() {
		return nil, d.unpushed
	}
	d.workspaces.HaltBackfill()
	defer func() {
		if !d.hasStopped() {
			d.workspaces.ResumeBackfill(ctx)
		}
	}()
	// Before anything is unmounted: on a full disk, a mount is a way to make room.
	if err := d.workspaces.SyncAll(ctx); err != nil {
		return nil, unsaved(err)
	}
	if !force {
		if err := d.workspaces.FlushAll(ctx); err != nil {
			return nil, err
		}
	}
	conflicts, err := d.endAll(ctx, force)
	if !d.hasStopped() {
		d.workspaces.Refuse(false)
		d.mirrors.Refuse(false)
		d.runs.Refuse(false)
	}
	return conflicts, err
}

// endAll closes d.stopped if it gets that far. If not, it leaves some parts refusing.
func (d *daemon) endAll(ctx context.Context, force bool) ([]api.SyncConflict, error) {
	d.runs.Refuse(true)
	if err := d.runs.EndAll(ctx, force); err != nil {
		return nil, err
	}
	// Mirrors go while calls are still taken, since this daemon may be their authority.
	d.mirrors.Refuse(true)
	conflicts, unpushed, err := d.mirrors.EndAll(ctx, force)
	if err != nil {
		return conflicts, also(stillRunning(err), unpushed)
	}
	d.workspaces.Refuse(true)
	unsent, err := d.unmountAndClose(ctx, force)
	if err != nil {
		return conflicts, also(err, unpushed)
	}
	d.unpushed = unpushed
	if unsent != nil {
		d.unpushed = api.Errorf(api.CodeUnpushed, "the daemon has stopped, but %v", errors.Join(unsent, unpushed))
	}
	close(d.stopped)
	return conflicts, d.unpushed
}

// unmountAndClose returns unsent for the workspaces that it closed with changes that their bucket lacks.
func (d *daemon) unmountAndClose(ctx context.Context, force bool) (unsent, err error) {
	if err := d.mounts.EndAll(ctx, force); err != nil {
		return nil, stillRunning(err)
	}
	draining, cancel := context.WithTimeout(ctx, drainWait)
	defer cancel()
	if held := d.workspaces.AwaitUnheld(draining); held != "" && !force {
		return nil, api.Errorf(api.CodeBusy, "the daemon is still running: %s is in use by another command or a detached mount; wait for that, or stop with --force", held)
	}
	switch unsent, err = d.workspaces.CloseAll(ctx, force); {
	case errors.Is(err, replica.ErrUnsent):
		return nil, stillRunning(err)
	case err != nil:
		return nil, unsaved(err)
	}
	return unsent, nil
}

// stopIfIdle stops a daemon that has no workspace open, if unused agrees. It never waits.
func (d *daemon) stopIfIdle(unused func() bool) {
	if !d.stopping.TryAcquire(1) {
		return
	}
	defer d.stopping.Release(1)
	if d.workspaces.RefuseIfEmpty(unused) {
		d.log.Info("stopping", "reason", "idle")
		close(d.stopped)
	}
}

func (d *daemon) hasStopped() bool {
	select {
	case <-d.stopped:
		return true
	default:
		return false
	}
}

func stillRunning(err error) error { return fmt.Errorf("the daemon is still running: %w", err) }

func unsaved(err error) error {
	return fmt.Errorf("the daemon is still running, since it holds changes that are not on disk: %w; put that right or export the workspace, then stop again", err)
}

// also adds the work that mirrors have left to the error of a stop that failed.
func also(err, unpushed error) error {
	if unpushed == nil {
		return err
	}
	// Not wrapped, since its code would say that the daemon has gone.
	return fmt.Errorf("%w; also, %s", err, unpushed.Error())
}
