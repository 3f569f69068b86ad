package filetools

import (
	"context"
	"slices"
	"strings"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

// These are how many names are read at once, by a listing that needs all, and by one that may stop soon.
const listPage, unsortedPage = 1024, 128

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
	return eachChild(ctx, view, name, attr.Ino, from, describing(view, emit))
}

// Placed is an entry of a folder, and its place in the order in which that is stored.
type Placed struct {
	Info
	Place uint64 `json:"-"`
}

// ListUnsorted is List in the stored order, from after a place, or from the start for 0. List reads all of a folder's names
// before its first entry, and this reads them as it goes.
func ListUnsorted(ctx context.Context, view *billyfs.FS, name string, after uint64, emit func(Placed) error) error {
	dir, err := view.Resolve(name, true)
	if err != nil || dir.Kind != vfscore.KindDir {
		return List(ctx, view, name, "", func(info Info) error { return emit(Placed{Info: info}) })
	}
	for {
		entries, err := view.Inodes().ReadDir(dir.Ino, after, unsortedPage)
		if err != nil && !vanished(err) {
			return pathError("list", name, err)
		}
		if len(entries) == 0 {
			return nil
		}
		for _, entry := range entries {
			after = entry.Cookie
			if err := visitChild(ctx, view, name, dir.Ino, entry.Name, describing(view, func(info Info) error {
				return emit(Placed{info, entry.Cookie})
			})); err != nil {
				return err
			}
		}
	}
}

// describing returns a visitor that describes each node, unless that has vanished.
func describing(view *billyfs.FS, emit func(Info) error) func(string, vfscore.Attr) error {
	return func(child string, attr vfscore.Attr) error {
		info, err := describe(view, child, attr)
		switch {
		case vanished(err):
			return nil
		case err != nil:
			return pathError("ls", child, err)
		}
		return emit(info)
	}
}

// eachChild visits the entries of a folder in name order.
func eachChild(ctx context.Context, view *billyfs.FS, name string, dir vfscore.Ino, from Resume, visit func(string, vfscore.Attr) error) error {
	entries, err := readDir(view.Inodes(), dir)
	if err != nil && !vanished(err) {
		return pathError("list", name, err)
	}
	if from != "" {
		entries = slices.DeleteFunc(entries, func(e vfscore.Entry) bool { return from.isPast(join(name, e.Name)) })
	}
	slices.SortFunc(entries, func(a, b vfscore.Entry) int { return strings.Compare(a.Name, b.Name) })

	for _, entry := range entries {
		if err := visitChild(ctx, view, name, dir, entry.Name, visit); err != nil {
			return err
		}
	}
	return nil
}

// visitChild visits one entry of a folder, unless it has vanished.
func visitChild(ctx context.Context, view *billyfs.FS, name string, dir vfscore.Ino, base string, visit func(string, vfscore.Attr) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	child := join(name, base)
	attr, err := view.Inodes().Lookup(dir, base)
	switch {
	case vanished(err):
		return nil
	case err != nil:
		return pathError("stat", child, err)
	}
	return visit(child, attr)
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
