package workspaces

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/durafs/durafs/internal/replica"
)

// close leaves the workspace open if its last commit fails, or cannot be replicated.
// The caller is at the door.
func (r *Registry) close(ctx context.Context, s *slot) error { return r.closeWith(ctx, s, false) }

// closeWith, if forced, closes a workspace that the bucket is behind, and still fails.
func (r *Registry) closeWith(ctx context.Context, s *slot, force bool) error {
	if s.ws == nil {
		return nil
	}
	s.dismissAll()
	replaced := s.rested != nil && !s.isAsLeft()
	closed, err := s.closeFile(ctx, force)
	if closed && !replaced {
		r.afterClose(s)
	}
	r.noteClosing(s, closed)
	if err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	return nil
}

// noteClosing follows each try to close. The caller is at the door.
func (r *Registry) noteClosing(s *slot, closed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.lastUse = time.Now()
	if closed {
		r.stopLeaving(s)
		r.room.wanted -= s.cost
		r.room.free.Release(s.cost)
		s.ws, s.replica, s.cost = nil, nil, 0
	}
}

// closeFile can fail and still have closed: with force, or without its lease, it leaves unsent changes on this machine.
func (s *slot) closeFile(ctx context.Context, force bool) (closed bool, err error) {
	if s.replica == nil {
		err = s.ws.Close()
		return err == nil, err
	}
	closed, err = s.replica.Close(context.WithoutCancel(ctx), force)
	switch {
	case !errors.Is(err, replica.ErrUnsent), errors.Is(err, replica.ErrLost):
	case closed:
		err = fmt.Errorf("%w; they are on this machine's disk, and are sent when it next opens the workspace", err)
	default:
		err = fmt.Errorf("%w; they are on this machine's disk, and the daemon keeps trying", err)
	}
	return closed, err
}

// Shut closes a workspace, held or not.
func (r *Registry) Shut(ctx context.Context, path string) error {
	return r.atDoor(ctx, path, func(s *slot) error { return r.close(ctx, s) })
}

// CloseIfUnused closes a workspace that has had no user for the given time.
func (r *Registry) CloseIfUnused(ctx context.Context, path string, unusedFor time.Duration) error {
	return r.atDoor(ctx, path, func(s *slot) error {
		// A stop is about to close them all, and may be allowed to leave the bucket behind.
		stopping := r.Refusal() != nil
		if stopping || r.isVisited(s) || !r.unheldFor(s, unusedFor) {
			return nil //nolint:nilerr // a refusal is only the sign of that stop
		}
		return r.close(ctx, s)
	})
}

func (r *Registry) unheldFor(s *slot, d time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return s.holders == 0 && time.Since(s.lastUse) >= d
}

// CloseIdle starts to close the workspaces that have had no user for the given time, and those that have
// lost their lease. One that is to be kept only rests. It waits for none of them.
func (r *Registry) CloseIdle(ctx context.Context, unusedFor time.Duration) {
	r.want(0) // one that was spared may go now
	for _, s := range r.unattended() {
		// One whose commits fail is retrying by itself, and has logged why.
		if ws := r.peek(s.path); ws == nil || ws.Failure() != nil {
			continue
		}
		w := r.replicaAt(s.path)
		if w == nil && r.keeps(s) {
			r.restLater(ctx, s, unusedFor)
			continue
		} else if w == nil {
			r.closeLater(ctx, s, unusedFor)
			continue
		}
		switch status := w.Status(); {
		case status.State == replica.StateLost:
			go func() {
				_ = r.atDoor(ctx, s.path, func(s *slot) error { return r.closeIfLost(ctx, s) }) // status shows why it stays
			}()
		case status.Lag == 0:
			// After the length of a lease, renewing it has cost as much as opening it again.
			r.closeLater(ctx, s, r.bucket.store.Lease())
		}
	}
}

// unattended returns the slots that have nobody at their door.
func (r *Registry) unattended() (slots []*slot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.slots {
		if s.waiters == 0 {
			slots = append(slots, s)
		}
	}
	return slots
}

func (r *Registry) closeLater(ctx context.Context, s *slot, unusedFor time.Duration) {
	if !r.unheldFor(s, unusedFor) {
		return
	}
	go func() {
		if err := r.CloseIfUnused(ctx, s.path, unusedFor); err != nil {
			r.log.Error("cannot close an idle workspace", "error", err)
		}
	}()
}

// closeIfLost closes a workspace that another daemon has taken, and fails if it is in use. The caller is at the door.
func (r *Registry) closeIfLost(ctx context.Context, s *slot) error {
	if s.replica == nil || s.replica.Status().State != replica.StateLost {
		return nil
	}
	s.dismissAll() // so that mirrors go to the new owner
	if r.isHeld(s) {
		return fmt.Errorf("%w; unmount it here, and end its exports and runs", s.replica.Status().Failure)
	}
	if err := r.close(ctx, s); s.ws != nil {
		return err
	} else if err != nil {
		r.log.Warn("closed a workspace that had lost its lease", "error", err)
	}
	return nil
}
