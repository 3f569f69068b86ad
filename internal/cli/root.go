package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/connect"
	"github.com/durafs/durafs/internal/daemon"
	"github.com/durafs/durafs/internal/daemon/runs"
)

// The exit statuses.
const (
	exitDone      = 0
	exitFailed    = 1
	exitUsage     = 2
	exitConflicts = 3
)

// Run carries out a command line, and returns the exit status.
func Run(args []string) int {
	if len(args) > 1 && args[0] == runs.ChildCommand {
		daemon.Child(args[1:])
	}
	a := newApp()
	defer a.daemon.Close()
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(context.Background())
	if flushErr := a.out.Flush(); err == nil {
		err = flushErr
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errConflicts):
		return exitConflicts
	case errors.Is(err, errReported):
		return exitFailed
	case a.running && !errors.As(err, new(usageError)) && !errors.As(err, new(connect.UsageError)):
		a.report(err)
		return exitFailed
	}
	a.report(err)
	fmt.Fprintf(os.Stderr, "Usage: %s\nRun '%s --help' for more.\n", cmd.UseLine(), cmd.CommandPath())
	return exitUsage
}

// usageError is a fault in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported fails a command that has already said all there is to say.
var errReported = errors.New("failed")

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "durafs COMMAND",
		Short: "A durable workspace file system for AI agents",
		Long: `durafs runs agents on private copies of your folder, and lets you review, apply
and undo their work. It keeps the files in a workspace, which is one SQLite file
that survives crashes. You can also mount a workspace as a folder, branch it,
mirror it into a sandbox, and run code on it.

Most commands take a workspace, written WS, in one of these forms:

  .             the workspace that 'durafs run' has made for the folder you are in
  NAME          the file NAME.db in the home, which DURAFS_HOME chooses
  PATH.db       a workspace file anywhere else
  WS:BRANCH     a branch of it; without one, WS means the branch main
  WS@SNAPSHOT   a snapshot of it, which never changes

The files of one branch or snapshot are called a tree.

A command that writes makes the workspace if it is missing, and its changes are
on disk when it returns. The first command starts a background process, the
daemon, which exits when it has nothing left to do.

The exit status is 0 for success, 1 for a failure, 2 for wrong usage and 3 for
conflicts. 'durafs run' and 'durafs exec' pass on the status of what they ran.`,
		Example: `  durafs run --as fix-login -- claude
  durafs review fix-login
  durafs apply fix-login
  durafs mount demo ./work
  echo hello | durafs fs put demo notes/hello.txt
  durafs backup demo demo-backup.db
  durafs unmount ./work`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Agents", []*cobra.Command{a.runCommand(), a.branchesCommand(), a.reviewCommand(), a.applyCommand(), a.undoCommand(), a.redoCommand(), a.discardCommand(), a.uiCommand(), a.mcpCommand()}},
		{"Files", []*cobra.Command{a.mountCommand(), a.unmountCommand(), a.nfsCommand(), a.fsCommand(), a.importCommand(), a.exportCommand(), a.bucketCommand(), a.shareCommand()}},
		{"Sandboxes", []*cobra.Command{a.mirrorCommand(), a.syncCommand()}},
		{"History", []*cobra.Command{a.snapshotCommand(), a.forkCommand(), a.logCommand(), a.checkpointsCommand(), a.diffCommand(), a.restoreCommand(), a.mergeCommand(), a.undeleteCommand()}},
		{"Running code", []*cobra.Command{a.execCommand(), a.runsCommand(), a.attachCommand(), a.killCommand(), a.backendsCommand()}},
		{"Workspaces", []*cobra.Command{a.createCommand(), a.listCommand(), a.statusCommand(), a.labelCommand(), a.ttlCommand(), a.eventsCommand(), a.quotaCommand(), a.checkCommand(), a.gcCommand(), a.flushCommand(), a.pointsCommand(), a.recoverCommand(), a.backupCommand(), a.deleteCommand(), a.purgeCommand()}},
		{"Daemon", []*cobra.Command{a.serveCommand(), a.stopCommand(), a.tokenCommand(), a.doctorCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.PersistentFlags().StringVar(&a.daemon.Server, "server", "", "use the daemon at this `URL`, with the token in DURAFS_TOKEN (default DURAFS_SERVER)")
	root.SetVersionTemplate("durafs version {{.Version}} " + runtime.GOOS + "/" + runtime.GOARCH + "\n")
	a.addReplicatedFlag(root)
	needSubcommand(root)
	// Groups are runnable only to refuse, which earns them no line of usage.
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "{{if .Runnable}}", "{{if not .HasAvailableSubCommands}}", 1))
	return root
}

// needSubcommand makes a missing or misspelt command an error of usage, where
// cobra would print the help and succeed.
func needSubcommand(parent *cobra.Command) {
	parent.Args = cobra.ArbitraryArgs
	parent.DisableFlagsInUseLine = true
	parent.SuggestionsMinimumDistance = 2
	parent.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			cmd.SetOut(os.Stderr)
			return errors.Join(cmd.Help(), usagef("name a command"))
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return usagef("unknown command %q: did you mean %s?", args[0], strings.Join(near, " or "))
		}
		return usagef("unknown command %q", args[0])
	}
}

// action is the body of a command. Errors before it, which are cobra's, are
// errors of usage.
func (a *app) action(do func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.running = true
		return do(cmd.Context(), args)
	}
}

// arguments checks a command's arguments against the names on its Use line,
// where [NAME] is optional and NAME... repeats.
func arguments(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
		return fmt.Errorf("%s is missing", strings.TrimSuffix(names[len(args)], "..."))
	}
	if len(args) > len(names) && !strings.Contains(cmd.Use, "...") {
		return fmt.Errorf("unexpected argument %q", args[len(names)])
	}
	for i, arg := range args {
		// Most often an unset shell variable, which must not come to mean "here".
		if name := strings.Trim(names[min(i, len(names)-1)], "[]."); arg == "" && name != "PATTERN" {
			return fmt.Errorf("%s is empty", name)
		}
	}
	return nil
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
