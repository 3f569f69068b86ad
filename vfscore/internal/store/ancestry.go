package store

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
)

// state is a frozen layer's place in the ancestry.
type state struct{ line, rev int64 }

func (s state) compareLine(line int64) int { return cmp.Compare(s.line, line) }

// Ancestry says which states a tree descends from, as a vector clock. A line is
// a run of states of which each descends from the one before: a fork starts one,
// and so does a restore. For each other line, in order, it has the last ancestor
// on that line. Layers share it, so it is never changed in place.
//
// It is apart from the chain of layers, which only says where rows are.
type Ancestry []state

// encode gives pairs of varints.
func (a Ancestry) encode() []byte {
	out := make([]byte, 0, 6*len(a))
	for _, s := range a {
		out = binary.AppendVarint(binary.AppendVarint(out, s.line), s.rev)
	}
	return out
}

// Scan implements sql.Scanner.
func (a *Ancestry) Scan(value any) error {
	data, _ := value.([]byte)
	states := make(Ancestry, 0, len(data)/4)
	for last := int64(0); len(data) > 0; {
		line, n := binary.Varint(data)
		rev, m := binary.Varint(data[max(n, 0):])
		if n <= 0 || m <= 0 || line <= last {
			return fmt.Errorf("%w: a layer's ancestry is malformed", ErrDamaged)
		}
		states, last, data = append(states, state{line, rev}), line, data[n+m:]
	}
	*a = states
	return nil
}

// union has the later state of each line.
func (a Ancestry) union(b Ancestry) Ancestry {
	both := make(Ancestry, 0, max(len(a), len(b))+1)
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].line < b[0].line:
			both, a = append(both, a[0]), a[1:]
		case a[0].line > b[0].line:
			both, b = append(both, b[0]), b[1:]
		default:
			both, a, b = append(both, state{a[0].line, max(a[0].rev, b[0].rev)}), a[1:], b[1:]
		}
	}
	return append(append(both, a...), b...)
}

// beyond returns the states that are neither a layer's own, nor in its past.
func (a Ancestry) beyond(l Layer) (rest Ancestry) {
	past := l.Ancestry
	for _, s := range a {
		for len(past) > 0 && past[0].line < s.line {
			past = past[1:]
		}
		inPast := len(past) > 0 && past[0].line == s.line && past[0].rev >= s.rev
		if !inPast && (s.line != l.Line || s.rev > l.age()) {
			rest = append(rest, s)
		}
	}
	return rest
}

// age orders layers so that each comes after those that it descends from.
func (l Layer) age() int64 { return cmp.Or(l.Frozen, End) }

// reach returns how far along a line the layer's past goes, itself included.
func (l Layer) reach(line int64) int64 {
	if line == l.Line {
		return l.age()
	}
	if i, found := slices.BinarySearchFunc(l.Ancestry, line, state.compareLine); found {
		return l.Ancestry[i].rev
	}
	return 0
}

// DescendsFrom counts a layer among its own descendants.
func (l Layer) DescendsFrom(other Layer) bool {
	return l.ID == other.ID || other.Frozen != 0 && l.reach(other.Line) >= other.Frozen
}

// linesProbed is how many lines Inherit looks up. Each call adds about one line,
// so that is enough to keep those that have ended to a small share.
const linesProbed = 16

// Inherit returns the ancestry of a layer that descends from the frozen layer
// source too. It drops some of the lines that have no layer left to be a base.
func (r Reader) Inherit(l, source Layer) (Ancestry, error) {
	a := l.Ancestry.union(source.Ancestry).union(Ancestry{{source.Line, source.Frozen}})
	ended := []int64{l.Line}
	start := rand.IntN(len(a))
	for i := range min(len(a), linesProbed) {
		line := a[(start+i)%len(a)].line
		found, err := r.c.number(`SELECT EXISTS (SELECT 1 FROM vfs_layers WHERE line = ?)`, line)
		if err != nil {
			return nil, err
		}
		if found == 0 {
			ended = append(ended, line)
		}
	}
	return slices.DeleteFunc(a, func(s state) bool { return slices.Contains(ended, s.line) }), nil
}

// common lists, for each line, the last state that both layers descend from.
func common(a, b Layer) (states []state) {
	for _, s := range append(slices.Clip(a.Ancestry), state{a.Line, a.age()}) {
		if rev := min(s.rev, b.reach(s.line)); rev > 0 {
			states = append(states, state{s.line, rev})
		}
	}
	return states
}

// MergeBases returns the common ancestors of two layers that no other one
// descends from, newest first. There are several after a criss-cross merge.
func (r Reader) MergeBases(a, b Layer) (bases []Layer, err error) {
	states := common(a, b)
	slices.SortFunc(states, func(x, y state) int { return cmp.Compare(y.rev, x.rev) })
	for _, s := range states {
		if slices.ContainsFunc(bases, func(later Layer) bool { return later.reach(s.line) >= s.rev }) {
			continue
		}
		var base Layer
		found, err := r.c.first(`SELECT `+layerColumns+` FROM vfs_layers WHERE line = ? AND frozen = ?`, []any{s.line, s.rev}, base.fields()...)
		if err != nil {
			return nil, err
		}
		if !found {
			return nil, fmt.Errorf("%w: the base of this merge is missing", ErrDamaged)
		}
		bases = append(bases, base)
	}
	return bases, nil
}
