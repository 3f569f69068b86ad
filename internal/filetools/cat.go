package filetools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

// copyBuffer is one chunk of the store, so that each read and write of a large
// file is a whole chunk.
const copyBuffer = vfscore.ChunkSize

// Pin fixes a range of the file at name, as [vfscore.Tree.Pin] does. It follows a symlink.
func Pin(view *billyfs.FS, name string, offset, length int64) (*vfscore.Pinned, error) {
	return pin(view, name, true, offset, length)
}

// PinDirect is Pin, but takes a final symlink for a missing file.
func PinDirect(view *billyfs.FS, name string, offset, length int64) (*vfscore.Pinned, error) {
	return pin(view, name, false, offset, length)
}

func pin(view *billyfs.FS, name string, follow bool, offset, length int64) (*vfscore.Pinned, error) {
	for gone := vfscore.Ino(0); ; {
		attr, err := view.Resolve(name, follow)
		if err == nil && attr.Kind == vfscore.KindSymlink {
			err = fs.ErrNotExist
		} else if err == nil {
			err = needRegular(attr)
		}
		if err != nil {
			return nil, pathError("cat", name, err)
		}
		file, err := view.Inodes().Pin(attr.Ino, offset, length)
		if !errors.Is(err, vfscore.ErrStale) || attr.Ino == gone {
			return file, pathError("cat", name, err)
		}
		gone = attr.Ino // another file may just have been renamed over it
	}
}

// Cat copies a pinned range to w, from offset on.
func Cat(ctx context.Context, name string, file *vfscore.Pinned, offset int64, w io.Writer) error {
	buffer := make([]byte, min(copyBuffer, max(file.Attr().Size-offset, 4096)))
	_, err := io.CopyBuffer(w, &fileReader{ctx: ctx, file: file, offset: offset}, buffer)
	return pathError("cat", name, err)
}

func needRegular(attr vfscore.Attr) error {
	switch attr.Kind {
	case vfscore.KindFile:
		return nil
	case vfscore.KindDir:
		return vfscore.ErrIsDir
	default:
		return fmt.Errorf("%w: it is a %s, not a regular file", fs.ErrInvalid, attr.Kind)
	}
}

// fileReader reads to the end of a pinned range, unless its context ends first.
type fileReader struct {
	ctx    context.Context
	file   *vfscore.Pinned
	offset int64
}

func (r *fileReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.file.ReadAt(p, r.offset)
	r.offset += int64(n)
	return n, err
}
