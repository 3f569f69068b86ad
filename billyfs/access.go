package billyfs

import (
	"io/fs"
	"slices"

	"github.com/durafs/durafs/vfscore"
)

// Cred says who a caller is. UID 0 is root.
type Cred struct {
	UID, GID uint32
	// Groups are the caller's other groups.
	Groups []uint32
}

// Access is a set of things to do with a node.
type Access uint32

// The kinds of access, as in a Unix mode. Executing a folder is searching it.
const (
	AccessExecute Access = 1 << iota
	AccessWrite
	AccessRead
)

const (
	setuid = 0o4000
	setgid = 0o2000
	sticky = 0o1000
)

// Granted returns what the caller may do with a node.
func (v Inodes) Granted(a vfscore.Attr) Access {
	granted := Access(a.Perm)
	switch {
	case v.privileged():
		if granted = AccessRead | AccessWrite; a.Kind == vfscore.KindDir || a.Perm&0o111 != 0 {
			granted |= AccessExecute
		}
	case v.cred.UID == a.UID:
		granted >>= 6
	case v.inGroup(a.GID):
		granted >>= 3
	}
	if v.readOnly || a.Attached {
		granted &^= AccessWrite
	}
	return granted & 0o7
}

// privileged says whether permission checks pass the caller by.
func (v Inodes) privileged() bool { return !v.check || v.cred.UID == 0 }

func (v Inodes) owns(a vfscore.Attr) bool { return v.privileged() || v.cred.UID == a.UID }

func (v Inodes) inGroup(gid uint32) bool {
	return v.privileged() || gid == v.cred.GID || slices.Contains(v.cred.Groups, gid)
}

// need checks the caller's access to a node.
func (v Inodes) need(a vfscore.Attr, want Access) error {
	switch {
	case (v.readOnly || a.Attached) && want&AccessWrite != 0:
		return vfscore.ErrReadOnly
	case v.Granted(a)&want != want:
		return fs.ErrPermission
	}
	return nil
}

// folder returns a folder's attributes, if the caller has that access to it.
func (v Inodes) folder(dir vfscore.Ino, want Access) (vfscore.Attr, error) {
	a, err := v.tree.GetAttr(dir)
	switch {
	case err != nil:
		return a, err
	case a.Kind != vfscore.KindDir:
		return a, vfscore.ErrNotDir
	}
	return a, v.need(a, want)
}

// mayUse checks access to a folder, without reading it where that must pass.
func (v Inodes) mayUse(dir vfscore.Ino, want Access) error {
	if v.privileged() && (!v.readOnly || want&AccessWrite == 0) {
		return nil
	}
	_, err := v.folder(dir, want)
	return err
}

// mayRead checks a read by inode. Such a caller may have opened the file under
// an earlier mode, so its owner always may. To run a file is to read it.
func (v Inodes) mayRead(ino vfscore.Ino) error {
	if v.privileged() {
		return nil
	}
	a, err := v.tree.GetAttr(ino)
	if err == nil && !v.owns(a) && v.Granted(a)&(AccessRead|AccessExecute) == 0 {
		return fs.ErrPermission
	}
	return err
}

// mayWrite checks a write by inode. The owner always may, as for mayRead: git
// writes its objects into files that it made with mode 0444.
func (v Inodes) mayWrite(a vfscore.Attr) error {
	if v.owns(a) && !v.readOnly {
		return nil
	}
	return v.need(a, AccessWrite)
}

// prepareWrite checks a change to a file's bytes. Unless root makes it, the
// file loses setuid and setgid first.
func (v Inodes) prepareWrite(ino vfscore.Ino) error {
	if v.cred.UID == 0 && !v.readOnly {
		return nil
	}
	a, err := v.tree.GetAttr(ino)
	if err != nil {
		return err
	}
	if err := v.mayWrite(a); err != nil {
		return err
	}
	if perm := v.withoutPrivilege(a); perm != a.Perm && a.Kind == vfscore.KindFile {
		_, err = v.tree.SetAttr(ino, vfscore.AttrChange{Perm: &perm})
	}
	return err
}

// withoutPrivilege returns a mode without the bits that lend an identity. As in
// Linux, setgid with no group execute bit lends none, and members keep it.
func (v Inodes) withoutPrivilege(a vfscore.Attr) uint32 {
	if a.Perm&0o010 != 0 || !v.inGroup(a.GID) {
		return a.Perm &^ (setuid | setgid)
	}
	return a.Perm &^ setuid
}

// mayRemove checks that the caller may take a name, if it exists, out of a
// folder. It returns the name's node where it had to look.
func (v Inodes) mayRemove(dir vfscore.Ino, name string) (vfscore.Attr, error) {
	if v.privileged() {
		return vfscore.Attr{}, v.mayUse(dir, AccessWrite)
	}
	parent, err := v.folder(dir, AccessExecute)
	if err != nil {
		return parent, err
	}
	// The operation itself reports a name that cannot be looked up.
	victim, missing := v.tree.Lookup(dir, name)
	if err := v.need(parent, AccessWrite); err != nil {
		return victim, err
	}
	if missing == nil && parent.Perm&sticky != 0 && !v.owns(parent) && !v.owns(victim) {
		return victim, vfscore.ErrNotPermitted
	}
	return victim, nil
}
