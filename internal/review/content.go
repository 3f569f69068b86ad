package review

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// Content returns one side of a file, which is named as a review names it: a renamed one by its new path.
// A symlink's content is its target. The reader holds no transaction open, and never mixes two versions.
func (w Work) Content(ctx context.Context, selection api.Selection, name, side string) (*io.SectionReader, error) {
	var file vfscore.State
	err := w.read(ctx, selection, func(r *reading) (err error) {
		file, err = r.side(cleanPath(name), side, selection.All)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case file.Kind == 0:
		return nil, api.Missing("file", "the %s side has no %s", side, rawtext.Name(name))
	case file.Kind == vfscore.KindDir:
		return nil, api.Errorf(api.CodeIsDir, "%s is a folder on the %s side: name a file", rawtext.Name(name), side)
	case file.Kind == vfscore.KindSymlink:
		return io.NewSectionReader(strings.NewReader(file.Target), 0, int64(len(file.Target))), nil
	}
	return treepath.Content(lateChunks{work: w, into: selection.Into}, file), nil
}

func (r *reading) side(path, side string, all bool) (vfscore.State, error) {
	if side == api.SideNew {
		return r.From.State(path)
	}
	if file, err := r.Base.State(path); isLeaf(file) || err != nil {
		return file, err
	}
	l, err := r.unselected(all)
	if err != nil {
		return vfscore.State{}, err
	}
	return r.Base.State(cmp.Or(l.renamed[path], path))
}

// lateChunks reads each chunk at an instant of its own. It has nothing else of a tree.
type lateChunks struct {
	vfscore.Paths
	work Work
	into string
}

func (l lateChunks) Chunk(h vfscore.Hash) (data []byte, err error) {
	err = l.work.compare(l.into, func(trees *vfscore.ThreeWay) (err error) {
		data, err = trees.From.Chunk(h)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = api.Errorf(api.CodePrecondition, "the file has changed while it was being read: review it again")
	}
	return data, err
}
