// Package gitignore matches the paths of a tree against patterns, as git does.
package gitignore

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/durafs/durafs/vfscore"
)

const (
	// File is the name of the file of patterns, in the root.
	File = ".durafsignore"
	// Default is the pattern that comes before that file's.
	Default = "node_modules"
)

// The limits of patterns.
const (
	MaxFileSize = 256 << 10
	MaxPatterns = 4096
	maxPattern  = 1024 // bytes
	// maxPatternBytes bounds all patterns together, and with them the cost of one match.
	maxPatternBytes = 2 * MaxFileSize
)

// Rules say which paths are left out. [File] and the root never are ignored.
// They do not change, and any number of goroutines may ask them.
type Rules struct {
	Patterns []string // in force, in order: the default, the file's, the flags'
	globs    []glob   // one for each pattern
	size     int      // of all patterns
}

// rulesError is a fault in what the user wrote. It matches fs.ErrInvalid.
type rulesError string

func (e rulesError) Error() string { return string(e) }
func (rulesError) Unwrap() error   { return fs.ErrInvalid }

func badRules(format string, args ...any) error { return rulesError(fmt.Sprintf(format, args...)) }

// New reads the text of a [File] (nil if there is none) and --ignore flags.
func New(file []byte, flags []string) (*Rules, error) {
	lines, err := ignoreLines(file)
	if err != nil {
		return nil, err
	}
	r, err := Of([]string{Default})
	if err != nil {
		return nil, err
	}
	for i, line := range lines {
		if strings.Trim(line, " \t") == "" || line[0] == '#' {
			continue
		}
		if err := r.add(line); err != nil {
			return nil, badRules("%s, line %d: %.80q: %v", File, i+1, line, err)
		}
	}
	for _, flag := range flags {
		if err := r.add(flag); err != nil {
			return nil, badRules("--ignore %.80q: %v", flag, err)
		}
	}
	return r, nil
}

// OfGit reads the text of a .gitignore. As for git, a malformed pattern matches nothing.
func OfGit(file []byte) (*Rules, error) {
	if len(file) > MaxFileSize {
		return nil, badRules("it is larger than %d KiB: shorten it", MaxFileSize>>10)
	}
	r := &Rules{}
	for line := range strings.Lines(strings.TrimPrefix(string(file), "\uFEFF")) {
		if len(r.Patterns) == MaxPatterns {
			return nil, badRules("it has %d patterns or more: shorten it", MaxPatterns)
		}
		if line[0] != '#' {
			_ = r.add(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		}
	}
	return r, nil
}

// Of makes the same rules again from their patterns, which may come from the network.
func Of(patterns []string) (*Rules, error) {
	r := &Rules{}
	for _, pattern := range patterns {
		if err := r.add(pattern); err != nil {
			return nil, badRules("ignore pattern %.80q: %v", pattern, err)
		}
	}
	return r, nil
}

func ignoreLines(file []byte) ([]string, error) {
	if len(file) > MaxFileSize {
		return nil, badRules("%s is larger than %d KiB", File, MaxFileSize>>10)
	}
	if bytes.IndexByte(file, 0) >= 0 {
		return nil, badRules("%s is UTF-16, or is not text: save it as UTF-8", File)
	}
	text := strings.TrimPrefix(string(file), "\uFEFF")
	// Among LFs, a CR can be part of a pattern: macOS has files named "Icon\r".
	if !strings.Contains(text, "\n") {
		return strings.Split(text, "\r"), nil
	}
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = strings.TrimSuffix(lines[i], "\r")
	}
	return lines, nil
}

func (r *Rules) add(pattern string) error {
	pattern = trimSpaces(pattern)
	switch {
	case pattern == "":
		return errors.New("it is empty")
	case strings.ContainsAny(pattern, "\n\x00"):
		return errors.New("a pattern is one line of text")
	case len(pattern) > maxPattern:
		return fmt.Errorf("a pattern has at most %d bytes", maxPattern)
	case len(r.Patterns) == MaxPatterns || r.size+len(pattern) > maxPatternBytes:
		return fmt.Errorf("there can be at most %d patterns, of %d KiB together", MaxPatterns, maxPatternBytes>>10)
	}
	g, err := parseGlob(pattern)
	if err != nil {
		return err
	}
	r.Patterns, r.globs, r.size = append(r.Patterns, pattern), append(r.globs, g), r.size+len(pattern)
	return nil
}

// trimSpaces drops the spaces at the end that no backslash protects.
func trimSpaces(pattern string) string {
	trimmed := strings.TrimRight(pattern, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != pattern {
		return trimmed + " "
	}
	return trimmed
}

// Skips says whether a path is ignored, given that its folder is not.
func (r *Rules) Skips(path string, kind vfscore.Kind) bool {
	if path == "" || path == File {
		return false
	}
	ignored, _ := r.Match(path, kind == vfscore.KindDir)
	return ignored
}

// Match says whether any pattern matches a path, and if so whether the last of them ignores it.
func (r *Rules) Match(path string, isFolder bool) (ignored, matched bool) {
	path = widen(path)
	name := path[strings.LastIndexByte(path, '/')+1:]
	for i := range slices.Backward(r.globs) {
		if g := &r.globs[i]; g.matches(path, name, isFolder) {
			return !g.negated, true
		}
	}
	return false, false
}

// Covers says whether a path, or a folder above it, is ignored.
func (r *Rules) Covers(path string, kind vfscore.Kind) bool {
	for i := range len(path) {
		if path[i] == '/' && r.Skips(path[:i], vfscore.KindDir) {
			return true
		}
	}
	return r.Skips(path, kind)
}
