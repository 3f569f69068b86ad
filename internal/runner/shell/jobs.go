package shell

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"syscall"
)

// processes lets a signal reach the tools of a job, as a kernel's table of processes does.
type processes struct {
	mu sync.Mutex // guards all
	// running has a function that ends each running tool, and killed the signal that ended a shell.
	running map[*member]context.CancelCauseFunc
	killed  map[uintptr]signalled
	// killedJobs is killed, by the value of jobVariable.
	killedJobs map[string]signalled
	// dead keeps the killed shells from the collector, so that their ids stay theirs.
	dead []interpreter
}

// A member says whose a running tool is.
type member struct {
	shell uintptr
	job   string
}

// signalled is why a killed tool's context ended.
type signalled int

func (s signalled) Error() string { return "ended by signal " + strconv.Itoa(int(s)) }
func (s signalled) status() int   { return 128 + int(s) }

func newProcesses() *processes {
	return &processes{
		running: map[*member]context.CancelCauseFunc{},
		killed:  map[uintptr]signalled{}, killedJobs: map[string]signalled{},
	}
}

// enter returns the context for a tool, which ends if its shell or its job is killed, or has been.
func (ps *processes) enter(ctx context.Context, c call) (_ context.Context, leave func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	m := &member{c.shell.id(), c.vars.Get(jobVariable).String()}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if signal := max(ps.killed[m.shell], ps.killedJobs[m.job]); signal != 0 {
		cancel(signal)
	}
	ps.running[m] = cancel
	return ctx, func() {
		ps.mu.Lock()
		defer ps.mu.Unlock()
		delete(ps.running, m)
		// A shell that has taken its signal exits, but its EXIT trap may run tools.
		if signal := ps.killed[m.shell]; signal != signalled(syscall.SIGKILL) && errors.Is(context.Cause(ctx), signal) {
			delete(ps.killed, m.shell)
			delete(ps.killedJobs, strconv.Itoa(c.shell.pid()))
		}
	}
}

// kill ends the tools of a shell and of its subshells, now and from now on.
func (ps *processes) kill(sh interpreter, signal signalled) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	job := strconv.Itoa(sh.pid())
	ps.killed[sh.id()], ps.killedJobs[job] = signal, signal
	ps.dead = append(ps.dead, sh)
	for m, cancel := range ps.running {
		if m.shell == sh.id() || m.job == job {
			cancel(signal)
		}
	}
}
