// Package shell runs bash scripts straight on a workspace, with gbash as the shell and most of coreutils.
//
// gbash is young, so nothing else imports it, and this package stands on all sides of it:
//
//   - namespace.go is the file system beneath it, made of the volumes in volume.go.
//   - tool.go wraps each command, so that it acts as a process does.
//   - process.go runs the tools that we have written ourselves. They are in the packages below this one, and know
//     only package program.
//   - mend.go and operands.go correct or refuse a call that one of gbash's tools would get wrong, and rewrite.go and
//     globstar.go do that for its shell.
//   - kill.go and jobs.go end a job, through interpreter.go.
//
// testdata/corpus compares the whole with real bash and the real tools.
package shell

import (
	"context"
	"fmt"
	"os"
	"strings"
	_ "time/tzdata" // for TZ, since a run cannot read the host's zones

	"github.com/ewhauser/gbash"
	gbfs "github.com/ewhauser/gbash/fs"
	"github.com/ewhauser/gbash/policy"
	"github.com/ewhauser/gbash/shell/syntax"

	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/runner/child"
)

const home = "/home/agent"

// Prepare is the child.Interpreter of the shell backend.
func Prepare() (func(child.Task) (runner.Outcome, error), error) {
	files, err := newNamespace()
	if err != nil {
		return nil, fmt.Errorf("lay out the shell's folders: %w", err)
	}
	session, err := newSession(files)
	if err != nil {
		return nil, fmt.Errorf("start the shell: %w", err)
	}
	// gbash builds much on first use. Until a task comes, the workspace is an empty folder in memory.
	if _, err := session.Exec(context.Background(), &gbash.ExecutionRequest{Script: "echo | true"}); err != nil {
		return nil, fmt.Errorf("warm the shell: %w", err)
	}
	return func(task child.Task) (runner.Outcome, error) {
		files.mount(task)
		return run(session, task.Job)
	}, nil
}

func newSession(files *namespace) (*gbash.Session, error) {
	factory := gbfs.FactoryFunc(func(context.Context) (gbfs.FileSystem, error) { return files, nil })
	runtime, err := gbash.New(
		gbash.WithFileSystem(gbash.CustomFileSystem(factory, runner.Root)),
		gbash.WithRegistry(newRegistry(files)),
		gbash.WithAnalysisObserver(&rewriter{done: map[*syntax.Stmt]bool{}}),
		gbash.WithBaseEnv(map[string]string{"HOME": home, "LANG": "C.UTF-8", "SHELL": "/bin/bash", "BASH_VERSINFO": "5"}),
		gbash.WithPolicy(policy.NewStatic(&policy.Config{
			SymlinkMode: policy.SymlinkFollow,
			// Zero is no limit. These two bound only a copy of the output that gbash keeps, and we do not read.
			Limits: policy.Limits{MaxStdoutBytes: 1, MaxStderrBytes: 1},
		})),
	)
	if err != nil {
		return nil, err
	}
	return runtime.NewSession(context.Background())
}

func run(session *gbash.Session, job runner.Job) (runner.Outcome, error) {
	env := make(map[string]string, len(job.Env))
	for _, pair := range job.Env {
		key, value, _ := strings.Cut(pair, "=")
		env[key] = value
	}
	result, err := session.Exec(startingShell(context.Background()), &gbash.ExecutionRequest{
		Name: "bash", Script: job.Source, Env: env,
		Stdin: newRunInput(job.Stdin.(*os.File)), Stdout: job.Stdout, Stderr: job.Stderr,
	})
	if result == nil {
		return runner.Outcome{}, fmt.Errorf("start the script: %w", err)
	}
	if err != nil { // gbash gave up on the script, which is the script's failure
		fmt.Fprintf(job.Stderr, "bash: %v\n", err)
	}
	drain()
	return runner.Outcome{Exit: result.ExitCode}, nil
}
