package vfscore

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"
)

// errNoChunks stops any code that would take an attached file, which has no chunks, for one hole.
var errNoChunks = errors.New("the bytes of an attached file are not in the workspace")

// object returns what an attached file stands for, with its whole address as the name. It is nil for any other node.
func (n *node) object() *Object {
	if n.kind() != KindFile || !isAttached(&n.Node) {
		return nil
	}
	etag, address, _ := strings.Cut(n.Target, "\x00")
	return &Object{Name: address, Size: n.Size, ETag: etag, Modified: time.Unix(0, n.Mtime)}
}

// fetch fills p with bytes of an object. It may take long, so the caller has neither the lock nor the writer.
func (w *Workspace) fetch(o *Object, p []byte, off int64) error {
	switch {
	case len(p) == 0:
		return nil
	case w.readObject == nil:
		return fmt.Errorf("the file's bytes are in %q, and this program has opened the workspace without a way to read that: "+
			"read it through the durafs daemon, or set Options.ReadObject", o.Name)
	}
	return w.readObject(*o, p, off)
}

// attachedSize returns a file's size, and whether it is attached. Each operation reports a bad node by itself.
func (t *Tree) attachedSize(ino Ino) (size int64, attached bool) {
	a, err := t.GetAttr(ino)
	return a.Size, err == nil && a.Attached && a.Kind == KindFile
}

// copyFetched is CopyRange from an attached file of some size.
func (t *Tree) copyFetched(src Ino, size, srcOff int64, dst Ino, dstOff, length int64) (copied int64, err error) {
	if _, err := t.Write(dst, nil, dstOff); err != nil { // before anything is fetched for nothing
		return 0, err
	}
	length = min(length, max(0, size-srcOff))
	buffer := make([]byte, min(length, ChunkSize))
	for copied < length && err == nil {
		var n int
		if n, err = t.Read(src, buffer[:min(length-copied, ChunkSize)], srcOff+copied); err == nil && n == 0 {
			err = &refined{"the attached file was replaced during the copy", fs.ErrInvalid}
		}
		if err == nil {
			n, err = t.Write(dst, buffer[:n], dstOff+copied)
			copied += int64(n)
		}
	}
	return copied, err
}

// copyContentFetched is CopyContentAs from an attached file. It goes through a file
// without a name, so that dst still changes in one step.
func (t *Tree) copyContentFetched(src Ino, size int64, dst Ino, perm *uint32) (Attr, error) {
	if _, err := t.Write(dst, nil, 0); err != nil {
		return Attr{}, err
	}
	whole, err := t.CreateUnnamed(Spec{Kind: KindFile})
	if err != nil {
		return Attr{}, err
	}
	defer t.Release(whole.Ino, 1)
	if _, err := t.copyFetched(src, size, 0, whole.Ino, 0, size); err != nil {
		return Attr{}, err
	}
	return t.CopyContentAs(whole.Ino, dst, perm)
}
