package vfscore

import (
	"io/fs"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// CopyRange copies up to length bytes between files, and returns how many:
// fewer only at the end of src, or with an error. Where both offsets lie alike
// within their chunks, whole chunks are shared and not copied. Holes stay
// holes. A long range goes in steps. Ranges in one file must not overlap.
func (t *Tree) CopyRange(src Ino, srcOff int64, dst Ino, dstOff, length int64) (copied int64, err error) {
	if srcOff < 0 || dstOff < 0 || length < 0 {
		return 0, fs.ErrInvalid
	}
	if size, attached := t.attachedSize(src); attached {
		return t.copyFetched(src, size, srcOff, dst, dstOff, length)
	}
	for more := true; more && err == nil; {
		err = t.change(nodeCost+entryCost, func(at stamp) error {
			c := copying{srcOff: srcOff + copied, dstOff: dstOff + copied}
			if c.src, err = t.file(src); err != nil {
				return err
			}
			if c.dst, err = t.fileToChange(dst); err != nil {
				return err
			}
			length = min(length, max(copied, c.src.Size-srcOff))
			c.length = length - copied
			if c.length == 0 {
				more = false
				return nil
			}
			if src == dst && max(srcOff, dstOff)-min(srcOff, dstOff) < length {
				return fs.ErrInvalid
			}
			if err := checkRange(c.dstOff, c.length); err != nil {
				return err
			}
			done, err := t.copyStep(c, at)
			if done > 0 {
				t.setSize(c.dst, max(c.dst.Size, c.dstOff+done))
				t.modify(c.dst, at)
			}
			copied += done
			more = copied < length
			return err
		})
	}
	return copied, err
}

// copying is what remains of a CopyRange.
type copying struct {
	src, dst               *node
	srcOff, dstOff, length int64
}

// copyStep copies the start of a range, and returns how much.
func (t *Tree) copyStep(c copying, at stamp) (int64, error) {
	if c.srcOff%ChunkSize == 0 && c.dstOff%ChunkSize == 0 {
		whole := c.length / ChunkSize
		if c.srcOff+c.length == c.src.Size && c.dstOff+c.length >= c.dst.Size {
			whole = chunksIn(c.length) // neither file has anything after the last part
		}
		if whole > 0 {
			shared, err := t.shareChunks(c, whole, at)
			return min(shared*ChunkSize, c.length), err
		}
	}
	from, err := t.chunk(c.src, c.srcOff/ChunkSize)
	if err != nil {
		return 0, err
	}
	within := c.srcOff - from.start()
	if within >= from.size() {
		hole := c.length
		err := t.eachChunk(c.src, from.index+1, store.End, func(next chunk) bool {
			hole = min(hole, next.start()-c.srcOff)
			return false
		})
		if err != nil {
			return 0, err
		}
		next, err := t.punchStep(c.dst, c.dstOff, c.dstOff+hole, at)
		if err != nil {
			return 0, err
		}
		return next - c.dstOff, nil
	}
	data, err := t.bytes(from)
	if err != nil {
		return 0, err
	}
	written, err := t.writeAt(c.dst, data[within:min(from.size(), within+c.length)], c.dstOff, at)
	return int64(written), err
}

// shareChunks copies up to count chunks by reference, and returns how many.
func (t *Tree) shareChunks(c copying, count int64, at stamp) (int64, error) {
	first, shift := c.srcOff/ChunkSize, (c.dstOff-c.srcOff)/ChunkSize
	sources, end, err := t.someChunks(c.src, first, first+count)
	if err != nil {
		return 0, err
	}
	replaced, end, err := t.someChunks(c.dst, first+shift, end+shift)
	if err != nil {
		return 0, err
	}
	for _, old := range replaced {
		t.setChunk(c.dst, old, nil, at)
	}
	for _, source := range sources {
		if index := source.index + shift; index < end {
			t.setChunk(c.dst, chunk{index: index}, source.content, at)
		}
	}
	return end - shift - first, nil
}

// CopyContent makes dst hold exactly what src does, by reference and in one
// step. dst keeps its number, names, mode and owner.
func (t *Tree) CopyContent(src, dst Ino) error {
	_, err := t.CopyContentAs(src, dst, nil)
	return err
}

// CopyContentAs is CopyContent that also gives dst a mode in the same step, unless perm
// is nil. It returns the attributes that result.
func (t *Tree) CopyContentAs(src, dst Ino, perm *uint32) (attr Attr, err error) {
	if size, attached := t.attachedSize(src); attached {
		return t.copyContentFetched(src, size, dst, perm)
	}
	err = t.change(nodeCost+entryCost, func(at stamp) error {
		from, err := t.file(src)
		if err != nil {
			return err
		}
		to, err := t.fileToChange(dst)
		if err != nil {
			return err
		}
		if from != to {
			if err := t.shareContent(from, to, at); err != nil {
				return err
			}
		}
		if perm != nil {
			to.Perm = int64(*perm & 0o7777)
			t.touch(to, at)
		}
		attr = to.attr()
		return nil
	})
	return attr, err
}

func (t *Tree) shareContent(from, to *node, at stamp) error {
	sources, err := t.chunksOver(from, 0, from.Size)
	if err != nil {
		return err
	}
	t.dropChunks(to, 0)
	to.Used = 0
	for _, source := range sources {
		t.setChunk(to, chunk{index: source.index}, source.content, at)
	}
	t.setSize(to, from.Size)
	t.modify(to, at)
	return nil
}
