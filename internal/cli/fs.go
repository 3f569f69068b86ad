package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/api"
)

func (a *app) fsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fs COMMAND",
		Short: "Work on a workspace's files without a mount",
		Long: `Work on a workspace's files, whether or not it is mounted. Paths start at the
workspace's root folder. When a command returns, its change is on disk and shows
in every mount.`,
		Example: `  echo hello | durafs fs put demo notes/hello.txt
  durafs fs cat demo notes/hello.txt`,
	}
	cmd.AddCommand(
		a.lsCommand(), a.catCommand(), a.putCommand(), a.editCommand(), a.statCommand(), a.mkdirCommand(),
		a.appendCommand(), a.cpCommand(), a.lnCommand(), a.chmodCommand(), a.touchCommand(),
		a.mvCommand(), a.rmCommand(), a.findCommand(), a.grepCommand(),
	)
	needSubcommand(cmd)
	return cmd
}

// eachPath goes on past a path that fails, as rm and cat do, unless the next
// would fail in the same way.
func (a *app) eachPath(paths []string, do func(path string) error) error {
	var outcome error
	for _, path := range paths {
		err := do(path)
		switch code := api.CodeOf(err); {
		case err == nil:
		case !errors.As(err, new(*api.Error)), code == api.CodeNoWorkspace, code == api.CodeLocked, code == api.CodeStopping,
			code == api.CodeOwned, code == api.CodeUnavailable:
			return err
		default:
			a.report(err)
			outcome = errReported
		}
	}
	return outcome
}

// optionalPath is the root unless there is an argument.
func optionalPath(args []string) string {
	if len(args) == 0 {
		return "/"
	}
	return args[0]
}
