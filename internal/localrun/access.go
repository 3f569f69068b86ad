package localrun

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/places"
	"github.com/durafs/durafs/internal/runner/native"
)

// user knows where the user's things are.
type user struct{ home string } // which is a real path

// path returns the one that a variable has, or else its default under the home.
func (u user) path(variable, usual string) string {
	if path := os.Getenv(variable); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(u.home, usual)
}

func (u user) config() string { return u.path("XDG_CONFIG_HOME", ".config") }
func (u user) data() string   { return u.path("XDG_DATA_HOME", ".local/share") }
func (u user) cache() string  { return u.path("XDG_CACHE_HOME", ".cache") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// realPath returns a path that does not exist as it is.
func realPath(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, path)
}

// access is a session whose paths and environment are being worked out.
type access struct {
	native.Session
	user     user
	home     home.Dir
	project  home.Project
	box      *native.SessionSandbox
	settings Settings
	// repository is git's folder, if that lies outside the project's.
	repository string
	// replicaKey is the file with which the daemon encrypts, if it does.
	replicaKey string
	// links has the targets of the agents' settings that are symlinks, by their paths.
	links map[string]string
	// slot is the folder of this run's layers, and is locked while it is open.
	slot *os.File
}

// ownFolders returns durafs's: its homes, and where it keeps mounts and its socket when a home will not do.
func (a *access) ownFolders() []string {
	folders := []string{string(a.home)}
	if usual, err := home.Path(""); err == nil {
		folders = append(folders, realPath(usual))
	}
	if socket, err := a.home.SocketPath(); err == nil {
		folders = append(folders, filepath.Dir(socket))
	}
	if mounts, ours := a.home.AwayMounts().Find(); ours {
		folders = append(folders, mounts)
	}
	slices.Sort(folders)
	return slices.CompactFunc(folders, places.Overlap)
}

func (a *access) secrets() []string {
	if a.replicaKey == "" {
		return a.user.secrets()
	}
	return append(a.user.secrets(), a.replicaKey)
}

// check refuses the settings that would undo what a run is for.
func (a *access) check() error {
	for _, path := range slices.Concat(a.settings.AllowRead, a.settings.AllowWrite) {
		for _, folder := range append(a.ownFolders(), "/proc") {
			if places.Within(path, folder) {
				return fmt.Errorf("%s is a way out of the sandbox, so it cannot be allowed: leave it out", path)
			}
		}
	}
	for _, path := range a.settings.AllowWrite {
		if places.Overlap(path, a.project.Folder) || a.repository != "" && places.Overlap(path, a.repository) {
			return fmt.Errorf("to allow writes to %s would let the command change the real folder or its repository: name a path beside those", path)
		}
		for _, hidden := range append(a.ownFolders(), a.secrets()...) {
			if hidden = realPath(hidden); hidden != path && places.Within(hidden, path) && exists(hidden) {
				return fmt.Errorf("%s holds %s, which a command must not reach: allow writes to a narrower path", path, hidden)
			}
		}
	}
	return nil
}

// grant adds one of the defaults, unless the user has asked for more there, or it would open the real folder.
func (a *access) grant(g native.Grant) {
	path := realPath(g.Path)
	if places.Within(path, a.project.Folder) || g.Write && g.Instead == "" && places.Within(a.project.Folder, path) {
		return
	}
	if !slices.ContainsFunc(a.settings.AllowWrite, func(allowed string) bool { return places.Within(path, allowed) }) {
		a.Grants = append(a.Grants, g)
	}
}

// complete comes once the site exists. The caller must then call release.
func (a *access) complete() error {
	a.Hidden, a.Closed = a.secrets(), a.ownFolders()
	a.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return leadsOut(name) && !slices.Contains(a.settings.AllowRead, realPath(value)) && !slices.Contains(a.settings.AllowWrite, realPath(value))
	})
	a.leaveCommitsUnsigned()
	if a.repository != "" {
		a.grant(native.Grant{Path: a.repository})
	}
	if npmrc := filepath.Join(a.user.home, ".npmrc"); a.box.Rebinds && !slices.Contains(a.settings.AllowRead, realPath(npmrc)) {
		if err := a.grantOwnCopy(npmrc, withoutLogins); err != nil {
			return err
		}
	}
	for _, path := range a.settings.AllowRead {
		a.Grants = append(a.Grants, native.Grant{Path: path})
	}
	for _, path := range a.settings.AllowWrite {
		a.Grants = append(a.Grants, native.Grant{Path: path, Write: true})
	}
	if err := a.grantAgents(); err != nil {
		return err
	}
	return a.grantCaches()
}

// leaveCommitsUnsigned lets git commit, which would fail for want of the hidden keys.
func (a *access) leaveCommitsUnsigned() {
	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // 0 if it is unset
	for _, key := range []string{"commit.gpgSign", "tag.gpgSign"} {
		a.Env = append(a.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=false", n))
		n++
	}
	a.Env = append(a.Env, fmt.Sprint("GIT_CONFIG_COUNT=", n))
}

func (a *access) release() {
	if a.slot != nil {
		a.slot.Close()
	}
}
