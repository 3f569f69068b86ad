// Package jq has tools of the shell backend.
package jq

import "github.com/durafs/durafs/internal/runner/shell/program"

// Programs returns the package's tools, by name.
func Programs() map[string]program.Main { return nil }
