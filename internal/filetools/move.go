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
	return moveEntry(view, from, to, noReplace, when)
}

// Rename is Move with the meaning of rename(2): to is the new name, whatever has it now. So a folder can replace an empty one.
func Rename(view *billyfs.FS, from, to string, noReplace bool, when Condition) error {
	return pathError("rename", from+" to "+to, rename(view, from, to, noReplace, when))
}

func rename(view *billyfs.FS, from, to string, noReplace bool, when Condition) error {
	// The system call looks for both folders before it looks for the source.
	for _, name := range []string{from, to} {
		if _, _, err := entryPlace(view, name); err != nil {
			return err
		}
	}
	source, _, err := namedEntry(view, from)
	if err != nil {
		return err
	}
	if strings.HasSuffix(to, "/") && source.Kind != vfscore.KindDir {
		return vfscore.ErrNotDir
	}
	return moveEntry(view, from, strings.TrimRight(to, "/"), noReplace, when)
}

func moveEntry(view *billyfs.FS, from, to string, noReplace bool, when Condition) error {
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

// entryPlace finds the folder of the entry that a path names, which need not exist. It refuses the root, "."
// and "..": a slip of one of those, or an empty shell variable, must not remove a whole tree.
func entryPlace(view *billyfs.FS, name string) (dir vfscore.Ino, base string, err error) {
	trimmed := strings.TrimRight(name, "/")
	if last := trimmed[strings.LastIndexByte(trimmed, '/')+1:]; last == "" || last == "." || last == ".." {
		return 0, "", fmt.Errorf(`%w: the root, "." and ".." cannot be moved or removed; name an entry`, fs.ErrInvalid)
	}
	return view.ResolveParent(trimmed, false)
}

// namedEntry finds the entry that a path names, without following a final symlink.
func namedEntry(view *billyfs.FS, name string) (attr vfscore.Attr, base string, err error) {
	dir, base, err := entryPlace(view, name)
	if err != nil {
		return attr, "", err
	}
	attr, err = view.Inodes().Lookup(dir, base)
	if err == nil && strings.HasSuffix(name, "/") && attr.Kind != vfscore.KindDir {
		err = vfscore.ErrNotDir
	}
	return attr, base, err
}
