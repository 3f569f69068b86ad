package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/runner"
)

// backendChoice picks from the backends that the daemon lets the caller use. The first is the default.
type backendChoice func(allowed []api.Backend) ([]api.Backend, error)

func namedBackends(ids []string) backendChoice {
	return func(allowed []api.Backend) (chosen []api.Backend, err error) {
		wanted := ids
		if ids == nil {
			wanted = []string{runner.Shell, runner.JS}
		}
		for _, id := range wanted {
			switch b, found := backendOf(allowed, id); {
			case len(ids) > 0 && !found:
				return nil, api.Errorf(api.CodeInvalid, "there is no backend %.70q that you may use: 'durafs backends' lists those there are", id)
			case len(ids) > 0 && b.Refusal != "":
				return nil, api.Errorf(api.CodeInvalid, "backend %s cannot run: %s", id, b.Refusal)
			case found && !slices.Contains(idsOf(chosen), id):
				chosen = append(chosen, b)
			}
		}
		return chosen, nil
	}
}

// allBackends puts the daemon's default first, and failing that one that takes a command line.
func allBackends(allowed []api.Backend) ([]api.Backend, error) {
	rank := func(b api.Backend) int { return slices.Index([]bool{b.Default, b.Type != runner.JS, true}, true) }
	slices.SortStableFunc(allowed, func(a, b api.Backend) int { return rank(a) - rank(b) })
	return allowed, nil
}

func usableBackends(chosen []api.Backend, readOnly bool) []api.Backend {
	return slices.DeleteFunc(chosen, func(b api.Backend) bool { return b.Refusal != "" || readOnly && !b.ReadOnly })
}

func backendOf(all []api.Backend, id string) (api.Backend, bool) {
	if i := slices.Index(idsOf(all), id); i >= 0 {
		return all[i], true
	}
	return api.Backend{}, false
}

func idsOf(all []api.Backend) (ids []string) {
	for _, b := range all {
		ids = append(ids, b.ID)
	}
	return ids
}

// explainBackend tells a model what source a backend takes, and what that can reach.
func explainBackend(b api.Backend, shell string) string {
	facts := []string{map[string]string{
		runner.Native: "a command line for " + cmp.Or(shell, api.ShellSh) + ", with the machine's real programs",
		runner.Shell: "a bash script, with built-in coreutils, grep, rg, sed, awk, jq, find, xargs, diff, patch, tar, curl and git, " +
			"and no other programs (no compilers or package managers)",
		runner.JS: "a JavaScript ES module, with node:fs, node:path and console, and no require or npm packages; " +
			"what a default-exported function returns is shown as JSON",
	}[b.Type], explainPlace(b)}
	if b.ReadOnly {
		facts = append(facts, "It cannot change files")
	}
	if !b.Network {
		facts = append(facts, "No network")
	} else if len(b.AllowNet) > 0 {
		facts = append(facts, "It can reach only "+strings.Join(b.AllowNet, ", "))
	}
	return fmt.Sprintf("- %s: %s. Time limit: %.0f s.", b.ID, strings.Join(facts, ". "), b.Timeout.Seconds())
}

// explainPlace says where code finds the files. Only bubblewrap can move a native command's
// folder, and a remote backend's confinement is not known until it runs.
func explainPlace(b api.Backend) string {
	if b.Type != runner.Native || b.Confinement != nil && b.Confinement.Name == "bubblewrap" {
		return "The working folder is " + runner.Root
	}
	return "The working folder's path can differ between calls: use relative paths, here and in the other tools"
}
