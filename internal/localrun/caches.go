package localrun

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/durafs/durafs/internal/daemon/places"
	"github.com/durafs/durafs/internal/runner/native"
)

// caches returns the folders in which the common tools keep what they have built or fetched.
func (u user) caches() []string {
	goPath := u.path("GOPATH", "go")
	cargo := u.path("CARGO_HOME", ".cargo")
	folders := []string{
		u.cache(), filepath.Join(filepath.SplitList(goPath)[0], "pkg"), u.path("npm_config_cache", ".npm"),
		filepath.Join(u.data(), "pnpm", "store"), filepath.Join(u.home, ".yarn", "berry"), u.path("BUN_INSTALL_CACHE_DIR", ".bun/install/cache"),
		filepath.Join(cargo, "registry"), filepath.Join(cargo, "git"),
		filepath.Join(u.home, ".m2", "repository"), u.path("GRADLE_USER_HOME", ".gradle"), u.path("NUGET_PACKAGES", ".nuget/packages"),
	}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "YARN_CACHE_FOLDER", "PIP_CACHE_DIR", "UV_CACHE_DIR", "CCACHE_DIR"} {
		folder := os.Getenv(name)
		if filepath.IsAbs(folder) && !slices.ContainsFunc(folders, func(other string) bool { return places.Within(folder, other) }) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// grantCaches lets a run read the host's caches, and keeps what it adds to them for the project's later runs.
// Where the sandbox cannot do that, the tools are sent to a folder of the project's.
func (a *access) grantCaches() error {
	if !a.box.Rebinds {
		folder := filepath.Join(a.project.State, "cache")
		a.grant(native.Grant{Path: folder, Write: true})
		a.Env = append(a.Env, native.CacheEnv(folder)...)
		return os.MkdirAll(folder, 0o700)
	}
	for _, folder := range a.user.caches() {
		if err := a.grantLayer(folder); err != nil {
			return err
		}
	}
	return nil
}

// grantLayer lets a run change a folder of the host for the project alone.
func (a *access) grantLayer(folder string) (err error) {
	if !a.box.Rebinds {
		return nil
	}
	if a.slot == nil {
		if a.slot, err = takeSlot(filepath.Join(a.project.State, "layers")); err != nil {
			return err
		}
	}
	layer := own(a.slot.Name(), folder)
	g := native.Grant{Path: folder, Write: true, Instead: filepath.Join(layer, "changes"), Work: filepath.Join(layer, "work")}
	a.grant(g)
	return errors.Join(os.MkdirAll(g.Instead, 0o700), os.MkdirAll(g.Work, 0o700))
}

// takeSlot locks the first set of layers that no other run is using, since two mounts cannot share one.
func takeSlot(parent string) (*os.File, error) {
	for n := 1; ; n++ {
		path := filepath.Join(parent, fmt.Sprint(n))
		if err := os.MkdirAll(path, 0o700); err != nil {
			return nil, err
		}
		slot, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		if err = syscall.Flock(int(slot.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return slot, nil
		}
		slot.Close()
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, &os.PathError{Op: "lock", Path: path, Err: err}
		}
	}
}
