package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	pointsFolder = "points/"
	// DefaultPointEvery is the span of time whose last state is kept as a point.
	DefaultPointEvery = 10 * time.Second
)

// ErrPointGone means that a point has expired or moved on since it was listed.
var ErrPointGone = errors.New("that point is no longer in the bucket: list the points again")

// Point is a state of a workspace that can be restored: the head's own, or a copy of an earlier head.
// That copy is stored before the head is replaced, so no crash can lose it.
type Point struct {
	// Time is when the state was read, by the clock of the daemon that sent it.
	Time time.Time
	Rev  uint64
	// Deleted says that it is of a workspace which had this name, and was deleted.
	Deleted bool

	id   string
	term uint32
	// current is the head, if the point is that.
	current *head
}

func pointOf(h head) Point {
	return Point{Time: time.UnixMilli(h.State.TimeMS).UTC(), Rev: h.State.Rev, id: h.ID, term: h.State.Term}
}

// object is its name in its folder. Those of one workspace sort as their heads followed each other, whatever the clocks said.
func (p Point) object() string {
	return fmt.Sprintf("%s-%08x-%016x-%012x", p.id, p.term, p.Rev, p.Time.UnixMilli())
}

func parsePoint(object string) (p Point, ok bool) {
	var ms int64
	_, err := fmt.Sscanf(strings.ReplaceAll(object, "-", " "), "%s %x %x %x", &p.id, &p.term, &p.Rev, &ms)
	p.Time = time.UnixMilli(ms).UTC()
	return p, err == nil && p.object() == object
}

// dated gives a state that an older durafs has written the time of its head.
func (seen sighting) dated() head {
	h := seen.head
	if !h.empty() && h.State.TimeMS == 0 {
		h.State.TimeMS = seen.modified.UnixMilli()
	}
	return h
}

func pointsOf(name string) string { return pointsFolder + name + "/" }

// retention is how long a head's earlier states are kept.
func (h head) retention() time.Duration {
	if h.RetainMS == nil {
		return 0
	}
	return time.Duration(*h.RetainMS) * time.Millisecond
}

// retainMS is the setting for a head that follows another. A daemon without one of its own keeps that of the head,
// so that it cannot drop the points of a daemon with one.
func (s *Store) retainMS(last head) *int64 {
	if last.Deleted {
		last.RetainMS = nil
	}
	if s.opts.Retain == nil || *s.opts.Retain == 0 && last.RetainMS == nil {
		return last.RetainMS
	}
	return new(s.opts.Retain.Milliseconds())
}

// isPoint says whether a head's state is to be kept when next follows it: the last of its term, and of its span of time.
func (s *Store) isPoint(h head, next state) bool {
	every := max(cmp.Or(s.opts.PointEvery, DefaultPointEvery).Milliseconds(), 1)
	if h.retention() == 0 || h.empty() {
		return false
	}
	return next.Term != h.State.Term || next.TimeMS/every != h.State.TimeMS/every
}

func (s *Store) savePoint(ctx context.Context, name string, h head) error {
	_, err := s.bucket.put(ctx, pointsOf(name)+pointOf(h).object(), head{Format: format, ID: h.ID, State: h.State}.encode(), always)
	return err
}

// storedPoints lists the points of a name, or unless id is empty those of one workspace, in the order of their objects.
func (s *Store) storedPoints(ctx context.Context, name, id string) (points []Point, err error) {
	found, err := s.bucket.list(ctx, pointsOf(name))
	for _, info := range found {
		if p, ok := parsePoint(info.Key); ok && (id == "" || p.id == id) {
			points = append(points, p)
		}
	}
	slices.SortFunc(points, func(a, b Point) int { return cmp.Compare(a.object(), b.object()) })
	return points, err
}

func (s *Store) removePoints(ctx context.Context, name string, points []Point) error {
	var objects []string
	for _, p := range points {
		objects = append(objects, p.object())
	}
	return s.bucket.remove(ctx, pointsOf(name), objects)
}

// Points returns all that can be restored of the workspaces that have had a name, oldest first. It needs no lease.
func (s *Store) Points(ctx context.Context, name string) (points []Point, err error) {
	var seen sighting
	err = s.briefly(ctx, func() (err error) {
		if seen, err = s.readHead(ctx, name); errors.As(err, new(*damagedError)) {
			seen, err = sighting{}, nil // the points are then all the more wanted
		}
		if err == nil {
			points, err = s.storedPoints(ctx, name, "")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, p := range points {
		points[i].Deleted = seen.ID != "" && (seen.Deleted || p.id != seen.ID)
	}
	if !seen.empty() {
		current := pointOf(seen.dated())
		current.current = &seen.head
		points = append(points, current)
	}
	// Of points with one time, the last has the same files in newer packs.
	slices.Reverse(points)
	slices.SortStableFunc(points, func(a, b Point) int { return a.Time.Compare(b.Time) })
	return slices.CompactFunc(points, func(a, b Point) bool { return a.Time.Equal(b.Time) }), nil
}

// loadPoint reads a point's head and its table.
func (s *Store) loadPoint(ctx context.Context, name string, p Point) (h head, t *table, err error) {
	if p.current != nil {
		h = *p.current
	} else {
		key := pointsOf(name) + p.object()
		data, err := s.fetch(ctx, key, maxHead)
		if err != nil {
			return h, nil, err
		}
		if h, err = parseHead(data, s.bucket.of(key)); err != nil {
			return h, nil, err
		}
	}
	t, err = s.loadTable(ctx, name, h)
	return h, t, err
}

// RestorePoint writes a point of a workspace to the file at path, with every page checked. It changes nothing in the bucket.
func (s *Store) RestorePoint(ctx context.Context, name string, p Point, path string) error {
	h, t, err := s.loadPoint(ctx, name, p)
	if err == nil {
		err = s.restore(ctx, name, h, t, "", path)
	}
	if !errors.As(err, new(*damagedError)) {
		return err
	}
	// Its holder may have swept it meanwhile, by right.
	now, listErr := s.Points(ctx, name)
	if listErr == nil && !slices.ContainsFunc(now, func(other Point) bool { return other.id == p.id && other.term == p.term && other.Rev == p.Rev }) {
		return ErrPointGone
	}
	return err
}
