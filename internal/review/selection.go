package review

import (
	"iter"
	"path"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// chosen are the paths that a selection is about. Each question costs the depth of one path, however many there are.
type chosen struct {
	named map[string]bool // those that were asked for, or the root alone
	whole map[string]bool // those of them that count with all that lies under them
	above map[string]bool // the named ones, and the folders on the way to them
}

// choose fails for a path that the tree has nothing to say of. renamed has the old path of each renamed file, by its new one.
func choose(trees *vfscore.ThreeWay, selection api.Selection, renamed map[string]string) (chosen, error) {
	c := chosen{named: map[string]bool{}, whole: map[string]bool{}, above: map[string]bool{}}
	if len(selection.Paths) == 0 {
		c.add("", true)
		return c, nil
	}
	for _, name := range selection.Paths {
		clean := cleanPath(name)
		now, err := trees.From.State(clean)
		if err == nil && now.Kind == 0 {
			now, err = trees.Base.State(clean)
		}
		if err != nil {
			return c, err
		}
		if now.Kind == 0 {
			return c, api.Missing("file", "the tree neither has nor has removed %s: give paths from its root, without patterns", rawtext.Name(name))
		}
		c.add(clean, !selection.Exact)
	}
	var olds []string
	for to, old := range renamed {
		if c.selects(to) {
			olds = append(olds, old)
		}
	}
	for _, old := range olds {
		c.add(old, false)
	}
	return c, nil
}

func cleanPath(name string) string { return path.Clean("/" + name)[1:] }

func (c chosen) add(path string, whole bool) {
	c.named[path] = true
	if whole {
		c.whole[path] = true
	}
	for at := range upFrom(path) {
		c.above[at] = true
	}
}

// upFrom yields a path and each folder above it. The last is the root.
func upFrom(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := path; yield(at) && at != ""; {
			at = treepath.Parent(at)
		}
	}
}

func (c chosen) selects(path string) bool {
	for at := range upFrom(path) {
		if c.whole[at] {
			return true
		}
	}
	return c.named[path]
}

// namedWithin says whether a path in a folder is selected by a name that lies under that folder.
func (c chosen) namedWithin(path, folder string) bool {
	for at := range upFrom(path) {
		if len(at) > len(folder) && c.whole[at] {
			return true
		}
	}
	return c.named[path] && path != folder
}
