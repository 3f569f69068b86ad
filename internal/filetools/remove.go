package filetools

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

// Remove removes a file, a symlink or an empty folder; with recursive, a folder
// and all that it holds.
func Remove(view *billyfs.FS, name string, recursive bool, when Condition) error {
	return pathError("rm", name, remove(view, name, recursive, when))
}

func remove(view *billyfs.FS, name string, recursive bool, when Condition) error {
	attr, _, err := namedEntry(view, name)
	name = strings.TrimRight(name, "/")
	switch whole := recursive && attr.Kind == vfscore.KindDir; {
	case err != nil:
		return err
	case whole && when == nil:
		return view.RemoveAll(name)
	case whole:
		return removeInOneStep(view, name, when.ofExisting())
	}
	err = changeAt(view, name, false, when.ofExisting(), func(t target) error {
		if t.node.Kind == vfscore.KindDir {
			return t.inodes.Rmdir(t.dir, t.base)
		}
		return t.inodes.Unlink(t.dir, t.base)
	})
	if errors.Is(err, vfscore.ErrNotEmpty) {
		err = fmt.Errorf("%w; ask for a recursive removal (-r) to remove what it holds too", err)
	}
	return err
}

// removeInOneStep removes a whole folder in a transaction, since a removal name by name changes the folder as it goes.
func removeInOneStep(view *billyfs.FS, name string, when Condition) error {
	var refusal error // is no failure of the transaction, which also commits others' changes
	err := view.Edit(name, false, func(e *vfscore.Edit, folder string) error {
		if refusal = meets(e, folder, when); refusal != nil {
			return nil //nolint:nilerr // it is in refusal
		}
		if err := e.Put(folder, vfscore.State{}); err != nil {
			return err
		}
		return touchParent(e, folder)
	})
	return cmp.Or(err, refusal)
}
