package vfscore

import (
	"context"
	"slices"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Paths reads a tree by path, as an [Instant] does.
type Paths interface {
	State(path string) (State, error)
	List(path string) ([]Entry, error)
	Chunk(h Hash) ([]byte, error)
}

// ThreeWay is two trees and their base, which is the last state that they shared, as they were
// committed at one instant. It is for one goroutine, and works only during the call that gave it.
type ThreeWay struct {
	Base, From, Into Paths

	base, from *pathReader
	into       *remembering
	bases      []store.Layer
	others     []side // the bases after the first
	rev        int64
	// theirs is what FromChanges found.
	theirs *delta
}

// Alteration is a path that one side of a ThreeWay has changed since the base, in more than its times and owner.
type Alteration struct {
	Path          string
	Before, After State
	// MovedFrom is the path at which the base has the same node, if the side has nothing there now.
	MovedFrom string
	// Skipped says that it was not looked into. Its states have only Kind and Attached.
	Skipped bool
	// Others has the path in the other bases, if the trees have several and those differ here. Before is then one of equals.
	Others []State
}

// Compare commits, and runs read on two trees and their base. It takes no lock, and changes nothing.
func (w *Workspace) Compare(from, into Ref, read func(*ThreeWay) error) error {
	if err := w.catchUp(); err != nil {
		return err
	}
	return w.readStore(func(r store.Reader) error {
		source, err := find(r, from)
		if err != nil {
			return err
		}
		_, err = w.threeWay(r, source, into, read)
		return err
	})
}

// Contrast is Compare with any other tree as both Base and Into. So FromChanges lists all that differs between the two.
func (w *Workspace) Contrast(from, other Ref, read func(*ThreeWay) error) error {
	if err := w.catchUp(); err != nil {
		return err
	}
	return w.readStore(func(r store.Reader) error {
		var readers [2]*pathReader
		for i, ref := range []Ref{from, other} {
			row, err := find(r, ref)
			if err == nil {
				readers[i], _, err = w.readerOf(r, row)
			}
			if err != nil {
				return err
			}
		}
		c := &ThreeWay{from: readers[0], into: remember(readers[1], readers[1].ref.Born)}
		return c.read([]side{c.into.in}, read)
	})
}

// readerOf also returns the tree's top layer.
func (w *Workspace) readerOf(r store.Reader, ref store.Ref) (*pathReader, store.Layer, error) {
	in, top, err := sideAt(r, ref.Layer)
	reader := newPathReader(in, w.id)
	reader.ref, reader.identity = ref, w.identity
	return reader, top, err
}

var errOneTree = invalid("name two different trees")

// threeWay runs read on two trees, of which the first may be a branch on a layer that it has frozen.
func (w *Workspace) threeWay(r store.Reader, from store.Ref, into Ref, read func(*ThreeWay) error) (*ThreeWay, error) {
	target, err := find(r, into)
	if err != nil {
		return nil, err
	}
	if target.Layer == from.Layer && target.Kind == store.KindBranch {
		return nil, errOneTree
	}
	fromReader, fromTop, err := w.readerOf(r, from)
	if err != nil {
		return nil, err
	}
	intoReader, intoTop, err := w.readerOf(r, target)
	if err != nil {
		return nil, err
	}
	c := &ThreeWay{from: fromReader, into: remember(intoReader, target.Born)}
	if c.bases, err = r.MergeBases(fromTop, intoTop); err != nil {
		return nil, err
	}
	bases, err := baseSides(c.bases, func(id store.LayerID) (side, store.Layer, error) { return sideAt(r, id) })
	if err != nil {
		return nil, err
	}
	return c, c.read(bases, read)
}

// read runs use, once From and Into are set.
func (c *ThreeWay) read(bases []side, use func(*ThreeWay) error) (err error) {
	if _, c.rev, err = c.from.in.Present(); err != nil {
		return err
	}
	c.base, c.others = newPathReader(bases[0], c.from.id), bases[1:]
	c.Base, c.From, c.Into = c.base, c.from, c.into
	for _, reader := range []*pathReader{c.base, c.from, c.into.pathReader} {
		defer reader.end()
	}
	return use(c)
}

// verifyInto fails with ErrMoved unless a later state of Into gives the same answers.
func (c *ThreeWay) verifyInto(now side) error {
	last, err := now.LastChange(now.view)
	if err != nil || last <= c.rev {
		return err
	}
	return c.into.verify(newPathReader(now, c.from.id))
}

// FromChanges lists what From has changed, each folder before what lies in it. Its cost follows what has
// changed, not the size of the trees. It asks skip about each path that may have, with the kind that From gives it,
// or else the base. If that says yes, all that lies under the path is left out. An [Attachment] always is.
func (c *ThreeWay) FromChanges(ctx context.Context, skip func(path string, kind Kind) (bool, error)) (list []Alteration, err error) {
	c.theirs, list, err = c.changes(ctx, c.from, skip)
	return list, err
}

// IntoChanges is FromChanges for Into.
func (c *ThreeWay) IntoChanges(ctx context.Context, skip func(path string, kind Kind) (bool, error)) ([]Alteration, error) {
	_, list, err := c.changes(ctx, c.into.pathReader, skip)
	return list, err
}

func (c *ThreeWay) changes(ctx context.Context, of *pathReader, skip func(string, Kind) (bool, error)) (*delta, []Alteration, error) {
	if skip == nil {
		skip = func(string, Kind) (bool, error) { return false, nil }
	}
	m := merging{base: c.base.in, from: of.in, pace: ctx.Err, skip: skip}
	root, err := m.changesSince(c.others)
	if err != nil {
		return nil, nil, err
	}
	d := differ{before: c.base.in, after: of.in, removed: map[int64][]*pathDelta{}}
	d.flatten(nil, "/", root)
	d.pairRenames()
	var list []Alteration
	for _, p := range d.paths {
		a, err := c.alteration(of, p)
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return nil, nil, err
		}
		if a.Skipped || a.Others != nil || !a.Before.Like(a.After) {
			list = append(list, a)
		}
	}
	return root, list, nil
}

