// Package compare has the shell backend's diff, cmp and patch, which follow GNU's.
//
//	hunk.go           a hunk, and how each format prints one
//	input.go          reading two files in step
//	diff.go           diff's options
//	diff_files.go     which files diff compares, and what it says of the rest
//	diff_lines.go     the changes between two texts, and their hunks
//	diff_match.go     which lines of one text match which of the other
//	diff_columns.go   diff -y
//	diff_template.go  diff --line-format and its kin
//	cmp.go            cmp
//	patch.go          patch's options
//	patch_headers.go  reading what a patch says of each file
//	patch_hunks.go    reading its hunks
//	patch_target.go   choosing the file to patch
//	patch_apply.go    finding each hunk's place in it
//	patch_save.go     writing the result, backups and rejects
package compare

import "github.com/durafs/durafs/internal/runner/shell/program"

// The exit statuses of all three tools. For patch, differ means that some hunks were not applied.
const (
	same = iota
	differ
	trouble
)

// Programs returns the package's tools, by name.
func Programs() map[string]program.Main {
	return map[string]program.Main{"diff": diffMain, "cmp": cmpMain, "patch": patchMain}
}
