package vfscore

import "cmp"

// Unlink removes a name of anything but a folder.
func (t *Tree) Unlink(dir Ino, name string) error { return t.remove(dir, name, false) }

// Rmdir removes an empty folder.
func (t *Tree) Rmdir(dir Ino, name string) error { return t.remove(dir, name, true) }

func (t *Tree) remove(dir Ino, name string, folder bool) error {
	return t.changeInMargin(func(at stamp) error {
		d, err := t.folder(dir)
		if err != nil {
			return err
		}
		e, n, err := t.child(d, name)
		if err != nil {
			return err
		}
		if err := cmp.Or(refuseAttached(n), n.removableAs(folder)); err != nil {
			return err
		}
		if err := t.mayRemove(place{d, e, n}); err != nil {
			return err
		}
		t.setEntry(d, e, nil, at)
		t.dropName(n, at)
		return nil
	})
}

// removableAs checks that n can go where a folder, or else a non-folder, is meant.
func (n *node) removableAs(folder bool) error {
	switch isFolder := n.kind() == KindDir; {
	case folder && !isFolder:
		return ErrNotDir
	case isFolder && !folder:
		return ErrIsDir
	case isFolder && n.Size > 0:
		return ErrNotEmpty
	}
	return nil
}

// dropName accounts for a name that no longer points at n.
func (t *Tree) dropName(n *node, at stamp) {
	n.Nlink--
	n.home = nil
	if n.kind() == KindDir {
		n.Nlink = 0
	}
	t.touch(n, at)
	switch {
	case n.Nlink > 0:
	case t.held(n.ino()):
		t.orphans[n.ino()] = true
	default:
		t.end(n, at)
	}
}
