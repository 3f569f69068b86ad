// Package filetypes says which file names belong to a language or a format, such as go or ts.
// The types are named as ripgrep's --type names them. Only the common ones are here.
package filetypes

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// Set has patterns for the last name of a path, as in [path.Match].
type Set []string

// Of returns the patterns of some types together. The error for an unknown type lists
// the known ones, and matches [fs.ErrInvalid].
func Of(types ...string) (Set, error) {
	var set Set
	known := table()
	for _, name := range types {
		patterns, found := known[name]
		if !found {
			return nil, unknownType(name)
		}
		set = append(set, strings.Fields(patterns)...)
	}
	return set, nil
}

// Has says whether the file at a path is of one of the set's types.
func (s Set) Has(file string) bool {
	name := path.Base(file)
	return slices.ContainsFunc(s, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the table's patterns are well formed
		return matched
	})
}

// Names lists the types in order.
func Names() []string { return slices.Sorted(maps.Keys(table())) }

type unknownType string

func (u unknownType) Error() string {
	return fmt.Sprintf("there is no file type %.70q: use a glob, or one of %s", string(u), strings.Join(Names(), ", "))
}

func (unknownType) Unwrap() error { return fs.ErrInvalid }
