package workspaces

import (
	"context"
	"sync"

	"github.com/durafs/durafs/vfscore"
)

// holdOn counts one more holder. The caller is at the door.
func (r *Registry) holdOn(ctx context.Context, s *slot) Hold {
	r.addHolders(s, +1)
	s.rested = nil
	var once sync.Once
	return Hold{
		Workspace: s.ws, Replica: s.replica,
		Release: func() { once.Do(func() { r.release(s) }) },
		Abandon: func() { once.Do(func() { r.abandon(context.WithoutCancel(ctx), s) }) },
	}
}

// withExtra has a hold give back some descriptors when it ends.
func (r *Registry) withExtra(hold Hold, extra int64) Hold {
	release, abandon, unreserve := hold.Release, hold.Abandon, sync.OnceFunc(func() { r.unreserve(extra) })
	hold.Release = func() { unreserve(); release() }
	hold.Abandon = func() { unreserve(); abandon() }
	return hold
}

// release ends a hold whose user may have left something in the workspace, or told someone that it exists.
func (r *Registry) release(s *slot) {
	s.provisional.Store(false)
	r.addHolders(s, -1)
}

// abandon ends the hold of a user that has failed. If all the users since the workspace was
// created have, the last one removes it.
func (r *Registry) abandon(ctx context.Context, s *slot) {
	if !s.provisional.Load() {
		r.addHolders(s, -1)
		return
	}
	err := r.atDoor(ctx, s.path, func(now *slot) error {
		r.addHolders(s, -1)
		// In this order, since a release ends the one before the other.
		if now != s || s.ws == nil || r.isHeld(s) || !s.provisional.Load() {
			return nil
		}
		return r.takeBack(ctx, s)
	})
	if err != nil {
		r.log.Warn("cannot remove a workspace that a failed request has made", "workspace", s.path, "error", err)
	}
}

// takeBack is for a caller at the door.
func (r *Registry) takeBack(ctx context.Context, s *slot) error {
	if !s.inPlace() { // whatever has its name now is somebody's own
		return r.close(ctx, s)
	}
	if s.replica != nil {
		closed, err := s.replica.TakeBack(ctx)
		if r.noteClosing(s, closed); closed {
			r.forget(ctx, s.path)
		}
		return err
	}
	if err := r.close(ctx, s); err != nil {
		return err
	}
	defer r.forget(ctx, s.path)
	return vfscore.Remove(s.path)
}
