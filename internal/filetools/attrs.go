package filetools

import (
	"io/fs"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

// SetAttr changes the mode or the times of the node at name, through a symlink. op names the change in an error.
func SetAttr(view *billyfs.FS, op, name string, change vfscore.AttrChange, when Condition) (Info, error) {
	var attr vfscore.Attr
	err := changeAt(view, name, true, when.ofExisting(), func(t target) (err error) {
		if t.node.Ino == 0 {
			return fs.ErrNotExist
		}
		attr, err = t.inodes.SetAttr(t.node.Ino, change)
		return err
	})
	if err != nil {
		return Info{}, pathError(op, name, err)
	}
	return describe(view, name, attr)
}
