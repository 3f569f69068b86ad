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
	exit := &commands.ExitError{Code: 2, Err: err}
	errors.As(err, &exit)
	if _, printed := commands.DiagnosticMessage(err); !printed && exit.Err != nil {
		fmt.Fprintf(inv.Stderr, "%s: %v\n", name, err)
	}
	return exit.Code
}
