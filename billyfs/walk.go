package billyfs

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"github.com/durafs/durafs/internal/symlink"
	"github.com/durafs/durafs/vfscore"
)

// maxPathLen is far above any system's own limit.
const maxPathLen = 64 << 10

// walkFlags say how to treat a path.
type walkFlags uint8

const (
	followLast  walkFlags = 1 << iota // a final symlink is followed too
	makeParents                       // missing folders before the last name are made
	makeLast                          // so is the last name
	followNone                        // a symlink is taken for what it is, which is no folder
)

// found is where a path leads.
type found struct {
	// dir has the last name. For a path that ends at the root, in "." or in
	// "..", dir is the node itself and name is ".".
	dir  vfscore.Ino
	name string
	// attr has Ino 0 if there is no such name.
	attr vfscore.Attr
	// wantsDir says that the path ends in a slash.
	wantsDir bool
}

// root finds the view's root, and may make it.
func (f *FS) root(create bool) (vfscore.Attr, error) {
	root := vfscore.Attr{Ino: vfscore.RootIno, Kind: vfscore.KindDir}
	flags := followLast
	if create {
		flags |= makeParents | makeLast
	}
	for _, next := range f.chroots {
		if flags &^= followNone; next.direct {
			flags |= followNone
		}
		at, err := f.walkFrom(root.Ino, next.dir+"/", flags, 0o755)
		if err == nil && at.attr.Ino == 0 {
			err = fs.ErrNotExist
		}
		if err != nil {
			return vfscore.Attr{}, err
		}
		root = at.attr
	}
	return root, nil
}

// walk follows a path from the view's root. Only its last name may be missing.
func (f *FS) walk(name string, flags walkFlags, perm uint32) (found, error) {
	root, err := f.root(flags&makeParents != 0)
	if err != nil {
		return found{}, err
	}
	return f.walkFrom(root.Ino, name, flags, perm)
}

func (f *FS) walkFrom(root vfscore.Ino, name string, flags walkFlags, perm uint32) (at found, err error) {
	if len(name) > maxPathLen {
		return at, vfscore.ErrNameTooLong
	}
	// ".." retraces these steps, so that no rename can lead it out of the root.
	trail := []vfscore.Ino{root}
	visit := func(s symlink.Step) (next symlink.Next, err error) {
		if s.Name == ".." && len(trail) > 1 {
			trail = trail[:len(trail)-1]
		}
		if s.Name == "" || s.Name == ".." {
			s.Name = "."
		}
		at = found{dir: trail[len(trail)-1], name: s.Name, wantsDir: s.Tail != ""}
		at.attr, err = f.step(at.dir, s.Name, !s.Last && flags&makeParents != 0 || flags&makeLast != 0, perm)
		switch {
		case s.Last && s.Name != "." && flags&makeLast == 0 && errors.Is(err, fs.ErrNotExist):
			return symlink.Stop, nil
		case err != nil:
			return symlink.Stop, err
		case at.attr.Kind == vfscore.KindSymlink && flags&followNone == 0 && (at.wantsDir || flags&followLast != 0):
			return symlink.Follow, nil
		case at.wantsDir && at.attr.Kind != vfscore.KindDir:
			return symlink.Stop, vfscore.ErrNotDir
		case !s.Last && s.Name != ".":
			trail = append(trail, at.attr.Ino)
		}
		return symlink.Enter, nil
	}
	err = symlink.Resolve(name, visit, func() (string, error) {
		target, err := f.inodes.Readlink(at.attr.Ino)
		switch {
		case err != nil, !strings.HasPrefix(target, "/"):
			return target, err
		case !strings.HasPrefix(target+"/", f.seenAt+"/"):
			return "", fs.ErrNotExist
		}
		trail = trail[:1]
		return target[len(f.seenAt):], nil
	})
	if errors.Is(err, syscall.ELOOP) {
		err = vfscore.ErrLoop
	}
	return at, err
}

// step looks a name up, and may make it a folder.
func (f *FS) step(dir vfscore.Ino, name string, create bool, perm uint32) (vfscore.Attr, error) {
	a, err := f.inodes.Lookup(dir, name)
	if !create || !errors.Is(err, fs.ErrNotExist) {
		return a, err
	}
	a, err = f.inodes.Create(dir, name, vfscore.Spec{Kind: vfscore.KindDir, Perm: perm &^ f.umask})
	if errors.Is(err, fs.ErrExist) {
		return f.inodes.Lookup(dir, name)
	}
	return a, err
}

// existing follows a path that must lead to a node.
func (f *FS) existing(name string, flags walkFlags) (found, error) {
	at, err := f.walk(name, flags, 0)
	if err == nil && at.attr.Ino == 0 {
		err = fs.ErrNotExist
	}
	return at, err
}

func following(follow bool) walkFlags {
	if follow {
		return followLast
	}
	return 0
}

// Resolve returns the node at a path. With follow, a final symlink is followed.
func (f *FS) Resolve(name string, follow bool) (vfscore.Attr, error) {
	at, err := f.existing(name, following(follow))
	return at.attr, pathError("stat", name, err)
}

// ResolveParent returns the folder that has, or would have, the last name of a
// path. With follow, that is where a final symlink leads. For the root, or a
// path that ends in "." or "..", it returns that folder and ".".
func (f *FS) ResolveParent(name string, follow bool) (dir vfscore.Ino, last string, err error) {
	at, err := f.walk(name, following(follow), 0)
	return at.dir, at.name, pathError("stat", name, err)
}
