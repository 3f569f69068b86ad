// Package glob says which paths a search keeps. It serves find and grep: as commands, as
// routes and as tools for agents. There are two kinds of pattern.
//
// A name pattern matches a path's last name, as in [path.Match].
//
// A glob also has {a,b} for either, and ** for any number of folders. Without a slash it
// matches the last name. With one it matches the whole path, taken from the folder that is
// searched or from the workspace's root.
package glob

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Filter keeps the paths that match both of its patterns. An empty pattern matches all.
type Filter struct {
	// Root is where the search starts. Each path that it finds begins with that.
	Root       string
	Name, Glob string
}

// Check refuses a malformed pattern, with an error that matches [fs.ErrInvalid].
func (f Filter) Check() error {
	if _, err := path.Match(f.Name, ""); err != nil {
		return fmt.Errorf(`%w: name pattern %q is malformed; escape a literal [ or \ with \`, fs.ErrInvalid, f.Name)
	}
	if !doublestar.ValidatePattern(f.Glob) {
		return malformed(f.Glob)
	}
	return nil
}

type malformed string

func (m malformed) Error() string {
	return fmt.Sprintf(`glob %q is malformed: close each [ and {, or escape it with \`, string(m))
}

func (malformed) Unwrap() error { return fs.ErrInvalid }

// Keeps says whether a path matches. The filter must have passed Check.
func (f Filter) Keeps(found string) bool {
	return anyReading(f.Name, found, f.matchesName) && anyReading(f.Glob, found, f.matchesGlob)
}

// anyReading also takes brackets, and then braces, as parts of names. Web frameworks have folders such as [id].
func anyReading(pattern, found string, matches func(pattern, found string) bool) bool {
	if pattern == "" || matches(pattern, found) {
		return true
	}
	if !strings.ContainsAny(pattern, "[{") || !strings.ContainsAny(found, "[{") {
		return false
	}
	// First only in those parts of the pattern that are whole names of the path, so that the others stay patterns.
	parts, names := strings.Split(pattern, "/"), strings.Split(found, "/")
	for i, part := range parts {
		if slices.Contains(names, part) {
			parts[i] = escape(escape(part, "[]"), "{}")
		}
	}
	for _, reading := range []string{strings.Join(parts, "/"), escape(pattern, "[]"), escape(escape(pattern, "[]"), "{}")} {
		if doublestar.ValidatePattern(reading) && matches(reading, found) {
			return true
		}
	}
	return false
}

func escape(pattern, pair string) string {
	return strings.ReplaceAll(strings.ReplaceAll(pattern, pair[:1], `\`+pair[:1]), pair[1:], `\`+pair[1:])
}

func (Filter) matchesName(name, found string) bool {
	matched, _ := path.Match(name, path.Base(found))
	return matched
}

func (f Filter) matchesGlob(glob, found string) bool {
	if !strings.Contains(glob, "/") {
		return doublestar.MatchUnvalidated(glob, path.Base(found))
	}
	glob = strings.TrimSuffix(relative(glob), "/")
	return doublestar.MatchUnvalidated(glob, Below(f.Root, found)) || doublestar.MatchUnvalidated(glob, relative(found))
}

// NarrowestName returns a name pattern that keeps all that the filter does, and as little
// else as it can: for a server that knows no globs.
func (f Filter) NarrowestName() string {
	last := path.Base(f.Glob)
	if f.Name != "" || last == "." || last == "/" || strings.Contains(last, "**") || strings.ContainsAny(f.Glob, `[{\`) {
		return f.Name
	}
	return last
}

// Below returns the part of a path that lies under the root of the search that found it.
func Below(root, found string) string {
	return strings.TrimLeft(strings.TrimPrefix(found, strings.TrimRight(root, "/")), "/")
}

func relative(name string) string {
	return cmp.Or(strings.TrimPrefix(strings.TrimLeft(name, "/"), "./"), ".")
}
