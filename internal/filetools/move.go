package filetools

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

// Move renames from to to in one step, or into to if that is a folder, as
// mv(1) does. It replaces what is there unless noReplace is set. The condition is on from.
func Move(view *billyfs.FS, from, to string, noReplace bool, when Condition) error {
	return pathError("mv", from+" to "+to, move(view, from, to, noReplace, when))
}

func move(view *billyfs.FS, from, to string, noReplace bool, when Condition) error {
	source, base, err := namedEntry(view, from)
	if err != nil {
		return err
	}
	if to, err = destination(view, to, base, source.Kind); err != nil {
		return err
	}
	newDir, newBase, err := view.ResolveParent(to, false)
	if err != nil {
		return err
	}
	var flags vfscore.RenameFlags
	if noReplace {
		flags = vfscore.RenameNoReplace
	}
	return changeAt(view, strings.TrimRight(from, "/"), false, when.ofExisting(), func(t target) error {
		return t.inodes.Rename(t.dir, t.base, newDir, newBase, flags)
	})
}

// destination returns where a node of some name and kind goes: into to if that is a folder, or else to to.
func destination(view *billyfs.FS, to, base string, kind vfscore.Kind) (string, error) {
	if there, err := view.Resolve(to, true); err == nil && there.Kind == vfscore.KindDir {
		to = join(to, base)
	} else if strings.HasSuffix(to, "/") && kind != vfscore.KindDir {
		return "", vfscore.ErrNotDir
	}
	return strings.TrimRight(to, "/"), nil
}

// namedEntry finds the entry that a path names, without following a final
// symlink. It refuses the root, "." and "..": a slip of one of those, or an
// empty shell variable, must not remove a whole tree.
func namedEntry(view *billyfs.FS, name string) (attr vfscore.Attr, base string, err error) {
	trimmed := strings.TrimRight(name, "/")
	if last := trimmed[strings.LastIndexByte(trimmed, '/')+1:]; last == "" || last == "." || last == ".." {
		return attr, "", fmt.Errorf(`%w: the root, "." and ".." cannot be moved or removed; name an entry`, fs.ErrInvalid)
	}
	dir, base, err := view.ResolveParent(trimmed, false)
	if err != nil {
		return attr, "", err
	}
	attr, err = view.Inodes().Lookup(dir, base)
	if err == nil && trimmed != name && attr.Kind != vfscore.KindDir {
		err = vfscore.ErrNotDir
	}
	return attr, base, err
}
