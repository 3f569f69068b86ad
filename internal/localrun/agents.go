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
	for _, agent := range a.user.agents() {
		if !exists(agent.folder) {
			if err := a.grantOwnFolder(agent.folder); err != nil {
				return err
			}
			continue
		}
		a.grant(native.Grant{Path: agent.folder, Write: true})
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
