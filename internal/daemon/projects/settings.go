package projects

import (
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/places"
	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/hostdir"
)

// maxLinks is how many symlinks in a row the kernel follows.
const maxLinks = 40

// settings returns the paths in the folder from which git or durafs takes hooks or settings, whether or not they exist yet.
func (t *turn) settings(ctx context.Context) (inFolder []string) {
	paths := []string{filepath.Join(t.Folder, api.ProjectConfig), filepath.Join(t.Folder, gitignore.File)}
	t.folder.Index().Within("", func(name string, _ *hostdir.Entry) {
		if path.Base(name) == ".git" {
			paths = append(paths, gitsSettings(ctx, filepath.Join(t.Folder, path.Dir(name)))...)
		}
	})
	for _, name := range paths {
		for _, name := range followLinks(name) {
			if name != t.Folder && places.Within(name, t.Folder) {
				inFolder = append(inFolder, name[len(t.Folder)+1:])
			}
		}
	}
	return inFolder
}

// gitsSettings returns the config files and hooks of the repository whose files are in dir. It asks git, since
// only that knows all the files that it reads. Listing them runs nothing that they name.
func gitsSettings(ctx context.Context, dir string) (paths []string) {
	absolute := func(from, name string) string {
		if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
			return filepath.Join(os.Getenv("HOME"), rest)
		} else if filepath.IsAbs(name) {
			return filepath.Clean(name)
		}
		return filepath.Join(from, name)
	}
	cmd := exec.CommandContext(ctx, "git", "-c", "safe.directory=*", "config", "--list", "--show-origin", "-z")
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_CONFIG_") })
	listed, _ := cmd.Output() // with no git, or a config that it cannot read, no hook runs
	hooks := []string{filepath.Join(dir, ".git", "hooks")}
	for pair := range slices.Chunk(strings.Split(string(listed), "\x00"), 2) {
		origin, isFile := strings.CutPrefix(pair[0], "file:")
		if !isFile || len(pair) < 2 {
			continue
		}
		origin = absolute(dir, origin)
		switch key, value, _ := strings.Cut(pair[1], "\n"); {
		case key == "core.hookspath":
			// Husky's, in a folder named _, run the scripts one folder up.
			hooks = append(hooks, strings.TrimSuffix(absolute(dir, value), "/_"))
		case key == "core.fsmonitor" && strings.Contains(value, "/"):
			paths = append(paths, absolute(dir, value))
		case strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path"):
			paths = append(paths, absolute(filepath.Dir(origin), value))
		}
		paths = append(paths, origin)
	}
	for _, folder := range hooks {
		entries, _ := os.ReadDir(folder) // each may be a link to a script elsewhere
		for _, entry := range entries {
			if entry.Type() == os.ModeSymlink {
				paths = append(paths, filepath.Join(folder, entry.Name()))
			}
		}
	}
	slices.Sort(paths)
	return append(slices.Compact(paths), hooks...)
}

// followLinks returns a path, and each that it leads to, up to one that is no symlink or does not exist.
func followLinks(name string) (paths []string) {
	for range maxLinks {
		paths = append(paths, name)
		if dir, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
			name = filepath.Join(dir, filepath.Base(name))
			paths = append(paths, name)
		}
		target, err := os.Readlink(name)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(name), target)
		}
		name = filepath.Clean(target)
	}
	return paths
}
