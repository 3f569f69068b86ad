package child

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/allownet"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
)

// process is a child, as the daemon has it.
type process struct {
	cmd *exec.Cmd
	// ends has the daemon's end of each of the child's descriptors, from fdSocket on.
	ends   []*os.File
	crash  opening
	exited chan struct{}
}

// opening keeps the start of what is written to it.
type opening struct{ text []byte }

func (o *opening) Write(p []byte) (int, error) {
	o.text = append(o.text, p[:min(len(p), 1024-len(o.text))]...)
	return len(p), nil
}

func spawn(argv []string) (_ *process, err error) {
	p := &process{cmd: exec.Command(argv[0], argv[1:]...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stderr = "/", []string{}, &p.crash
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a terminal's signals are for the daemon
	defer func() {
		if closeAll(p.cmd.ExtraFiles); err != nil {
			closeAll(p.ends)
			err = fmt.Errorf("cannot start the interpreter: %w", err)
		}
	}()
	for fd := fdSocket; fd <= fdNetwork; fd++ {
		var ours, theirs *os.File
		switch fd {
		case fdSocket, fdNetwork:
			ours, theirs, err = socketPair()
		case fdStdin:
			theirs, ours, err = os.Pipe()
		default:
			ours, theirs, err = os.Pipe()
		}
		if err != nil {
			return nil, err
		}
		p.ends, p.cmd.ExtraFiles = append(p.ends, ours), append(p.cmd.ExtraFiles, theirs)
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait()
	}()
	return p, nil
}

func socketPair() (a, b *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "child"), os.NewFile(uintptr(fds[1]), "daemon"), nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

func (p *process) end(fd int) *os.File { return p.ends[fd-fdSocket] }

func (p *process) kill() { _ = p.cmd.Process.Kill() }

// yield lets the daemon's requests go first when the CPUs are busy. Linux may schedule each session as a whole, and
// then heeds only the session's own nice value. Where either cannot be set, the run is merely less polite.
func (p *process) yield() {
	const nice = 10
	pid := p.cmd.Process.Pid
	_ = syscall.Setpriority(syscall.PRIO_PGRP, pid, nice)
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/autogroup", pid), fmt.Append(nil, nice), 0)
}

func (p *process) discard() {
	p.kill()
	closeAll(p.ends)
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) run(ctx context.Context, view *billyfs.FS, job runner.Job, memory int64, allowed allownet.List) (outcome runner.Outcome, err error) {
	defer p.discard()
	defer context.AfterFunc(ctx, p.kill)()
	if len(allowed) > 0 {
		stop, err := serveNetwork(p.end(fdNetwork), allowed)
		if err != nil {
			return outcome, fmt.Errorf("cannot give the interpreter its network: %w", err)
		}
		defer stop()
	}
	go func() {
		_, _ = io.Copy(p.end(fdStdin), job.Stdin)
		_ = p.end(fdStdin).Close()
	}()
	var output sync.WaitGroup
	for fd, to := range map[int]io.Writer{fdStdout: job.Stdout, fdStderr: job.Stderr} {
		output.Go(func() {
			_, _ = io.Copy(to, p.end(fd))
			_ = p.end(fd).Close()
		})
	}
	if job.Yield {
		p.yield()
	}
	s := start{Input: job.Input, Memory: memory, Network: len(allowed) > 0}
	for _, pair := range job.Env {
		s.Env = append(s.Env, rawtext.String(pair))
	}
	w := newWire(p.end(fdSocket), maxResult)
	if err = w.send(s, []byte(job.Source)); err == nil {
		outcome, err = serve(w, view)
	}
	p.kill()
	output.Wait()
	switch {
	case err == nil, errors.As(err, new(failure)):
		return outcome, err
	case ctx.Err() != nil:
		return outcome, context.Cause(ctx)
	}
	return outcome, p.causeOfDeath(err)
}

func (p *process) causeOfDeath(lost error) error {
	<-p.exited
	first, _, _ := bytes.Cut(bytes.TrimSpace(p.crash.text), []byte("\n"))
	switch {
	case p.cmd.ProcessState.ExitCode() == exitMemory,
		bytes.Contains(p.crash.text, []byte("out of memory")), bytes.Contains(p.crash.text, []byte("cannot allocate memory")):
		return runner.ErrMemory
	case len(first) > 0:
		return fmt.Errorf("the interpreter crashed: %s", first)
	}
	return fmt.Errorf("the interpreter was lost (%v): %w", p.cmd.ProcessState, lost)
}
