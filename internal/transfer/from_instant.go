package transfer

import (
	"context"
	"fmt"

	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// FromInstant returns a tree as it was at one instant. Unlike FromWorkspace, it fails at the first damage.
// It leaves out attachments.
func FromInstant(ctx context.Context, tree *vfscore.Instant) Source {
	return func(sink Sink) error {
		src := instantSource{tree: tree, sink: sink, firstPaths: map[vfscore.Ino]string{}}
		return src.visit(ctx, "", vfscore.RootIno)
	}
}

type instantSource struct {
	tree       *vfscore.Instant
	sink       Sink
	firstPaths map[vfscore.Ino]string // of the nodes that have several
}

func (s instantSource) visit(ctx context.Context, path string, ino vfscore.Ino) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(path) > maxPath {
		return fmt.Errorf("%.200s…: %w", path, errLongPath)
	}
	if first, sent := s.firstPaths[ino]; sent {
		return s.sink.Put(&Entry{Path: rawtext.String(path), Type: TypeHardLink, Target: rawtext.String(first)}, nil)
	}
	state, err := s.tree.State(path)
	if err != nil {
		return fmt.Errorf("/%s: %w", path, err)
	}
	if state.Attached {
		return nil
	}
	if state.Link != 0 {
		s.firstPaths[ino] = path
	}
	if err := s.send(path, state); err != nil || state.Kind != vfscore.KindDir {
		return err
	}
	entries, err := s.tree.List(path)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = s.visit(ctx, treepath.Under(path)+entries[i].Name, entries[i].Ino)
	}
	return err
}

func (s instantSource) send(path string, state vfscore.State) (err error) {
	e := &Entry{
		Path: rawtext.String("./" + path), Type: filetools.TypeOf(state.Kind), Mode: state.Perm, Size: state.Size, Target: rawtext.String(state.Target),
		Major: uint32(state.Rdev >> 32), Minor: uint32(state.Rdev), Atime: state.Atime, Mtime: state.Mtime,
	}
	if e.UID, e.GID, err = s.tree.Owner(path); err != nil {
		return err
	}
	for _, x := range state.Xattrs {
		e.Xattrs = append(e.Xattrs, Xattr{Name: rawtext.String(x.Name), Value: x.Value})
	}
	if state.Kind != vfscore.KindFile {
		return s.sink.Put(e, nil)
	}
	return s.sink.Put(e, func(write func(int64, []byte) error) error {
		for _, chunk := range state.Chunks {
			data, err := s.tree.Chunk(chunk.Hash)
			if err == nil {
				err = write(chunk.Index*vfscore.ChunkSize, data)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
