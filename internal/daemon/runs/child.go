package runs

import (
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/runner/child"
	"github.com/durafs/durafs/internal/runner/js"
	"github.com/durafs/durafs/internal/runner/native"
	"github.com/durafs/durafs/internal/runner/shell"
)

// ChildCommand starts the command line of a process that runs code for the daemon.
const ChildCommand = "__child"

// Child is such a process. It does not return.
func Child(args []string) {
	switch args[0] {
	case runner.Shell:
		child.Main(shell.Prepare)
	case runner.JS:
		child.Main(js.Prepare)
	case native.SessionChild:
		native.SessionMain()
	}
	native.Main(args[1:])
}
