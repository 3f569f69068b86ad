package vfscore

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// MaxXattrLen is the most bytes that the value of an extended attribute can have, as on Linux.
const MaxXattrLen = 64 << 10

const (
	// maxXattrNames bounds the list of a node's names, each with a terminator, as Linux does.
	maxXattrNames = 64 << 10
	// maxXattrValues bounds a node's values together.
	maxXattrValues = 1 << 20
)

// XattrFlags make SetXattr depend on whether the attribute exists.
type XattrFlags uint8

// At most one of these may be given.
const (
	// XattrCreate fails if the attribute exists.
	XattrCreate XattrFlags = 1 << iota
	// XattrReplace fails if it does not.
	XattrReplace
)

// loadXattrs makes sure that n.xattrs has all of a node's attributes.
func (t *tree) loadXattrs(n *node) error {
	if n.xattrs != nil || n.Xattrs == 0 {
		return nil
	}
	rows, err := t.w.store.Xattrs(t.viewOf(n), n.Ino)
	if err == nil && int64(len(rows)) != n.Xattrs {
		err = lostXattr(n.Ino)
	}
	for _, x := range rows {
		if err == nil {
			t.rememberXattr(n, x)
		}
	}
	return err
}

func lostXattr(ino int64) error {
	return fmt.Errorf("%w: an xattr of inode %d is missing: run durafs check", ErrDamaged, ino)
}

func (t *tree) rememberXattr(n *node, x store.Xattr) {
	if n.xattrs == nil {
		n.xattrs = map[string]store.Xattr{}
	}
	t.forgetXattr(n, x.Name)
	n.xattrs[x.Name] = x
	t.w.cache.rows += xattrRows(len(x.Value))
}

func (t *tree) forgetXattr(n *node, name string) {
	if old, ok := n.xattrs[name]; ok {
		t.w.cache.rows -= xattrRows(len(old.Value))
		delete(n.xattrs, name)
	}
}

// GetXattr returns the value of an extended attribute.
func (t *Tree) GetXattr(ino Ino, name string) ([]byte, error) {
	return inspect(t, ino, func(n *node) ([]byte, error) {
		if err := t.loadXattrs(n); err != nil {
			return nil, err
		}
		if x := n.xattrs[name]; x.Present {
			return bytes.Clone(x.Value), nil
		}
		return nil, ErrNoXattr
	})
}

// ListXattr returns the names of a node's extended attributes, sorted.
func (t *Tree) ListXattr(ino Ino) ([]string, error) {
	return inspect(t, ino, func(n *node) (names []string, err error) {
		err = t.loadXattrs(n)
		for name, x := range n.xattrs {
			if x.Present {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		return names, err
	})
}

// SetXattr sets an extended attribute.
func (t *Tree) SetXattr(ino Ino, name string, value []byte, flags XattrFlags) error {
	switch {
	case name == "", strings.Contains(name, "\x00"), flags > XattrReplace:
		return fs.ErrInvalid
	case len(name) > MaxNameLen:
		return ErrNameTooLong
	case len(value) > MaxXattrLen:
		return ErrXattrLimit
	}
	x := store.Xattr{Name: name, Present: true, Value: append([]byte{}, value...)}
	return t.change(entryCost+int64(len(value)), func(at stamp) error {
		n, err := t.nodeToChange(ino)
		if err != nil {
			return err
		}
		return t.putXattr(n, x, flags, at)
	})
}

// RemoveXattr removes an extended attribute.
func (t *Tree) RemoveXattr(ino Ino, name string) error {
	return t.changeInMargin(func(at stamp) error {
		n, err := t.nodeToChange(ino)
		if err != nil {
			return err
		}
		if err := t.mayAlter(n); err != nil {
			return err
		}
		return t.putXattr(n, store.Xattr{Name: name}, XattrReplace, at)
	})
}

func (t *Tree) putXattr(n *node, x store.Xattr, flags XattrFlags, at stamp) error {
	if err := t.loadXattrs(n); err != nil {
		return err
	}
	switch exists := n.xattrs[x.Name].Present; {
	case exists && flags == XattrCreate:
		return fs.ErrExist
	case !exists && flags == XattrReplace:
		return ErrNoXattr
	case !x.Present:
		n.Xattrs--
	case !n.hasRoomFor(x):
		return ErrXattrLimit
	case !exists:
		n.Xattrs++
	}
	x.Rev = at.rev
	t.mark(n, mark{kind: markXattr})
	t.rememberXattr(n, x)
	t.w.addRows(entryCost + int64(len(x.Value)))
	t.touch(n, at)
	return nil
}

func (n *node) hasRoomFor(x store.Xattr) bool {
	names, values := len(x.Name)+1, len(x.Value)
	for name, other := range n.xattrs {
		if other.Present && name != x.Name {
			names, values = names+len(name)+1, values+len(other.Value)
		}
	}
	return names <= maxXattrNames && values <= maxXattrValues
}
