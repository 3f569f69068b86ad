package billyfs

import "github.com/durafs/durafs/vfscore"

// Inodes is a view's operations by inode number. Each is [vfscore.Tree]'s of
// the same name, after the checks of the caller's permissions. It is a small
// value, cheap to derive for each request.
//
// It does not check that a number lies under its root: give callers only
// numbers that they reached from there.
type Inodes struct {
	tree     servedTree
	root     vfscore.Ino
	cred     Cred
	check    bool
	readOnly bool
}

// As returns the view of another caller, whose permissions are checked.
func (v Inodes) As(cred Cred) Inodes {
	v.cred, v.check = cred, true
	return v
}

// Trusting returns the view of a caller whose permissions a kernel has checked
// already. It owns what it makes. A read-only view stays so.
func (v Inodes) Trusting(cred Cred) Inodes {
	v.cred, v.check = cred, false
	return v
}

// Attach returns the view with holds of its own. See [vfscore.Tree.Attach].
func (v Inodes) Attach(watcher vfscore.Watcher) Inodes {
	v.tree.Tree = v.tree.Attach(watcher)
	return v
}

// Detach undoes Attach.
func (v Inodes) Detach() { v.tree.Detach() }

// Salvage returns the view of a tree that reads past damaged pages. See [vfscore.Tree.Salvage].
func (v Inodes) Salvage() (salvaged Inodes, end func(), err error) {
	v.tree.Tree, end, err = v.tree.Salvage()
	return v, end, err
}

// Salvaged says whether its reads have done so.
func (v Inodes) Salvaged() bool { return v.tree.Salvaged() }

// Root returns the view's root folder.
func (v Inodes) Root() vfscore.Ino { return v.root }

// ReadOnly says whether the view refuses all changes.
func (v Inodes) ReadOnly() bool { return v.readOnly }

// Sync returns when all changes are on disk.
func (v Inodes) Sync() error { return v.tree.Sync() }

// Settle waits until mounts show the changes made so far. See [vfscore.Tree.Settle].
func (v Inodes) Settle() { v.tree.Settle() }

// Usage measures the tree and its disk.
func (v Inodes) Usage() (vfscore.Usage, error) { return v.tree.Usage() }

// Hold keeps a node alive until Release, and returns its attributes.
func (v Inodes) Hold(ino vfscore.Ino) (vfscore.Attr, error) { return v.tree.Hold(ino) }

// Holds says whether the view holds a node.
func (v Inodes) Holds(ino vfscore.Ino) bool { return v.tree.Holds(ino) }

// Release undoes count holds.
func (v Inodes) Release(ino vfscore.Ino, count uint64) { v.tree.Release(ino, count) }

// GetAttr returns a node's attributes.
func (v Inodes) GetAttr(ino vfscore.Ino) (vfscore.Attr, error) { return v.tree.GetAttr(ino) }

// Names returns the entries that lead to a node, also those outside the view's root.
func (v Inodes) Names(ino vfscore.Ino) ([]vfscore.Name, error) { return v.tree.Names(ino) }

// Readlink returns a symlink's target.
func (v Inodes) Readlink(ino vfscore.Ino) (string, error) { return v.tree.Readlink(ino) }
