package workspaces

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
)

// Refuse turns new users away, or lets them in again.
func (r *Registry) Refuse(refusing bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusing = refusing
}

// RefuseIfEmpty starts refusing if nothing is open and also agrees, in one step:
// a command that has been greeted is never then turned away for idleness.
func (r *Registry) RefuseIfEmpty(also func() bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refusing || len(r.slots) > 0 || r.backfill().isRunning() || !also() {
		return false
	}
	r.refusing = true
	return true
}

// Refusal is nil unless new users are turned away.
func (r *Registry) Refusal() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refusing {
		return Stopping()
	}
	return nil
}

// Stopping is the error for what cannot start, since the daemon is stopping.
func Stopping() error {
	return api.Errorf(api.CodeStopping, "the daemon is stopping: run the command again")
}

// SyncAll commits every change that has been made.
func (r *Registry) SyncAll(ctx context.Context) error {
	commit := func(s *slot) error {
		if s.ws == nil {
			return nil
		}
		if err := s.ws.Sync(); err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		return nil
	}
	return errors.Join(inParallel(r.paths(), func(path string) error { return r.atDoor(ctx, path, commit) })...)
}

// FlushAll fails if a workspace that this daemon owns cannot be sent to the bucket.
func (r *Registry) FlushAll(ctx context.Context) error {
	r.leftovers.Wait()
	return errors.Join(inParallel(r.paths(), func(path string) error {
		w := r.replicaAt(path)
		if w == nil {
			return nil
		}
		if err := w.Flush(ctx); errors.Is(err, replica.ErrUnsent) && !errors.Is(err, replica.ErrLost) {
			return api.Errorf(api.CodeUnavailable, "the daemon is still running: %s: %v; wait for the bucket, or stop with --force to keep them here", path, err)
		}
		return ctx.Err()
	})...)
}

// AwaitUnheld waits until no workspace has a holder. If ctx ends first, it returns the path of one that has.
func (r *Registry) AwaitUnheld(ctx context.Context) (held string) {
	for {
		if held = r.anyHeld(); held == "" || ctx.Err() != nil {
			return held
		}
		time.Sleep(pollEvery)
	}
}

func (r *Registry) anyHeld() (path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.slots {
		if s.holders > 0 {
			return s.path
		}
	}
	return ""
}

// HandOver closes a workspace that has no holder, and so gives up its lease. It sends the visitors away.
func (r *Registry) HandOver(ctx context.Context, path string) (closed bool, err error) {
	err = r.atDoor(ctx, path, func(s *slot) error {
		if r.isHeld(s) {
			return nil
		}
		err := r.close(ctx, s)
		closed = s.ws == nil
		return err
	})
	return closed, err
}

// CloseAll closes every workspace, held or not. unsent is of those that it closed with
// changes that their bucket lacks, and err of those that it could not close.
func (r *Registry) CloseAll(ctx context.Context, force bool) (unsent, err error) {
	r.mu.Lock()
	paths := slices.Collect(maps.Keys(r.slots)) // with those still being opened
	r.mu.Unlock()
	failures := inParallel(paths, func(path string) error {
		return r.atDoor(ctx, path, func(s *slot) error { return r.closeWith(ctx, s, force) })
	})
	for i, failure := range failures {
		if errors.Is(failure, replica.ErrUnsent) && r.peek(paths[i]) == nil {
			unsent = errors.Join(unsent, failure)
		} else {
			err = errors.Join(err, failure)
		}
	}
	return unsent, err
}

// inParallel keeps one workspace's wait for the disk or the bucket from adding to another's.
func inParallel(paths []string, do func(path string) error) []error {
	errs := make([]error, len(paths))
	var all sync.WaitGroup
	for i, path := range paths {
		all.Go(func() { errs[i] = do(path) })
	}
	all.Wait()
	return errs
}
