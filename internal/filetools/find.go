package filetools

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/glob"
	"github.com/durafs/durafs/vfscore"
)

// Find calls emit for root and everything under it that matches, parents first
// and in name order. It does not follow symlinks.
func Find(ctx context.Context, view *billyfs.FS, root string, opts FindOptions, from Resume, emit func(Info) error) error {
	filter := glob.Filter{Root: root, Name: opts.Name, Glob: opts.Glob}
	if err := filter.Check(); err != nil {
		return err
	}
	if !opts.Type.Known() && opts.Type != "" {
		return fmt.Errorf("%w: type %q is not one of file, dir, symlink, fifo, socket, char-device and block-device", fs.ErrInvalid, opts.Type)
	}
	attr, err := view.Resolve(root, false)
	if err != nil {
		return pathError("find", root, err)
	}
	levels := opts.MaxDepth
	if levels <= 0 {
		levels = unlimited
	}
	visit := func(name string, attr vfscore.Attr) error {
		if !filter.Keeps(name) || (opts.Type != "" && TypeOf(attr.Kind) != opts.Type) {
			return nil
		}
		info, err := describe(view, name, attr)
		switch {
		case vanished(err):
			return nil
		case err != nil:
			return pathError("find", name, err)
		}
		return emit(info)
	}
	return walk{view: view, gitignore: opts.Gitignore, resume: from, visit: visit}.from(ctx, root, attr, levels)
}
