package replica

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// retainedFolder has an empty object, ID@UNTIL@NAME, for each deleted workspace whose points are kept.
const retainedFolder = "retained/"

// floor is a stored head, as the sweeper needs it. Neither it nor any later head names an
// object whose name sorts before limit, but those in named.
type floor struct {
	named map[string]bool
	limit string
}

// floorOf is for a head with a table. All objects before the last that it names were written by its time.
func floorOf(index string, t *table) floor {
	f := floor{named: map[string]bool{index: true}, limit: index}
	for id := range t.packs {
		f.named[id.packName()], f.limit = true, max(f.limit, id.packName())
	}
	return f
}

// keeper has the points of an open workspace. Only one sweep at a time uses it.
type keeper struct {
	s         *Store
	name, id  string
	retention time.Duration
	now       func() time.Time

	listed bool
	points []Point // oldest first
	// floor is that of the point whose object is floorOf.
	floor   floor
	floorOf string
}

// expire deletes the points that were replaced before the retention began, and returns the floor of the oldest state
// that is left. The head has a point and a floor, and saved has the points of this term that are new since the last call.
func (k *keeper) expire(ctx context.Context, current Point, ofHead floor, saved []Point) (floor, error) {
	if k.points = append(k.points, saved...); !k.listed {
		found, err := k.s.storedPoints(ctx, k.name, k.id)
		if err != nil {
			return floor{}, err
		}
		k.points, k.listed = append(found, k.points...), true
	}
	slices.SortFunc(k.points, func(a, b Point) int { return strings.Compare(a.object(), b.object()) })
	k.points = slices.CompactFunc(k.points, func(a, b Point) bool { return a.object() == b.object() })

	over := k.countExpired(current)
	if err := k.s.removePoints(ctx, k.name, k.points[:over]); err != nil {
		return floor{}, err
	}
	if k.points = k.points[over:]; len(k.points) == 0 {
		return ofHead, nil
	}
	if oldest := k.points[0]; k.floorOf != oldest.object() {
		h, t, err := k.s.loadPoint(ctx, k.name, oldest)
		if errors.As(err, new(*damagedError)) {
			return floor{}, nil // nothing says what the others need, so all stays until this one expires
		} else if err != nil {
			return floor{}, err
		}
		k.floor, k.floorOf = floorOf(h.State.Index, t), oldest.object()
	}
	// The listing may have a point that is newer than the head, if that was given some time ago.
	if ofHead.limit < k.floor.limit {
		return ofHead, nil
	}
	return k.floor, nil
}

// countExpired leaves the point that was the last when the retention began. A daemon that has
// lost its lease may find the points of later terms, and leaves those too.
func (k *keeper) countExpired(current Point) (over int) {
	began := k.now().Add(-k.retention)
	for ; over < len(k.points) && k.points[over].object() < current.object(); over++ {
		replaced := current.Time
		if over+1 < len(k.points) {
			replaced = k.points[over+1].Time
		}
		if k.retention > 0 && replaced.After(began) {
			break
		}
	}
	return over
}

// retainDeleted comes before a head is marked as deleted, and keeps its state and its points for their retention.
func (s *Store) retainDeleted(ctx context.Context, name string, seen sighting) error {
	h := seen.dated()
	if h.RetainMS = s.retainMS(h); h.retention() == 0 || h.empty() {
		return nil
	}
	mark := fmt.Sprintf("%s%s@%d@%s", retainedFolder, h.ID, time.Now().Add(h.retention()).UnixMilli(), name)
	return s.briefly(ctx, func() error {
		if err := s.savePoint(ctx, name, h); err != nil {
			return err
		}
		_, err := s.bucket.put(ctx, mark, []byte{'\n'}, always)
		return err
	})
}

// mark is an object of retainedFolder. It means nothing while the head is alive under that id, as after a delete that failed.
type mark struct {
	object, id, name string
	over             bool
}

// marks lists those whose names have a prefix.
func (s *Store) marks(ctx context.Context, prefix string) (marks []mark, err error) {
	found, err := s.bucket.list(ctx, retainedFolder+prefix)
	for _, info := range found {
		object := prefix + info.Key
		if parts := strings.Split(object, "@"); len(parts) == 3 {
			until, err := strconv.ParseInt(parts[1], 10, 64)
			marks = append(marks, mark{object, parts[0], parts[2], err == nil && until <= time.Now().UnixMilli()})
		}
	}
	return marks, err
}

// dispose deletes all the objects of a workspace that has been deleted, unless it is in the trash or its points are still to be kept.
func (s *Store) dispose(ctx context.Context, name, id string) error {
	if records, err := s.etags(ctx, trashPrefix(name, id)); err != nil || len(records) > 0 {
		return err
	}
	return s.disposeUnretained(ctx, name, id)
}

func (s *Store) disposeUnretained(ctx context.Context, name, id string) error {
	return s.briefly(ctx, func() error {
		marks, err := s.marks(ctx, id+"@")
		if err != nil || slices.ContainsFunc(marks, func(m mark) bool { return !m.over }) {
			return err
		}
		for _, prefix := range []string{pointsOf(name) + id + "-", head{ID: id}.folder(name), retainedFolder + id + "@"} {
			if err := s.removeAll(ctx, prefix); err != nil {
				return err
			}
		}
		return nil
	})
}

// ExpireDeleted removes the deleted workspaces whose retention is over. Any daemon may, at any time.
func (s *Store) ExpireDeleted(ctx context.Context) error {
	marks, err := s.marks(ctx, "")
	for _, m := range marks {
		if m.over && ctx.Err() == nil {
			err = errors.Join(err, s.expireMark(ctx, m))
		}
	}
	return err
}

func (s *Store) expireMark(ctx context.Context, m mark) error {
	seen, err := s.readHead(ctx, m.name)
	switch {
	case err != nil, seen.etag == ifAbsent: // nothing says that the delete took place
		return err
	case seen.ID == m.id && !seen.Deleted:
		return s.bucket.remove(ctx, retainedFolder, []string{m.object})
	}
	return s.dispose(ctx, m.name, m.id)
}
