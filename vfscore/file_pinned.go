package vfscore

import (
	"fmt"
	"io"
	"io/fs"
	"sort"
	"sync"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// maxLent is how many bytes a Pinned keeps in memory. It covers the chunks that a
// writer leaves there until there are enough to store ahead.
const maxLent = minAhead * ChunkSize

// Pinned is a range of a file as it was at one instant, whatever happens to the file or
// its tree afterwards. It holds no lock and no transaction, so it may be read at any
// pace, and by several goroutines. Until it is closed, its chunks keep their space.
type Pinned struct {
	tree     *Tree
	attr     Attr
	from, to int64
	// unlisted is why the chunks could not be listed. Reads then go to the tree, which
	// has whichever of them are sound, and fail once the file has changed.
	unlisted error
	// object, unless nil, has all the bytes, and there are no pieces.
	object *Object

	mu     sync.RWMutex // keeps Close from taking the fields below from a read
	pieces []piece      // in order; what lies between them reads as zeros
	closed bool
}

// piece is a chunk of a Pinned: a blob that it pins, or else bytes that never change.
type piece struct {
	start int64
	blob  store.Blob
	data  []byte
}

func (p piece) end() int64 { return p.start + max(p.blob.Size, int64(len(p.data))) }

// Pin fixes length bytes of a file from off on, with its attributes. A negative off counts
// back from the end, and a negative length reaches to the end. Its cost follows the
// number of chunks in that range. It copies none of them.
func (t *Tree) Pin(ino Ino, off, length int64) (*Pinned, error) {
	var unstored map[int]*content
	p, err := inspect(t, ino, func(n *node) (*Pinned, error) {
		if err := n.needFile(); err != nil {
			return nil, err
		}
		p := &Pinned{tree: t, attr: n.attr(), from: min(off, n.Size), to: n.Size}
		if off < 0 {
			p.from = max(0, n.Size+off)
		}
		if length >= 0 {
			p.to = p.from + min(length, n.Size-p.from)
		}
		if p.object = n.object(); p.object != nil {
			return p, nil
		}
		var chunks []chunk
		chunks, p.unlisted = t.chunksOver(n, p.from, p.to)
		if p.unlisted == nil {
			unstored = p.take(chunks)
		}
		return p, nil
	})
	if len(unstored) > 0 {
		p.leaveMemory(unstored)
	}
	return p, err
}

// take makes pieces of chunks, under the lock. If too many bytes are in memory only, it
// retains those contents and returns them, by the number of their piece.
func (p *Pinned) take(chunks []chunk) (unstored map[int]*content) {
	w, lent := p.tree.w, 0
	p.pieces = make([]piece, len(chunks))
	for i, c := range chunks {
		p.pieces[i] = piece{start: c.start(), blob: c.content.blob}
		if c.content.blob.ID != 0 {
			w.pins.add(c.content.blob.ID)
		} else {
			p.pieces[i].data = c.content.lend()
			lent += cap(c.content.data)
		}
	}
	if lent <= maxLent {
		return nil
	}
	unstored = map[int]*content{}
	for i, c := range chunks {
		if c.content.blob.ID == 0 {
			unstored[i] = w.retain(c.content)
		}
	}
	return unstored
}

// leaveMemory stores the contents that take returned, and pins their blobs instead. While
// the store takes nothing, the bytes stay in memory, where all their readers share them.
func (p *Pinned) leaveMemory(unstored map[int]*content) {
	w := p.tree.w
	contents := make([]*content, 0, len(unstored))
	for i := range p.pieces {
		if c := unstored[i]; c != nil {
			contents = append(contents, c)
		}
	}
	_ = w.withWriter(func() error { return w.storeNow(contents) })

	w.mu.Lock()
	defer w.mu.Unlock()
	for i, c := range unstored {
		if c.blob.ID != 0 {
			w.pins.add(c.blob.ID)
			p.pieces[i].blob, p.pieces[i].data = c.blob, nil
		}
		w.release(c)
	}
	w.report(w.failure) // a writer may be waiting for that memory
}

// Attr returns the file's attributes at that instant.
func (p *Pinned) Attr() Attr { return p.attr }

// ReadAt implements [io.ReaderAt], with the offsets of the whole file. The end of the range
// counts as the end of the file, and an offset before the range is invalid.
func (p *Pinned) ReadAt(b []byte, off int64) (int, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if err := p.usable(off); err != nil {
		return 0, err
	}
	dest := b[:min(int64(len(b)), max(0, p.to-off))]
	read := p.readPieces
	if p.unlisted != nil {
		read = p.readTree
	} else if p.object != nil {
		read = p.readObject
	}
	if err := read(dest, off); err != nil {
		return 0, err
	}
	if len(dest) < len(b) {
		return len(dest), io.EOF
	}
	return len(dest), nil
}

func (p *Pinned) usable(off int64) error {
	switch {
	case p.closed:
		return fs.ErrClosed
	case off < p.from:
		return fs.ErrInvalid
	}
	return nil
}

// piecesPast returns the pieces that have bytes at or after an offset.
func (p *Pinned) piecesPast(off int64) []piece {
	return p.pieces[sort.Search(len(p.pieces), func(i int) bool { return p.pieces[i].end() > off }):]
}

func (p *Pinned) readPieces(dest []byte, off int64) error {
	for _, next := range p.piecesPast(off) {
		hole := max(0, next.start-off)
		if hole >= int64(len(dest)) {
			break
		}
		clear(dest[:hole])
		dest, off = dest[hole:], off+hole
		part := dest[:min(int64(len(dest)), next.end()-off)]
		if next.blob.ID == 0 {
			copy(part, next.data[off-next.start:])
		} else if err := p.tree.w.readPart(next.blob, off-next.start, part); err != nil {
			return err
		}
		dest, off = dest[len(part):], off+int64(len(part))
	}
	clear(dest)
	return nil
}

func (p *Pinned) readObject(dest []byte, off int64) error { return p.tree.w.fetch(p.object, dest, off) }

func (p *Pinned) readTree(dest []byte, off int64) error {
	_, err := p.tree.Read(p.attr.Ino, dest, off)
	return p.unlessChanged(err)
}

// unlessChanged returns the outcome of a read from the tree, if that still has the same file.
func (p *Pinned) unlessChanged(outcome error) error {
	if now, err := p.tree.GetAttr(p.attr.Ino); err != nil || now.Rev != p.attr.Rev {
		return fmt.Errorf("the file changed while what is left of it was being read: %w", p.unlisted)
	}
	return outcome
}

// SeekData is [Tree.SeekData], within the range.
func (p *Pinned) SeekData(off int64) (next int64, err error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if err := p.usable(off); err != nil {
		return 0, err
	}
	next = p.to
	if p.unlisted != nil {
		next, err = p.tree.SeekData(p.attr.Ino, off)
		err = p.unlessChanged(err)
	} else if p.object != nil {
		next = off
	} else if rest := p.piecesPast(off); len(rest) > 0 {
		next = max(off, rest[0].start)
	}
	if err == nil && next >= p.to {
		err = ErrNoData
	}
	return next, err
}

// Close lets the chunks go. It may be called twice.
func (p *Pinned) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, piece := range p.pieces {
		if piece.blob.ID != 0 {
			p.tree.w.pins.remove(piece.blob.ID)
		}
	}
	p.pieces, p.closed = nil, true
}
