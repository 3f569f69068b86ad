package workspaces

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
)

const (
	// firstScan leaves a daemon's first moments to the command that started it.
	firstScan = 2 * time.Second
	scanEvery = time.Minute
	// A workspace that was used within justUsed counts as in use, and one that could not expire is tried again after retryExpiry.
	justUsed    = time.Second
	retryExpiry = 3 * time.Second
)

// schedule says when to look at what may have expired. It decides nothing: only the open workspace does.
type schedule struct {
	sweeping sync.Mutex

	mu     sync.Mutex
	due    map[string]time.Time // guarded by mu; by the names of workspaces
	scanAt time.Time            // guarded by mu
}

func (s *schedule) start() { s.due, s.scanAt = map[string]time.Time{}, time.Now().Add(firstScan) }

func (s *schedule) set(name string, due time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.due[name] = due; due.IsZero() {
		delete(s.due, name)
	}
}

// scanBy brings the next scan forward.
func (s *schedule) scanBy(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at.Before(s.scanAt) {
		s.scanAt = at
	}
}

func (s *schedule) takeScan() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.scanAt) {
		return false
	}
	s.scanAt = time.Now().Add(scanEvery)
	return true
}

func (s *schedule) takeDue() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for name, due := range s.due {
		if !due.After(now) {
			names = append(names, name)
			delete(s.due, name)
		}
	}
	return names
}

// Sweep calls expire for each workspace whose time may be up, and purges the trash. It returns at once if it is
// running already, and does little when nothing is due.
func (r *Registry) Sweep(ctx context.Context, expire func(context.Context, api.Ref) error) {
	schedule := &r.life.schedule
	if !schedule.sweeping.TryLock() {
		return
	}
	defer schedule.sweeping.Unlock()
	if r.Refusal() == nil && schedule.takeScan() {
		r.life.images.trim()
		if err := errors.Join(r.purgeExpired(ctx), r.scan(ctx)); err != nil {
			r.log.Warn("cannot clear away all that has expired, and will try again", "error", err)
		}
	}
	for _, name := range schedule.takeDue() {
		switch err := expire(ctx, api.Ref{Name: name}); {
		case err == nil, errors.Is(err, errNotDue), errors.Is(err, fs.ErrNotExist), api.CodeOf(err) == api.CodeNoWorkspace:
		case errors.As(err, new(*replica.OwnedError)), errors.Is(err, replica.ErrUsedSince): // the next scan finds it again
		case api.CodeOf(err) == api.CodeBusy, api.CodeOf(err) == api.CodeStopping:
			schedule.set(name, time.Now().Add(retryExpiry))
		default:
			r.log.Warn("cannot delete a workspace that has expired, and will try again", "workspace", name, "error", err)
		}
	}
}

// scan finds what an earlier daemon, or another, has given a time to live.
func (r *Registry) scan(ctx context.Context) error {
	list, err := r.List(ctx)
	for _, ws := range list {
		if name := r.home.NameOf(string(ws.Path)); name != "" && !ws.Due().IsZero() {
			r.life.schedule.set(name, ws.Due())
		}
	}
	return err
}

func (r *Registry) purgeExpired(ctx context.Context) error {
	expired, err := r.inTrash(ctx, func(w api.DeletedWorkspace) bool { return !w.KeptUntil.After(time.Now()) })
	for _, t := range expired {
		release, waitErr := r.life.turns.take(ctx, "trash "+t.ID, alone) // an undelete that has begun may end
		if waitErr != nil {
			return waitErr
		}
		err = errors.Join(err, r.purgeTrashed(ctx, t))
		release()
	}
	return err
}

var errNotDue = errors.New("its time to live has not ended")

// Expire is Discard for a workspace whose time to live has ended, and which nobody is using. Otherwise it fails.
func (r *Registry) Expire(ctx context.Context, ref api.Ref, keep api.Lifetime, occupants ...Occupant) error {
	path, err := r.FileOf(ref)
	if err != nil {
		return err
	}
	// This comes first, since occupants give things up when they are asked.
	if err := r.atDoor(ctx, path, func(s *slot) error { return r.confirmDue(ctx, s) }); err != nil {
		return err
	}
	return r.deleteWith(ctx, ref, occupants, func(s *slot) error {
		if err := r.confirmDue(ctx, s); err != nil {
			return err
		}
		var term uint32
		if s.replica != nil {
			term = s.replica.Status().Term
		}
		if err := r.close(ctx, s); err != nil {
			return err
		}
		// Even with no time to be kept it goes by way of the trash, which makes sure of the term.
		r.log.Info("expired", "workspace", path)
		return r.toTrash(ctx, s, max(keep, api.Lifetime(time.Millisecond)), term)
	})
}

// confirmDue opens the workspace, which takes its lease and brings a stale copy up to date. The caller is at the door.
func (r *Registry) confirmDue(ctx context.Context, s *slot) error {
	if err := r.Refusal(); err != nil {
		return err
	}
	if s.ws != nil && (r.isVisited(s) || !r.unheldFor(s, justUsed)) {
		return api.Errorf(api.CodeBusy, "%s is in use", s.path)
	}
	if err := r.ensureOpen(ctx, s, false); err != nil {
		return err
	}
	name, due := r.home.NameOf(s.path), propertiesOf(s.ws).Due()
	switch {
	case name == "" || !r.life.catalog.get(name).Own:
		return errNotDue
	case due.IsZero() || due.After(time.Now()):
		r.life.schedule.set(name, due)
		return errNotDue
	}
	return nil
}
