package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/ewhauser/gbash"
	"github.com/ewhauser/gbash/commands"
)

func newRegistry(files *namespace) *commands.Registry {
	processes := newProcesses()
	stock := gbash.DefaultRegistry()
	var tools []commands.Command
	for _, name := range stock.Names() {
		run := mend(stock, name)
		if name == "kill" {
			run = processes.mendKill(run)
		}
		tools = append(tools, tool{name, run, processes})
	}
	tools = append(tools, tool{"jobs", listJobs, processes})
	for name, main := range programs() {
		tools = append(tools, tool{name, files.command(name, main), processes})
	}
	return commands.NewRegistry(tools...)
}

// A tool is one of gbash's commands, made to act as a process does: its children's output streams, and it
// fails aloud, and alone.
type tool struct {
	name      string
	run       commands.CommandFunc
	processes *processes
}

func (t tool) Name() string { return t.name }

// Run also ends the tool's shell if a signal would have: its own, or SIGPIPE for echo, which is a builtin in bash.
func (t tool) Run(ctx context.Context, inv *commands.Invocation) (err error) {
	call := callOf(ctx)
	ctx, leave := t.processes.enter(ctx, call)
	defer leave()
	if ctx.Err() == nil {
		err = t.runAlone(ctx, inv)
	}
	if signal, killed := context.Cause(ctx).(signalled); killed { //nolint:errorlint // nothing wraps it
		call.shell.exit()
		return &commands.ExitError{Code: signal.status()}
	}
	if errors.Is(err, io.ErrClosedPipe) {
		if t.name == "echo" {
			call.shell.exit()
		}
		return &commands.ExitError{Code: signalled(syscall.SIGPIPE).status()}
	}
	return cmp.Or(err, ctx.Err())
}

func (t tool) runAlone(ctx context.Context, inv *commands.Invocation) error {
	c := &caller{name: t.name, inv: inv}
	ctx = c.in(ctx)
	// echo writes once, so that jobs can append lines to one file.
	stdout := &output{ctx: ctx, w: inv.Stdout, live: t.name != "echo"}
	stderr := &messages{w: inv.Stderr, stdout: stdout}
	streamChildren(inv, stdout)
	inv.Stdout, inv.Stderr = stdout, stderr
	if slices.ContainsFunc(inv.Args, func(arg string) bool { return strings.Contains(arg, "..") }) {
		// gbash takes ".." off the path that cd was given, which is the wrong folder if that was a symlink.
		if dir, err := inv.FS.Realpath(ctx, inv.Cwd); err == nil && inv.FS.Chdir(dir) == nil {
			inv.Cwd = dir
		}
	}

	err := t.run(ctx, inv)
	if err = cmp.Or(stdout.Flush(), err); err == nil || ctx.Err() != nil || errors.Is(err, io.ErrClosedPipe) {
		return err
	}
	return report(t.name, err, stderr)
}

// report says why a tool failed, unless it has, or gbash will. gbash ends the whole script for any error but an
// ExitError, and prints the cause of few of those.
func report(name string, err error, stderr *messages) *commands.ExitError {
	exit := &commands.ExitError{Code: 1, Err: err}
	if slices.Contains([]string{"grep", "egrep", "fgrep", "rg", "diff", "cmp"}, name) { // for these, 1 is an answer
		exit.Code = 2
	}
	errors.As(err, &exit)
	if _, printed := commands.DiagnosticMessage(err); !printed && exit.Err != nil && !stderr.used.Load() {
		if failure := (*osError)(nil); errors.As(err, &failure) {
			err = fmt.Errorf("%s: %w", failure.cause.Path, failure)
		}
		fmt.Fprintf(stderr, "%s: %v\n", name, err)
	}
	return exit
}

// streamChildren gives the children of bash, env, xargs and the like their parent's output, which gbash would
// gather in memory, and cut short.
func streamChildren(inv *commands.Invocation, own *output) {
	exec := inv.Exec
	var mu sync.Mutex
	stdout, stderr := locked{inv.Stdout, &mu}, locked{inv.Stderr, &mu}
	inv.Exec = func(ctx context.Context, req *commands.ExecutionRequest) (*commands.ExecutionResult, error) {
		_ = own.Flush() // the error is kept
		child := *req
		if child.Stdout == nil || child.Stdout == inv.Stdout {
			child.Stdout = stdout
		}
		if child.Stderr == nil || child.Stderr == inv.Stderr {
			child.Stderr = stderr
		}
		result, err := exec(startingShell(ctx), &child)
		if result != nil {
			result.Stdout, result.Stderr = "", ""
		}
		return result, err
	}
	inv.Interact = func(context.Context, *commands.InteractiveRequest) (*commands.InteractiveResult, error) {
		return nil, errors.New("a run has no terminal: leave out -i")
	}
}
