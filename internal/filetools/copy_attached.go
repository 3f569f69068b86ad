package filetools

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

var errAttachedFolder = fmt.Errorf("%w: the folder is or holds an attached bucket, which would all have to be fetched: "+
	"copy its files one by one, or attach the prefix at the new path too", fs.ErrInvalid)

// copyAttached fetches an attached file into an ordinary one, which takes its name only when it is whole.
func copyAttached(ctx context.Context, source *billyfs.FS, top vfscore.Attr, view *billyfs.FS, to string, noReplace bool) (Info, error) {
	if top.Kind != vfscore.KindFile {
		return Info{}, errAttachedFolder
	}
	if _, _, err := view.ResolveParent(to, true); err != nil { // an upload would make the folder
		return Info{}, err
	}
	file, err := source.Inodes().Pin(top.Ino, 0, -1)
	if err != nil {
		return Info{}, err
	}
	defer file.Close()
	mayReplace := func(old vfscore.Attr) error {
		if noReplace && old.Ino != 0 {
			return fs.ErrExist
		}
		return nil
	}
	return upload(view, to, &fileReader{ctx: ctx, file: file}, PutOptions{}, mayReplace, func(staged vfscore.Attr, t target) (vfscore.Attr, error) {
		return t.inodes.PublishAs(staged.Ino, t.dir, t.base, &top.Perm)
	})
}
