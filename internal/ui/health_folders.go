package ui

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
)

const (
	// maxTopEntries is how many entries of the root are read, and maxMeasured how many beneath them.
	maxTopEntries = 500
	maxMeasured   = 100_000
	maxLargest    = 10
)

var errEnoughMeasured = errors.New("enough is measured")

// folderSize is the size of the files under one of the root's folders, or of those in the root itself.
type folderSize struct {
	Path  string
	Bytes int64
	Files int
	// Partial says that it holds more than was counted.
	Partial bool
	// Width is that of its bar.
	Width string
}

type largestFolders struct {
	Folders []folderSize
	// Smaller counts the folders that are not shown. Partial says that not all of the tree was counted.
	Smaller int
	Partial bool
}

func serveLargestFolders(v *visit) error {
	v.tree = v.on(onBranch(v.ref, api.MainBranch))
	top, next, err := v.tree.ListPage(v.ctx, "/", client.Page{Limit: maxTopEntries})
	if err != nil {
		return err
	}
	root := folderSize{Path: "/", Partial: next != ""}
	var folders []folderSize
	for _, info := range top {
		if root.add(info); info.Type == api.TypeDir {
			folders = append(folders, folderSize{Path: "/" + string(info.Name), Partial: true})
		}
	}
	if err := v.measureFolders(folders); err != nil {
		return err
	}
	if root.Files > 0 || root.Partial {
		folders = append(folders, root)
	}
	return v.part("largest-folders", largestOf(folders))
}

func (f *folderSize) add(info api.Info) {
	if info.Type == api.TypeFile {
		f.Bytes, f.Files = f.Bytes+info.Used, f.Files+1
	}
}

// measureFolders gives each an equal part of maxMeasured, so that one huge folder hides no other. Those
// for which that is too little then share what the others have left.
func (v *visit) measureFolders(folders []folderSize) error {
	left, unfinished, share := maxMeasured, len(folders), 0
	for range 2 {
		if unfinished == 0 || left/unfinished <= share {
			break
		}
		share = left / unfinished
		for i := range folders {
			if !folders[i].Partial {
				continue
			}
			read, err := v.measureFolder(&folders[i], share)
			if err != nil {
				return err
			}
			if !folders[i].Partial {
				left, unfinished = left-read, unfinished-1
			}
		}
	}
	return nil
}

func (v *visit) measureFolder(f *folderSize, limit int) (read int, err error) {
	*f = folderSize{Path: f.Path}
	err = v.tree.Find(v.ctx, f.Path, api.FindOptions{}, func(info api.Info) error {
		if f.Partial = read == limit; f.Partial {
			return errEnoughMeasured
		}
		read++
		f.add(info)
		return nil
	})
	if f.Partial || api.CodeOf(err) == api.CodeNotFound { // it has just been removed
		return read, nil
	}
	return read, err
}

func largestOf(folders []folderSize) largestFolders {
	slices.SortStableFunc(folders, func(a, b folderSize) int { return cmp.Compare(b.Bytes, a.Bytes) })
	l := largestFolders{Folders: folders[:min(len(folders), maxLargest)], Smaller: max(0, len(folders)-maxLargest)}
	l.Partial = slices.ContainsFunc(folders, func(f folderSize) bool { return f.Partial })
	for i, f := range l.Folders {
		l.Folders[i].Width = fmt.Sprintf("%.3f%%", percentOf(f.Bytes, folders[0].Bytes))
	}
	return l
}
