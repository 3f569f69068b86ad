package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/durafs/durafs/internal/allownet"
	"github.com/durafs/durafs/internal/api"
)

// The types of backend.
const (
	Native = "native"
	Shell  = "shell"
	JS     = "js"
)

const (
	maxConfig = 1 << 20
	minMemory = 32 << 20
)

// Config is the daemon's config file.
type Config struct {
	MaxRuns        int             `toml:"max_runs"`
	DefaultBackend string          `toml:"default_backend"`
	Backends       map[string]Spec `toml:"backends"`
	// KeepDeleted is for the daemon, which shares the file: it is how long a deleted workspace can be brought back.
	KeepDeleted *api.Lifetime `toml:"keep_deleted"`
}

// Spec is a backend's fixed authority.
type Spec struct {
	ID       string   `toml:"-" json:"id"`
	Type     string   `toml:"type" json:"type"`
	Disabled bool     `toml:"disabled" json:"disabled,omitempty"`
	ReadOnly bool     `toml:"read_only" json:"read_only"`
	Timeout  Duration `toml:"timeout" json:"timeout"`
	Memory   Size     `toml:"memory" json:"memory"`
	Output   Size     `toml:"output" json:"output"`
	// Env sets variables, and InheritEnv names those to take from the daemon that runs the code.
	Env        map[string]string `toml:"env" json:"env,omitempty"`
	InheritEnv []string          `toml:"inherit_env" json:"inherit_env,omitempty"`

	// AllowNet has the domains that a shell backend may reach.
	AllowNet allownet.List `toml:"allow_net" json:"allow_net,omitempty"`

	// The rest are for native backends.
	Network bool     `toml:"network" json:"network"`
	Trusted bool     `toml:"trusted" json:"trusted"`
	Remote  bool     `toml:"remote" json:"remote"`
	Paths   []string `toml:"paths" json:"paths,omitempty"`
	Cache   bool     `toml:"cache" json:"cache,omitempty"`
}

// LoadConfig reads a config file. One that is missing has the defaults.
func LoadConfig(path string) (Config, error) {
	c := Config{MaxRuns: 24, Backends: map[string]Spec{}}
	err := c.read(path)
	if err == nil {
		err = c.complete()
	}
	if err != nil {
		return Config{}, fmt.Errorf("correct %s: %w", path, err)
	}
	return c, nil
}

func (c *Config) read(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if target, err := os.Readlink(path); err == nil {
			return fmt.Errorf("it is a link to %s, which does not exist", target)
		}
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() > maxConfig:
		return fmt.Errorf("it must be a file of at most %v", Size(maxConfig))
	}
	meta, err := toml.DecodeFile(path, c)
	if unknown := meta.Undecoded(); err == nil && len(unknown) > 0 {
		return fmt.Errorf("there is no key %q: 'durafs backends --help' lists the keys", unknown[0].String())
	}
	return err
}

func (c *Config) complete() error {
	for _, id := range []string{Native, Shell, JS} {
		s := c.Backends[id]
		s.Type = cmp.Or(s.Type, id)
		c.Backends[id] = s
	}
	for id, s := range c.Backends {
		s.ID = id
		if err := s.complete(); err != nil {
			return fmt.Errorf("backend %q: %w", id, err)
		}
		if c.Backends[id] = s; s.Disabled {
			delete(c.Backends, id)
		}
	}
	if c.MaxRuns < 1 {
		return errors.New("max_runs must be 1 or more")
	}
	if _, found := c.Backends[c.DefaultBackend]; !found && c.DefaultBackend != "" {
		return fmt.Errorf("default_backend is %q, and there is no such backend", c.DefaultBackend)
	}
	c.DefaultBackend = cmp.Or(c.DefaultBackend, Native)
	return nil
}

func (s *Spec) complete() error {
	memory := Size(512 << 20)
	if s.Type = strings.ToLower(s.Type); s.Type == Native {
		memory = 4 << 30
	}
	s.Timeout.Duration, s.Memory, s.Output = cmp.Or(s.Timeout.Duration, 10*time.Minute), cmp.Or(s.Memory, memory), cmp.Or(s.Output, 64<<20)
	switch {
	case s.Type != Native && s.Type != Shell && s.Type != JS:
		return fmt.Errorf("its type must be %q, %q or %q", Native, Shell, JS)
	case s.Type == Shell && s.Network:
		return errors.New(`network is only for the type native: give a shell its domains, as in allow_net = ["example.com"]`)
	case s.Type != Shell && len(s.AllowNet) > 0:
		return errors.New("allow_net is only for the type shell")
	case s.Type != Native && (s.Network || s.Trusted || s.Remote || s.Cache || len(s.Paths) > 0):
		return errors.New("network, trusted, remote, cache and paths are only for the type native")
	case s.Cache && s.Remote:
		return errors.New("a remote backend runs in a sandbox that is thrown away, so it can keep no cache")
	case s.Memory < minMemory:
		return fmt.Errorf(`its memory must be %v or more, written as in "512MiB"`, Size(minMemory))
	case slices.ContainsFunc(s.Paths, func(p string) bool { return !filepath.IsAbs(p) }):
		return errors.New("its paths must start with /")
	}
	for _, name := range slices.Concat(s.InheritEnv, slices.Collect(maps.Keys(s.Env))) {
		if name == "" || strings.Contains(name, "=") || strings.Contains(name+s.Env[name], "\x00") {
			return fmt.Errorf("%q cannot be an environment variable", name)
		}
	}
	var err error
	if s.AllowNet, err = allownet.Parse(s.AllowNet); err != nil {
		return fmt.Errorf("allow_net: %w", err)
	}
	return api.CheckBackendID(s.ID)
}

// Backend returns the backend of an id, or the default for none.
func (c Config) Backend(id string) (Spec, error) {
	id = cmp.Or(id, c.DefaultBackend)
	s, found := c.Backends[id]
	if !found {
		return s, missing("backend", "there is no backend %.70q: 'durafs backends' lists them", id)
	}
	return s, nil
}

// Environment adds the backend's variables to those of a call, which cannot change them.
func (s Spec) Environment(call []string) []string {
	env := map[string]string{}
	for _, pair := range call {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	for _, name := range s.InheritEnv {
		if value, set := os.LookupEnv(name); set {
			env[name] = value
		}
	}
	maps.Copy(env, s.Env)
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}
