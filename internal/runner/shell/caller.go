package shell

import (
	"context"
	"io/fs"
	"strconv"
	"sync/atomic"

	"github.com/ewhauser/gbash/commands"
)

// A caller is who uses the namespace. It travels in the context, and stands for a process's own state.
type caller struct {
	// name and inv are a tool's. For a shell, they are zero.
	name string
	inv  *commands.Invocation
	// layingOut is set while gbash prepares to start a shell or a tool's child. It then makes HOME and each
	// folder of PATH, and fills those with command stubs, which must not happen to the workspace. Its next
	// step is a Realpath, which clears this.
	layingOut atomic.Bool
}

type callerKey struct{}

func (c *caller) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

func callerOf(ctx context.Context) *caller {
	if c, ok := ctx.Value(callerKey{}).(*caller); ok {
		return c
	}
	return &caller{}
}

func startingShell(ctx context.Context) context.Context {
	c := &caller{}
	c.layingOut.Store(true)
	return c.in(ctx)
}

// mask takes the umask off a new file's mode, which many of gbash's tools leave to the kernel. Its shell does not.
func (c *caller) mask(perm fs.FileMode) fs.FileMode {
	if c.inv == nil {
		return perm
	}
	umask, err := strconv.ParseUint(c.inv.Env["GBASH_UMASK"], 8, 9)
	if err != nil {
		umask = 0o022
	}
	return perm &^ fs.FileMode(umask)
}
