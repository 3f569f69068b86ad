package localrun

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/durafs/durafs/internal/allownet"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/rawtext"
)

const maxConfig = 1 << 20

// Settings say what a command may reach, beyond the defaults.
type Settings struct {
	AllowRead  []string `toml:"allow_read"`
	AllowWrite []string `toml:"allow_write"`
	// AllowNet, unless it is empty, has the only domains that it may reach. *.example.com stands for those under one.
	AllowNet []string `toml:"allow_net"`
	NoNet    bool     `toml:"no_net"`
}

// complete makes the paths real ones, of which the relative are so to base, and puts the domains in their usual form.
func (s *Settings) complete(base, userHome string) error {
	for _, paths := range [][]string{s.AllowRead, s.AllowWrite} {
		for i, path := range paths {
			switch {
			case path == "":
				return errors.New("a path to allow is empty")
			case path == "~" || strings.HasPrefix(path, "~/"):
				path = userHome + path[1:]
			case !filepath.IsAbs(path):
				path = base + "/" + path
			}
			var err error
			if paths[i], err = filepath.EvalSymlinks(path); err != nil {
				return fmt.Errorf("cannot allow a path: %w: make it first, or leave it out", err)
			}
		}
	}
	var err error
	s.AllowNet, err = allownet.Parse(s.AllowNet)
	return err
}

// with adds the user's flags to a project's settings. What they say of the network comes first.
func (s Settings) with(flags Settings) Settings {
	s.NoNet = flags.NoNet || s.NoNet && len(flags.AllowNet) == 0
	s.AllowRead, s.AllowWrite = slices.Concat(s.AllowRead, flags.AllowRead), slices.Concat(s.AllowWrite, flags.AllowWrite)
	s.AllowNet = slices.Concat(s.AllowNet, flags.AllowNet)
	return s
}

// readConfig returns the settings in a project's config file, which need not exist.
func readConfig(p home.Project, userHome string) (Settings, error) {
	var config struct{ Run Settings }
	path := filepath.Join(p.Folder, api.ProjectConfig)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Settings{}, nil
	}
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxConfig) {
		err = errors.New("it must be a file of 1 MiB at most")
	}
	var read toml.MetaData
	if err == nil {
		read, err = toml.DecodeFile(path, &config)
	}
	if unknown := read.Undecoded(); err == nil && len(unknown) > 0 {
		err = fmt.Errorf("there is no key %s: under [run], there are allow_read, allow_write, allow_net and no_net", unknown[0])
	}
	if err == nil {
		err = config.Run.complete(p.Folder, userHome)
	}
	if err != nil {
		return Settings{}, fmt.Errorf("%s: %w", path, err)
	}
	return config.Run, nil
}

// accept asks about the paths that a project's config file opens, unless they are the ones that were last accepted.
// Anyone may have written that file. The network needs no question, since the file can only narrow it.
func accept(p home.Project, s Settings, ask func(opened []string) bool) error {
	var opened []string
	for _, path := range s.AllowRead {
		opened = append(opened, "read "+rawtext.Name(path))
	}
	for _, path := range s.AllowWrite {
		opened = append(opened, "write "+rawtext.Name(path))
	}
	record, text := filepath.Join(p.State, "accepted"), strings.Join(opened, "\n")
	if accepted, _ := os.ReadFile(record); text == "" || text == string(accepted) {
		return nil
	}
	if !ask(opened) {
		return fmt.Errorf("%s would let commands %s: if you agree, run again with --accept-config, or else edit that file",
			filepath.Join(p.Folder, api.ProjectConfig), strings.Join(opened, ", "))
	}
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return err
	}
	return os.WriteFile(record, []byte(text), 0o600)
}
