package store

import (
	"cmp"
	"slices"
)

// Graph is all layers, linked twice: by where their rows lie, and by descent.
// Making it takes time in proportion to the size of their rows.
type Graph struct {
	layers []*vertex // each after its parent
	byID   map[LayerID]*vertex
	lines  map[int64][]*vertex // the frozen layers of each line, oldest first
}

type vertex struct {
	Layer
	named    bool
	children int // the layers that lie directly over it
	place
	// successors descend from it with no layer in between. Each is named, or has
	// successors of its own.
	successors []*vertex
}

// place is a layer's span in a depth-first order: itself, and all that lie over it.
type place struct{ first, size int }

func (p place) contains(other place) bool {
	return p.first <= other.first && other.first < p.first+p.size
}

// Graph reads the layers, and which of them refs name. Those in alsoNamed count as named too.
func (r Reader) Graph(alsoNamed ...LayerID) (*Graph, error) {
	layers, err := r.Layers()
	if err != nil {
		return nil, err
	}
	named := slices.Clone(alsoNamed)
	var id LayerID
	err = r.c.scan(`SELECT iif(layer = twin, layer) FROM vfs_refs`, nil, []any{(*int64)(&id)}, func() error {
		named = append(named, id)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return newGraph(layers, named), nil
}

func newGraph(layers []Layer, named []LayerID) *Graph {
	g := &Graph{byID: make(map[LayerID]*vertex, len(layers)), lines: map[int64][]*vertex{}}
	for _, l := range layers {
		v := &vertex{Layer: l}
		g.layers, g.byID[l.ID] = append(g.layers, v), v
	}
	for _, id := range named {
		if v := g.byID[id]; v != nil {
			v.named = true
		}
	}
	g.placeLayers()
	g.linkSuccessors()
	return g
}

// under returns the layer that v lies directly over, or nil.
func (g *Graph) under(v *vertex) *vertex {
	if v.Parent >= v.ID {
		return nil // damage must not make a cycle
	}
	return g.byID[v.Parent]
}

func (g *Graph) placeLayers() {
	for _, v := range slices.Backward(g.layers) {
		v.size++
		if parent := g.under(v); parent != nil {
			parent.children++
			parent.size += v.size
		}
	}
	next := make(map[*vertex]int, len(g.layers)) // where the next child of each goes
	for _, v := range g.layers {
		parent := g.under(v)
		v.first = next[parent]
		next[parent], next[v] = v.first+v.size, v.first+1
	}
}

func (g *Graph) linkSuccessors() {
	byAge := slices.SortedFunc(slices.Values(g.layers), func(a, b *vertex) int { return cmp.Compare(a.age(), b.age()) })
	for _, v := range byAge {
		if v.Frozen != 0 {
			g.lines[v.Line] = append(g.lines[v.Line], v)
		}
	}
	for _, v := range slices.Backward(byAge) {
		if v.named || len(v.successors) > 0 {
			for _, p := range g.predecessors(v) {
				p.successors = append(p.successors, v)
			}
		}
	}
}

// latest returns the last frozen layer of a line up to a state, or nil.
func (g *Graph) latest(s state) *vertex {
	line := g.lines[s.line]
	i, exact := slices.BinarySearchFunc(line, s.rev, func(v *vertex, rev int64) int { return cmp.Compare(v.Frozen, rev) })
	switch {
	case exact:
		return line[i]
	case i > 0:
		return line[i-1]
	}
	return nil
}

// predecessors returns the layers that v descends from with none in between. They
// are few, and each rules out its own past in one pass.
func (g *Graph) predecessors(v *vertex) (found []*vertex) {
	rest := v.Ancestry
	previous := g.latest(state{v.Line, v.age() - 1})
	if previous != nil {
		found, rest = append(found, previous), rest.beyond(previous.Layer)
	}
	for len(rest) > 0 {
		newest := slices.MaxFunc(rest, func(a, b state) int { return cmp.Compare(a.rev, b.rev) })
		if p := g.latest(newest); p != nil && p.Frozen == newest.rev {
			found, rest = append(found, p), rest.beyond(p.Layer)
			continue
		}
		rest = g.surviving(rest)
		for _, p := range found {
			rest = rest.beyond(p.Layer)
		}
	}
	if previous != nil && slices.ContainsFunc(found[1:], func(p *vertex) bool { return p.DescendsFrom(previous.Layer) }) {
		return found[1:]
	}
	return found
}

// surviving moves each state back along its line, to the last that still has a layer.
func (g *Graph) surviving(a Ancestry) (left Ancestry) {
	for _, s := range a {
		if v := g.latest(s); v != nil {
			left = append(left, state{v.Line, v.Frozen})
		}
	}
	return left
}

// isBase says whether a layer is a merge base of two others that are named: both
// descend from it, but from no successor in common. If it is not, it never will
// be: every later ancestry is a union of theirs, plus newer states.
//
// The search ends at the first name on each path, since later ones descend from at
// least as much, and where the paths from all successors have met.
func (v *vertex) isBase() bool {
	if len(v.successors) < 2 {
		return false
	}
	var routes [][]*vertex // for each name found, the successors that it descends from
	seen := map[*vertex]bool{}
	for queue := slices.Clone(v.successors); len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		avoids := func(successor *vertex) bool { return !at.DescendsFrom(successor.Layer) }
		if seen[at] || !slices.ContainsFunc(v.successors, avoids) {
			continue
		}
		seen[at] = true
		if !at.named {
			queue = append(queue, at.successors...)
			continue
		}
		route := slices.DeleteFunc(slices.Clone(v.successors), avoids)
		known := false
		for _, other := range routes {
			if !slices.ContainsFunc(other, func(successor *vertex) bool { return !avoids(successor) }) {
				return true
			}
			known = known || slices.Equal(other, route)
		}
		if !known {
			routes = append(routes, route)
		}
	}
	return false
}

// needed says whether other trees keep a layer as it is, whether or not it is named.
func (v *vertex) needed() bool { return v.children > 1 || v.isBase() }

// freeSet has the layers that free lists.
func (g *Graph) freeSet() map[LayerID]bool {
	free := map[LayerID]bool{}
	for _, id := range g.free() {
		free[id] = true
	}
	return free
}

// A Stored is a layer, as a check needs to know it.
type Stored struct {
	Layer
	// Whole says that it tops a tree which can be read: a ref's, or one that is kept
	// for others. Any other layer may be half folded.
	Whole bool
}

// Stored lists the layers, each after its parent.
func (g *Graph) Stored() []Stored {
	all, free := make([]Stored, len(g.layers)), g.freeSet()
	for i, v := range g.layers {
		all[i] = Stored{v.Layer, !free[v.ID]}
	}
	return all
}

// placeOf gives a missing layer a place that contains no other.
func (g *Graph) placeOf(id LayerID) place {
	if v := g.byID[id]; v != nil {
		return v.place
	}
	return place{first: -1}
}
