package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

// exitStatus is that of a run, about which all has been said.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func (a *app) execCommand() *cobra.Command {
	var r api.RunRequest
	var input, key string
	var env []string
	var detach, noStdin, terminal bool
	cmd := &cobra.Command{
		Use:   "exec WS SOURCE...",
		Short: "Run a command, a shell script or JavaScript on a workspace",
		Long: `Run SOURCE in the root folder of a workspace, and return once its changes are on
disk. Put -- before SOURCE. A single argument is taken as source code. Several
arguments are taken as a command and its arguments, and no shell expands them.

A backend runs the code, and decides what SOURCE means:

  native   a command for sh -c, with real programs in a sandbox (the default);
           --shell bash runs it with bash
  shell    a script for the built-in bash and its text tools
  js       a JavaScript module, which can import node:fs/promises

With -t, the run has a terminal, which gets all your keys, Ctrl-C included. To
leave it running, type ~. at the start of a line. 'durafs attach' joins it again.

The exit status is that of the code, except in these cases:

  3     the run's changes conflict with others
  124   the run timed out
  125   durafs could not carry out the run
  130   the run was cancelled
  137   the run went past a limit of its backend`,
		Example: `  durafs exec demo -- 'go test ./... 2>&1 | tail'
  durafs exec demo -t -- bash
  durafs exec demo --backend shell --atomic -- 'sed -i s/old/new/ *.md'
  durafs exec demo --backend js --input '{"n":2}' -- 'export default ({n}) => n * 21'`,
		Args:              sourceArguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		r.Source = rawtext.String(sourceOf(args[1:]))
		if cmd.Flags().Changed("input") {
			r.Input = json.RawMessage(input)
			if !json.Valid(r.Input) {
				return usagef(`--input must be JSON, such as '{"name":"value"}'`)
			}
		}
		if cmd.Flags().Changed("timeout") && r.Timeout.Duration <= 0 {
			return usagef("--timeout must be above 0")
		}
		for _, pair := range env {
			r.Env = append(r.Env, rawtext.String(pair))
		}
		if terminal {
			askForTerminal(&r)
		}
		r.OpenStdin = !terminal && !detach && !noStdin && hasInput(os.Stdin)
		if ctx = client.WithIdempotencyKey(ctx, key); key != "" && r.OpenStdin {
			// All that a retry must repeat goes in the request, which refuses too much.
			stdin, err := io.ReadAll(io.LimitReader(os.Stdin, api.MaxJSONBody))
			if err != nil {
				return err
			}
			r.Stdin, r.OpenStdin = rawtext.String(stdin), false
		}
		ws, err := a.workspace(ctx, args[0])
		if err != nil {
			return err
		}
		if detach {
			return a.printStarted(ws.Start(ctx, r))
		}
		if terminal {
			return seat{view: &runView{app: a, workspace: args[0]}, ws: ws, owner: true, input: !noStdin}.execute(ctx, r)
		}
		return a.exec(ctx, ws, args[0], r)
	})
	cmd.Flags().StringVar(&r.Backend, "backend", "", "the `ID` of the backend to use; 'durafs backends' lists them")
	cmd.Flags().StringVar(&r.Shell, "shell", "", "the `shell` of a native backend: sh or bash (default sh)")
	cmd.Flags().StringVarP((*string)(&r.Dir), "dir", "C", "", "work in this `folder` of the workspace")
	completeFlag(cmd, "shell", api.ShellSh, api.ShellBash)
	cmd.Flags().DurationVar(&r.Timeout.Duration, "timeout", 0, "end the run after this `duration`, such as 30s; it cannot exceed the backend's timeout")
	cmd.Flags().BoolVar(&r.Atomic, "atomic", false, "run on a new branch, and merge that back only if the code succeeds")
	cmd.Flags().StringVar(&input, "input", "", "pass this `JSON` to the function that a js module exports as its default")
	cmd.Flags().StringArrayVarP(&env, "env", "e", nil, "set an environment variable, as `NAME=VALUE`; may be repeated")
	cmd.Flags().BoolVarP(&detach, "detach", "d", false, "print the run's id and return at once; the run gets no standard input")
	cmd.Flags().StringVar(&key, "idempotency-key", "", "start no second run if the command is repeated with this `key`, but follow the first")
	cmd.Flags().BoolVarP(&noStdin, "no-stdin", "n", false, "do not pass on standard input")
	cmd.Flags().BoolVarP(&terminal, "terminal", "t", false, "give a native run a terminal, for a shell or an editor")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if strings.HasPrefix(err.Error(), "unknown") {
			return fmt.Errorf("%w: if it is the command's, put -- before the command", err)
		}
		return err
	})
	return a.addJSONFlag(cmd)
}

// sourceArguments lets a command's own arguments be empty.
func sourceArguments(cmd *cobra.Command, args []string) error {
	return arguments(cmd, args[:min(len(args), 2)])
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

func sourceOf(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	var quoted []string
	for _, arg := range args {
		if !plainWord.MatchString(arg) {
			arg = rawtext.ShellWord(arg)
		}
		quoted = append(quoted, arg)
	}
	return strings.Join(quoted, " ")
}

// hasInput is false for a terminal and for /dev/null.
func hasInput(f *os.File) bool {
	info, err := f.Stat()
	null, _ := os.Stat(os.DevNull)
	return err == nil && !isTerminal(f) && !os.SameFile(info, null)
}

func (a *app) printStarted(run api.RunRecord, err error) error {
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(run)
	}
	a.printf("%d\n", run.ID)
	return nil
}

// exec kills the run at a signal, or when nobody reads its output, and still waits for its end.
func (a *app) exec(ctx context.Context, ws client.Workspace, name string, r api.RunRequest) error {
	interrupted, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	context.AfterFunc(interrupted, func() { signal.Reset(os.Interrupt) }) // a second one ends this command alone
	view := &runView{app: a, workspace: name}
	out, stderr := view.output(), new(lastBytes)
	out.Stderr = io.MultiWriter(out.Stderr, stderr)
	var stdin io.Reader
	if r.OpenStdin {
		stdin = os.Stdin
	}
	record, err := ws.Exec(interrupted, r, stdin, out)
	if record.Exit != nil && errors.Is(err, context.Canceled) {
		err = nil // the record says what the signal has done
	}
	if r.Shell == "" && !a.json && api.NeedsBash(string(*stderr)) {
		a.say("this ran in sh: for bash's syntax, add --shell bash")
	}
	return view.conclude(record, err)
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (b *lastBytes) Write(data []byte) (int, error) {
	const kept = 4 << 10
	*b = append(*b, data[max(len(data)-kept, 0):]...)
	*b = (*b)[max(len(*b)-kept, 0):]
	return len(data), nil
}
