package vfscore

import (
	"iter"
	"strings"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// attachedRowBytes is about what the rows of an attached file take, beside its name and address.
const attachedRowBytes = 256

// relisting makes an attachment hold a listing. That may have millions of objects, so
// it keeps only the folders on the way to the present one, and a bit for each node that stays.
type relisting struct {
	*Edit
	source string
	open   []*openFolder    // the top one first
	stays  map[int64]uint64 // the older nodes that the listing has, as bits by their numbers
}

type openFolder struct {
	store.Node
	name    string
	changed bool
}

// relist gives an attachment's top folder a target and some objects.
func (e *Edit) relist(top store.Node, target, source string, objects iter.Seq2[Object, error]) error {
	return e.alter(frees, func() error {
		if err := e.flushFolders(); err != nil {
			return err
		}
		e.out.bulk = true
		defer func() { e.out.bulk = false }()

		top.Target = target
		root := &openFolder{Node: top}
		l := &relisting{Edit: e, source: source, open: []*openFolder{root}, stays: map[int64]uint64{}}
		if err := l.change(root); err != nil {
			return err
		}
		for o, err := range objects {
			if err == nil {
				err = l.add(o)
			}
			if err != nil {
				return err
			}
		}
		if err := l.closeFrom(1); err != nil {
			return err
		}
		if top.Ino < e.out.firstNew {
			if err := l.sweep(root); err != nil {
				return err
			}
		}
		return l.close(root)
	})
}

func (l *relisting) keep(ino int64) { l.stays[ino/64] |= 1 << (ino % 64) }

func (l *relisting) keeps(ino int64) bool {
	return ino >= l.out.firstNew || l.stays[ino/64]&(1<<(ino%64)) != 0
}

// change comes before a change to a folder's entries. A step can end among those, and the folder's row must then be there.
func (l *relisting) change(dir *openFolder) error {
	if dir.changed {
		return nil
	}
	dir.changed, dir.Mtime = true, l.out.now
	return l.out.put(&dir.Node, true)
}

func (l *relisting) close(dir *openFolder) error {
	if !dir.changed {
		return nil
	}
	return l.out.put(&dir.Node, true)
}

func (l *relisting) closeFrom(depth int) error {
	for _, dir := range l.open[depth:] {
		if err := l.close(dir); err != nil {
			return err
		}
	}
	l.open = l.open[:depth]
	return nil
}

func (l *relisting) add(o Object) error {
	if err := l.out.makeWay(); err != nil {
		return err
	}
	names := strings.Split(o.Name, "/")
	folders, file := names[:len(names)-1], names[len(names)-1]
	if err := l.enter(folders); err != nil || file == "" {
		return err
	}
	modified := nanos(o.Modified)
	_, err := l.place(file, store.Node{
		Kind: int64(KindFile), Perm: 0o644, Nlink: 1, Size: o.Size, Atime: modified, Mtime: modified, Target: o.ETag + "\x00" + l.source + o.Name,
	})
	return err
}

// enter opens the folders of a path, and closes all others.
func (l *relisting) enter(names []string) error {
	shared := 0
	for shared < len(names) && shared+1 < len(l.open) && l.open[shared+1].name == names[shared] {
		shared++
	}
	if err := l.closeFrom(shared + 1); err != nil {
		return err
	}
	for _, name := range names[shared:] {
		n, err := l.place(name, store.Node{Kind: int64(KindDir), Perm: 0o755, Nlink: 2, Atime: l.out.now, Mtime: l.out.now, Target: innerFolder})
		if err != nil {
			return err
		}
		l.open = append(l.open, &openFolder{Node: *n, name: name})
	}
	return nil
}

// place returns the node for a name in the innermost open folder: the one that is there if it will do, or else n.
func (l *relisting) place(name string, n store.Node) (*store.Node, error) {
	dir, key := l.open[len(l.open)-1], cookie(l.id, name)
	old, err := l.in.child(&dir.Node, key, name)
	switch {
	case err != nil:
		return nil, err
	case old != nil && old.Target == n.Target && (isFolder(old) || old.Size == n.Size):
		l.keep(old.Ino)
		return old, nil
	}
	n.Ino, n.Layer, n.UID, n.GID, n.Btime = l.out.newIno(), l.in.view.Top(), dir.UID, dir.GID, l.out.now
	l.out.totals.Nodes++
	l.out.totals.Bytes += n.Size
	if isFolder(&n) {
		n.Parent = dir.Ino
	}
	return &n, l.write(attachedRowBytes+int64(len(name)+len(n.Target)), func() error {
		if err := l.replace(dir, key, name, old, &n); err != nil {
			return err
		}
		return l.out.put(&n, true)
	})
}

// replace points a name at n, or at nothing if that is zero, and ends the node that had it.
func (l *relisting) replace(dir *openFolder, key int64, name string, old, n *store.Node) error {
	if err := l.change(dir); err != nil {
		return err
	}
	if old != nil {
		if err := l.end(old); err != nil {
			return err
		}
	}
	countChild(&dir.Node, old, -1)
	countChild(&dir.Node, n, +1)
	return l.out.putEntry(dir.Ino, key, name, old, n)
}

// end is dropName and endUnlinked for one node, without their lists of all that has gone.
func (l *relisting) end(n *store.Node) error {
	if !isAttached(n) {
		return &refined{"the workspace is damaged: an attachment holds a file of the workspace's own: copy that out, and restore a snapshot", ErrDamaged}
	}
	if isFolder(n) {
		l.out.emptied[n.Ino] = true
		dir := &openFolder{Node: *n}
		if err := l.eachEntry(dir, func(d store.Dirent) error { return l.remove(dir, d) }); err != nil {
			return err
		}
		n.Size = 0
	}
	n.Nlink = 0
	if err := l.out.put(n, isFolder(n)); err != nil {
		return err
	}
	return l.out.endNode(n.Ino)
}

func (l *relisting) remove(dir *openFolder, d store.Dirent) error {
	old, err := l.in.node(d.Ino)
	if err != nil {
		return err
	}
	return l.replace(dir, d.Cookie, d.Name, old, &store.Node{})
}

// sweep removes what the listing did not have under an older folder.
func (l *relisting) sweep(dir *openFolder) error {
	return l.eachEntry(dir, func(d store.Dirent) error {
		switch {
		case !l.keeps(d.Ino):
			return l.remove(dir, d)
		case Kind(d.Kind) != KindDir || d.Ino >= l.out.firstNew:
			return nil
		}
		n, err := l.in.node(d.Ino)
		if err != nil {
			return err
		}
		inner := &openFolder{Node: *n}
		if err := l.sweep(inner); err != nil {
			return err
		}
		return l.close(inner)
	})
}

// eachEntry reads a folder a page at a time, so visit may write.
func (l *relisting) eachEntry(dir *openFolder, visit func(store.Dirent) error) error {
	for after := int64(0); after < store.End; {
		page, through, err := l.in.Dirents(l.in.view, dir.Ino, after, maxPage)
		for i := 0; i < len(page) && err == nil; i++ {
			if err = l.out.makeWay(); err == nil {
				err = visit(page[i])
			}
		}
		if err != nil {
			return err
		}
		after = through
	}
	return nil
}
