package mcp

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
)

// parsePath takes a path as a result or a run shows it, and returns it from the root.
// It does not clean it, since "link/.." is not ".".
func parsePath(path string) string {
	if u, err := url.Parse(path); err == nil && strings.HasPrefix(path, "file:///") {
		path = u.Path
	}
	if strings.HasPrefix(path+"/", runner.Root+"/") {
		path = path[len(runner.Root):]
	}
	names := strings.Split(strings.TrimLeft(path, "/"), "/")
	for i, name := range names {
		if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
			names[i] = unquoted
		}
	}
	return cmp.Or(strings.Join(names, "/"), ".")
}

// showPath is the reverse. It quotes each name that text could not carry as it is.
func showPath[S ~string](path S) string {
	names := strings.Split(relative(string(path)), "/")
	for i, name := range names {
		names[i] = rawtext.Name(name)
	}
	return strings.Join(names, "/")
}

func relative(path string) string {
	return cmp.Or(strings.TrimPrefix(strings.TrimLeft(path, "/"), "./"), ".")
}

// looksLikeTheHosts says whether a path was likely meant for the machine, and not for the workspace.
func looksLikeTheHosts(path string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return slices.Contains([]string{"~", "$HOME"}, first) ||
		strings.HasPrefix(path, "/") && slices.Contains([]string{"tmp", "home", "root", "Users", "var", "etc", "usr", "opt", "mnt", "private"}, first)
}
