package git

import (
	"cmp"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/durafs/durafs/internal/gitignore"
)

// ignoreFiles lists the files of patterns that start in a folder, the strongest first.
func (w *workTree) ignoreFiles(dir string) (names []string) {
	if info, _ := w.stat(join(dir, ".gitignore")); info != nil && info.Mode().IsRegular() {
		names = append(names, w.abs(join(dir, ".gitignore")))
	}
	if dir == "" {
		names = append(names, w.r.own("info/exclude"), w.r.sharedFile("core.excludesfile", "ignore"))
	}
	return names
}

// ignoreRules reads the rules that start in a folder.
func (w *workTree) ignoreRules(dir string) (all []*gitignore.Rules, err error) {
	all, known := w.ignores[dir]
	if known {
		return all, nil
	}
	for _, name := range w.ignoreFiles(dir) {
		data, err := w.r.read(name)
		if err != nil {
			return nil, err
		}
		rules, err := gitignore.OfGit(data)
		if err != nil {
			return nil, pathError(name, err)
		}
		all = append(all, rules)
	}
	w.ignores[dir] = all
	return all, nil
}

// sharedFile gives the path of the user's file of patterns, which a setting can move.
func (r *repo) sharedFile(key, name string) string {
	name = cmp.Or(r.settingPath(key), r.userFile(name))
	return choose(name[0] == '/', name, r.top+"/"+name)
}

// isIgnored says whether a path is ignored, given that its folder is not.
func (w *workTree) isIgnored(name string, isFolder bool) (bool, error) {
	for dir := name; dir != ""; {
		dir, _ = split(dir)
		all, err := w.ignoreRules(dir)
		if err != nil {
			return false, err
		}
		for _, rules := range all {
			if ignored, matched := rules.Match(name[len(join(dir, "")):], isFolder); matched {
				return ignored, nil
			}
		}
	}
	return false, nil
}

// A search finds what is not in the index. A name that it finds ends in a slash if it is a whole folder's, as
// another repository's always is.
type search struct {
	paths        *pathspec
	wholeFolders bool // name a folder that has nothing tracked, and not its files
	withIgnored  bool

	untracked, ignored []string

	w       *workTree
	tracked map[string]bool // the folders of the index
}

func (w *workTree) search(s search) (search, error) {
	s.w, s.tracked = w, foldersOf(w.index)
	err := s.folder("", false)
	slices.Sort(s.untracked)
	slices.Sort(s.ignored)
	return s, err
}

func (s *search) folder(dir string, allIgnored bool) error {
	infos, err := s.w.list(dir)
	if err != nil {
		return err
	}
	for _, info := range infos {
		name := join(dir, info.Name())
		staged := s.w.stagedAt(name)
		switch {
		case info.Name() == ".git" || s.w.abs(name) == s.w.r.gitDir || staged.mode == filemode.Submodule:
			continue
		case info.IsDir() && (!s.paths.mayMatchIn(name) || staged.exists() && s.wholeFolders):
			continue
		case !info.IsDir() && (staged.exists() || s.w.modeOf(name, info) == 0):
			continue
		}
		ignored, err := s.w.isIgnored(name, info.IsDir())
		switch ignored = ignored || allIgnored; {
		case err != nil || ignored && !s.withIgnored:
		case info.IsDir():
			err = s.subfolder(name, ignored)
		case s.paths.matches(name):
			s.found(name, ignored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *search) found(name string, ignored bool) {
	list := choose(ignored, &s.ignored, &s.untracked)
	*list = append(*list, name)
}

func (s *search) subfolder(name string, ignored bool) error {
	if !s.tracked[name] && s.w.isRepository(name) {
		if s.paths.matches(name + "/") {
			s.found(name+"/", ignored)
		}
		return nil
	}
	hadUntracked, hadIgnored := len(s.untracked), len(s.ignored)
	if err := s.folder(name, ignored); err != nil || !s.wholeFolders || s.tracked[name] || !s.paths.matches(name+"/") {
		return err
	}
	if len(s.untracked) > hadUntracked {
		s.untracked = append(s.untracked[:hadUntracked], name+"/")
	} else if len(s.ignored) > hadIgnored {
		s.ignored = append(s.ignored[:hadIgnored], name+"/")
	}
	return nil
}
