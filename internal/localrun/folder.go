package localrun

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/places"
)

// projectFor returns the project of a run that starts in a real path: the nearest
// project or git repository that this lies in, or else one of that folder itself.
func projectFor(h home.Dir, userHome, dir string) (home.Project, error) {
	folder := dir
	linked := ""
	for at := dir; !places.Within(userHome, at); at = filepath.Dir(at) {
		if at == filepath.Dir(at) {
			break
		}
		git, err := os.Lstat(filepath.Join(at, ".git"))
		if h.ProjectOf(h.ProjectAt(at).Name).Name != "" || err == nil && git.IsDir() {
			// A submodule or a worktree whose repository lies further up goes with that.
			if folder = at; linked != "" && !places.Within(repositoryOf(linked), at) {
				folder = linked
			}
			return h.ProjectAt(folder), nil
		}
		if err == nil && linked == "" {
			folder, linked = at, at
		}
	}
	if places.Within(userHome, folder) || folder == filepath.Dir(folder) {
		return home.Project{}, fmt.Errorf("a run copies the folder that it starts in, and %s holds far more than a project: cd into a project's folder first", folder)
	}
	return h.ProjectAt(folder), nil
}

// repositoryOf returns the real path of the git folder that holds the objects and refs of a
// linked worktree or a submodule, or nothing for any other folder.
func repositoryOf(folder string) string {
	follow := func(from, file, prefix string) string {
		text, err := os.ReadFile(filepath.Join(from, file))
		path, ok := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), prefix)
		if err != nil || !ok {
			return ""
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(from, path)
		}
		path, _ = filepath.EvalSymlinks(path)
		return path
	}
	own := follow(folder, ".git", "gitdir: ")
	if own == "" { // .git may be a symlink
		own, _ = filepath.EvalSymlinks(filepath.Join(folder, ".git"))
	}
	if own == "" || own == filepath.Join(folder, ".git") {
		return ""
	}
	if common := follow(own, "commondir", ""); common != "" {
		return common
	}
	return own
}
