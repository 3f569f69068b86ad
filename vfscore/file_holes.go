package vfscore

import (
	"io/fs"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// truncate sets a file's size.
func (t *Tree) truncate(n *node, size int64, at stamp) error {
	if err := n.needFile(); err != nil {
		return err
	}
	if err := checkRange(size, 0); err != nil {
		return err
	}
	if size < n.Size {
		keep, dropped := chunksIn(size), n.Used
		if size > 0 {
			dropped = 0
			err := t.eachChunk(n, keep, store.End, func(c chunk) bool {
				dropped += c.size()
				return true
			})
			if err != nil {
				return err
			}
			if err := t.zeroWithin(n, size, keep*ChunkSize, at); err != nil {
				return err
			}
		}
		t.dropChunks(n, keep)
		n.Used -= dropped
	}
	t.setSize(n, size)
	t.modify(n, at)
	return nil
}

// zeroWithin makes [from, to), which lies in one chunk, read as zeros.
func (t *Tree) zeroWithin(n *node, from, to int64, at stamp) error {
	if from == to {
		return nil
	}
	old, err := t.chunk(n, from/ChunkSize)
	from, to = from-old.start(), to-old.start()
	switch {
	case err != nil, from >= old.size():
	case (from > 0 || to < old.size()) && t.w.pastQuotaMargin():
		return ErrQuota // a cut copy of a chunk frees nothing if other files share that chunk
	case to < old.size():
		var data []byte
		if data, err = t.editChunk(n, old, old.size(), true, at); err == nil {
			clear(data[from:to])
			t.markBytes(n, old.index, from, to)
		}
	case from > 0:
		if _, err = t.editChunk(n, old, from, true, at); err == nil {
			t.markBytes(n, old.index, from, to) // zeros, should it grow again
		}
	default:
		t.setChunk(n, old, nil, at)
	}
	return err
}

// PunchHole makes a range of a file read as zeros, and frees the chunks that
// it covers. The size stays. A long range goes in steps.
func (t *Tree) PunchHole(ino Ino, off, length int64) (err error) {
	if off < 0 || length < 0 {
		return fs.ErrInvalid
	}
	end := off + min(length, max(0, MaxFileSize-off))
	for first := true; err == nil && (first || off < end); first = false {
		err = t.changeInMargin(func(at stamp) error {
			n, err := t.fileToChange(ino)
			if err != nil {
				return err
			}
			if err := t.mayAlter(n); err != nil {
				return err
			}
			if off, err = t.punchStep(n, off, end, at); err == nil {
				t.modify(n, at)
			}
			return err
		})
	}
	return err
}

// punchStep zeroes the start of [off, end), and returns where it stopped.
func (t *Tree) punchStep(n *node, off, end int64, at stamp) (int64, error) {
	if off%ChunkSize != 0 || end-off < ChunkSize {
		next := min(end, (off/ChunkSize+1)*ChunkSize)
		return next, t.zeroWithin(n, off, next, at)
	}
	chunks, next, err := t.someChunks(n, off/ChunkSize, end/ChunkSize)
	if err != nil {
		return off, err
	}
	for _, c := range chunks {
		t.setChunk(n, c, nil, at)
	}
	return next * ChunkSize, nil
}

// Allocate checks that the disk has room for a range of a file, and with extend
// makes the file at least that long. It sets nothing aside: what a write needs
// depends on its bytes.
func (t *Tree) Allocate(ino Ino, off, length int64, extend bool) error {
	if err := checkRange(off, length); err != nil {
		return err
	}
	return t.change(nodeCost, func(at stamp) error {
		n, err := t.fileToChange(ino)
		switch {
		case err != nil:
			return err
		case t.w.Quota() != 0 && length-n.Used > t.w.quotaLeft():
			return ErrQuota
		case length-n.Used > t.w.available():
			return ErrNoSpace
		case extend && off+length > n.Size:
			t.setSize(n, off+length)
			t.modify(n, at)
		}
		return nil
	})
}
