package filetools

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

// TypeOf names a kind.
func TypeOf(kind vfscore.Kind) Type { return Type(kind.String()) }

// KindOf returns the kind that t names, if it names one.
func KindOf(t Type) (vfscore.Kind, bool) {
	for kind := vfscore.KindFile; kind <= vfscore.KindBlockDevice; kind++ {
		if TypeOf(kind) == t {
			return kind, true
		}
	}
	return 0, false
}

// Stat describes the node at name; with follow, the one that a final symlink
// leads to.
func Stat(view *billyfs.FS, name string, follow bool) (Info, error) {
	_, info, err := StatVersion(view, name, follow)
	return info, err
}

// StatVersion is Stat, and also returns the attributes that it describes, for a condition.
func StatVersion(view *billyfs.FS, name string, follow bool) (vfscore.Attr, Info, error) {
	attr, err := view.Resolve(name, follow)
	if err != nil {
		return attr, Info{}, pathError("stat", name, err)
	}
	info, err := describe(view, name, attr)
	return attr, info, pathError("stat", name, err)
}

func describe(view *billyfs.FS, name string, a vfscore.Attr) (Info, error) {
	info := Info{
		Path: rawtext.String(name), Name: rawtext.String(path.Base(name)),
		Type: TypeOf(a.Kind), Mode: fmt.Sprintf("%04o", a.Perm), Size: a.Size, Used: a.Used,
		Inode: uint64(a.Ino), Links: a.Nlink, UID: a.UID, GID: a.GID, Rev: a.Rev, ETag: ETag(a),
		Atime: a.Atime.UTC(), Mtime: a.Mtime.UTC(), Ctime: a.Ctime.UTC(), Btime: a.Btime.UTC(),
	}
	if a.Kind != vfscore.KindSymlink {
		return info, nil
	}
	target, err := view.Inodes().Readlink(a.Ino)
	info.Target = rawtext.String(target)
	return info, err
}

// pathError names the tool and the path as the user gave it, in place of
// whichever inner step failed. It returns nil for nil.
func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // only an outermost PathError is redundant
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// vanished reports whether a node went away between being listed and being
// looked at, which on a live workspace is no fault.
func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist)
}
