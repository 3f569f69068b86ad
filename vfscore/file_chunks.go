package vfscore

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// slot is a chunk of a file that differs from the store's. No content is a hole.
type slot struct {
	content *content
	rev     int64
}

// chunk is what a file has at an index now. Its bytes start the index's range,
// and the rest of that range reads as zeros. No content is a hole.
type chunk struct {
	index   int64
	content *content
}

func (c chunk) size() int64 {
	if c.content == nil {
		return 0
	}
	return c.content.size()
}

func (c chunk) start() int64 { return c.index * ChunkSize }

// chunksIn returns how many indexes the first size bytes of a file touch.
func chunksIn(size int64) int64 { return (size + ChunkSize - 1) / ChunkSize }

// storedChunks returns the index from which the store's chunks do not count.
func (n *node) storedChunks() int64 {
	if !n.stored || n.Used == 0 {
		return 0
	}
	return min(n.cut, n.frozenCut, chunksIn(n.Size))
}

// chunk finds one chunk of a file.
func (t *tree) chunk(n *node, index int64) (chunk, error) {
	if isAttached(&n.Node) {
		return chunk{index: index}, errNoChunks
	}
	if s, ok := n.chunks[index]; ok || index >= n.storedChunks() {
		return chunk{index, s.content}, nil
	}
	b, err := t.w.store.Chunk(t.viewOf(n), n.Ino, index)
	if hole := min(ChunkSize, n.Size-index*ChunkSize) - b.Size; err == nil && hole > n.Size-n.Used {
		// A lost row must not pass for a hole in a file that has none so large.
		err = fmt.Errorf("%w: chunk %d of inode %d is missing: run durafs check", ErrDamaged, index, n.Ino)
	}
	if err == nil && b.ID == 0 {
		err = t.proveHoles(n)
	}
	if err != nil || b.ID == 0 {
		return chunk{index: index}, err
	}
	return chunk{index, &content{blob: b}}, nil
}

// proveHoles makes sure, once, that a sparse file has lost no chunk's row. Once the
// file has changed, its totals no longer describe the store.
func (t *tree) proveHoles(n *node) error {
	if !n.unproven {
		return nil
	}
	used := int64(0)
	err := t.w.store.Chunks(t.viewOf(n), n.Ino, 0, store.End, func(c store.Chunk) bool {
		used += c.Blob.Size
		return true
	})
	if err == nil && used != n.Used {
		err = lostChunk(n.Ino)
	}
	n.unproven = err != nil
	return err
}

func lostChunk(ino int64) error {
	return fmt.Errorf("%w: a chunk of inode %d is missing: run durafs check", ErrDamaged, ino)
}

// eachChunk calls visit, in order, for a file's chunks in [from, to) that are
// not holes, until it returns false. visit must not use the tree.
func (t *tree) eachChunk(n *node, from, to int64, visit func(chunk) bool) error {
	if isAttached(&n.Node) {
		return errNoChunks
	}
	var changed []int64
	for index, s := range n.chunks {
		if index >= from && index < to && s.content != nil {
			changed = append(changed, index)
		}
	}
	slices.Sort(changed)
	more := true
	visitChangedBelow := func(limit int64) {
		for ; more && len(changed) > 0 && changed[0] < limit; changed = changed[1:] {
			more = visit(chunk{changed[0], n.chunks[changed[0]].content})
		}
	}
	to = min(to, n.storedChunks())
	if from < to {
		if err := t.proveHoles(n); err != nil {
			return err
		}
		err := t.w.store.Chunks(t.viewOf(n), n.Ino, from, to, func(c store.Chunk) bool {
			visitChangedBelow(c.Index)
			if _, replaced := n.chunks[c.Index]; more && !replaced {
				more = visit(chunk{c.Index, &content{blob: c.Blob}})
			}
			return more
		})
		if err != nil {
			return err
		}
	}
	visitChangedBelow(store.End)
	return nil
}

