package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/runs"
	"github.com/durafs/durafs/internal/localrun"
	"github.com/durafs/durafs/internal/rawtext"
)

// exitNotRun is the status of a run that durafs could not carry out.
const exitNotRun = 125

func (a *app) runCommand() *cobra.Command {
	var r localrun.Request
	var accepted, quiet bool
	cmd := &cobra.Command{
		Use:   "run [COMMAND...]",
		Short: "Run an agent, or any command, on a private copy of this folder",
		Long: `Run a command in a sandbox, on a private copy of the git repository that you are
in, or else of the working folder. The copy has ignored files and uncommitted
work too. Your folder does not change until you 'durafs apply' the run's work.
Put -- before the command. With no command, run your shell.

The copy is a branch, which --as names. A new one starts from the folder as it
is now. Give the same name again to go on with it, or to join it while it runs.

The command has your terminal, environment and tools. The rest of this machine
is read-only, and keys and cloud credentials are hidden. The network is on.
The folder's .durafs.toml can hold the flags that change this:

  [run]
  allow_read = ["~/.aws"]
  allow_write = ["~/notes"]
  allow_net = ["api.anthropic.com", "*.github.com"]
  no_net = false

The exit status is the command's, or 125 if durafs could not carry out the run.`,
		Example: `  durafs run --as fix-login -- claude
  durafs run --as fix-login -- npm test
  durafs run --no-net -- make`,
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if cmd.Flags().Changed("as") && r.Branch == "" {
			return usagef("--as is empty")
		}
		r.Branch = strings.TrimPrefix(r.Branch, here+":")
		r.Argv, r.Source = commandOf(args)
		r.Accept = func(opened []string) bool {
			return accepted || isTerminal(os.Stdin) && isTerminal(os.Stderr) &&
				confirm(fmt.Sprintf("This folder's %s lets commands:\n  %s\nAllow that?", api.ProjectConfig, strings.Join(opened, "\n  ")))
		}
		return a.run(ctx, r, quiet)
	})
	flags := cmd.Flags()
	flags.SetInterspersed(false) // the flags after the command's name are its own
	flags.StringVar(&r.Branch, "as", "", "the `NAME` of the branch (default a new one, try-N)")
	flags.StringArrayVar(&r.Flags.AllowRead, "allow-read", nil, "show this hidden `PATH`; may be repeated")
	flags.StringArrayVar(&r.Flags.AllowWrite, "allow-write", nil, "let the command change this `PATH` for real; may be repeated")
	flags.StringSliceVar(&r.Flags.AllowNet, "allow-net", nil, "let the command reach only this `DOMAIN`, or *.DOMAIN; may be repeated")
	flags.BoolVar(&r.Flags.NoNet, "no-net", false, "turn the network off")
	flags.BoolVar(&accepted, "accept-config", false, "accept the paths that .durafs.toml opens, without a question")
	flags.BoolVarP(&quiet, "quiet", "q", false, "do not print the branch's name and the next steps")
	cmd.MarkFlagsMutuallyExclusive("no-net", "allow-net")
	_ = cmd.RegisterFlagCompletionFunc("as", a.completeRepeating(a.runNames)) // which fails only for a flag that does not exist
	return cmd
}

// commandOf takes a single argument with a space in it as a line for sh, as exec does, unless it names a file.
func commandOf(args []string) (argv []string, source string) {
	if len(args) == 0 {
		args = []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")}
	}
	if _, err := os.Stat(args[0]); len(args) == 1 && err != nil && strings.ContainsAny(args[0], " \t\n") {
		return []string{"/bin/sh", "-c", args[0]}, args[0]
	}
	return args, sourceOf(args)
}

func (a *app) run(ctx context.Context, r localrun.Request, quiet bool) error {
	if name := os.Getenv("DURAFS_RUN"); name != "" {
		return usagef("this is already the run %s: start another from outside it", name)
	}
	daemon, err := a.daemon.ConnectHere(ctx)
	if err == nil {
		r.Home, err = a.daemon.Home()
	}
	if err == nil {
		r.Dir, err = a.realWorkingFolder()
	}
	if err != nil {
		return err
	}
	bar, shown, name := newProgress("copying this folder for the first time"), int64(-1), ""
	r.Child, r.Warn = runs.ChildCommand, a.warn
	r.Copying = func(done, total int64) {
		if shown < 0 {
			bar.Start(func() int64 { return total })
		}
		bar.Add(done - max(shown, 0))
		shown = done
	}
	r.Starting = func(s localrun.Start) {
		bar.finish()
		if name = shortName(r.Home, s.Branch); !quiet {
			a.sayStart(s)
		}
	}
	result, err := localrun.Run(ctx, daemon, r)
	bar.finish()
	if err != nil {
		a.report(err)
		return exitStatus(exitNotRun)
	}
	(&runView{app: a, workspace: here}).explain(result.RunRecord)
	if len(result.Refused) > 0 {
		a.say("the command was kept from " + strings.Join(result.Refused, ", ") + "; --allow-net admits more, and each request is in " + result.Log)
	}
	if !quiet && name != "" {
		a.say(fmt.Sprintf("next: durafs review %s, durafs apply %[1]s, or durafs discard %[1]s", rawtext.Name(name)))
	}
	return exitStatus(*result.Exit)
}

func (a *app) sayStart(s localrun.Start) {
	what := "going on with " + rawtext.Name(s.Branch) + ", a copy of "
	if s.Forked {
		what = rawtext.Name(s.Branch) + " is a new copy of "
	}
	if what += rawtext.Name(s.Project.Folder); s.Site != "" {
		what += ", at " + rawtext.Name(s.Site)
	}
	a.say(what)
	if s.Repository != "" {
		a.say("git's repository lies outside this folder, in " + rawtext.Name(s.Repository) + ", so the command can read it but cannot commit")
	}
}

func (a *app) realWorkingFolder() (string, error) {
	dir, err := a.absolute(".")
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
