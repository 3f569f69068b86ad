package vfscore

import (
	"context"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// applying makes a paused tree take deltas, straight in the store.
// In each delta, before is what the tree has, and after is a node
// of source, or before again if only its children are to change.
//
// It goes by path, top down, so the result is always a tree. A node keeps its
// number from the source where it can, which keeps hard links whole, and lets a
// later diff see renames.
type applying struct {
	*rewriting
	source side
	// exact copies times too. Otherwise new content gets the present time, so
	// that build tools see it as newer than what they made from the old.
	exact bool
	pace  func() error

	wanted map[int64]int64 // for each source node, how many deltas name it
	placed map[int64]int64 // and the target node that now stands for it
}

// apply changes a branch, which the caller has paused, by a delta of its root.
func (h *history) apply(ctx context.Context, t *Tree, source side, root *delta, exact bool) error {
	r, err := h.rewriting(t)
	if err != nil {
		return err
	}
	if err := r.take(ctx, source, root, exact); err != nil {
		return err
	}
	return r.finish()
}

// take writes the rows for a delta of the root.
func (r *rewriting) take(ctx context.Context, source side, root *delta, exact bool) error {
	a := &applying{rewriting: r, source: source, exact: exact, pace: r.pacer(ctx), wanted: map[int64]int64{}, placed: map[int64]int64{}}
	if err := a.clear(root); err != nil {
		return err
	}
	_, err := a.build(int64(RootIno), root)
	return err
}

func (d *delta) staysFolder() bool { return isFolder(d.before) && isFolder(d.after) }

// clear takes the names that will change off their nodes' link counts, so that
// build can tell which nodes are free. Their entries stay until then.
func (a *applying) clear(d *delta) error {
	if d.after != nil {
		a.wanted[d.after.Ino]++
	}
	if d.before != nil && !d.staysFolder() {
		if err := a.dropName(d.before.Ino); err != nil {
			return err
		}
	}
	for i := 0; i < len(d.children) && isFolder(d.after); i++ {
		if err := a.clear(d.children[i]); err != nil {
			return err
		}
	}
	return a.pace()
}

// build makes the node for a delta, and returns it; a zero one for a removal.
func (a *applying) build(parent int64, d *delta) (n *store.Node, err error) {
	if d.after == nil {
		return &store.Node{}, nil
	}
	n, fill, err := a.choose(d)
	if err != nil {
		return nil, err
	}
	if fill {
		if err := a.fill(n, d); err != nil {
			return nil, err
		}
	}
	if !isFolder(n) {
		n.Nlink++
		return n, a.put(n, fill)
	}
	n.Parent, n.Nlink = parent, max(n.Nlink, 2)
	// A step can end among the children, and the folder's row must then be there with its others.
	if fill {
		if err := a.put(n, true); err != nil {
			return nil, err
		}
	}
	relisted := false
	for _, c := range d.children {
		if err := a.pace(); err != nil {
			return nil, err
		}
		child, err := a.build(n.Ino, c)
		if err != nil {
			return nil, err
		}
		if child.Ino == inoOf(c.before) {
			continue
		}
		if !fill && !relisted {
			if err := a.put(n, true); err != nil {
				return nil, err
			}
		}
		if err := a.putEntry(n.Ino, c.cookie, c.name, c.before, child); err != nil {
			return nil, err
		}
		relisted = true
		countChild(n, c.before, -1)
		countChild(n, child, +1)
	}
	if relisted && !a.exact {
		n.Mtime = a.now
	}
	// The root is always written, so that the layer never passes for the one under it.
	if !fill && !relisted && n.Ino != parent {
		return n, nil
	}
	return n, a.put(n, true)
}

// choose finds or makes the target node for a delta, and says whether it must
// take the source's state. It never changes a node that another path still has.
func (a *applying) choose(d *delta) (n *store.Node, fill bool, err error) {
	want := d.after
	if d.staysFolder() {
		n, err = a.target.node(d.before.Ino)
		return n, want != d.before, err
	}
	if ino := a.placed[want.Ino]; ino != 0 {
		n, err = a.target.node(ino)
		return n, false, err
	}
	row, exists, err := a.Node(a.target.view, want.Ino)
	linked := false
	if exists && row.Nlink > 0 && !isFolder(want) && want.Nlink > a.wanted[want.Ino] {
		linked, err = sameState(a.target, &row, a.source, want) // a new name for a file that both have
	}
	switch {
	case err != nil:
		return nil, false, err
	case a.unlinked[want.Ino]:
		delete(a.unlinked, want.Ino)
	case linked:
	case exists && d.before != nil && a.unlinked[d.before.Ino] && a.wanted[d.before.Ino] == 0 && d.before.Kind == want.Kind:
		// The number is taken, so the file at this path stays, for those who have it open.
		delete(a.unlinked, d.before.Ino)
		if row, _, err = a.Node(a.target.view, d.before.Ino); err != nil {
			return nil, false, err
		}
	default:
		row = store.Node{Ino: want.Ino, Kind: want.Kind, Btime: want.Btime, Atime: want.Atime, Mtime: want.Mtime}
		a.totals.Nodes++
		if exists {
			row.Ino = a.newIno()
		}
	}
	a.placed[want.Ino] = row.Ino
	return &row, !linked, nil
}

// fill gives n the state of a delta's source node.
func (a *applying) fill(n *store.Node, d *delta) error {
	want := d.after
	if err := a.fillXattrs(n, want); err != nil {
		return err
	}
	a.setPerm(n, want.Perm)
	n.UID, n.GID, n.Rdev, n.Target, n.Xattrs = want.UID, want.GID, want.Rdev, want.Target, want.Xattrs
	if a.exact {
		n.Atime, n.Mtime = want.Atime, want.Mtime
	}
	if Kind(n.Kind) == KindSymlink {
		n.Size = want.Size
	}
	if Kind(n.Kind) != KindFile {
		return nil
	}
	pairs, err := pairChunks(a.target, n.Ino, a.source, want.Ino)
	if err != nil {
		return err
	}
	for index, pair := range pairs {
		if err := a.putChunk(n, index, pair[1]); err != nil {
			return err
		}
	}
	if isAttached(want) {
		n.Mtime = want.Mtime // which is its object's
	} else if !a.exact && (len(pairs) > 0 || n.Size != want.Size || inoOf(d.before) != n.Ino) {
		n.Mtime = a.now
	}
	a.totals.Bytes += want.Size - n.Size
	n.Size, n.Used = want.Size, want.Used
	return nil
}

func (a *applying) fillXattrs(n, want *store.Node) error {
	if n.Xattrs == 0 && want.Xattrs == 0 {
		return nil
	}
	wanted, err := a.source.Xattrs(a.source.view, want.Ino)
	if err != nil {
		return err
	}
	return a.putXattrs(n, wanted)
}