// chunksOver returns the chunks that the bytes [from, to) of a file lie in.
func (t *tree) chunksOver(n *node, from, to int64) (chunks []chunk, err error) {
	first, end := from/ChunkSize, chunksIn(to)
	switch {
	case from == to:
		return nil, nil
	case end == first+1:
		c, err := t.chunk(n, first)
		if c.content == nil {
			return nil, err
		}
		return []chunk{c}, err
	}
	holes := min(n.Size, end*ChunkSize) - first*ChunkSize
	err = t.eachChunk(n, first, end, func(c chunk) bool {
		chunks, holes = append(chunks, c), holes-c.size()
		return true
	})
	if err == nil && holes > n.Size-n.Used {
		err = lostChunk(n.Ino)
	}
	return chunks, err
}

// maxChunkStep bounds how many chunks one step of a long operation takes on.
const maxChunkStep = 1024

// someChunks returns all chunks in [from, end), for the highest end up to to
// that keeps them to one step's worth.
func (t *tree) someChunks(n *node, from, to int64) (found []chunk, end int64, err error) {
	end = to
	err = t.eachChunk(n, from, to, func(c chunk) bool {
		if len(found) == maxChunkStep {
			end = c.index
			return false
		}
		found = append(found, c)
		return true
	})
	return found, end, err
}

// bytes returns a chunk's bytes, which the caller must not change.
func (t *tree) bytes(c chunk) ([]byte, error) {
	switch {
	case c.content == nil:
		return nil, nil
	case c.content.blob.ID != 0:
		return t.w.readBlob(c.content.blob)
	}
	return c.content.data, nil
}

// setChunk puts c, or a hole, in the place of old.
func (t *tree) setChunk(n *node, old chunk, c *content, at stamp) {
	t.markBytes(n, old.index, 0, ChunkSize)
	t.fillSlot(n, old, c, at)
}

func (t *tree) fillSlot(n *node, old chunk, c *content, at stamp) {
	n.unproven = false
	n.Used += chunk{content: c}.size() - old.size()
	if n.chunks == nil {
		n.chunks = map[int64]slot{}
	}
	t.w.retain(c)
	s, had := n.chunks[old.index]
	t.w.release(s.content)
	if !had {
		t.w.addRows(entryCost)
	}
	n.chunks[old.index] = slot{c, at.rev}
}

// editChunk makes a chunk size bytes long, and returns them for the caller to
// change and to mark. It copies them first if anything else refers to them. With
// keep false the caller will overwrite them all, so the old ones are not read.
func (t *tree) editChunk(n *node, old chunk, size int64, keep bool, at stamp) ([]byte, error) {
	if c := old.content; c != nil && c.writable() {
		was := int64(len(c.data))
		if size > int64(cap(c.data)) {
			t.w.setData(c, append(t.w.newBuffer(max(size, 2*was), old.index), c.data...))
		}
		c.data = c.data[:size]
		clear(c.data[min(was, size):])
		n.Used += size - was
		n.chunks[old.index] = slot{c, at.rev}
		return c.data, nil
	}
	data := t.w.newBuffer(size, old.index)[:size]
	if keep {
		from, err := t.bytes(old)
		if err != nil {
			return nil, err
		}
		fill(data, from)
	}
	c := &content{edited: keep && old.content != nil}
	t.w.setData(c, data)
	t.fillSlot(n, old, c, at)
	return data, nil
}

// dropChunks removes a file's chunks from an index on. The caller corrects Used.
func (t *tree) dropChunks(n *node, from int64) {
	t.mark(n, mark{kind: markCut, index: from})
	n.unproven = false
	for index, s := range n.chunks {
		if index >= from {
			t.w.release(s.content)
			delete(n.chunks, index)
		}
	}
	if n.stored {
		n.cut = min(n.cut, from)
	}
}

func (t *tree) setSize(n *node, size int64) {
	t.totals.Bytes += size - n.Size
	n.Size = size
}

// checkRange checks that a file can have length bytes at off.
func checkRange(off, length int64) error {
	switch {
	case off < 0 || length < 0:
		return fs.ErrInvalid
	case length > MaxFileSize-off:
		return ErrTooLarge
	}
	return nil
}
