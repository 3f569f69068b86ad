package search

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/glob/filetypes"
	"github.com/durafs/durafs/internal/runner/shell/wildcard"
)

// A verdict is what one kind of rule says of a file.
type verdict int

const (
	undecided verdict = iota
	wanted
	unwanted
)

func wantedIf(condition bool) verdict {
	if condition {
		return wanted
	}
	return unwanted
}

// fileRules say which files rg searches in a folder.
type fileRules struct {
	globs, foldedGlobs []string
	foldsGlobs, hidden bool
	maxSize            int64
	// types has the globs of each type. It is nil until an option needs it.
	types   map[string][]string
	chosen  []typeChoice
	ignores ignoreRules

	overrides []override
}

type typeChoice struct {
	name   string
	wanted bool
}

// An override is a glob of the command line, which overrules all else.
type override struct {
	rules         *gitignore.Rules
	wanted, folds bool
}

func (f *fileRules) knownTypes() map[string][]string {
	if f.types == nil {
		f.types = map[string][]string{}
		for _, name := range filetypes.Names() {
			f.types[name], _ = filetypes.Of(name) // it knows its own names
		}
	}
	return f.types
}

func (f *fileRules) chooseType(wanted bool) func(string) error {
	return func(name string) error {
		f.chosen = append(f.chosen, typeChoice{name, wanted})
		return nil
	}
}

func (f *fileRules) clearType(name string) error {
	delete(f.knownTypes(), name)
	return nil
}

func (f *fileRules) addType(definition string) error {
	types := f.knownTypes()
	name, glob, _ := strings.Cut(definition, ":")
	if name == "" || glob == "" {
		return errors.New("it must be name:glob, or name:include:type,type")
	}
	others, includes := strings.CutPrefix(glob, "include:")
	if !includes {
		globs, err := expandBraces(glob)
		types[name] = append(types[name], globs...)
		return err
	}
	for other := range strings.SplitSeq(others, ",") {
		if types[other] == nil {
			return unknownType(other)
		}
		types[name] = slices.Concat(types[name], types[other])
	}
	return nil
}

func unknownType(name string) error {
	return fmt.Errorf("unrecognized file type: %s; see --type-list, or use a glob", name)
}

// prepare checks the options, once all are known.
func (f *fileRules) prepare() error {
	for _, choice := range f.chosen {
		if types := f.knownTypes(); choice.name == "all" {
			types["all"] = slices.Concat(slices.Collect(maps.Values(types))...)
		} else if types[choice.name] == nil {
			return unknownType(choice.name)
		}
	}
	for i, glob := range slices.Concat(f.globs, f.foldedGlobs) {
		o, err := newOverride(glob, f.foldsGlobs || i >= len(f.globs))
		if err != nil {
			return fmt.Errorf("error parsing glob '%s': %w", glob, err)
		}
		if glob != "" {
			f.overrides = append(f.overrides, o)
		}
	}
	return nil
}

func newOverride(glob string, folds bool) (override, error) {
	if folds {
		glob = strings.ToLower(glob)
	}
	glob, negated := strings.CutPrefix(glob, "!")
	globs, err := expandBraces(glob)
	if err != nil {
		return override{}, err
	}
	rules, err := gitignore.Of(slices.DeleteFunc(globs, func(glob string) bool { return glob == "" }))
	return override{rules, !negated, folds}, err
}

// expandBraces lists the globs that one with {a,b} stands for.
func expandBraces(glob string) ([]string, error) {
	globs := []string{""}
	for _, piece := range regexp.MustCompile(`(?s)\\.|\[[^]]*\]|\{[^{}]*\}|.[^\\[{]*`).FindAllString(glob, -1) {
		choices := []string{piece}
		if piece[0] == '{' {
			if !strings.HasSuffix(piece, "}") {
				return nil, errors.New(`a { is not closed, or has another inside it: write \{ for the character`)
			}
			choices = strings.Split(piece[1:len(piece)-1], ",")
		}
		if len(globs)*len(choices) > gitignore.MaxPatterns {
			return nil, fmt.Errorf("its braces make more than %d globs", gitignore.MaxPatterns)
		}
		var longer []string
		for _, start := range globs {
			for _, choice := range choices {
				longer = append(longer, start+choice)
			}
		}
		globs = longer
	}
	return globs, nil
}

// byGlob takes a path from the working folder.
func (f *fileRules) byGlob(name string, isFolder bool) verdict {
	fallback := undecided
	for _, o := range slices.Backward(f.overrides) {
		subject := name
		if o.folds {
			subject = strings.ToLower(name)
		}
		if _, matched := o.rules.Match(subject, isFolder); matched {
			return wantedIf(o.wanted)
		}
		if o.wanted && !isFolder {
			fallback = unwanted
		}
	}
	return fallback
}

func (f *fileRules) byType(info fs.FileInfo) verdict {
	fallback := undecided
	if info.IsDir() {
		return fallback
	}
	for _, choice := range slices.Backward(f.chosen) {
		if slices.ContainsFunc(f.types[choice.name], func(glob string) bool { return wildcard.Match(glob, info.Name()) }) {
			return wantedIf(choice.wanted)
		}
		if choice.wanted {
			fallback = unwanted
		}
	}
	return fallback
}

// A folderFilter is the filter of rg.
type folderFilter struct {
	*fileRules
	// dir is absolute. level has its ignore files, or before the walk has entered it, those of its parent.
	dir   string
	level *ignoreLevel
}

func (f folderFilter) inside(name string, entries []fs.FileInfo) filter {
	f.dir = path.Join(f.dir, name)
	f.level = f.ignores.read(f.dir, entries, f.level)
	return f
}

func (f folderFilter) admits(name string, info fs.FileInfo) bool {
	if !info.IsDir() && info.Size() > f.maxSize {
		return false
	}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "./"), f.ignores.p.Dir+"/")
	if byGlob := f.byGlob(name, info.IsDir()); byGlob != undecided {
		return byGlob == wanted
	}
	byIgnore, byType := f.ignores.judge(f.level, name, info), f.byType(info)
	if byIgnore == unwanted || byType == unwanted {
		return false
	}
	return f.hidden || byIgnore == wanted || byType == wanted || !strings.HasPrefix(info.Name(), ".")
}
