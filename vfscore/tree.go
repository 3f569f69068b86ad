package vfscore

import (
	"io/fs"
	"time"

	"github.com/google/btree"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Tree is one user's handle on a tree of files. Each operation is atomic,
// unless its comment says otherwise.
type Tree struct {
	*tree
	user *user
	// sealed says that this handle takes no changes.
	sealed bool
	guard  *Guard // or nil
}

// tree is the memory of one tree: a cache over the store, plus every change
// that no finished commit holds. What is not here is current in the store.
// The workspace's mu guards it.
type tree struct {
	w      *Workspace
	ref    Ref
	born   int64 // see store.Ref
	view   store.View
	totals store.Totals
	// buried, which the writer guards, counts tombstones since they were last pruned.
	buried int64

	// resumed is set while operations must wait, and closed when they may go on.
	resumed chan struct{}
	deleted bool
	// searchAll says that a fold has moved rows out of the layers that the cached
	// nodes remember.
	searchAll bool

	nodes   map[Ino]*node
	changed map[Ino]*node // the nodes with changes that are not in the tables
	orphans map[Ino]bool  // the nodes that have no name, but are held
	users   []*user
	// readOnly is the handle that Sealed returns.
	readOnly *Tree
	spare    *btree.FreeListG[*entry]
}

// openTree loads the tree that a ref names. Nodes that were open but unlinked
// when the last owner stopped end here.
func (w *Workspace) openTree(ref store.Ref) (*Tree, error) {
	t, err := w.loadTree(ref)
	if err == nil {
		t.dropOrphans()
	}
	return t, err
}

func (w *Workspace) loadTree(ref store.Ref) (*Tree, error) {
	view, err := w.store.View(ref.Layer)
	if err != nil {
		return nil, err
	}
	top, err := w.store.Layer(ref.Layer)
	if err != nil {
		return nil, err
	}
	unlinked, err := w.store.Unlinked(view)
	if err != nil {
		return nil, err
	}
	t := &tree{
		w: w, ref: refOf(ref.Kind, ref.Name), born: ref.Born, view: view, totals: top.Totals, users: []*user{{holds: map[Ino]uint64{}}},
		nodes: map[Ino]*node{}, changed: map[Ino]*node{}, orphans: map[Ino]bool{},
		spare: btree.NewFreeListG[*entry](btree.DefaultFreeListSize), buried: w.limits.tombstones / 8,
	}
	if _, err := t.folder(RootIno); err != nil {
		return nil, damagedIfMissing(err, RootIno)
	}
	for _, n := range unlinked {
		if ref.Kind == store.KindBranch {
			t.orphans[Ino(n.Ino)] = true
		}
	}
	w.trees[t.ref], t.readOnly = &Tree{tree: t, user: t.users[0]}, &Tree{tree: t, user: t.users[0], sealed: true}
	return w.trees[t.ref], nil
}

// ReadOnly says whether the tree is a snapshot, or this handle is sealed.
func (t *Tree) ReadOnly() bool { return t.ref.Snapshot != "" || t.sealed }

// Sealed returns a handle on the same tree that takes no changes, and nor does any that is attached to it.
func (t *Tree) Sealed() *Tree { return t.readOnly }

// await waits while the tree is paused, and says whether it can be used. It is
// called with the lock held, and gives it up while it waits.
func (t *tree) await() error {
	for t.resumed != nil {
		resumed := t.resumed
		t.w.mu.Unlock()
		<-resumed
		t.w.mu.Lock()
	}
	switch {
	case t.w.closed:
		return fs.ErrClosed
	case t.deleted:
		return ErrStale
	}
	return nil
}

// Sync returns when every change made so far is on disk. See [Workspace.Sync].
// Unlike that, it also fails while a [Follower] refuses changes.
func (t *Tree) Sync() error {
	if err := t.w.Sync(); err != nil {
		return err
	}
	return t.w.refusal()
}

// stamp marks the changes of one operation.
type stamp struct{ rev, now int64 }

// stamp takes the next revision.
func (w *Workspace) stamp() stamp {
	w.rev++
	return stamp{w.rev, time.Now().UnixNano()}
}

// inspect runs read on a node, under the lock.
func inspect[T any](t *Tree, ino Ino, read func(*node) (T, error)) (result T, err error) {
	t.w.mu.Lock()
	defer t.w.mu.Unlock()
	if err := t.await(); err != nil {
		return result, err
	}
	t.w.trimCache()
	n, err := t.node(ino)
	if err != nil {
		return result, err
	}
	return read(n)
}

// change runs op under the lock, once there is room for about cost bytes. An
// op loads all that it needs before it changes anything, so that an error
// leaves the tree as it was.
func (t *Tree) change(cost int64, op func(stamp) error) error {
	t.w.mu.Lock()
	defer t.w.mu.Unlock()
	if t.ReadOnly() {
		return ErrReadOnly
	}
	for {
		if err := t.await(); err != nil {
			return err
		}
		if err := t.w.admit(cost); err != nil {
			return err
		}
		if t.resumed == nil && !t.deleted { // admit may have given up the lock
			break
		}
	}
	t.w.trimCache()
	return t.runGuarded(op)
}

// touch records a change to a node's attributes.
func (t *Tree) touch(n *node, at stamp) {
	n.Ctime = at.now
	t.markChanged(n, at)
	t.tell(Change{Ino: n.ino()})
	t.reportNode(n, false)
}

// modify records a change to a file's content or a folder's entries.
func (t *Tree) modify(n *node, at stamp) {
	n.Mtime, n.Ctime = at.now, at.now
	t.markChanged(n, at)
	t.tell(Change{Ino: n.ino(), Content: true})
	t.reportNode(n, true)
}

func (t *tree) markChanged(n *node, at stamp) {
	if n.Rev <= t.w.dirty.frozenRev || t.changed[n.ino()] == nil {
		t.changed[n.ino()] = n
		t.w.addRows(nodeCost)
	}
	t.mark(n, mark{kind: markNode})
	n.Rev = at.rev
	t.w.dirty.rev = at.rev
}
