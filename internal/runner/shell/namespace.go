package shell

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"
	"sync"
	"syscall"
	"time"

	gbfs "github.com/ewhauser/gbash/fs"

	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/runner/child"
)

// A namespace is gbash's file system: the workspace at runner.Root, and all else in memory.
// gbash gives it clean, absolute paths only, and keeps each shell's working folder itself.
type namespace struct {
	scratch scratch
	// workspace is nil until mount.
	workspace volume
	network   http.RoundTripper
	// folders has paths that were folders, to save a round trip for each name of a path. If another process
	// has since made one a symlink, the workspace follows it, within itself.
	folders sync.Map
}

func newNamespace() (*namespace, error) {
	n := &namespace{scratch: scratch{gbfs.NewMemory()}}
	return n, n.scratch.Mkdir("/dev", 0o755)
}

func (n *namespace) mount(task child.Task) {
	n.workspace, n.network = workspace{task.Files}, task.Network
}

// Getwd is only where gbash starts.
func (n *namespace) Getwd() string { return runner.Root }

// Chdir does nothing, since shells and tools that run at once each have a folder of their own.
func (n *namespace) Chdir(string) error { return nil }

func (n *namespace) Open(ctx context.Context, name string) (gbfs.File, error) {
	return n.OpenFile(ctx, name, os.O_RDONLY, 0)
}

func (n *namespace) OpenFile(ctx context.Context, name string, flag int, perm fs.FileMode) (gbfs.File, error) {
	c := callerOf(ctx)
	p, err := n.walk(name, flag&os.O_EXCL == 0)
	if dev, ok := c.device(name, p); ok {
		return dev, nil
	}
	if err == nil && flag != os.O_RDONLY {
		err = n.writable(p)
	}
	if err == nil && p.info != nil && p.info.IsDir() && flag&os.O_EXCL == 0 {
		err = syscall.EISDIR
	}
	if err != nil {
		return nil, fail(name, err)
	}
	if c.name == "touch" {
		perm = 0o666 // it asks for 0o644
	}
	file, err := p.vol.Open(p.rel, flag, c.mask(perm))
	if err == nil && c.inv == nil && flag&os.O_WRONLY != 0 {
		file = &redirection{File: file, reopen: func() (gbfs.File, error) { return p.vol.Open(p.rel, os.O_WRONLY|os.O_APPEND, 0) }}
	}
	return file, fail(name, err)
}

func (n *namespace) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	if callerOf(ctx).layingOut.Load() {
		return device{name: name}, nil // so gbash takes its stub to be there
	}
	return n.stat(ctx, name, true)
}

func (n *namespace) Lstat(ctx context.Context, name string) (fs.FileInfo, error) {
	return n.stat(ctx, name, false)
}

func (n *namespace) stat(ctx context.Context, name string, follow bool) (fs.FileInfo, error) {
	p, err := n.existing(name, follow)
	if dev, ok := callerOf(ctx).device(name, p); ok {
		return dev, nil
	}
	if err != nil {
		return nil, fail(name, err)
	}
	return describe(path.Base(name), p.info), nil
}

func (n *namespace) list(name string) ([]fs.FileInfo, error) {
	p, err := n.existing(name, true)
	if err == nil && !p.info.IsDir() {
		err = syscall.ENOTDIR
	}
	if err != nil {
		return nil, fail(name, err)
	}
	infos, err := p.vol.ReadDir(p.rel)
	for i, info := range infos {
		infos[i] = describe(info.Name(), info)
	}
	return infos, fail(name, err)
}

func (n *namespace) ReadDir(ctx context.Context, name string) ([]fs.DirEntry, error) {
	infos, err := n.list(name)
	var entries []fs.DirEntry
	for _, info := range infos {
		entry := fs.FileInfoToDirEntry(info)
		if entry.Type() == fs.ModeSymlink && callerOf(ctx).inv == nil && expandsGlobStar(ctx) {
			entry = leaf{entry}
		}
		entries = append(entries, entry)
	}
	return entries, err
}

func (n *namespace) Readlink(_ context.Context, name string) (string, error) {
	p, err := n.existing(name, false)
	if err != nil {
		return "", fail(name, err)
	}
	target, err := p.vol.Readlink(p.rel)
	return target, fail(name, err)
}

