package treepath

import (
	"fmt"
	"io"
	"slices"

	"github.com/durafs/durafs/vfscore"
)

// keptChunks is how many chunks a reader keeps, for reads that jump about.
const keptChunks = 8

// Content reads the bytes of a file that a tree has. It is for one goroutine.
func Content(tree vfscore.Paths, file vfscore.State) *io.SectionReader {
	return io.NewSectionReader(&chunkReader{tree, file.Chunks, map[int64][]byte{}}, 0, file.Size)
}

// ReadAll returns all those bytes. The caller has looked at their size.
func ReadAll(tree vfscore.Paths, file vfscore.State) ([]byte, error) {
	data := make([]byte, file.Size)
	for _, c := range file.Chunks {
		chunk, err := tree.Chunk(c.Hash)
		if err != nil {
			return nil, fmt.Errorf("read a file: %w", err)
		}
		copy(data[c.Index*vfscore.ChunkSize:], chunk)
	}
	return data, nil
}

// chunkReader reads as if a hole without end followed the file.
type chunkReader struct {
	tree   vfscore.Paths
	chunks []vfscore.Chunk
	kept   map[int64][]byte
}

func (r *chunkReader) ReadAt(p []byte, off int64) (done int, err error) {
	clear(p)
	for done < len(p) {
		index, within := off/vfscore.ChunkSize, int(off%vfscore.ChunkSize)
		data, err := r.chunk(index)
		if err != nil {
			return done, err
		}
		copy(p[done:], data[min(within, len(data)):])
		n := min(len(p)-done, vfscore.ChunkSize-within)
		done, off = done+n, off+int64(n)
	}
	return done, nil
}

func (r *chunkReader) chunk(index int64) (data []byte, err error) {
	i, stored := slices.BinarySearchFunc(r.chunks, index, func(c vfscore.Chunk, index int64) int { return int(c.Index - index) })
	if data = r.kept[index]; data != nil || !stored {
		return data, nil
	}
	if len(r.kept) == keptChunks {
		clear(r.kept)
	}
	data, err = r.tree.Chunk(r.chunks[i].Hash)
	r.kept[index] = data
	return data, err
}
