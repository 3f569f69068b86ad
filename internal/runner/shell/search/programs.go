// Package search has the shell backend's grep and rg, on one engine.
//
// walk.go finds the files, lines.go cuts each into lines and matches them with a pattern (pattern.go), engine.go
// chooses among the lines, and printer.go and printer_line.go print those. options.go helps to declare options.
// grep.go and grep_options.go are GNU's grep. rg.go and rg_options.go are ripgrep, with its patterns in rg_pattern.go,
// its choice of files in rg_filter.go and rg_ignore.go, and its --json in rg_json.go.
package search

import "github.com/durafs/durafs/internal/runner/shell/program"

// Programs returns the package's tools, by name.
func Programs() map[string]program.Main {
	return map[string]program.Main{"grep": grepWith(), "egrep": grepWith("-E"), "fgrep": grepWith("-F"), "rg": ripgrep}
}