func (n *namespace) Realpath(ctx context.Context, name string) (string, error) {
	c := callerOf(ctx)
	c.layingOut.Store(false)
	if name == runner.Root {
		return name, nil
	}
	p, err := n.existing(name, true)
	if dev, ok := c.device(name, p); ok {
		return dev.name, nil
	}
	if err != nil {
		return "", unresolved{fail(name, err)}
	}
	return p.path, nil
}

// change calls do on where a name leads, if that may be changed.
func (n *namespace) change(name string, follow bool, do func(place) error) error {
	p, err := n.walk(name, follow)
	if err == nil {
		err = n.writable(p)
	}
	if err == nil {
		err = do(p)
	}
	return fail(name, err)
}

func (n *namespace) Symlink(_ context.Context, target, name string) error {
	return n.change(name, false, func(p place) error { return p.vol.Symlink(target, p.rel) })
}

func (n *namespace) Link(_ context.Context, oldName, newName string) error {
	return n.change(newName, false, func(to place) error {
		from, err := n.existing(oldName, false)
		if err != nil {
			return err
		}
		if from.vol != to.vol {
			return syscall.EXDEV
		}
		return to.vol.Link(from.rel, to.rel)
	})
}

func (n *namespace) Mkfifo(ctx context.Context, name string, perm fs.FileMode) error {
	return n.change(name, false, func(p place) error {
		if p.vol == n.workspace {
			return syscall.ENOTSUP
		}
		return n.scratch.mem.Mkfifo(ctx, p.rel, perm)
	})
}

func (n *namespace) MkdirAll(ctx context.Context, name string, perm fs.FileMode) error {
	if callerOf(ctx).layingOut.Load() {
		return nil
	}
	p, err := n.walk(name, true)
	if errors.Is(err, fs.ErrNotExist) {
		err = n.MkdirAll(ctx, path.Dir(name), callerOf(ctx).mask(fs.ModePerm))
	}
	if err != nil || p.info != nil && p.info.IsDir() {
		return fail(name, err)
	}
	return n.change(name, false, func(p place) error {
		err := p.vol.Mkdir(p.rel, perm)
		if info, statErr := p.vol.Lstat(p.rel); errors.Is(err, fs.ErrExist) && statErr == nil && info.IsDir() {
			return nil // another job was first
		}
		return err
	})
}

func (n *namespace) Chown(_ context.Context, name string, uid, gid uint32, follow bool) error {
	return n.change(name, follow, func(p place) error { return p.vol.Lchown(p.rel, int(uid), int(gid)) })
}

func (n *namespace) Chmod(_ context.Context, name string, mode fs.FileMode) error {
	for octal, bit := range map[fs.FileMode]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky} {
		if mode&octal != 0 { // as gbash's chmod leaves them
			mode = mode&^octal | bit
		}
	}
	return n.change(name, true, func(p place) error { return p.vol.Chmod(p.rel, mode) })
}

// Chtimes is also what gbash calls for a symlink's own times. Those cannot be set, but its target's must stay.
func (n *namespace) Chtimes(ctx context.Context, name string, atime, mtime time.Time) error {
	c := callerOf(ctx)
	follow := c.name == "touch" && !slices.Contains(c.inv.Args, "-h") && !slices.Contains(c.inv.Args, "--no-dereference")
	return n.change(name, follow, func(p place) error {
		if p.info != nil && p.info.Mode()&fs.ModeSymlink != 0 {
			return nil
		}
		return p.vol.Chtimes(p.rel, atime, mtime)
	})
}

func (n *namespace) Remove(ctx context.Context, name string, recursive bool) error {
	if callerOf(ctx).name == "mv" {
		return nil // it removes the destination before it knows that it can move; Rename replaces in one step
	}
	return n.remove(name, recursive)
}

func (n *namespace) remove(name string, recursive bool) error {
	return n.change(name, false, func(p place) error {
		switch {
		case p.info == nil:
			return syscall.ENOENT
		case p.path == runner.Root:
			return syscall.EBUSY
		case p.info.IsDir():
			defer n.folders.Clear()
		}
		return p.vol.Remove(p.rel, recursive)
	})
}

func (n *namespace) Rename(_ context.Context, oldName, newName string) error {
	return n.change(newName, false, func(to place) error {
		return n.change(oldName, false, func(from place) error {
			switch {
			case from.info == nil:
				return syscall.ENOENT
			case from.path == runner.Root:
				return syscall.EBUSY
			case from.info.IsDir():
				defer n.folders.Clear()
			}
			if from.vol != to.vol {
				return move(from, to)
			}
			return to.vol.Rename(from.rel, to.rel)
		})
	})
}
