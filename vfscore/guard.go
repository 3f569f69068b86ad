package vfscore

// A Guard makes changes depend on what one name of a folder leads to. It is for one goroutine at a time.
type Guard struct {
	Dir  Ino
	Name string
	// Allow gets that node, or the zero Attr if there is none, and its error refuses the change. It is
	// not asked about a version that a guarded change has left. It must be quick, and must not call the tree.
	Allow func(Attr) error
	// After is what the name led to when the last guarded change ended.
	After Attr
}

// Guarded returns a handle with the same holds, which asks g before each change. No other change can fall
// between the two. An operation that goes in steps asks before each, and an [Edit] does not ask.
func (t *Tree) Guarded(g *Guard) *Tree {
	guarded := *t
	guarded.guard = g
	return &guarded
}

// runGuarded runs op if the handle's guard allows it. The caller has the lock.
func (t *Tree) runGuarded(op func(stamp) error) error {
	g := t.guard
	if g == nil {
		return op(t.w.stamp())
	}
	before, err := t.attrAt(g.Dir, g.Name)
	if err == nil && (before.Ino == 0 || before.Ino != g.After.Ino || before.Rev != g.After.Rev) {
		err = g.Allow(before)
	}
	if err == nil {
		err = op(t.w.stamp())
	}
	if err == nil {
		g.After, _ = t.attrAt(g.Dir, g.Name) // the change is made, even if it has removed the folder
	}
	return err
}

// attrAt returns the zero Attr for a name that is free. The name may be ".".
func (t *tree) attrAt(dir Ino, name string) (Attr, error) {
	if name == "." {
		n, err := t.folder(dir)
		if err != nil {
			return Attr{}, err
		}
		return n.attr(), nil
	}
	p, err := t.place(dir, name)
	if err != nil || p.node == nil {
		return Attr{}, err
	}
	return p.node.attr(), nil
}

// Attr returns the attributes of the node at a path, or the zero Attr if there is none.
func (r *pathReader) Attr(path string) (Attr, error) {
	n, err := r.find(path)
	if n == nil {
		return Attr{}, err
	}
	return attrOf(n), nil
}
