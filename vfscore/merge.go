package vfscore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Winner says which side of a merge gets a path that both have changed.
type Winner uint8

// With NoWinner, a merge that has conflicts changes nothing.
const (
	NoWinner Winner = iota
	FromWins
	IntoWins
)

// Conflict is a path that both sides of a merge have changed, differently.
type Conflict struct {
	Path string
	// From and Into say what each did: "added", "changed" or "removed".
	From, Into string
}

// Merged is the outcome of a merge.
type Merged struct {
	// Paths counts the paths that it changed.
	Paths int
	// Conflicts are in order of path. They are listed even if a side won them.
	Conflicts []Conflict
	// Undo is a snapshot of the branch as it was, made if it lost a conflict.
	Undo string
}

// ErrConflict means that a merge has conflicts and no winner.
var ErrConflict = errors.New("both sides changed the same paths")

// Merge brings into a branch what from has changed since the two last met: at
// their fork, or at their last merge. It goes by path, and never looks inside a
// file. All of it happens, or none; when it returns it is on disk, and mounts
// show it. With [ErrConflict], the result lists the conflicts.
func (w *Workspace) Merge(ctx context.Context, from Ref, into string, winner Winner) (result Merged, err error) {
	if from.normal() == (Ref{Branch: into}).normal() || winner > IntoWins {
		return result, &refined{"a merge needs two different trees", fs.ErrInvalid}
	}
	err = w.rewrite(into, from, func(h *history, t *Tree) error {
		// The source's present state is the base of the next merge.
		frozen, err := h.freeze(from, false)
		if err != nil {
			return err
		}
		m := merging{winner: winner, pace: h.pacer(ctx)}
		source, root, err := m.planAll(h, frozen.Layer, t.ref)
		result = (Merged{Conflicts: m.conflicts})
		if err != nil {
			return err
		}
		var lost store.Ref
		switch {
		case len(m.conflicts) > 0 && winner == NoWinner:
			return ErrConflict
		case len(m.conflicts) > 0 && winner == FromWins:
			if lost, err = h.freeze(t.ref, true); err != nil {
				return err
			}
		}
		_, top, err := h.side(t.ref)
		if err != nil {
			return err
		}
		if err := h.descend(top, source); err != nil {
			return err
		}
		result.Paths = root.count()
		if err := h.apply(ctx, t, m.from, root, false); err != nil || lost.Layer == 0 {
			return err
		}
		result.Undo, err = h.keep(lost, "before-merge")
		return err
	})
	return result, err
}

// count returns how many paths a planned delta changes.
func (d *delta) count() (paths int) {
	for _, child := range d.children {
		paths += child.count()
	}
	if d.before != d.after {
		paths++
	}
	return paths
}

// merging plans a merge: it turns the deltas from the base to one side into
// deltas for the other.
type merging struct {
	base, from, into side
	winner           Winner
	pace             func() error
	skip             func(string, Kind) (bool, error) // see comparison
	conflicts        []Conflict
	err              error // the first failure to read
}

// planAll returns the source's layer, and the plan for the root.
func (m *merging) planAll(h *history, from store.LayerID, into Ref) (source store.Layer, planned *delta, err error) {
	var target store.Layer
	if m.from, source, err = h.sideAt(from); err != nil {
		return source, nil, err
	}
	if m.into, target, err = h.side(into); err != nil {
		return source, nil, err
	}
	bases, err := h.MergeBases(source, target)
	if err != nil {
		return source, nil, err
	}
	sides, err := baseSides(bases, h.sideAt)
	if err != nil {
		return source, nil, err
	}
	m.base = sides[0]
	theirs, err := m.changesSince(sides[1:])
	if err != nil {
		return source, nil, err
	}
	root, err := m.into.node(int64(RootIno))
	if err != nil {
		return source, nil, err
	}
	planned = m.plan("/", theirs, root)
	if planned == nil {
		planned = &delta{before: root, after: root}
	}
	slices.SortFunc(m.conflicts, func(a, b Conflict) int { return strings.Compare(a.Path, b.Path) })
	return source, planned, m.err
}

// baseSides opens the bases of two trees, of which there is at least one.
func baseSides(bases []store.Layer, open func(store.LayerID) (side, store.Layer, error)) (sides []side, err error) {
	if len(bases) == 0 {
		return nil, fmt.Errorf("%w: the trees share no past", ErrDamaged)
	}
	sides = make([]side, len(bases))
	for i := 0; i < len(bases) && err == nil; i++ {
		sides[i], _, err = open(bases[i].ID)
	}
	return sides, err
}

