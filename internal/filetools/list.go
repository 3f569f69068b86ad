package filetools

import (
	"context"
	"slices"
	"strings"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

const listPage = 1024

// List calls emit for each entry of the folder at name, in name order, or once
// for name itself if it is not a folder.
func List(ctx context.Context, view *billyfs.FS, name string, from Resume, emit func(Info) error) error {
	attr, err := view.Resolve(name, true)
	if err != nil || attr.Kind != vfscore.KindDir {
		info, err := Stat(view, name, false)
		if err != nil {
			return pathError("ls", name, err)
		}
		return emit(info)
	}
	return eachChild(ctx, view, name, attr.Ino, from, func(child string, attr vfscore.Attr) error {
		info, err := describe(view, child, attr)
		switch {
		case vanished(err):
			return nil
		case err != nil:
			return pathError("ls", child, err)
		}
		return emit(info)
	})
}

// eachChild visits the entries of a folder in name order.
func eachChild(ctx context.Context, view *billyfs.FS, name string, dir vfscore.Ino, from Resume, visit func(string, vfscore.Attr) error) error {
	inodes := view.Inodes()
	entries, err := readDir(inodes, dir)
	if err != nil && !vanished(err) {
		return pathError("list", name, err)
	}
	if from != "" {
		entries = slices.DeleteFunc(entries, func(e vfscore.Entry) bool { return from.isPast(join(name, e.Name)) })
	}
	slices.SortFunc(entries, func(a, b vfscore.Entry) int { return strings.Compare(a.Name, b.Name) })

	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		child := join(name, entry.Name)
		attr, err := inodes.Lookup(dir, entry.Name)
		switch {
		case vanished(err):
			continue
		case err != nil:
			return pathError("stat", child, err)
		}
		if err := visit(child, attr); err != nil {
			return err
		}
	}
	return nil
}

func readDir(inodes billyfs.Inodes, dir vfscore.Ino) (entries []vfscore.Entry, err error) {
	for cookie := uint64(0); ; cookie = entries[len(entries)-1].Cookie {
		page, err := inodes.ReadDir(dir, cookie, listPage)
		if len(page) == 0 || err != nil {
			return entries, err
		}
		entries = append(entries, page...)
	}
}

// join does not clean the path, since "link/.." is not ".".
func join(dir, base string) string {
	if dir == "" {
		return base
	}
	return strings.TrimRight(dir, "/") + "/" + base
}
