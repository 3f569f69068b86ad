package vfscore

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// side is one tree in the store.
type side struct {
	store.Reader
	view store.View
}

// delta is a name whose node differs between two trees, or lies above one that
// does. A nil node means that the tree has no such name. The children of a
// folder are the deltas under it, by name.
type delta struct {
	name          string
	cookie        int64
	before, after *store.Node
	children      []*delta
	// disputed says, in a merge, that its bases differ here.
	disputed bool
	// skipped says that it differs, but that the comparison was told not to look closer.
	skipped bool
}

func isFolder(n *store.Node) bool { return n != nil && Kind(n.Kind) == KindDir }

// node reads a node that an entry points at.
func (s side) node(ino int64) (*store.Node, error) {
	n, found, err := s.Node(s.view, ino)
	if err == nil && !found {
		err = damagedIfMissing(ErrStale, Ino(ino))
	}
	return &n, err
}

// child reads what dir has under a name. That is nothing if dir is no folder.
func (s side) child(dir *store.Node, cookie int64, name string) (*store.Node, error) {
	if !isFolder(dir) {
		return nil, nil
	}
	d, found, err := s.Dirent(s.view, dir.Ino, cookie, name)
	if !found {
		return nil, err
	}
	return s.node(d.Ino)
}

// sameState compares all of two nodes but their numbers, times and links, and
// a folder's entries.
func sameState(a side, x *store.Node, b side, y *store.Node) (bool, error) {
	switch {
	case x == nil || y == nil:
		return x == y, nil
	case x.Ino == y.Ino && x.Rev == y.Rev:
		return true, nil
	case x.Perm != y.Perm, x.UID != y.UID, x.GID != y.GID, x.Rdev != y.Rdev, x.Xattrs != y.Xattrs:
		return false, nil
	}
	if x.Xattrs > 0 {
		one, err := a.Xattrs(a.view, x.Ino)
		if err != nil {
			return false, err
		}
		other, err := b.Xattrs(b.view, y.Ino)
		if err != nil || !slices.EqualFunc(one, other, func(p, q store.Xattr) bool { return p.Name == q.Name && bytes.Equal(p.Value, q.Value) }) {
			return false, err
		}
	}
	return sameContent(a, x, b, y)
}

// sameContent compares two nodes' kinds, targets and blobs. It reads a blob only
// where zeros might stand for a hole.
func sameContent(a side, x *store.Node, b side, y *store.Node) (bool, error) {
	if x.Kind != y.Kind || Kind(x.Kind) != KindFile || x.Size != y.Size || x.Target != y.Target {
		return x.Kind == y.Kind && Kind(x.Kind) != KindFile && x.Target == y.Target, nil
	}
	pairs, err := pairChunks(a, x.Ino, b, y.Ino)
	if err != nil {
		return false, err
	}
	for _, pair := range pairs {
		var data [2][]byte
		for i, blob := range pair {
			if pair[0].Size == pair[1].Size {
				return false, nil
			}
			if blob.ID != 0 {
				if data[i], err = a.Blob(blob); err != nil {
					return false, err
				}
			}
		}
		if !bytes.Equal(bytes.TrimRight(data[0], "\x00"), bytes.TrimRight(data[1], "\x00")) {
			return false, nil
		}
	}
	return true, nil
}

// pairChunks returns the blobs of two files, at the indexes where they differ.
func pairChunks(a side, x int64, b side, y int64) (map[int64][2]store.Blob, error) {
	pairs := map[int64][2]store.Blob{}
	err := a.Chunks(a.view, x, 0, store.End, func(c store.Chunk) bool {
		pairs[c.Index] = [2]store.Blob{c.Blob}
		return true
	})
	if err != nil {
		return nil, err
	}
	return pairs, b.Chunks(b.view, y, 0, store.End, func(c store.Chunk) bool {
		pairs[c.Index] = [2]store.Blob{pairs[c.Index][0], c.Blob}
		if pairs[c.Index][0] == c.Blob {
			delete(pairs, c.Index)
		}
		return true
	})
}

func (d *delta) sortChildren() {
	slices.SortFunc(d.children, func(a, b *delta) int { return strings.Compare(a.name, b.name) })
}

func (d *delta) hasAttachment() bool { return isAttached(d.before) || isAttached(d.after) }

// kind is that of the node after the change, or else before it.
func (d *delta) kind() Kind { return Kind(cmp.Or(d.after, d.before).Kind) }

func inoOf(n *store.Node) int64 {
	if n == nil {
		return 0
	}
	return n.Ino
}