func (c *ThreeWay) alteration(of *pathReader, p *pathDelta) (a Alteration, err error) {
	a = Alteration{Path: p.path[1:], Skipped: p.skipped}
	if p.partner != nil && p.after != nil {
		a.MovedFrom = p.partner.path[1:]
	}
	state := func(r *pathReader, n *store.Node) (State, error) {
		switch {
		case n == nil:
			return State{}, nil
		case p.skipped:
			return State{Kind: Kind(n.Kind), Attached: isAttached(n)}, nil
		}
		return r.state(n)
	}
	for i := 0; i < len(c.others) && p.disputed; i++ {
		other, err := newPathReader(c.others[i], c.base.id).State(a.Path)
		if err != nil {
			return a, err
		}
		a.Others = append(a.Others, other)
	}
	if a.Before, err = state(c.base, p.before); err != nil {
		return a, err
	}
	a.After, err = state(of, p.after)
	return a, err
}

// remembering is a reader that can tell later whether its answers still hold.
type remembering struct {
	*pathReader
	born   int64
	states map[string]State
	lists  map[string][]Entry
}

func remember(r *pathReader, born int64) *remembering {
	return &remembering{r, born, map[string]State{}, map[string][]Entry{}}
}

func (r *remembering) State(path string) (State, error) {
	if s, known := r.states[path]; known {
		return s, nil
	}
	s, err := r.pathReader.State(path)
	if err == nil {
		r.states[path] = s
	}
	return s, err
}

func (r *remembering) List(path string) ([]Entry, error) {
	entries, err := r.pathReader.List(path)
	if err == nil {
		r.lists[path] = slices.Clone(entries)
	}
	return entries, err
}

// verify fails with ErrMoved unless a later state of the tree gives the same answers.
func (r *remembering) verify(now Paths) error {
	for path, then := range r.states {
		s, err := now.State(path)
		if err != nil {
			return err
		}
		if !s.Like(then) {
			return atPath(path, ErrMoved)
		}
	}
	for path, then := range r.lists {
		entries, err := now.List(path)
		if err != nil {
			return err
		}
		if !slices.EqualFunc(entries, then, func(a, b Entry) bool { return a.Name == b.Name && a.Kind == b.Kind }) {
			return atPath(path, ErrMoved)
		}
	}
	return nil
}
