package vfscore

import (
	"io/fs"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// storedPart is a part of a read that a pinned blob must fill.
type storedPart struct {
	blob   store.Blob
	offset int64
	dest   []byte
}

// Read fills p with a file's bytes from off on. It returns fewer only at the
// end of the file, which is not an error.
func (t *Tree) Read(ino Ino, p []byte, off int64) (int, error) {
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	var parts []storedPart
	var object *Object
	n, err := inspect(t, ino, func(n *node) (int, error) {
		if err := n.needFile(); err != nil {
			return 0, err
		}
		p = p[:min(int64(len(p)), max(0, n.Size-off))]
		if object = n.object(); object != nil {
			return len(p), nil
		}
		for rest, pos := p, off; len(rest) > 0; {
			c, err := t.chunk(n, pos/ChunkSize)
			if err != nil {
				return 0, err
			}
			within := pos - c.start()
			dest := rest[:min(int64(len(rest)), ChunkSize-within)]
			switch {
			case within >= c.size():
				clear(dest)
			case c.content.blob.ID == 0:
				fill(dest, c.content.data[within:])
			default:
				t.w.pins.add(c.content.blob.ID)
				parts = append(parts, storedPart{c.content.blob, within, dest})
			}
			rest, pos = rest[len(dest):], pos+int64(len(dest))
		}
		return len(p), nil
	})
	// The slow part runs outside the lock. Pinned blobs never change, so the result
	// is still the file as it was at one instant.
	for _, part := range parts {
		if err == nil {
			err = t.w.readPart(part.blob, part.offset, part.dest)
		}
		t.w.pins.remove(part.blob.ID)
	}
	if object != nil {
		err = t.w.fetch(object, p, off)
	}
	if err != nil {
		return 0, err
	}
	return n, nil
}

// fill copies from into dest, and zeroes the rest.
func fill(dest, from []byte) { clear(dest[copy(dest, from):]) }

// SeekData returns the first offset from off on that is not in a hole.
func (t *Tree) SeekData(ino Ino, off int64) (int64, error) {
	if size, attached := t.attachedSize(ino); attached && off >= 0 && off < size {
		return off, nil
	}
	found := false
	err := t.seek(ino, off, func(c chunk) bool {
		found = c.start()+c.size() > off
		if found {
			off = max(off, c.start())
		}
		return !found
	})
	if err == nil && !found {
		err = ErrNoData
	}
	return off, err
}

// SeekHole returns the first offset from off on that is in a hole. The end of
// the file counts as one. Zeros before a chunk's last byte count as data.
func (t *Tree) SeekHole(ino Ino, off int64) (int64, error) {
	if size, attached := t.attachedSize(ino); attached && off >= 0 && off < size {
		return size, nil
	}
	err := t.seek(ino, off, func(c chunk) bool {
		if c.start() > off {
			return false
		}
		off = max(off, c.start()+c.size())
		return true
	})
	return off, err
}

func (t *Tree) seek(ino Ino, off int64, visit func(chunk) bool) error {
	_, err := inspect(t, ino, func(n *node) (any, error) {
		if err := n.needFile(); err != nil {
			return nil, err
		}
		if off < 0 || off >= n.Size {
			return nil, ErrNoData
		}
		return nil, t.eachChunk(n, off/ChunkSize, store.End, visit)
	})
	return err
}
