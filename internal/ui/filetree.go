package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
)

const (
	// maxTreeFiles keeps a form with all of them within the 10,000 fields that net/url reads.
	maxTreeFiles = 8000
	// maxOpenFiles is the most that a tree can have and still begin with its folders open.
	maxOpenFiles = 300
)

// fileTree has a review's files by folder.
type fileTree struct {
	Root *folder
	// More counts the files that it leaves out. Cut says that this is because there are too many.
	More int
	Cut  bool
}

type folder struct {
	// Name has slashes where folders hold nothing but each other.
	Name    string
	Open    bool
	Count   int
	Folders []*folder
	Files   []leaf
	// Choosable gives it and its files a checkbox.
	Choosable bool

	byName map[string]*folder
}

type leaf struct {
	api.Difference
	Name, Anchor, Link string
	Current            bool
}

func serveFileTree(v *visit) error {
	q := v.changesQuery()
	all, err := v.tree.Review(v.ctx, v.selection(q), api.ReviewOptions{NamesOnly: true, Limit: maxTreeFiles})
	if err != nil {
		return err
	}
	return v.part("file-tree", v.fileTree(q, all))
}

func (v *visit) fileTree(q changesQuery, review api.Review) fileTree {
	root, current := &folder{Choosable: q.Against == "" && v.rights().History}, q.File
	for _, f := range review.Files {
		q.File = string(f.Path)
		names := strings.Split(strings.TrimPrefix(q.File, "/"), "/")
		in := root
		for _, name := range names[:len(names)-1] {
			in = in.child(name)
			in.Count++
			in.Open = in.Open || len(review.Files) <= maxOpenFiles || q.File == current
		}
		name := cmp.Or(names[len(names)-1], "/")
		in.Files = append(in.Files, leaf{f.Difference, name, anchorOf(q.File), v.pageLink(q), q.File == current})
	}
	root.shorten()
	more := review.TotalFiles - len(review.Files)
	return fileTree{Root: root, More: more, Cut: more > 0 && len(review.Files) == maxTreeFiles}
}

func (f *folder) child(name string) *folder {
	if f.byName == nil {
		f.byName = map[string]*folder{}
	}
	if f.byName[name] == nil {
		f.byName[name] = &folder{Name: name, Choosable: f.Choosable}
		f.Folders = append(f.Folders, f.byName[name])
	}
	return f.byName[name]
}

// shorten joins each folder beneath f with the one folder that is all it holds.
func (f *folder) shorten() {
	for _, child := range f.Folders {
		for len(child.Files) == 0 && len(child.Folders) == 1 {
			only := child.Folders[0]
			child.Name, child.Folders, child.Files = child.Name+"/"+only.Name, only.Folders, only.Files
		}
		child.shorten()
	}
	slices.SortFunc(f.Folders, func(a, b *folder) int { return strings.Compare(a.Name, b.Name) })
}
