package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	opts := mcp.Options{Umask: a.umask, Version: version()}
	cmd := &cobra.Command{
		Use:   "mcp WS",
		Short: "Give an agent a workspace, as MCP tools",
		Long: `Give an agent tools for a workspace, over the Model Context Protocol (MCP) on
standard input and output. You do not run this yourself: you tell the agent's
program to start it. The tools are read, write, edit, ls, find, grep, delete,
exec, job, snapshot, diff, restore and undo. They need no mount, and also work
while the workspace is mounted.

With --read-only, or on a snapshot, no tool can write. The exec tool can then
use only backends that are read-only themselves.`,
		Example: `  durafs mcp demo
  durafs mcp demo:try --backend native --shell bash
  durafs mcp demo --read-only`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.action(func(ctx context.Context, args []string) (err error) {
			if opts.Shell != api.ShellSh && opts.Shell != api.ShellBash {
				return usagef("--shell takes sh or bash, not %q", opts.Shell)
			}
			if opts.Ref, err = a.parseRef(args[0]); err != nil {
				return err
			}
			if opts.Connect, err = a.daemon.Reconnecting(ctx); err != nil {
				return err
			}
			if isTerminal(os.Stdin) {
				a.say("this command is for an MCP host to start: end it with Ctrl-D")
			}
			// Its runs must be killed before it goes. SIGPIPE is no reason to go, since a
			// lost daemon's socket raises it too; and if it were ignored, a new daemon would inherit that.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return mcp.ServeStdio(ctx, opts, a.warn)
		}),
	}
	cmd.Flags().BoolVar(&opts.ReadOnly, "read-only", false, "offer no tool that writes")
	cmd.Flags().StringSliceVar(&opts.Backends, "backend", nil, "let exec use the backend with this `ID`; may be repeated, and the first is the default; '' offers no exec (default shell,js)")
	cmd.Flags().StringVar(&opts.Shell, "shell", api.ShellSh, "the `shell` in which exec runs a native command, unless the agent names one: sh or bash")
	completeFlag(cmd, "shell", api.ShellSh, api.ShellBash)
	return cmd
}
