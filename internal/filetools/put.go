package filetools

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

// Put gives the file at name the content of r, and the mode of opts, in one step: if r
// fails, nothing changes. It writes through a symlink and, unless opts forbids that, makes missing folders. A file
// that exists keeps its inode, and so its hard links. The Info is that of this version.
func Put(view *billyfs.FS, name string, r io.Reader, opts PutOptions, when Condition) (Info, error) {
	info, err := upload(view, name, r, opts, when, func(staged vfscore.Attr, t target) (vfscore.Attr, error) {
		return t.inodes.PublishAs(staged.Ino, t.dir, t.base, opts.Mode)
	})
	return info, pathError("put", name, err)
}

// upload reads r into a file that has no name, and lets publish bring that to name. It asks the condition
// before it reads, and again with the change.
func upload(view *billyfs.FS, name string, r io.Reader, opts PutOptions, when Condition, publish func(vfscore.Attr, target) (vfscore.Attr, error)) (Info, error) {
	inodes := view.Inodes()
	if opts.NoParents {
		if _, _, err := view.ResolveParent(name, true); err != nil {
			return Info{}, err
		}
	}
	dir, err := folderForPut(view, name, when)
	if err != nil {
		return Info{}, err
	}
	staged, err := inodes.CreateUnnamed(dir, vfscore.Spec{Kind: vfscore.KindFile, Perm: 0o666 &^ opts.Umask})
	if err != nil {
		return Info{}, err
	}
	defer inodes.Release(staged.Ino, 1)
	if err := fill(view, staged.Ino, r); err != nil {
		return Info{}, err
	}
	if staged, err = inodes.GetAttr(staged.Ino); err != nil {
		return Info{}, err
	}

	// The tree may have changed during the upload, so look again.
	if !opts.NoParents {
		if err := makeParents(view, name, opts.Umask, when); err != nil {
			return Info{}, err
		}
	}
	var result vfscore.Attr
	err = changeAt(view, name, true, when, func(t target) (err error) {
		result, err = publish(staged, t)
		return err
	})
	if err != nil {
		return Info{}, err
	}
	return describe(view, name, result)
}

// makeParents makes the missing folders above name, unless the condition needs a file there.
func makeParents(view *billyfs.FS, name string, umask uint32, when Condition) error {
	if _, _, err := view.ResolveParent(name, true); !errors.Is(err, fs.ErrNotExist) {
		return nil // any other failure comes again with the change
	}
	if err := when.check(vfscore.Attr{}); err != nil {
		return err
	}
	parent, _ := path.Split(name)
	return mkdirAll(view, parent, umask)
}

// folderForPut refuses a hopeless name before the upload, and returns the
// folder whose group the new file inherits.
func folderForPut(view *billyfs.FS, name string, when Condition) (vfscore.Ino, error) {
	if name == "" || strings.HasSuffix(name, "/") {
		return 0, fmt.Errorf("%w: end the path with the name of the file", vfscore.ErrIsDir)
	}
	attr, err := view.Resolve(name, true)
	if errors.Is(err, fs.ErrNotExist) {
		attr, err = vfscore.Attr{}, nil
	} else if err == nil {
		err = needRegular(attr)
	}
	if err != nil {
		return 0, err
	}
	if err := when.check(attr); err != nil {
		return 0, err
	}
	dir, _, err := view.ResolveParent(name, true)
	if errors.Is(err, fs.ErrNotExist) {
		return view.Inodes().Root(), nil
	}
	return dir, err
}

// fill cannot use io.ReadFull, which reports a short last block with the same
// error as net/http does a cut upload.
func fill(view *billyfs.FS, ino vfscore.Ino, r io.Reader) error {
	buf := make([]byte, copyBuffer)
	for offset := int64(0); ; {
		var n int
		var readErr error
		for n < len(buf) && readErr == nil {
			var more int
			more, readErr = r.Read(buf[n:])
			n += more
		}
		last := errors.Is(readErr, io.EOF)
		if readErr != nil && !last {
			return fmt.Errorf("the upload was cut, so nothing was changed: %w", readErr)
		}
		if _, err := view.Inodes().Write(ino, buf[:n], offset); err != nil || last {
			return err
		}
		offset += int64(n)
	}
}
