package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"
)

// FS is a tree as a file system of package io/fs, with methods for writing like those of package os.
// Any number of goroutines may use it.
//
// Names are as for fs.ValidPath, such as "src/main.go" or ".", but need not be UTF-8. Errors are
// of type *fs.PathError, or *os.LinkError for a call with two names.
type FS struct {
	ctx  context.Context
	ws   Workspace
	root string // starts with a slash
}

var _ interface {
	fs.StatFS
	fs.ReadDirFS
	fs.ReadFileFS
	fs.ReadLinkFS
	fs.SubFS
} = (*FS)(nil)

// FS returns the tree as a file system. When ctx ends, so do its calls, and those of its open files.
func (w Workspace) FS(ctx context.Context) *FS { return &FS{ctx: ctx, ws: w, root: "/"} }

// on calls do with the tree's own path for a name, and makes its error a *fs.PathError.
func (f *FS) on(op, name string, do func(path string) error) error {
	if !validName(name) {
		return pathError(op, name, fs.ErrInvalid)
	}
	return pathError(op, name, do(path.Join(f.root, name)))
}

func validName(name string) bool { return fs.ValidPath(strings.ToValidUTF8(name, "_")) }

func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: plainError(err)}
}

// plainError drops a message that would only repeat the name, for the bare error that os.IsNotExist and os.IsExist know.
func plainError(err error) error {
	switch e, ok := errors.AsType[*Error](err); {
	case ok && e.Code == CodeNotFound && e.Missing == "file":
		return fs.ErrNotExist
	case ok && e.Code == CodeExists:
		return fs.ErrExist
	}
	return err
}

// Open opens a file or a folder for reading. The result is a [*File].
func (f *FS) Open(name string) (fs.File, error) {
	info, err := f.stat("open", name, true)
	if err != nil {
		return nil, err
	}
	return newFile(*f, name, info), nil
}

// Stat describes a file, through any symlink. The result's Sys method returns an [Info].
func (f *FS) Stat(name string) (fs.FileInfo, error) { return orNil(f.stat("stat", name, true)) }

// Lstat is Stat, but describes a final symlink itself.
func (f *FS) Lstat(name string) (fs.FileInfo, error) { return orNil(f.stat("lstat", name, false)) }

func orNil(info fileInfo, err error) (fs.FileInfo, error) {
	if err != nil {
		return nil, err
	}
	return info, nil
}

func (f *FS) stat(op, name string, follow bool) (fileInfo, error) {
	info := fileInfo{name: path.Base(name)}
	err := f.on(op, name, func(path string) (err error) {
		info.wire, err = f.ws.Stat(f.ctx, path, follow)
		return err
	})
	return info, err
}

// ReadLink returns the target of a symlink.
func (f *FS) ReadLink(name string) (string, error) {
	info, err := f.stat("readlink", name, false)
	if err == nil && info.wire.Type != TypeSymlink {
		err = pathError("readlink", name, fs.ErrInvalid)
	}
	return string(info.wire.Target), err
}

// ReadFile returns all of one version of a file.
func (f *FS) ReadFile(name string) (data []byte, err error) {
	err = f.on("open", name, func(path string) (err error) {
		d := f.ws.download(f.ctx, path, "", 0, -1)
		defer d.close()
		data, err = io.ReadAll(d)
		return err
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

// ReadDir returns the entries of a folder, sorted by name.
func (f *FS) ReadDir(name string) (entries []fs.DirEntry, err error) {
	err = f.on("readdir", name, func(dir string) error {
		return f.ws.List(f.ctx, dir, func(info Info) error {
			if string(info.Path) == dir { // the daemon lists what is no folder as itself
				_, err := f.ws.Stat(f.ctx, dir, true) // a symlink may lead nowhere
				return cmp.Or(err, error(syscall.ENOTDIR))
			}
			entries = append(entries, fs.FileInfoToDirEntry(fileInfo{name: string(info.Name), wire: info}))
			return nil
		})
	})
	return entries, err
}

// Sub returns the [*FS] of a folder. As with os.DirFS, a symlink can lead out of that.
func (f *FS) Sub(dir string) (fs.FS, error) {
	sub := *f
	err := f.on("sub", dir, func(path string) error {
		sub.root = path
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &sub, nil
}
