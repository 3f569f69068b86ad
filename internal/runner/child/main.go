package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
)

// Main is the child process. It does not return.
func Main(prepare Interpreter) {
	if err := runOne(prepare); err != nil && !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runOne(prepare Interpreter) error {
	parent := os.Getppid()
	time.Local = time.UTC // the host's zone is not the workspace's business
	resident, err := confine()
	if err != nil {
		return err
	}
	run, err := prepare()
	if err != nil {
		return err
	}
	files := &client{wire: newWire(os.NewFile(fdSocket, "daemon"), noLimit)}
	var s start
	source, err := files.wire.receive(&s)
	if err != nil {
		return err
	}
	if err := limitMemory(s.Memory); err != nil {
		return err
	}
	debug.SetMemoryLimit(s.Memory / 4 * 3) // so that garbage does not count
	go watch(parent, resident, s.Memory)

	stdout, stderr := os.NewFile(fdStdout, "stdout"), os.NewFile(fdStderr, "stderr")
	job := runner.Job{Source: string(source), Input: s.Input, Stdin: os.NewFile(fdStdin, "stdin"), Stdout: stdout, Stderr: stderr}
	for _, pair := range s.Env {
		job.Env = append(job.Env, string(pair))
	}
	outcome, err := run(Task{Job: job, Files: files, Network: newNetClient(s.Network), Memory: s.Memory})
	_, _ = stdout.Close(), stderr.Close() // the daemon need not wait for the process to end

	files.mu.Lock()
	return files.wire.send(exitOf(outcome, err))
}

func exitOf(outcome runner.Outcome, err error) (request, []byte) {
	switch {
	case errors.Is(err, runner.ErrMemory):
		err = runner.ErrMemory
	case err == nil && len(outcome.Result) > maxResult:
		err = fmt.Errorf("the result is larger than %d MiB: write it to a file", maxResult>>20)
	case err == nil:
		return request{Op: opExit, N: int64(outcome.Exit)}, outcome.Result
	}
	return request{Op: opExit, Path: rawtext.String(fmt.Sprintf("%.2000s", err))}, nil
}

// watch ends the process when it has too much memory, or the daemon has gone.
func watch(parent int, resident func() int64, limit int64) {
	for range time.Tick(10 * time.Millisecond) {
		if resident() > limit {
			os.Exit(exitMemory)
		}
		if os.Getppid() != parent {
			os.Exit(1)
		}
	}
}
