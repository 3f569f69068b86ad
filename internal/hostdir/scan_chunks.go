package hostdir

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/durafs/durafs/internal/codec"
	"github.com/durafs/durafs/vfscore"
)

const (
	chunkHolder = "dir"
	// pieceSize bounds the bytes of chunks that wait in memory.
	pieceSize = 8 << 20
)

var errTooLarge = fmt.Errorf("%w: at most %d GiB outside holes can be synced: ignore it", vfscore.ErrTooLarge, codec.MaxChunks*vfscore.ChunkSize>>30)

// storeError is a failure of the workspace, which unlike one of a path ends a scan or a checkout.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

func isStoreError(err error) bool { return errors.As(err, &storeError{}) }

// stager reads the tree for a scan, and stores the chunks that it finds.
type stager struct {
	tree    *vfscore.Tree
	instant *vfscore.Instant // opened when needed
	blobs   []vfscore.Blob
	size    int
	read    func(bytes int) // may be nil
	holds   bool            // some chunks are stored for chunkHolder
	// blind has it take the tree for empty. With no reader to hold the log back, it can then store one piece while the scan reads the next.
	blind   bool
	storing errgroup.Group
}

func (g *stager) state(name string) (s vfscore.State, err error) {
	if g.blind {
		return s, nil
	}
	if g.instant == nil {
		g.instant, err = g.tree.Instant()
	}
	if err == nil {
		s, err = g.instant.State(name)
	}
	if err != nil {
		return s, storeError{err}
	}
	return s, nil
}

func (g *stager) close() {
	if g.instant != nil {
		g.instant.Close()
		g.instant = nil
	}
}

func (g *stager) add(b vfscore.Blob, size int) error {
	if g.read != nil {
		g.read(size)
	}
	if g.blobs, g.size = append(g.blobs, b), g.size+size; g.size < pieceSize {
		return nil
	}
	g.close() // or the log would grow with every piece
	err := g.wait()
	if piece := g.blobs; err == nil {
		g.storing.Go(func() error { return g.tree.Stage(func(e *vfscore.Edit) error { return addChunks(e, piece) }) })
		g.blobs, g.size, g.holds = nil, 0, true
	}
	if !g.blind {
		err = g.wait()
	}
	return err
}

// wait returns once no piece is being stored.
func (g *stager) wait() error {
	if err := g.storing.Wait(); err != nil {
		return storeError{err}
	}
	return nil
}

func addChunks(e *vfscore.Edit, blobs []vfscore.Blob) error {
	for _, b := range blobs {
		if err := e.AddChunk(chunkHolder, b); err != nil {
			return err
		}
	}
	return nil
}

func chunkAt(chunks []vfscore.Chunk, index int64) (at int, found bool) {
	return slices.BinarySearchFunc(chunks, index, func(c vfscore.Chunk, index int64) int { return cmp.Compare(c.Index, index) })
}

// readLike reads a node with its chunks, and passes those that model lacks to keep. Zeros can be
// bytes or a hole: they are cut as in model, so that the same content has the same chunks.
func (h *Root) readLike(ctx context.Context, s *suspectNode, model vfscore.State, keep func(vfscore.Blob, int) error) (node, error) {
	if !s.Sparse && s.Size > codec.MaxChunks*vfscore.ChunkSize {
		return node{}, errTooLarge
	}
	var chunks []vfscore.Chunk
	n, err := h.read(s.names[0], func(index int64, data []byte) error {
		old, size := cutLike(model, index, data, s.Sparse)
		switch {
		case ctx.Err() != nil:
			return storeError{ctx.Err()}
		case size == 0:
			return nil
		case len(chunks) == codec.MaxChunks:
			return errTooLarge
		}
		b, err := vfscore.NewBlob(data[:size])
		chunks = append(chunks, vfscore.Chunk{Index: index, Size: int64(size), Hash: b.Hash()})
		if err != nil || b.Hash() == old.Hash {
			return err
		}
		return keep(b, len(data))
	})
	if n.state.Chunks = chunks; err == nil && s.Sparse && n.state.Size == model.Size {
		n.state.Chunks = withZeroChunks(chunks, model.Chunks)
	}
	return n, err
}

// cutLike returns model's chunk at an index, and how much of data to put there.
func cutLike(model vfscore.State, index int64, data []byte, sparse bool) (old vfscore.Chunk, size int) {
	if at, found := chunkAt(model.Chunks, index); found {
		old = model.Chunks[at]
	}
	least := len(trimZeros(data))
	switch {
	case index*vfscore.ChunkSize < model.Size && int64(least) <= old.Size && old.Size <= int64(len(data)):
		return old, int(old.Size)
	case sparse:
		return old, least
	}
	return old, len(data)
}

// withZeroChunks adds those of a model's chunks that are all zeros, where a file has a hole.
func withZeroChunks(chunks, model []vfscore.Chunk) []vfscore.Chunk {
	zeros := map[int64]vfscore.Hash{}
	all := slices.Clone(chunks)
	for _, c := range model {
		if _, found := chunkAt(chunks, c.Index); found {
			continue
		}
		if _, known := zeros[c.Size]; !known {
			zeros[c.Size] = sha256.Sum256(make([]byte, c.Size))
		}
		if c.Hash == zeros[c.Size] {
			all = append(all, c)
		}
	}
	slices.SortFunc(all, func(a, b vfscore.Chunk) int { return cmp.Compare(a.Index, b.Index) })
	return all
}
