package vfscore

import (
	"cmp"
	"io/fs"
)

// RenameFlags change what Rename does about the new name.
type RenameFlags uint8

// At most one of these may be given.
const (
	// RenameNoReplace fails if the new name exists.
	RenameNoReplace RenameFlags = 1 << iota
	// RenameExchange swaps two names that both exist.
	RenameExchange
)

// Rename moves a name, and replaces what has the new one. Its cost does not
// depend on what a moved folder holds.
func (t *Tree) Rename(dir Ino, name string, newDir Ino, newName string, flags RenameFlags) error {
	if flags > RenameExchange {
		return fs.ErrInvalid
	}
	// Tools delete by renaming aside first, so a full disk must allow this.
	return t.changeInMargin(func(at stamp) error {
		from, err := t.place(dir, name)
		if err != nil {
			return err
		}
		to, err := t.place(newDir, newName)
		if err != nil {
			return err
		}
		if err := refuseAttached(from.dir, from.node, to.dir, to.node); err != nil {
			return err
		}
		if err := t.checkRename(from, to, flags); err != nil || from.node == to.node {
			return err
		}
		if err := cmp.Or(t.mayMove(from), t.mayAlter(to.dir, to.node)); err != nil {
			return err
		}
		t.setEntry(to.dir, to.entry, from.node, at)
		t.moved(from.node, at)
		if flags == RenameExchange {
			t.setEntry(from.dir, from.entry, to.node, at)
			t.moved(to.node, at)
			return nil
		}
		t.setEntry(from.dir, from.entry, nil, at)
		if to.node != nil {
			t.dropName(to.node, at)
		}
		return nil
	})
}

// moved records a node's new place. A folder's listing changes too, by "..".
func (t *Tree) moved(n *node, at stamp) {
	t.touch(n, at)
	if n.kind() == KindDir {
		t.tell(Change{Ino: n.ino(), Content: true})
	}
}

// place is a name in a folder, and the node that has it, if one does.
type place struct {
	dir   *node
	entry *entry
	node  *node
}

func (t *tree) place(dir Ino, name string) (p place, err error) {
	if p.dir, err = t.folder(dir); err != nil {
		return p, err
	}
	if p.entry, err = t.entry(p.dir, name); err != nil || p.entry.Ino == 0 {
		return p, err
	}
	p.node, err = t.node(Ino(p.entry.Ino))
	return p, damagedIfMissing(err, Ino(p.entry.Ino))
}

func (t *tree) checkRename(from, to place, flags RenameFlags) error {
	switch {
	case from.node == nil, to.dir.Nlink == 0, to.node == nil && flags == RenameExchange:
		return fs.ErrNotExist
	case to.node != nil && flags == RenameNoReplace:
		return fs.ErrExist
	case from.node == to.node:
		return nil
	}
	if from.dir != to.dir {
		if err := t.refuseInside(to.dir, from.node, fs.ErrInvalid); err != nil {
			return err
		}
		refusal := ErrNotEmpty
		if flags == RenameExchange {
			refusal = fs.ErrInvalid
		}
		if err := t.refuseInside(from.dir, to.node, refusal); err != nil {
			return err
		}
	}
	if to.node == nil || flags == RenameExchange {
		return nil
	}
	return to.node.removableAs(from.node.kind() == KindDir)
}

// refuseInside returns refusal if dir is outer, or lies under it.
func (t *tree) refuseInside(dir, outer *node, refusal error) error {
	if outer == nil || outer.kind() != KindDir {
		return nil
	}
	for steps := t.totals.Nodes; steps > 0; steps-- {
		if dir == outer {
			return refusal
		}
		if dir.ino() == RootIno {
			return nil
		}
		parent, err := t.node(Ino(dir.Parent))
		if err != nil {
			return damagedIfMissing(err, Ino(dir.Parent))
		}
		dir = parent
	}
	return errCycle
}
