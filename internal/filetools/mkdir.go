package filetools

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

// Mkdir makes a folder with mode 0777 less umask. With parents it also makes
// the folders above it, and accepts one that exists.
func Mkdir(view *billyfs.FS, name string, umask uint32, parents bool) error {
	if parents {
		return pathError("mkdir", name, mkdirAll(view, name, umask))
	}
	return pathError("mkdir", name, view.Mkdir(name, folderMode(umask)))
}

// MkdirIf is Mkdir with a condition on the folder. Of many that ask for it to be missing, one makes it.
func MkdirIf(view *billyfs.FS, name string, umask uint32, parents bool, when Condition) error {
	if when == nil {
		return Mkdir(view, name, umask, parents)
	}
	return pathError("mkdir", name, mkdirIf(view, name, umask, parents, when))
}

func mkdirIf(view *billyfs.FS, name string, umask uint32, parents bool, when Condition) error {
	attr, err := view.Resolve(name, true)
	if errors.Is(err, fs.ErrNotExist) {
		if err := when.check(vfscore.Attr{}); err != nil {
			return err
		}
		if err := mkdirNew(view, name, umask, parents); !errors.Is(err, fs.ErrExist) {
			return err
		}
		// Another writer has got there first, or it is a symlink that leads nowhere.
		attr, err = view.Resolve(name, false)
	}
	if err == nil {
		err = when.check(attr)
	}
	switch {
	case err != nil:
		return err
	case !parents:
		return fs.ErrExist
	case attr.Kind != vfscore.KindDir:
		return vfscore.ErrNotDir
	}
	return nil
}

// mkdirNew fails if the name is taken, even with parents.
func mkdirNew(view *billyfs.FS, name string, umask uint32, parents bool) error {
	if parent, _ := path.Split(strings.TrimRight(name, "/")); parents {
		if err := mkdirAll(view, parent, umask); err != nil {
			return err
		}
	}
	return view.Mkdir(name, folderMode(umask))
}

func mkdirAll(view *billyfs.FS, name string, umask uint32) error {
	name = strings.TrimRight(name, "/")
	if name == "" {
		return nil
	}
	attr, err := view.Resolve(name, true)
	if errors.Is(err, fs.ErrNotExist) {
		parent, _ := path.Split(name)
		if err := mkdirAll(view, parent, umask); err != nil {
			return err
		}
		// Another writer may get there first, which is as good.
		if err := view.Mkdir(name, folderMode(umask)); !errors.Is(err, fs.ErrExist) {
			return err
		}
		attr, err = view.Resolve(name, true)
	}
	if err == nil && attr.Kind != vfscore.KindDir {
		return vfscore.ErrNotDir
	}
	return err
}

func folderMode(umask uint32) fs.FileMode {
	return fs.FileMode(0o777 &^ umask)
}