// changesSince returns what the source has changed since the first base. Where
// other bases differ from that, nobody can say which side changed a path.
func (m *merging) changesSince(others []side) (*delta, error) {
	theirs, err := m.compareWithBase(m.from)
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		between, err := m.compareWithBase(other)
		if err != nil {
			return nil, err
		}
		m.dispute(theirs, between, other)
	}
	return theirs, m.err
}

func (m *merging) compareWithBase(s side) (*delta, error) {
	c := newComparison(m.pace, m.base, s)
	c.skip, c.opaque = m.skip, true
	return c.all()
}

// dispute marks the paths under d at which another base differs.
func (m *merging) dispute(d, between *delta, other side) {
	if d.skipped = d.skipped || between.skipped; d.skipped {
		d.children = nil
		return
	}
	d.disputed = d.disputed || !m.same(m.base, between.before, other, between.after)
	byName := map[string]*delta{}
	for _, child := range d.children {
		byName[child.name] = child
	}
	for i := 0; i < len(between.children) && m.err == nil; i++ {
		b := between.children[i]
		child := byName[b.name]
		if child == nil {
			child = &delta{name: b.name, cookie: b.cookie, before: b.before}
			child.after, m.err = m.from.child(d.after, b.cookie, b.name)
			d.children = append(d.children, child)
		}
		m.dispute(child, b, other)
	}
}

// unchanged says whether a side has at a path what the base did.
func (m *merging) unchanged(d *delta, s side, n *store.Node) bool {
	return !d.disputed && m.same(m.base, d.before, s, n)
}

func (m *merging) same(a side, x *store.Node, b side, y *store.Node) bool {
	same, err := sameState(a, x, b, y)
	if m.err == nil {
		m.err = err
	}
	return same
}

// conflict records one, and says whether the source gets the path.
func (m *merging) conflict(name string, d *delta, have *store.Node) bool {
	did := func(n *store.Node) string {
		switch {
		case n == nil:
			return "removed"
		case d.before == nil:
			return "added"
		}
		return "changed"
	}
	m.conflicts = append(m.conflicts, Conflict{name, did(d.after), did(have)})
	return m.winner != IntoWins
}

// plan returns what to do at a path where the source did d and the target has
// have, or nil for nothing.
func (m *merging) plan(name string, d *delta, have *store.Node) *delta {
	out := &delta{name: d.name, cookie: d.cookie, before: have, after: d.after}
	if d.hasAttachment() || isAttached(have) {
		return m.planWhole(name, d, out)
	}
	earlier := len(m.conflicts)
	for i := 0; i < len(d.children) && m.err == nil; i++ {
		theirs := d.children[i]
		var ours *store.Node
		ours, m.err = m.into.child(have, theirs.cookie, theirs.name)
		if m.err == nil {
			if planned := m.plan(path.Join(name, theirs.name), theirs, ours); planned != nil {
				out.children = append(out.children, planned)
			}
		}
	}
	if m.err == nil {
		m.err = m.pace()
	}
	if m.err != nil {
		return nil
	}
	clashesBelow := len(m.conflicts) > earlier

	take := false
	switch {
	case isFolder(d.before) && isFolder(d.after) && !isFolder(have):
		// The target removed a folder. It comes back only for something new in it.
		if len(out.children) > 0 || clashesBelow || !m.unchanged(d, m.from, d.after) {
			take = m.conflict(name, d, have)
		}
	case m.unchanged(d, m.from, d.after), m.same(m.into, have, m.from, d.after):
	case !m.unchanged(d, m.into, have):
		take = m.conflict(name, d, have)
	case isFolder(have) && !isFolder(d.after) && (clashesBelow || int64(len(out.children)) < have.Size):
		// The source removed a folder in which the target has something of its own.
		take = m.conflict(name, d, have)
	default:
		take = true
	}
	if !take {
		out.after = have
		if !isFolder(have) || len(out.children) == 0 {
			return nil
		}
	}
	return out
}

// planWhole is plan for a path where a tree has an attachment. One side gets it with all that it
// holds, since two listings cannot be joined, and no other file may end up in one.
func (m *merging) planWhole(name string, d, out *delta) *delta {
	switch have := out.before; {
	case !d.disputed && !m.differs(m.base, d.before, m.from, d.after), !m.differs(m.into, have, m.from, d.after):
		return nil
	case (d.disputed || m.differs(m.base, d.before, m.into, have)) && !m.conflict(name, d, have):
		return nil
	}
	m.err = cmp.Or(m.err, newComparison(m.pace, m.into, m.from).fill(out, ""))
	return out
}

// differs compares two nodes with all that lies under them.
func (m *merging) differs(a side, x *store.Node, b side, y *store.Node) bool {
	c := newComparison(m.pace, a, b)
	c.opaque = true
	differs, err := c.differs(&delta{before: x, after: y})
	m.err = cmp.Or(m.err, err)
	return differs
}
