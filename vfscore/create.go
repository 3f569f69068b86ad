package vfscore

import (
	"cmp"
	"io/fs"
	"strings"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Spec describes a node to make. Its fields mean what Attr's do.
type Spec struct {
	Kind     Kind
	Perm     uint32
	UID, GID uint32
	Rdev     uint64
	// Target is where a symlink points.
	Target string
}

func (s Spec) check() error {
	switch link := s.Kind == KindSymlink; {
	case !s.Kind.valid(), strings.Contains(s.Target, "\x00"), !link && s.Target != "":
		return fs.ErrInvalid
	case link && s.Target == "":
		return fs.ErrNotExist
	case len(s.Target) > MaxTargetLen:
		return ErrNameTooLong
	}
	return nil
}

// newNode makes a node that has no name yet.
func (t *Tree) newNode(s Spec, at stamp) *node {
	if s.Kind != KindCharDevice && s.Kind != KindBlockDevice {
		s.Rdev = 0
	}
	n := t.remember(store.Node{
		Ino: t.w.nextIno, Layer: t.view.Top(), Kind: int64(s.Kind), Perm: int64(s.Perm & 0o7777),
		UID: int64(s.UID), GID: int64(s.GID), Rdev: int64(s.Rdev), Target: s.Target, Size: int64(len(s.Target)),
		Atime: at.now, Mtime: at.now, Ctime: at.now, Btime: at.now,
	})
	t.w.nextIno++
	t.totals.Nodes++
	t.markChanged(n, at)
	t.w.addRows(int64(len(s.Target)))
	return n
}

// vacancy returns a folder, and its entry for a name that must be free.
func (t *tree) vacancy(dir Ino, name string) (*node, *entry, error) {
	d, err := t.folder(dir)
	switch {
	case err != nil:
		return nil, nil, err
	case d.Nlink == 0:
		return nil, nil, fs.ErrNotExist
	case name == "." || name == "..":
		return nil, nil, fs.ErrExist
	}
	e, err := t.entry(d, name)
	if err == nil && e.Ino != 0 {
		err = fs.ErrExist
	}
	return d, e, cmp.Or(err, refuseAttached(d))
}

// Create makes a node of any kind under a name that is free.
func (t *Tree) Create(dir Ino, name string, spec Spec) (attr Attr, err error) {
	if err := spec.check(); err != nil {
		return Attr{}, err
	}
	err = t.change(nodeCost+entryCost, func(at stamp) error {
		d, e, err := t.vacancy(dir, name)
		if err != nil {
			return err
		}
		n := t.newNode(spec, at)
		n.Nlink = 1
		if spec.Kind == KindDir {
			n.Nlink = 2
		}
		t.setEntry(d, e, n, at)
		attr = n.attr()
		return nil
	})
	return attr, err
}

// CreateUnnamed makes a file that has no name, and holds it once. Unless Link
// names it, it ends when it is released, or with the process.
func (t *Tree) CreateUnnamed(spec Spec) (attr Attr, err error) {
	if spec.Kind != KindFile || spec.Target != "" {
		return Attr{}, fs.ErrInvalid
	}
	err = t.change(nodeCost, func(at stamp) error {
		n := t.newNode(spec, at)
		t.orphans[n.ino()] = true
		t.user.holds[n.ino()]++
		attr = n.attr()
		return nil
	})
	return attr, err
}

// Link gives a node, which is not a folder, one more name.
func (t *Tree) Link(ino, dir Ino, name string) (attr Attr, err error) {
	err = t.change(entryCost, func(at stamp) error {
		n, err := t.nodeToChange(ino)
		if err != nil {
			return err
		}
		d, e, err := t.vacancy(dir, name)
		if err != nil {
			return err
		}
		if n.kind() == KindDir {
			return ErrNotPermitted
		}
		n.Nlink++
		delete(t.orphans, ino)
		t.touch(n, at)
		t.setEntry(d, e, n, at)
		attr = n.attr()
		return nil
	})
	return attr, err
}
