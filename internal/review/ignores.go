package review

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/internal/linemerge"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// ignores says what git would ignore after an apply: what the patterns match, unless one side tracks it.
type ignores struct {
	*vfscore.ThreeWay
	folders map[string]*ignoreFolder
	// ofBase, if set, decides for the paths that From lacks. It is for a base that has patterns of its own making.
	ofBase *ignores
}

type ignoreFolder struct {
	path     string
	rules    *gitignore.Rules
	parent   *ignoreFolder // nil at the top of a checkout
	excluded bool          // all in it is
	checkout *checkout
}

// checkout is the root of the tree, or a folder that has a .git.
type checkout struct {
	top     string
	exclude *gitignore.Rules
	repos   []*gitrepo.Repo
}

func newIgnores(trees *vfscore.ThreeWay) *ignores {
	return &ignores{ThreeWay: trees, folders: map[string]*ignoreFolder{}}
}

// badPatterns is the error of a file of patterns that cannot be used.
type badPatterns struct{ error }

func (e badPatterns) Unwrap() error { return e.error }

func (g *ignores) covers(path string, kind vfscore.Kind) (bool, error) {
	ignored, err := g.coversInFrom(path, kind)
	if g.ofBase == nil || err != nil {
		return ignored, err
	}
	inBase, err := g.ofBase.covers(path, kind)
	if inBase == ignored || err != nil {
		return ignored, err
	}
	now, err := g.From.State(path)
	if now.Kind == 0 {
		return inBase, err
	}
	return ignored, err
}

func (g *ignores) coversInFrom(path string, kind vfscore.Kind) (bool, error) {
	if topGitDir(path) != "" {
		return false, nil
	}
	folder, err := g.folder(treepath.Parent(path))
	if err != nil || !folder.matches(path, kind == vfscore.KindDir) {
		return false, err
	}
	for _, repo := range folder.checkout.repos {
		index, err := repo.Index()
		if errors.Is(err, gitrepo.ErrUnreadable) {
			continue // nor could git say what it tracks
		}
		if err != nil || index.Tracks(relative(path, folder.checkout.top)) {
			return false, err
		}
	}
	return true, nil
}

func relative(path, folder string) string { return path[len(treepath.Under(folder)):] }

// matches is for a path in the folder. The nearest file of patterns that has a say decides.
func (f *ignoreFolder) matches(path string, isFolder bool) bool {
	if f.excluded {
		return true
	}
	for at := f; at != nil; at = at.parent {
		if ignored, decided := at.rules.Match(relative(path, at.path), isFolder); decided {
			return ignored
		}
	}
	ignored, _ := f.checkout.exclude.Match(relative(path, f.checkout.top), isFolder)
	return ignored
}

func (g *ignores) folder(path string) (f *ignoreFolder, err error) {
	if f := g.folders[path]; f != nil {
		return f, nil
	}
	f = &ignoreFolder{path: path}
	if f.rules, err = g.rules(treepath.Under(path) + ".gitignore"); err != nil {
		return nil, err
	}
	if f.checkout, err = g.checkoutAt(path); err != nil {
		return nil, err
	}
	switch {
	case f.checkout == nil:
		if f.parent, err = g.folder(treepath.Parent(path)); err != nil {
			return nil, err
		}
		f.checkout, f.excluded = f.parent.checkout, f.parent.matches(path, true)
	case path != "":
		if f.excluded, err = g.coversInFrom(path, vfscore.KindDir); err != nil {
			return nil, err
		}
	}
	g.folders[path] = f
	return f, nil
}

// checkoutAt returns nil for a folder that is not the top of one.
func (g *ignores) checkoutAt(folder string) (*checkout, error) {
	dir, err := g.gitDirFor(folder)
	if err != nil || dir == "" && folder != "" {
		return nil, err
	}
	c := &checkout{top: folder, exclude: &gitignore.Rules{}}
	if dir != "" {
		c.repos = []*gitrepo.Repo{{Tree: g.From, Dir: dir}, {Tree: g.Into, Dir: dir}}
		c.exclude, err = g.rules(dir + "/info/exclude")
	}
	return c, err
}

// maxGitFile is more than a .git file needs to name a folder.
const maxGitFile = 4096

// gitDirFor returns the git folder of the checkout at a folder, if the tree has that.
func (g *ignores) gitDirFor(folder string) (string, error) {
	dotGit := treepath.Under(folder) + ".git"
	s, err := g.From.State(dotGit)
	if isFolder(s) {
		return dotGit, nil
	}
	if s.Kind != vfscore.KindFile || s.Size > maxGitFile {
		return "", err
	}
	text, err := treepath.ReadAll(g.From, s)
	target, points := strings.CutPrefix(strings.TrimSpace(string(text)), "gitdir: ")
	if dir := path.Join(folder, target); points && !path.IsAbs(target) {
		if s, _ := g.From.State(dir); isFolder(s) { // which refuses a path that leads out of the tree
			return dir, nil
		}
	}
	return "", err
}

// rules reads a file of patterns with the changes of both sides.
func (g *ignores) rules(path string) (*gitignore.Rules, error) {
	var texts [3][]byte
	for i, tree := range []vfscore.Paths{g.Base, g.Into, g.From} {
		file, err := tree.State(path)
		file.Size, file.Chunks = min(file.Size, gitignore.MaxFileSize+1), file.Chunks[:min(len(file.Chunks), 1)]
		if err == nil {
			texts[i], err = treepath.ReadAll(tree, file)
		}
		if err != nil {
			return nil, err
		}
	}
	text := texts[1]
	if !bytes.Equal(texts[0], texts[2]) {
		text, _, _ = linemerge.Merge(texts[0], texts[1], texts[2], linemerge.Options{}) // the markers match nothing
	}
	rules, err := gitignore.OfGit(text)
	if err != nil {
		return nil, badPatterns{fmt.Errorf("%s: %w, or use --all", rawtext.Name(path), err)}
	}
	return rules, nil
}
