package vfscore

// Change says what a cache of a node must drop. With neither Name nor Content,
// that is the node's attributes and xattrs.
type Change struct {
	Ino Ino
	// Name is an entry of the folder Ino that was added, replaced or removed.
	Name string
	// Content means that a file's bytes or a folder's listing changed too.
	Content bool
}

// A Watcher keeps a cache of a tree, as a kernel does for a mount.
type Watcher interface {
	// Changed reports a change that another handle made to the root or to a
	// node that this one holds. The tree is locked: it must only take a note.
	Changed(Change)
	// Settle waits, for a bounded time, until the cache has acted on every
	// change reported so far.
	Settle()
}

// knows says whether a handle's watcher may have cached a node.
func (u *user) knows(ino Ino) bool { return ino == RootIno || u.holds[ino] > 0 }

// tell reports a change to the watchers that may have cached the node.
func (t *Tree) tell(c Change) {
	for _, u := range t.users {
		if u != t.user && u.watcher != nil && u.knows(c.Ino) {
			u.watcher.Changed(c)
		}
	}
}

// Settle waits until the other handles' watchers have acted on the changes
// made so far. Never call it while serving a request of a mount: a kernel acts
// on a change only after the requests that are in flight.
func (t *Tree) Settle() {
	t.w.mu.Lock()
	var others []Watcher
	for _, u := range t.users {
		if u != t.user && u.watcher != nil {
			others = append(others, u.watcher)
		}
	}
	t.w.mu.Unlock()
	for _, watcher := range others {
		watcher.Settle()
	}
}
