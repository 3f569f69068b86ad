package filetools

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

const dotGit = ".git"

// ignores has git's patterns for the entries of one folder. It does not ask what git tracks.
type ignores struct {
	view *billyfs.FS
	// folder is empty for the root, and otherwise a path from there with no symlinks, which ends in a slash.
	folder string
	files  []ignoreFile // the weakest first
}

// ignoreFile has patterns for the paths under a folder.
type ignoreFile struct {
	folder string
	rules  *gitignore.Rules
}

// ignoresIn reads the patterns of a folder and of those above it.
func ignoresIn(view *billyfs.FS, dir vfscore.Ino) (*ignores, error) {
	if dir == view.Inodes().Root() {
		top := &ignores{view: view}
		return top, top.load()
	}
	parent, name, err := placeOf(view.Inodes(), dir)
	if err != nil {
		return nil, err
	}
	outer, err := ignoresIn(view, parent)
	if err != nil {
		return nil, err
	}
	return outer.enter(name)
}

// placeOf returns the folder that holds a folder, and its name there.
func placeOf(inodes billyfs.Inodes, dir vfscore.Ino) (vfscore.Ino, string, error) {
	attr, err := inodes.GetAttr(dir)
	if err != nil {
		return 0, "", err
	}
	entries, err := readDir(inodes, attr.Parent)
	if err != nil {
		return 0, "", err
	}
	i := slices.IndexFunc(entries, func(e vfscore.Entry) bool { return e.Ino == dir })
	if i < 0 {
		return 0, "", fs.ErrNotExist // it has just been moved
	}
	return attr.Parent, entries[i].Name, nil
}

// enter returns the patterns for a folder in this one.
func (g *ignores) enter(name string) (*ignores, error) {
	inner := &ignores{view: g.view, folder: g.folder + name + "/", files: slices.Clip(g.files)}
	return inner, inner.load()
}

// skips says whether an entry of the folder is left out. The nearest file of patterns that has a say decides.
func (g *ignores) skips(name string, isFolder bool) bool {
	if name == dotGit {
		return true
	}
	whole := g.folder + name
	for _, file := range slices.Backward(g.files) {
		if ignored, decided := file.rules.Match(whole[len(file.folder):], isFolder); decided {
			return ignored
		}
	}
	return false
}

// load adds the folder's own patterns.
func (g *ignores) load() error {
	gitDir, isCheckout, err := g.gitDir()
	if isCheckout {
		g.files = nil // an outer checkout's patterns end here
	}
	if err == nil && gitDir != "" {
		err = g.add(gitDir + "/info/exclude")
	}
	if err != nil {
		return err
	}
	return g.add(g.folder + ".gitignore")
}

// gitDir says whether the folder is the top of a checkout, and returns its git folder if that may be in the tree.
func (g *ignores) gitDir() (dir string, isCheckout bool, err error) {
	attr, err := g.view.Resolve(g.folder+dotGit, false)
	switch {
	case vanished(err):
		return "", false, nil
	case err != nil || attr.Kind != vfscore.KindFile:
		return g.folder + dotGit, true, err
	}
	text, err := g.read(g.folder + dotGit) // a submodule's says where its folder is
	target, points := strings.CutPrefix(strings.TrimSpace(string(text)), "gitdir: ")
	if !points || path.IsAbs(target) {
		return "", points, err
	}
	return path.Join(g.folder, target), true, err
}

func (g *ignores) add(file string) error {
	text, err := g.read(file)
	if len(text) == 0 || err != nil {
		return err
	}
	rules, err := gitignore.OfGit(text)
	if err != nil {
		return fmt.Errorf("%s: %w, or search without the gitignore option", rawtext.Name(file), err)
	}
	g.files = append(g.files, ignoreFile{g.folder, rules})
	return nil
}

// read returns nothing unless there is a regular file. Git does not follow a .gitignore that is a symlink.
// An attached one is not read either, so that a walk never waits for a bucket.
func (g *ignores) read(file string) ([]byte, error) {
	attr, err := g.view.Resolve(file, false)
	if vanished(err) || errors.Is(err, vfscore.ErrNotDir) || err == nil && (attr.Kind != vfscore.KindFile || attr.Attached) {
		return nil, nil
	}
	pinned, err := Pin(g.view, file, 0, gitignore.MaxFileSize+1)
	if vanished(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer pinned.Close()
	return io.ReadAll(io.NewSectionReader(pinned, 0, gitignore.MaxFileSize+1))
}
