package billyfs

import (
	"io/fs"
	"path"

	"github.com/durafs/durafs/vfscore"
)

// Guarded returns the view whose changes depend on a guard. See [vfscore.Tree.Guarded].
func (v Inodes) Guarded(g *vfscore.Guard) Inodes {
	v.tree.Tree = v.tree.Guarded(g)
	return v
}

// Edit runs a [vfscore.Tree.Edit], and gives it the path in the whole tree to which name leads. Its last
// name may be missing. With follow, a final symlink is followed.
//
// An Edit knows nothing of views. So change must keep to that path and what is under it, and a view
// whose permissions are checked refuses it, unless it is root's.
func (f *FS) Edit(name string, follow bool, change func(e *vfscore.Edit, path string) error) error {
	if f.inodes.readOnly || f.isAttached(name, follow) {
		return vfscore.ErrReadOnly
	}
	whole, err := f.pathInTree(name, follow)
	if err != nil {
		return err
	}
	return f.inodes.tree.Edit(func(e *vfscore.Edit) error { return change(e, whole) })
}

// isAttached says whether a name is in an attachment, where an Edit would find nothing.
func (f *FS) isAttached(name string, follow bool) bool {
	at, err := f.walk(name, following(follow), 0)
	if err != nil {
		return false
	}
	dir, _ := f.inodes.GetAttr(at.dir)
	return at.attr.Attached || dir.Attached
}

// Instant is [FS.Edit] for reading. See [vfscore.Tree.Instant].
func (f *FS) Instant(name string, follow bool, read func(in *vfscore.Instant, path string) error) error {
	whole, err := f.pathInTree(name, follow)
	if err != nil {
		return err
	}
	in, err := f.inodes.tree.Instant()
	if err != nil {
		return err
	}
	defer in.Close()
	return read(in, whole)
}

// pathInTree returns a path as a transaction takes it: from the tree's root, with no symlinks or dots.
func (f *FS) pathInTree(name string, follow bool) (string, error) {
	if !f.inodes.privileged() {
		return "", vfscore.ErrNotPermitted
	}
	at, err := f.walk(name, following(follow), 0)
	if err != nil {
		return "", err
	}
	whole := at.name
	for dir := at.dir; dir != vfscore.RootIno; {
		names, err := f.inodes.Names(dir)
		switch {
		case err != nil:
			return "", err
		case len(names) == 0:
			return "", fs.ErrNotExist // it has just been removed
		case len(whole) > maxPathLen:
			return "", vfscore.ErrNameTooLong
		}
		dir, whole = names[0].Dir, path.Join(names[0].Name, whole)
	}
	if whole == "." {
		return "", nil
	}
	return whole, nil
}
