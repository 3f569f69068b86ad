package filetools

import (
	"context"
	"fmt"
	"path"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

const (
	unlimited = -1
	// maxPath bounds the depth of a walk, and so its memory.
	maxPath = 16 << 10
)

// Resume is a path that an earlier walk has reached, or empty. A walk that is given it leaves out what came before
// that, but for the folders on the way to it.
type Resume string

// isPast says whether a path, and all that is under it, come before r.
func (r Resume) isPast(name string) bool {
	for i := range min(len(name), len(r)) {
		if name[i] != r[i] {
			return name[i] == '/' || r[i] != '/' && name[i] < r[i] // the end of a name sorts first
		}
	}
	return len(r) > len(name) && r[len(name)] != '/'
}

// walk visits a path and what is under it, parents first and in name order.
type walk struct {
	view *billyfs.FS
	// gitignore leaves out what git's patterns match below the start. The start itself was asked for, so it is always visited.
	gitignore bool
	resume    Resume
	// stored leaves out attachments, whose files would have to be fetched.
	stored bool
	visit  func(name string, attr vfscore.Attr) error
}

func (w walk) from(ctx context.Context, root string, attr vfscore.Attr, levels int) (err error) {
	var ignores *ignores
	if w.gitignore && attr.Kind == vfscore.KindDir {
		if ignores, err = ignoresIn(w.view, attr.Ino); err != nil {
			return err
		}
	}
	if err := w.visit(root, attr); err != nil || attr.Kind != vfscore.KindDir {
		return err
	}
	return w.below(ctx, root, attr.Ino, levels, ignores)
}

// below visits what is in a folder. ignores are that folder's, or nil.
func (w walk) below(ctx context.Context, name string, dir vfscore.Ino, levels int, ignores *ignores) error {
	if len(name) > maxPath {
		return pathError("search", name[:100]+"…", fmt.Errorf("%w: the folders nest deeper than %d bytes of path", vfscore.ErrNameTooLong, maxPath))
	}
	return eachChild(ctx, w.view, name, dir, w.resume, func(child string, attr vfscore.Attr) error {
		isFolder := attr.Kind == vfscore.KindDir
		if w.stored && attr.Attached || ignores != nil && ignores.skips(path.Base(child), isFolder) {
			return nil
		}
		err := w.visit(child, attr)
		if err != nil || !isFolder || levels == 1 {
			return err
		}
		inner := ignores
		if ignores != nil {
			if inner, err = ignores.enter(path.Base(child)); err != nil {
				return err
			}
		}
		return w.below(ctx, child, attr.Ino, levels-1, inner)
	})
}
