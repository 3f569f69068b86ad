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

// walk visits a path and what is under it, parents first and in name order.
type walk struct {
	view *billyfs.FS
	// gitignore leaves out what git's patterns match below the start. The start itself was asked for, so it is always visited.
	gitignore bool
	visit     func(name string, attr vfscore.Attr) error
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
	return eachChild(ctx, w.view, name, dir, func(child string, attr vfscore.Attr) error {
		isFolder := attr.Kind == vfscore.KindDir
		if ignores != nil && ignores.skips(path.Base(child), isFolder) {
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
