package billyfs

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5"

	"github.com/durafs/durafs/vfscore"
)

// Options say whose view of a tree an FS is.
type Options struct {
	// Cred is the caller, whose permissions are checked. With none, nothing is
	// checked, and this process's user owns new nodes. Unless it is root, that user
	// also stands in for the tree's owner: see the package's comment.
	Cred *Cred
	// ReadOnly refuses every change with [vfscore.ErrReadOnly].
	ReadOnly bool
	// Umask is taken off the modes of nodes that are made by path.
	Umask uint32
	// SeenAt, such as "/workspace", is where the caller sees the root. A symlink with an absolute
	// target then leads into the tree only through there. By default it starts at the root.
	SeenAt string
}

// FS is a view of a tree, by path. It is safe for concurrent use.
//
// As go-billy's own file systems do, it makes the missing folders above a file
// that it creates, links or renames. Its errors are [*fs.PathError] or
// [*os.LinkError], round those of package vfscore. When a change returns,
// mounts of the tree show it.
type FS struct {
	inodes Inodes
	umask  uint32
	seenAt string
	// chroots lead from the tree's root to the view's. They are followed at each
	// use, because go-git changes root to a folder before it makes it.
	chroots []chroot
	locks   *fileLocks
}

// chroot is the path from one root to the next.
type chroot struct {
	dir string
	// direct says that no name in it may be a symlink.
	direct bool
}

var (
	_ billy.Filesystem = (*FS)(nil)
	_ billy.Change     = (*FS)(nil)
	_ billy.Capable    = (*FS)(nil)
)

// New returns a view of a whole tree.
func New(tree *vfscore.Tree, opts Options) *FS {
	return newServedBy(Cred{UID: uint32(os.Geteuid()), GID: uint32(os.Getegid())}, tree, opts)
}

func newServedBy(server Cred, tree *vfscore.Tree, opts Options) *FS {
	v := Inodes{tree: servedTree{Tree: tree}, root: vfscore.RootIno, readOnly: opts.ReadOnly || tree.ReadOnly()}
	if opts.Cred != nil {
		v = v.As(*opts.Cred)
	} else {
		v.tree = servedBy(tree, server)
		v = v.Trusting(server)
	}
	return &FS{inodes: v, umask: opts.Umask, seenAt: strings.TrimRight(opts.SeenAt, "/"), locks: &fileLocks{}}
}

// Inodes returns the view's operations by inode. If Chroot gave it a root that
// does not exist now, they fail with [vfscore.ErrStale].
func (f *FS) Inodes() Inodes {
	v := f.inodes
	root, _ := f.root(false)
	v.root = root.Ino
	return v
}

// Sync returns when all changes are on disk.
func (f *FS) Sync() error { return f.inodes.Sync() }

// Chroot returns a view of a folder, which need not exist yet.
func (f *FS) Chroot(dir string) (billy.Filesystem, error) {
	return f.below(chroot{dir: dir}), nil
}

// Within is Chroot for a caller who is to reach nothing else. The folder's own path follows no symlink, so that
// nobody can point the view elsewhere: while a name in it is one, the view's calls fail with [vfscore.ErrNotDir].
func (f *FS) Within(dir string) *FS {
	return f.below(chroot{dir: path.Clean("/" + dir), direct: true})
}

func (f *FS) below(root chroot) *FS {
	inner := *f
	inner.chroots, inner.seenAt = append(slices.Clip(f.chroots), root), ""
	return &inner
}

// Root returns the path of the view's root in the tree.
func (f *FS) Root() string {
	root := "/"
	for _, next := range f.chroots {
		root = path.Join(root, path.Join("/", next.dir))
	}
	return root
}

// Join joins the parts of a path with slashes.
func (f *FS) Join(elem ...string) string { return path.Join(elem...) }

// Capabilities says what the view can do.
func (f *FS) Capabilities() billy.Capability {
	if f.inodes.readOnly {
		return billy.ReadCapability | billy.SeekCapability | billy.LockCapability
	}
	return billy.AllCapabilities
}

// pathError wraps an error, if there is one, as package os does.
func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	if err == vfscore.ErrStale { //nolint:errorlint // os.IsNotExist, which go-git uses, does not unwrap further
		err = fs.ErrNotExist
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// changed ends a method that changes the tree.
func (f *FS) changed(op, name string, err error) error {
	f.inodes.Settle()
	return pathError(op, name, err)
}

// linked ends a method that changes the tree and has two paths.
func (f *FS) linked(op, oldName, newName string, err error) error {
	f.inodes.Settle()
	if err == nil {
		return nil
	}
	return &os.LinkError{Op: op, Old: oldName, New: newName, Err: err}
}
