package shell

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ewhauser/gbash/commands"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// processFiles is the namespace as a program sees it. Unlike gbash, it leaves a path as it was written, so that
// "", file/ and link/.. mean what they do to a kernel.
type processFiles struct {
	n   *namespace
	ctx context.Context
	inv *commands.Invocation
}

// with calls do on a name's absolute form.
func with[T any](f processFiles, name string, do func(abs string) (T, error)) (none T, err error) {
	if err := f.ctx.Err(); err != nil {
		return none, err
	}
	if name == "" {
		return none, fail(name, syscall.ENOENT)
	}
	if !path.IsAbs(name) {
		name = f.inv.Cwd + "/" + name
	}
	if strings.HasSuffix(name, "/") {
		if p, err := f.n.existing(name, true); err == nil && !p.info.IsDir() {
			return none, fail(name, syscall.ENOTDIR)
		}
	}
	return do(name)
}

func (f processFiles) do(name string, do func(abs string) error) error {
	_, err := with(f, name, func(abs string) (any, error) { return nil, do(abs) })
	return err
}

// isShells says whether a path is one that gbash lays over the namespace: a device, or a process substitution.
func isShells(abs string) bool {
	return within(abs, "/dev") || strings.HasPrefix(path.Base(abs), ".gbash-procsub-")
}

func (f processFiles) Open(name string) (program.File, error) {
	return f.OpenFile(name, os.O_RDONLY, 0)
}

func (f processFiles) Create(name string, perm fs.FileMode) (program.File, error) {
	return f.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
}

func (f processFiles) OpenFile(name string, flag int, perm fs.FileMode) (program.File, error) {
	return with(f, name, func(abs string) (program.File, error) {
		if abs == "/dev/urandom" { // gbash's has the same bytes every time
			abs = "/dev/random"
		}
		if isShells(abs) {
			return f.inv.FS.OpenFile(f.ctx, abs, flag, perm)
		}
		return f.n.OpenFile(f.ctx, abs, flag, perm)
	})
}

func (f processFiles) stat(name string, follow bool) (fs.FileInfo, error) {
	return with(f, name, func(abs string) (fs.FileInfo, error) {
		if isShells(abs) {
			return f.inv.FS.Stat(f.ctx, abs)
		}
		return f.n.stat(f.ctx, abs, follow || strings.HasSuffix(abs, "/"))
	})
}

func (f processFiles) Stat(name string) (fs.FileInfo, error)  { return f.stat(name, true) }
func (f processFiles) Lstat(name string) (fs.FileInfo, error) { return f.stat(name, false) }

func (f processFiles) ReadDir(name string) ([]fs.FileInfo, error) {
	return with(f, name, func(abs string) ([]fs.FileInfo, error) {
		infos, err := f.n.list(abs)
		slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
		return infos, err
	})
}

func (f processFiles) Readlink(name string) (string, error) {
	return with(f, name, func(abs string) (string, error) { return f.n.Readlink(f.ctx, abs) })
}

func (f processFiles) Realpath(name string) (string, error) {
	return with(f, name, func(abs string) (string, error) {
		p, err := f.n.existing(abs, true)
		return p.path, fail(abs, err)
	})
}

func (f processFiles) change(name string, follow bool, do func(place) error) error {
	return f.do(name, func(abs string) error { return f.n.change(abs, follow, do) })
}

func (f processFiles) Mkdir(name string, perm fs.FileMode) error {
	return f.change(name, false, func(p place) error { return p.vol.Mkdir(p.rel, callerOf(f.ctx).mask(perm)) })
}

func (f processFiles) MkdirAll(name string, perm fs.FileMode) error {
	return f.do(name, func(abs string) error {
		return f.n.MkdirAll(f.ctx, strings.TrimRight(abs, "/"), callerOf(f.ctx).mask(perm))
	})
}

func (f processFiles) Symlink(target, name string) error {
	return f.do(name, func(abs string) error { return f.n.Symlink(f.ctx, target, abs) })
}

func (f processFiles) pair(oldName, newName string, do func(context.Context, string, string) error) error {
	return f.do(oldName, func(from string) error {
		return f.do(newName, func(to string) error { return do(f.ctx, from, to) })
	})
}

func (f processFiles) Link(oldName, newName string) error { return f.pair(oldName, newName, f.n.Link) }

func (f processFiles) Rename(oldName, newName string) error {
	return f.pair(oldName, newName, f.n.Rename)
}

func (f processFiles) Remove(name string) error {
	return f.do(name, func(abs string) error { return f.n.remove(abs, false) })
}

func (f processFiles) RemoveAll(name string) error {
	err := f.do(name, func(abs string) error { return f.n.remove(abs, true) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (f processFiles) Chmod(name string, mode fs.FileMode) error {
	return f.change(name, true, func(p place) error { return p.vol.Chmod(p.rel, mode) })
}

func (f processFiles) Chtimes(name string, atime, mtime time.Time) error {
	return f.change(name, true, func(p place) error { return p.vol.Chtimes(p.rel, atime, mtime) })
}
