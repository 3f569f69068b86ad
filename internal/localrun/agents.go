package localrun

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/durafs/durafs/internal/runner/native"
)

// An agent is the folder in which a coding agent keeps its login and history. A run shares that with
// the host, so that a login which it renews stays valid there. The other fields name what in that folder the
// agent would run or obey outside the sandbox.
type agent struct {
	folder string
	// settings are files that the agent rewrites. A run has the project's own copy of each.
	settings string
	// code is read-only.
	code string
}

func (u user) agents() []agent {
	return []agent{
		{u.path("CLAUDE_CONFIG_DIR", ".claude"), "settings.json settings.local.json .claude.json", "CLAUDE.md agents commands hooks local plugins rules skills"},
		{u.path("CODEX_HOME", ".codex"), "config.toml hooks.json", "AGENTS.md prompts rules skills"},
		{filepath.Join(u.path("GEMINI_CLI_HOME", ""), ".gemini"), "settings.json trustedFolders.json", "GEMINI.md .env commands extensions policies"},
		{u.path("COPILOT_HOME", ".copilot"), "config.json mcp-config.json", "agents hooks skills"},
		{filepath.Join(u.home, ".aider"), "", ""},
		{filepath.Join(u.data(), "opencode"), "", "bin"},
		{filepath.Join(u.path("XDG_STATE_HOME", ".local/state"), "opencode"), "", ""},
	}
}

// grantAgents opens the folders of the agents that have been used on the host. Another's first
// use makes a folder that is the project's alone, where the sandbox can.
func (a *access) grantAgents() error {
	a.links = map[string]string{}
	for _, agent := range a.user.agents() {
		if !exists(agent.folder) {
			if err := a.grantOwnFolder(agent.folder); err != nil {
				return err
			}
			continue
		}
		a.grant(native.Grant{Path: agent.folder, Write: true})
		for name := range strings.FieldsSeq(agent.code + " " + agent.settings) {
			if target, err := os.Readlink(filepath.Join(agent.folder, name)); err == nil {
				a.links[filepath.Join(agent.folder, name)] = target
			}
		}
		for name := range strings.FieldsSeq(agent.code) {
			a.grant(native.Grant{Path: filepath.Join(agent.folder, name)})
		}
		for name := range strings.FieldsSeq(agent.settings) {
			if err := a.grantOwnCopy(filepath.Join(agent.folder, name), bytes.Clone); err != nil {
				return err
			}
		}
	}
	// It installs its plugins' packages beside its settings whenever it starts.
	if err := a.grantLayer(filepath.Join(a.user.config(), "opencode")); err != nil {
		return err
	}
	state := filepath.Join(a.user.home, ".claude.json")
	if !a.box.Rebinds {
		a.grant(native.Grant{Path: state, Write: true})
		return nil
	}
	return a.grantOwnCopy(state, bytes.Clone)
}

// mendLinks comes after a run. No mount can cover a symlink, so the command may have replaced one. What is there instead is kept.
func (a *access) mendLinks(warn func(string)) {
	for path, target := range a.links {
		if now, _ := os.Readlink(path); now == target {
			continue
		}
		aside := path + "~durafs"
		for n := 2; exists(aside); n++ {
			aside = fmt.Sprint(path, "~durafs-", n)
		}
		message := fmt.Sprintf("the symlink %s was changed during the run, so it is put back", path)
		if os.Rename(path, aside) == nil {
			message += "; what had its place is in " + aside
		}
		if err := os.Symlink(target, path); err != nil {
			message += "; that has failed: " + err.Error()
		}
		warn(message)
	}
}

// own returns the place, in a folder of the project's state, of what stands in for a path of the host.
func own(folder, path string) string {
	sum := sha256.Sum256([]byte(path))
	return filepath.Join(folder, fmt.Sprintf("%s-%x", strings.TrimPrefix(filepath.Base(path), "."), sum[:4]))
}

func (a *access) grantOwnFolder(path string) error {
	if !a.box.Rebinds {
		return nil
	}
	g := native.Grant{Path: path, Write: true, Instead: own(filepath.Join(a.project.State, "agents"), path)}
	a.grant(g)
	return os.MkdirAll(g.Instead, 0o700)
}

// grantOwnCopy gives a run the project's copy of a file, which is made anew whenever the host's is newer.
func (a *access) grantOwnCopy(path string, filter func([]byte) []byte) error {
	original, err := os.Stat(path)
	if err != nil || !original.Mode().IsRegular() {
		return nil //nolint:nilerr // there is nothing to copy
	}
	if !a.box.Rebinds {
		a.grant(native.Grant{Path: path})
		return nil
	}
	g := native.Grant{Path: path, Write: true, Instead: own(filepath.Join(a.project.State, "agents"), path)}
	a.grant(g)
	if copied, err := os.Stat(g.Instead); err == nil && copied.ModTime().After(original.ModTime()) {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(g.Instead), 0o700); err != nil {
		return err
	}
	// A run that is under way keeps the copy that it has.
	fresh := fmt.Sprint(g.Instead, ".", os.Getpid())
	if err := os.WriteFile(fresh, filter(text), 0o600); err != nil {
		return err
	}
	return os.Rename(fresh, g.Instead)
}
