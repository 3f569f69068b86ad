package client

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"time"

	"github.com/durafs/durafs/internal/api/transport"
)

// WriteFile gives a file new content in one step. As with os.WriteFile, a new file gets perm less the umask,
// and one that exists keeps its mode. Unlike that, it makes the folders that lead to the file.
func (f *FS) WriteFile(name string, data []byte, perm fs.FileMode) error {
	return f.on("open", name, func(path string) error {
		umask := f.ws.tree().Umask()
		if mode := unixMode(perm) &^ umask; mode != 0o666&^umask {
			return f.writeWithMode(path, data, mode)
		}
		_, err := f.ws.Put(f.ctx, path, bytes.NewReader(data))
		return err
	})
}

// writeWithMode sets the mode only if it makes the file. A write that has both in one step leaves no moment in which a secret can be read.
func (f *FS) writeWithMode(path string, data []byte, mode uint32) (err error) {
	if f.ws.tree().HasConditions() {
		return errors.New("a write with conditions cannot take this mode: use Workspace.PutWithMode")
	}
	missing := Workspace(f.ws.tree().WithConditions(http.Header{"If-None-Match": {"*"}}))
	present := Workspace(f.ws.tree().WithConditions(http.Header{"If-Match": {"*"}}))
	for { // it goes round again only if another writer has just removed the file
		if _, err = missing.PutWithMode(f.ctx, path, bytes.NewReader(data), mode); CodeOf(err) != CodePrecondition {
			return err
		}
		if _, err = present.Put(f.ctx, path, bytes.NewReader(data)); CodeOf(err) != CodePrecondition {
			return err
		}
	}
}

// Mkdir makes a folder, with the permissions of perm less the umask.
func (f *FS) Mkdir(name string, perm fs.FileMode) error { return f.mkdir(name, perm, false) }

// MkdirAll also makes the folders that lead to it, and does nothing if it exists.
func (f *FS) MkdirAll(name string, perm fs.FileMode) error { return f.mkdir(name, perm, true) }

func (f *FS) mkdir(name string, perm fs.FileMode, parents bool) error {
	masked := f.ws.WithUmask(f.ws.tree().Umask() | uint32(fs.ModePerm&^perm))
	return f.on("mkdir", name, func(path string) error { return masked.Mkdir(f.ctx, path, parents) })
}

// Remove removes a file, a symlink or an empty folder. It refuses ".".
func (f *FS) Remove(name string) error { return f.remove(name, false) }

// RemoveAll also removes what a folder holds, and does nothing if there is no such name. It refuses ".".
func (f *FS) RemoveAll(name string) error {
	if err := f.remove(name, true); errors.Unwrap(err) != fs.ErrNotExist { //nolint:errorlint // a missing branch matches too, but is an error
		return err
	}
	return nil
}

func (f *FS) remove(name string, recursive bool) error {
	return f.on("remove", name, func(path string) error {
		if name == "." {
			return fs.ErrInvalid
		}
		return f.ws.Remove(f.ctx, path, recursive)
	})
}

// Chmod sets a file's permissions, and its setuid, setgid and sticky bits.
func (f *FS) Chmod(name string, mode fs.FileMode) error {
	return f.on("chmod", name, func(path string) error {
		_, err := f.ws.Chmod(f.ctx, path, unixMode(mode))
		return err
	})
}

// Chtimes sets a file's times of access and of modification. A zero time leaves that one as it is.
func (f *FS) Chtimes(name string, atime, mtime time.Time) error {
	return f.on("chtimes", name, func(path string) (err error) {
		if !atime.IsZero() || !mtime.IsZero() {
			_, err = f.ws.SetTimes(f.ctx, path, atime, mtime)
		}
		return err
	})
}

// Rename gives a file or a folder a new name in one step. A file replaces a file or a symlink that has
// that name, and a folder replaces an empty folder. Any other folder there makes it fail with fs.ErrExist.
func (f *FS) Rename(oldname, newname string) error {
	return f.onTwo("rename", oldname, newname, func(from, to string) error {
		err := transport.Send(f.ctx, f.ws.tree().Change(http.MethodPost, "/mv", url.Values{"path": {from}, "onto": {to}}), nil)
		if CodeOf(err) == CodeIsDir {
			return fs.ErrExist // as from os.Rename
		}
		return err
	})
}

// Link gives a file one more name.
func (f *FS) Link(oldname, newname string) error {
	return f.onTwo("link", oldname, newname, func(from, to string) error {
		_, err := f.ws.Link(f.ctx, from, to)
		return err
	})
}

// Symlink makes a symlink to a target, which may be any text.
func (f *FS) Symlink(target, name string) error {
	err := fs.ErrInvalid
	if validName(name) {
		_, err = f.ws.Symlink(f.ctx, target, path.Join(f.root, name))
	}
	return linkError("symlink", target, name, err)
}

// onTwo is on, for a call with two names.
func (f *FS) onTwo(op, oldname, newname string, do func(from, to string) error) error {
	err := fs.ErrInvalid
	if validName(oldname) && validName(newname) && oldname != "." {
		err = do(path.Join(f.root, oldname), path.Join(f.root, newname))
	}
	return linkError(op, oldname, newname, err)
}

func linkError(op, oldname, newname string, err error) error {
	if err == nil {
		return nil
	}
	return &os.LinkError{Op: op, Old: oldname, New: newname, Err: plainError(err)}
}
