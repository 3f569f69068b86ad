package vfscore

// maxWriteStep is the most that one step of a write takes on.
const maxWriteStep = 4 << 20

// Write puts p into a file at off, and returns how much of it is there, which
// is all unless it fails. Writes of up to 4 MiB never interleave with other
// operations; longer ones go in steps of that size.
func (t *Tree) Write(ino Ino, p []byte, off int64) (int, error) {
	written, _, err := t.write(ino, p, func(_ *node, done int) int64 { return off + int64(done) })
	return written, err
}

// Append is Write at the end of the file. It also returns the new end.
func (t *Tree) Append(ino Ino, p []byte) (written int, end int64, err error) {
	return t.write(ino, p, func(n *node, _ int) int64 { return n.Size })
}

func (t *Tree) write(ino Ino, p []byte, where func(n *node, done int) int64) (done int, end int64, err error) {
	for first := true; err == nil && (first || done < len(p)); first = false {
		step := p[done:min(len(p), done+maxWriteStep)]
		err = t.change(nodeCost+int64(len(step)), func(at stamp) error {
			n, err := t.fileToChange(ino)
			if err != nil {
				return err
			}
			off := where(n, done)
			if err := checkRange(off, int64(len(p)-done)); err != nil {
				return err
			}
			written, err := t.writeAt(n, step, off, at)
			done, end = done+written, off+int64(written)
			return err
		})
	}
	return done, end, err
}

// writeAt writes chunk by chunk, and stops at one that cannot be loaded.
func (t *Tree) writeAt(n *node, p []byte, off int64, at stamp) (done int, err error) {
	for done < len(p) && err == nil {
		part := p[done:min(int64(len(p)), int64(done)+ChunkSize-off%ChunkSize)]
		if err = t.writeChunk(n, part, off, at); err == nil {
			done, off = done+len(part), off+int64(len(part))
			t.setSize(n, max(n.Size, off))
		}
	}
	if done > 0 {
		t.modify(n, at)
	}
	return done, err
}

func (t *Tree) writeChunk(n *node, p []byte, off int64, at stamp) error {
	old, err := t.chunk(n, off/ChunkSize)
	if err != nil {
		return err
	}
	from := off - old.start()
	to := from + int64(len(p))
	data, err := t.editChunk(n, old, max(to, old.size()), from > 0 || to < old.size(), at)
	if err != nil {
		return err
	}
	copy(data[from:], p)
	t.markBytes(n, old.index, from, to)
	if to == ChunkSize {
		t.w.storeAhead(n.chunks[old.index].content)
	}
	return nil
}
