package vfscore

import (
	"io/fs"
	"math"
	"time"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Ino is a node's number.
type Ino uint64

// RootIno is the number of every tree's root folder.
const RootIno Ino = 1

// The limits of a tree. Lengths are in bytes.
const (
	// ChunkSize is the unit in which files are stored and deduplicated.
	ChunkSize    = store.ChunkSize
	MaxNameLen   = 255
	MaxTargetLen = 4095
	MaxFileSize  = 1 << 50
)

// Kind is the type of a node.
type Kind uint8

// The kinds of node. The values are stored.
const (
	KindFile Kind = iota + 1
	KindDir
	KindSymlink
	KindFIFO
	KindSocket
	KindCharDevice
	KindBlockDevice
)

func (k Kind) valid() bool { return k >= KindFile && k <= KindBlockDevice }

// String returns a word for the kind.
func (k Kind) String() string {
	if !k.valid() {
		return "unknown"
	}
	return [...]string{"file", "dir", "symlink", "fifo", "socket", "char-device", "block-device"}[k-1]
}

// Attr is a node's attributes.
type Attr struct {
	Ino  Ino
	Kind Kind
	// Perm holds the twelve low bits of a Unix mode: 0o4000 is setuid.
	Perm     uint32
	Nlink    uint32
	UID, GID uint32
	// Rdev is a device's number: the major in the high 32 bits, the minor in the low.
	Rdev uint64
	// Size counts a file's bytes, a symlink's target or a folder's entries.
	Size int64
	// Used counts a file's bytes outside holes, whether shared or not.
	Used int64
	// Times have nanoseconds, from the year 1678 to 2262. Reading a file does
	// not change Atime. Btime is when the node was made.
	Atime, Mtime, Ctime, Btime time.Time
	// Rev is the revision of the node's last change.
	Rev uint64
	// Parent is the folder that holds a folder. The root is its own.
	Parent Ino
	// Attached says that it is an [Attachment], or lies in one. It takes no changes, and a file's Used is its Size.
	Attached bool
}

func attrOf(n *store.Node) Attr {
	a := Attr{
		Ino: Ino(n.Ino), Kind: Kind(n.Kind), Perm: uint32(n.Perm), Nlink: uint32(n.Nlink),
		UID: uint32(n.UID), GID: uint32(n.GID), Rdev: uint64(n.Rdev), Size: n.Size, Used: n.Used,
		Atime: time.Unix(0, n.Atime), Mtime: time.Unix(0, n.Mtime), Ctime: time.Unix(0, n.Ctime), Btime: time.Unix(0, n.Btime),
		Rev: uint64(n.Rev), Parent: Ino(n.Parent), Attached: isAttached(n),
	}
	if a.Attached && a.Kind == KindFile {
		a.Used = a.Size // tar and cp would take a file that uses nothing for a hole, and never read it
	}
	return a
}

// nanos clamps a time to the range that is stored, as Linux does.
func nanos(t time.Time) int64 {
	switch {
	case t.Before(time.Unix(0, math.MinInt64)):
		return math.MinInt64
	case t.After(time.Unix(0, math.MaxInt64)):
		return math.MaxInt64
	}
	return t.UnixNano()
}

// GetAttr returns a node's attributes.
func (t *Tree) GetAttr(ino Ino) (Attr, error) {
	return inspect(t, ino, func(n *node) (Attr, error) { return n.attr(), nil })
}

// Readlink returns a symlink's target.
func (t *Tree) Readlink(ino Ino) (string, error) {
	return inspect(t, ino, func(n *node) (string, error) {
		if n.kind() != KindSymlink {
			return "", fs.ErrInvalid
		}
		return n.Target, nil
	})
}

// AttrChange lists attributes to set. A nil field stays as it is.
type AttrChange struct {
	Perm, UID, GID *uint32
	// Size truncates or extends a file, and sets Mtime unless that is given.
	Size         *int64
	Atime, Mtime *time.Time
}

// SetAttr changes attributes in one step, and returns the result.
func (t *Tree) SetAttr(ino Ino, c AttrChange) (attr Attr, err error) {
	err = t.changeInMargin(func(at stamp) error {
		n, err := t.nodeToChange(ino)
		if err != nil {
			return err
		}
		if c.Size == nil {
			err = t.mayAlter(n)
		} else if err = t.mayTruncate(n, *c.Size); err == nil {
			err = t.truncate(n, *c.Size, at)
		}
		if err != nil {
			return err
		}
		if c.Perm != nil {
			n.Perm = int64(*c.Perm & 0o7777)
		}
		if c.UID != nil {
			n.UID = int64(*c.UID)
		}
		if c.GID != nil {
			n.GID = int64(*c.GID)
		}
		if c.Atime != nil {
			n.Atime = nanos(*c.Atime)
		}
		if c.Mtime != nil {
			n.Mtime = nanos(*c.Mtime)
		}
		t.touch(n, at)
		attr = n.attr()
		return nil
	})
	return attr, err
}
