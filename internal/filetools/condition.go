package filetools

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

// ETag names one version of a node, as a strong entity tag with its quotes. A workspace uses no revision twice.
// A backup that is put back does, and so does a new workspace, but at another time: so the tag has that too.
func ETag(a vfscore.Attr) string {
	sum := sha256.Sum256(fmt.Append(nil, a.Ino, a.Rev, a.Ctime.UnixNano(), a.Size))
	return `"` + hex.EncodeToString(sum[:12]) + `"`
}

// A Condition refuses a change, given the node that it is for: the zero Attr if there is none. It is asked in
// the same step as the change is made, so it must be quick, and must not use the view. A nil one allows all.
type Condition func(vfscore.Attr) error

func (c Condition) check(a vfscore.Attr) error {
	if c == nil {
		return nil
	}
	return c(a)
}

// errReplaced means that a name has been given to another node since it was looked up.
var errReplaced = errors.New("the file has just been replaced")

// A target is a name in a folder, with what a change of it needs.
type target struct {
	dir  vfscore.Ino
	base string
	// node is what had the name, or the zero Attr.
	node vfscore.Attr
	// inodes refuses a change unless that node still has the name, and meets the condition.
	inodes billyfs.Inodes
	guard  *vfscore.Guard
}

// changeAt runs change on the place that name leads to, and again if another node takes that meanwhile.
func changeAt(view *billyfs.FS, name string, follow bool, when Condition, change func(target) error) error {
	for {
		dir, base, err := view.ResolveParent(name, follow)
		if err != nil {
			return err
		}
		inodes := view.Inodes()
		node, err := inodes.Lookup(dir, base)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		guard := &vfscore.Guard{Dir: dir, Name: base, Allow: func(now vfscore.Attr) error {
			if now.Ino != node.Ino {
				return errReplaced
			}
			return when.check(now)
		}}
		err = change(target{dir, base, node, inodes.Guarded(guard), guard})
		if errors.Is(err, vfscore.ErrStale) && node.Ino != 0 {
			if _, gone := inodes.GetAttr(node.Ino); errors.Is(gone, vfscore.ErrStale) {
				continue
			}
		}
		if !errors.Is(err, errReplaced) {
			return err
		}
	}
}

// changed returns the node as the last change through t.inodes left it.
func (t target) changed() vfscore.Attr {
	after := t.guard.After
	after.UID, after.GID = t.node.UID, t.node.GID // as the view shows them
	return after
}

// ofExisting is a condition for a change that fails anyway if there is no node, and should say that instead.
func (c Condition) ofExisting() Condition {
	return func(a vfscore.Attr) error {
		if a.Ino == 0 {
			return fs.ErrNotExist
		}
		return c.check(a)
	}
}

// meets asks a condition about a path, in a transaction.
func meets(e *vfscore.Edit, path string, when Condition) error {
	attr, err := e.Attr(path)
	if err != nil {
		return err
	}
	return when.check(attr)
}
