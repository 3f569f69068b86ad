package shell

import (
	"context"
	"errors"
	"fmt"

	"github.com/ewhauser/gbash"
	"github.com/ewhauser/gbash/commands"
)

// fallBack runs gbash's own tool of a name, and returns its exit status.
func fallBack(ctx context.Context, inv *commands.Invocation, name string) int {
	cmd, _ := gbash.DefaultRegistry().Lookup(name)
	err := commands.RunCommand(ctx, cmd, inv)
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[*commands.ExitError](err)
	if !ok {
		fmt.Fprintf(inv.Stderr, "%s: %v\n", name, err)
		return 2
	}
	return exit.Code
}
