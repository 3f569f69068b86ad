// Package review works out what a tree has changed since it last met a branch, as someone who uses git
// sees it. It shows that, and applies it to the branch.
//
//	work.go        reading the trees at one instant, and their version
//	selection.go   which paths were asked for
//	changes.go     sorting the changes into files, repositories and what is left out
//	ignores.go     which paths git ignores
//	renames.go     pairing removed files with added ones
//	listing.go     the entries of a review
//	cache.go       keeping those for the next request
//	show.go        a review, as pages or in numbers
//	patch.go       a review, as a patch
//	content.go     one side of a changed file
//	apply.go       an apply, from its plan to its report
//	conflicts.go   naming and settling conflicts, and foreseeing them
//	takeback.go    undoing an apply, but not what came after it
//	guard.go       what is never applied to a folder of the host
//	files.go       merging one file
//	folders.go     giving each file its place, and the folders' own changes
//	writes.go      carrying out the plan
//	git.go         joining one repository
//	git_objects.go its objects
//	git_refs.go    its refs
//	git_keep.go    naming what has diverged
//	git_stash.go   its stashes
//	git_index.go   moving the ref that is checked out
//	git_config.go  the settings that are safe to bring
package review

import (
	"context"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/internal/patch"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// changes are those of From, sorted by what is to become of them.
type changes struct {
	*vfscore.ThreeWay
	chosen
	ctx     context.Context
	all     bool
	ignores *ignores
	guard   *Guard

	files []vfscore.Alteration // outside git's folders, or named
	repos []*repository
	// leftOut has what stays to be applied another time, beside what was skipped. The report has the part of it that people need to hear of.
	leftOut []string
	report  api.LeftOut
	ignored []string // the highest of the selected paths that git ignores

	gitDirs map[string]bool // whether each folder under .git/modules is a repository
}

// repository is a git folder in the three trees, and the changes in it.
type repository struct {
	base, from, into *gitrepo.Repo
	changed          []vfscore.Alteration // of all but folders
}

func (r *repository) dir() string { return r.from.Dir }

// name returns a path's name in the repository.
func (r *repository) name(path string) string { return strings.TrimPrefix(path, r.dir()+"/") }

func newChanges(ctx context.Context, trees *vfscore.ThreeWay, all bool, guard *Guard) *changes {
	return &changes{
		ThreeWay: trees, ctx: ctx, all: all, ignores: newIgnores(trees), guard: guard, gitDirs: map[string]bool{},
		report: api.LeftOut{Ignored: []rawtext.String{}, Settings: []rawtext.String{}, Repositories: []rawtext.String{}, Guarded: guard != nil},
	}
}

// find walks the trees. renamed is as for choose.
func (c *changes) find(selection api.Selection, renamed map[string]string) (err error) {
	if c.chosen, err = choose(c.ThreeWay, selection, renamed); err != nil {
		return err
	}
	list, err := c.FromChanges(c.ctx, c.skips)
	for i := 0; i < len(list) && err == nil; i++ {
		err = c.sort(list[i])
	}
	return err
}

// skips says whether a path is not selected, or is ignored and was not asked for.
func (c *changes) skips(path string, kind vfscore.Kind) (bool, error) {
	switch {
	case c.above[path]:
		return false, nil
	case !c.selects(path):
		return true, nil
	case c.all, topGitDir(path) != "":
		return false, nil
	}
	for name := range upFrom(path) {
		if name != "" && c.whole[name] {
			if asked, err := c.ignores.covers(name, vfscore.KindDir); asked || err != nil {
				return false, err
			}
		}
	}
	return c.ignores.covers(path, kind)
}

func (c *changes) sort(a vfscore.Alteration) error {
	if a.Skipped {
		if c.selects(a.Path) && (a.Before.Attached || a.After.Attached) {
			c.report.Attachments = listed(c.report.Attachments, a.Path)
		} else if c.selects(a.Path) {
			c.ignored = append(c.ignored, a.Path)
			c.report.IgnoredCount++
			c.report.Ignored = listed(c.report.Ignored, a.Path+map[bool]string{true: "/"}[isFolder(a.After) || isFolder(a.Before)])
		}
		return nil
	}
	dir, err := c.gitDirOf(a)
	switch {
	case err != nil:
		return err
	case dir != "":
		c.sortIntoRepository(a, dir)
	case c.guard.forbids(a), redirectsGit(a) && !c.named[a.Path]:
		c.leaveSetting(a.Path)
	case c.selects(a.Path),
		isFolder(a.After) && !isFolder(a.Before), // which a named path needs
		isFolder(a.Before) && a.After.Kind == 0:  // which goes if the named paths were all that it had
		c.files = append(c.files, a)
	default:
		c.leftOut = append(c.leftOut, a.Path)
	}
	return nil
}

func (c *changes) sortIntoRepository(a vfscore.Alteration, dir string) {
	switch name := strings.TrimPrefix(a.Path, dir+"/"); {
	case c.guard != nil && (isSetting(name) && name != "info" && name != "info/exclude" || treepath.Within(name, "hooks")):
		if c.leftOut = append(c.leftOut, a.Path); !strings.HasSuffix(name, ".sample") && (isLeaf(a.Before) || isLeaf(a.After)) {
			c.report.Settings = listed(c.report.Settings, a.Path)
		}
	case isSetting(name) && c.namedWithin(a.Path, dir):
		c.files = append(c.files, a)
	case !c.selects(dir):
		c.leftOut = append(c.leftOut, a.Path)
	default:
		i := slices.IndexFunc(c.repos, func(r *repository) bool { return r.dir() == dir })
		if i < 0 {
			in := func(tree vfscore.Paths) *gitrepo.Repo { return &gitrepo.Repo{Tree: tree, Dir: dir} }
			i, c.repos = len(c.repos), append(c.repos, &repository{base: in(c.Base), from: in(c.From), into: in(c.Into)})
		}
		if isLeaf(a.Before) || isLeaf(a.After) {
			c.repos[i].changed = append(c.repos[i].changed, a)
		}
	}
}

func (c *changes) leaveSetting(path string) {
	c.leftOut, c.report.Settings = append(c.leftOut, path), listed(c.report.Settings, path)
}

func listed(list []rawtext.String, path string) []rawtext.String {
	if len(list) == api.MaxLeftOut {
		return list
	}
	return append(list, wirePath(path))
}

func wirePath(path string) rawtext.String { return rawtext.String("/" + path) }

// topGitDir returns a path up to its first name that is .git, or nothing.
func topGitDir(path string) string {
	if i := strings.Index("/"+path+"/", "/.git/"); i >= 0 {
		return path[:i+len(".git")]
	}
	return ""
}

// gitDirOf returns the git folder that a change is in, or nothing. A submodule's lies in that of its superproject.
func (c *changes) gitDirOf(a vfscore.Alteration) (dir string, err error) {
	dir = topGitDir(a.Path)
	if dir == a.Path && !isFolder(a.Before) && !isFolder(a.After) {
		return "", nil // a file that says where the folder is
	}
	for i := len(dir) + 1; dir != "" && i < len(a.Path); i++ {
		folder := a.Path[:i]
		if a.Path[i] != '/' || !strings.Contains(folder[len(dir):], "/modules/") {
			continue
		}
		is, known := c.gitDirs[folder]
		if !known {
			if is, err = c.isGitDir(folder); err != nil {
				return "", err
			}
			c.gitDirs[folder] = is
		}
		if is {
			dir = folder
		}
	}
	return dir, nil
}

func (c *changes) isGitDir(folder string) (bool, error) {
	for _, tree := range []vfscore.Paths{c.From, c.Base} {
		head, err := tree.State(folder + "/HEAD")
		if err != nil {
			return false, err
		}
		if objects, err := tree.State(folder + "/objects"); isLeaf(head) && isFolder(objects) || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// redirectsGit says whether a change outside git's folders can make git use another repository. A .git file
// that is added or removed with its folder is a submodule's. Some hosts take other spellings for .git.
func redirectsGit(a vfscore.Alteration) bool {
	if topGitDir(a.Path) == a.Path && a.Path != "" {
		return a.Path == ".git" || a.Before.Kind != 0 && a.After.Kind != 0
	}
	return patch.IsGits(a.Path)
}

func isFolder(s vfscore.State) bool { return s.Kind == vfscore.KindDir }

// isLeaf says that a path holds something, but no folder.
func isLeaf(s vfscore.State) bool { return s.Kind != 0 && !isFolder(s) }

// A version is what a tree has at a path, unless that is a folder.
type version struct {
	path string
	vfscore.State
}

func versionOf(path string, s vfscore.State) version {
	if isFolder(s) {
		s = vfscore.State{}
	}
	return version{path, s}
}

func (v version) exists() bool { return v.Kind != 0 }

// size is that of a file, or of a symlink's target.
func (v version) size() int64 { return v.Size + int64(len(v.Target)) }

func sameContent(a, b vfscore.State) bool {
	a.Perm, a.Xattrs = b.Perm, b.Xattrs
	return a.Like(b)
}
