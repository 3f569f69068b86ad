package vfscore

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/google/btree"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// node is a node in memory. A pointer to one is good only while the lock is
// held, or while the node is in its tree's changed set.
type node struct {
	store.Node
	stored bool // the store has it, or a commit is writing it
	gone   bool // it has ended, and the store must still learn that
	recent bool // it was used since the cache was last trimmed
	// home is the entry by which it was last reached, if it has lost no name since.
	home *entry

	// A file's chunks that differ from the store's.
	chunks map[int64]slot
	// The store's chunks from these indexes on were cut off, since the running
	// commit froze its changes and before that.
	cut, frozenCut int64
	// It came from the store with holes, and nothing has shown yet that they are not lost rows.
	unproven bool

	// A folder's known entries, how many of those exist, and which differ from
	// the store's.
	entries        *btree.BTreeG[*entry]
	known          int64
	changedEntries map[*entry]struct{}

	// All of the node's xattrs, and whiteouts for removed ones; nil until needed.
	xattrs map[string]store.Xattr
}

func (n *node) ino() Ino   { return Ino(n.Ino) }
func (n *node) kind() Kind { return Kind(n.Kind) }
func (n *node) attr() Attr { return attrOf(&n.Node) }

// node finds a node, in memory or in the store.
func (t *tree) node(ino Ino) (*node, error) {
	if n := t.nodes[ino]; n != nil {
		if n.gone {
			return nil, ErrStale
		}
		n.recent = true
		return n, nil
	}
	row, found, err := t.w.store.Node(t.view, int64(ino))
	switch {
	case err != nil:
		return nil, err
	case !found:
		return nil, ErrStale
	case !Kind(row.Kind).valid() || row.Size < 0 || row.Size > MaxFileSize:
		return nil, fmt.Errorf("%w: inode %d makes no sense: run durafs check", ErrDamaged, ino)
	}
	n := t.remember(row)
	n.stored, n.unproven = true, n.Used < n.Size
	return n, nil
}

func (t *tree) remember(row store.Node) *node {
	n := &node{Node: row, cut: store.NoCut, frozenCut: store.NoCut}
	t.nodes[n.ino()] = n
	t.w.cache.rows++
	return n
}

// folder finds a node that must be a folder.
func (t *tree) folder(ino Ino) (*node, error) {
	n, err := t.node(ino)
	if err == nil && n.kind() != KindDir {
		return nil, ErrNotDir
	}
	return n, err
}

// file finds a node that must be a regular file.
func (t *tree) file(ino Ino) (*node, error) {
	n, err := t.node(ino)
	if err != nil {
		return nil, err
	}
	return n, n.needFile()
}

// nodeToChange finds a node that must not be attached.
func (t *tree) nodeToChange(ino Ino) (*node, error) {
	n, err := t.node(ino)
	if err != nil {
		return nil, err
	}
	return n, refuseAttached(n)
}

// fileToChange is that for a regular file.
func (t *tree) fileToChange(ino Ino) (*node, error) {
	n, err := t.file(ino)
	if err != nil {
		return nil, err
	}
	return n, refuseAttached(n)
}

func (n *node) needFile() error {
	switch n.kind() {
	case KindFile:
		return nil
	case KindDir:
		return ErrIsDir
	default:
		return fs.ErrInvalid
	}
}

// damagedIfMissing is for a node that the tree itself refers to.
func damagedIfMissing(err error, ino Ino) error {
	if errors.Is(err, ErrStale) {
		return fmt.Errorf("%w: inode %d is missing", ErrDamaged, ino)
	}
	return err
}

// viewOf returns the layers that can hold a node's entries, chunks and xattrs.
// Those of a running commit are all still in memory.
func (t *tree) viewOf(n *node) store.View {
	if t.searchAll {
		return t.view
	}
	return t.view.From(n.Layer)
}

// end ends a node that has no name and no holder.
func (t *tree) end(n *node, at stamp) {
	t.totals.Nodes--
	if n.kind() == KindFile {
		t.totals.Bytes -= n.Size
	}
	t.dropChunks(n, 0)
	delete(t.orphans, n.ino())
	t.markChanged(n, at)
	n.gone = true
	if !n.stored {
		delete(t.changed, n.ino())
		t.forget(n)
	}
}
