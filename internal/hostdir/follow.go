package hostdir

import (
	"context"
	"errors"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// Follow is Scan for a folder that is the true copy, when the tree has no change of its own that is yet to be checked
// out. It never writes to the folder. The tree then has nothing that the folder lacks, even if that has been replaced.
// read, unless it is nil, hears of the bytes that are stored.
func (f *Folder) Follow(ctx context.Context, ignore *gitignore.Rules, read func(bytes int)) error {
	f.leads, f.read = true, read
	defer func() { f.leads, f.read, f.behind = false, nil, false }()
	_, scanErr := f.Scan(ctx, ignore)
	if scanErr != nil && !errors.As(scanErr, new(PathErrors)) {
		return scanErr
	}
	if f.index.Cursor == 0 { // the index has forgotten some paths, without a word to the tree
		if err := f.tree.Edit(func(e *vfscore.Edit) error { return f.dropUnknown(e, "") }); err != nil {
			return err
		}
		f.index.urgent = true
	}
	err := f.readTree(func(in *vfscore.Instant) error {
		f.index.Cursor = in.Mark().Rev
		return nil
	})
	if err == nil {
		err = f.index.Save(f.tree)
	}
	if err != nil {
		return err
	}
	return scanErr
}

func (f *Folder) dropUnknown(e *vfscore.Edit, dir string) error {
	entries, err := e.List(dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		if name := treepath.Under(dir) + entries[i].Name; f.index.Get(name) == nil {
			err = e.Put(name, vfscore.State{})
		} else if entries[i].Kind == vfscore.KindDir {
			err = f.dropUnknown(e, name)
		}
	}
	return err
}

// StartOver has the next Follow read the whole folder, and drop what the tree has that is yet to be checked out.
func (f *Folder) StartOver() {
	for name := range f.index.entries[""] {
		f.index.forget(name)
	}
	f.index.compareAll()
}
