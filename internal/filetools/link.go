package filetools

import (
	"fmt"
	"strings"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

// Symlink makes a symlink at name, which must be free, in a folder that exists. The target is stored as it is.
func Symlink(view *billyfs.FS, target, name string) (Info, error) {
	info, err := addName(view, name, func(dir vfscore.Ino, base string) (vfscore.Attr, error) {
		return view.Inodes().Create(dir, base, vfscore.Spec{Kind: vfscore.KindSymlink, Target: target})
	})
	return info, pathError("symlink", name, err)
}

// Link gives the node at existing one more name, which must be free. It does not follow a final symlink.
func Link(view *billyfs.FS, existing, name string) (Info, error) {
	node, err := view.Resolve(existing, false)
	if err == nil && node.Kind == vfscore.KindDir {
		err = fmt.Errorf("%w, and a folder has one name: make a symlink to it", vfscore.ErrIsDir)
	}
	if err != nil {
		return Info{}, pathError("link", existing, err)
	}
	info, err := addName(view, name, func(dir vfscore.Ino, base string) (vfscore.Attr, error) {
		return view.Inodes().Link(node.Ino, dir, base)
	})
	return info, pathError("link", name, err)
}

func addName(view *billyfs.FS, name string, add func(dir vfscore.Ino, base string) (vfscore.Attr, error)) (Info, error) {
	if strings.HasSuffix(name, "/") {
		return Info{}, fmt.Errorf("%w: end the path with the name of the link", vfscore.ErrIsDir)
	}
	dir, base, err := view.ResolveParent(name, false)
	if err != nil {
		return Info{}, err
	}
	attr, err := add(dir, base)
	if err != nil {
		return Info{}, err
	}
	return describe(view, name, attr)
}
