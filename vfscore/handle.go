package vfscore

import "slices"

// user is the state behind one handle on a tree.
type user struct {
	holds   map[Ino]uint64
	watcher Watcher
	// listener is the watcher, if that is one.
	listener Listener
}

// Attach returns a new handle on the same tree, with holds of its own. The
// watcher, if there is one, hears of the changes made through other handles.
func (t *Tree) Attach(watcher Watcher) *Tree {
	t.w.mu.Lock()
	defer t.w.mu.Unlock()
	u := &user{holds: map[Ino]uint64{}, watcher: watcher}
	u.listener, _ = watcher.(Listener)
	t.users = append(t.users, u)
	return &Tree{tree: t.tree, user: u, sealed: t.sealed}
}

// Detach releases all holds of a handle that Attach returned, and ends its watch.
func (t *Tree) Detach() {
	t.w.mu.Lock()
	defer t.w.mu.Unlock()
	clear(t.user.holds)
	if i := slices.Index(t.users, t.user); i > 0 {
		t.users = slices.Delete(t.users, i, i+1)
	}
	t.dropOrphans()
}

// Hold keeps a node alive after its last name goes, as an open file does, until
// a matching Release. It returns the attributes as of that moment.
func (t *Tree) Hold(ino Ino) (Attr, error) {
	return inspect(t, ino, func(n *node) (Attr, error) {
		t.user.holds[ino]++
		return n.attr(), nil
	})
}

// Holds says whether this handle holds a node.
func (t *Tree) Holds(ino Ino) bool {
	t.w.mu.Lock()
	defer t.w.mu.Unlock()
	return t.user.holds[ino] > 0
}

// Release undoes count holds of this handle on a node.
func (t *Tree) Release(ino Ino, count uint64) {
	t.w.mu.Lock()
	defer t.w.mu.Unlock()
	if t.user.holds[ino] > count {
		t.user.holds[ino] -= count
		return
	}
	delete(t.user.holds, ino)
	if t.orphans[ino] {
		t.endIfFree(ino)
	}
}

func (t *tree) held(ino Ino) bool {
	return slices.ContainsFunc(t.users, func(u *user) bool { return u.holds[ino] > 0 })
}

// endIfFree ends an orphan that nobody holds. It skips admission, since it only
// frees. If the node cannot be read, the next Open finds it again.
func (t *tree) endIfFree(ino Ino) {
	if t.w.closed || t.w.store.Damage() != nil || t.resumed != nil || t.held(ino) {
		return
	}
	if n, err := t.node(ino); err == nil {
		t.end(n, t.w.stamp())
	}
}

func (t *tree) dropOrphans() {
	for ino := range t.orphans {
		t.endIfFree(ino)
	}
}

// HeldElsewhere says whether another handle than this one holds a node.
func (t *Tree) HeldElsewhere(ino Ino) bool {
	t.w.mu.Lock()
	defer t.w.mu.Unlock()
	return slices.ContainsFunc(t.users, func(u *user) bool { return u != t.user && u.holds[ino] > 0 })
}
