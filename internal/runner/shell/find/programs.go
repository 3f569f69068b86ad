// Package find has the shell backend's find, xargs and tree.
//
// find.go walks, and an entry (entry.go) is what it meets. expression.go reads the operators of an expression,
// tests.go and times.go its tests, and actions.go and printf.go its actions. xargs.go runs the commands for the
// items that xargs_input.go reads, as xargs_options.go says. tree.go gathers what tree_print.go draws.
package find

import "github.com/durafs/durafs/internal/runner/shell/program"

// Programs returns the package's tools, by name.
func Programs() map[string]program.Main {
	return map[string]program.Main{"find": find, "xargs": xargs, "tree": tree}
}
