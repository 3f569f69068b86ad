package replica

import (
	"context"
	"sync"
)

// sweeper deletes the objects that no point names, and no head will name again.
type sweeper struct {
	s      *Store
	folder string
	wake   chan struct{}
	// listed, which only one sweep at a time uses, says that known has what earlier terms left.
	listed bool
	// keeper is nil for a workspace that has never had points.
	keeper *keeper
	// turn is held by a sweep, or shared by those who read what a head names.
	turn sync.RWMutex

	mu    sync.Mutex
	known map[string]bool
	// floor and current are those of the last head that was stored.
	floor   floor
	current Point
	// saved has the points that the keeper has yet to hear of.
	saved []Point
}

func (w *sweeper) add(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.known[name] = true
}

// addPoint comes before the head that follows the point is stored.
func (w *sweeper) addPoint(p Point) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.saved = append(w.saved, p)
}

// stored follows a head that the bucket has confirmed. next is the first id that was not used by then.
func (w *sweeper) stored(h head, t *table, next objectID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.floor, w.current = floor{floorOf(h.State.Index, t).named, next.String()}, pointOf(h)
	signal(w.wake)
}

// pause keeps every object until resume, though later heads may not name it.
func (w *sweeper) pause() (resume func()) {
	w.turn.RLock()
	return w.turn.RUnlock
}

// run lets garbage gather for the length of a lease, so that one request takes it all.
func (w *sweeper) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
		}
		if sleep(ctx, w.s.opts.Lease) && !w.sweep(ctx) {
			signal(w.wake)
		}
	}
}

// sweep says whether it succeeded. What it leaves, the listing of a later term finds.
func (w *sweeper) sweep(ctx context.Context) bool {
	if !w.turn.TryLock() {
		return false
	}
	defer w.turn.Unlock()
	garbage, err := w.garbage(ctx)
	if err == nil {
		err = w.s.bucket.remove(ctx, w.folder, garbage)
	}
	if err != nil {
		if ctx.Err() == nil {
			w.s.log.Warn("cannot delete unused objects", "error", err)
		}
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range garbage {
		delete(w.known, name)
	}
	return true
}

func (w *sweeper) garbage(ctx context.Context) (names []string, err error) {
	oldest, err := w.oldestKept(ctx)
	if err != nil {
		return nil, err
	}
	if oldest.limit != "" && !w.listed {
		found, err := w.s.bucket.list(ctx, w.folder)
		if err != nil {
			return nil, err
		}
		for _, info := range found {
			w.add(info.Key)
		}
		w.listed = true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for name := range w.known {
		if name < oldest.limit && !oldest.named[name] {
			names = append(names, name)
		}
	}
	return names, nil
}

// oldestKept returns the floor of the oldest state that can be restored, after deleting the points that have expired.
func (w *sweeper) oldestKept(ctx context.Context) (floor, error) {
	w.mu.Lock()
	ofHead, current, saved := w.floor, w.current, w.saved
	if w.keeper == nil || ofHead.limit == "" {
		w.mu.Unlock()
		return ofHead, nil
	}
	w.saved = nil
	w.mu.Unlock()
	return w.keeper.expire(ctx, current, ofHead, saved)
}

// removeAll deletes the objects whose keys have a prefix.
func (s *Store) removeAll(ctx context.Context, prefix string) error {
	found, err := s.bucket.list(ctx, prefix)
	if err != nil {
		return err
	}
	names := make([]string, len(found))
	for i, info := range found {
		names[i] = info.Key
	}
	return s.bucket.remove(ctx, prefix, names)
}
