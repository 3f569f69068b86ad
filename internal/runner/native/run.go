package native

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/durafs/durafs/internal/runner"
)

// A plan says how a mechanism starts one run.
type plan struct {
	// argv is the supervisor's.
	argv []string
	// inputs are for it to read, on the descriptors from inputFD on.
	inputs [][]byte
	// workspace and temp are the folders as the command sees them.
	workspace, temp string
	// cache is where it sees Policy.Cache, if that is not at its own path.
	cache string
	// env is what the command needs beside the usual defaults.
	env []string
	// namespaced means that the launcher is the first process of a PID namespace,
	// which ends with it, and that temp is a tmpfs there. Otherwise the supervisor
	// is Main, which ends the run when its input closes, and temp is the host's.
	namespaced bool
	// restrict, if set, changes the thread that starts the supervisor.
	restrict func() error
	// prepare, if set, is given the launcher's process before that gets its script.
	prepare func(pid int) error
}

// launched is what a supervisor writes to infoFD, in the form of bwrap's --info-fd.
type launched struct {
	PID int `json:"child-pid"`
}

func (s *Sandbox) run(ctx context.Context, m mechanism, dir string, p Policy, job runner.Job) (exit int, err error) {
	if err := cmp.Or(context.Cause(ctx), checkJob(job)); err != nil {
		return 0, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return 0, err
	}
	dir = filepath.Join(resolve(filepath.Dir(dir), dir), filepath.Base(dir))
	if p.Cache != "" {
		if err := os.MkdirAll(p.Cache, 0o700); err != nil {
			return 0, err
		}
	}
	var tty *terminal
	if job.Terminal != nil {
		if tty, err = openTerminal(job.Terminal); err != nil {
			return 0, err
		}
		defer tty.close()
		p.terminal = tty.devices()
	}
	v, err := newView(dir, p, s.opts.Temp)
	if err != nil {
		return 0, err
	}
	pl, err := m.plan(dir, p, v)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", m.name(), err)
	}
	if p.Cache != "" {
		pl.env = append(pl.env, CacheEnv(cmp.Or(pl.cache, p.Cache))...)
	}
	if !pl.namespaced {
		defer func() { err = cmp.Or(err, removeTemp(pl.temp)) }()
	}
	r := &run{name: m.name(), dir: dir, all: &s.runs, plan: pl, job: job, terminal: tty, script: script(pl, v, job), limits: limits{p.Memory, s.maxProcesses}}
	err = onThread(pl.restrict, func() error { return r.do(ctx) })
	return r.exit, err
}

// run is one command in progress.
type run struct {
	name   string
	dir    string
	all    *sync.Map // Sandbox.runs
	plan   *plan
	job    runner.Job
	script string
	limits limits
	// terminal is nil unless the job has one.
	terminal *terminal

	pipes pipes
	// report is the supervisor's standard error.
	report prefix
	exit   int
}

func (r *run) do(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd := exec.Command(r.plan.argv[0], r.plan.argv[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	beginInput, script, info := r.connect(ctx, cmd)
	defer closeAll(r.pipes.ours)
	err := r.pipes.err
	if err == nil {
		sealDescriptors()
		err = cmd.Start()
	}
	closeAll(r.pipes.theirs)
	if err != nil {
		_ = r.pipes.drain() // nothing was written
		return fmt.Errorf("%s: %w", r.name, err)
	}

	var child launched
	if json.NewDecoder(info).Decode(&child) == nil && child.PID > 0 {
		if r.plan.namespaced {
			defer killWhenDone(ctx, child.PID)()
		}
		if r.plan.prepare != nil {
			if err := r.plan.prepare(child.PID); err != nil {
				stop(fmt.Errorf("%s: %w", r.name, err))
			}
		}
		for _, pid := range []int{cmd.Process.Pid, child.PID} {
			r.all.Store(pid, r)
			defer r.all.CompareAndDelete(pid, r)
		}
		demote(child.PID)
		feed(script, strings.NewReader(r.script))
		beginInput()
	} else {
		script.Close()
	}
	stopWatching := r.limits.watch(r.meter(cmd.Process.Pid, child.PID), stop)
	waitErr := cmd.Wait()
	stopWatching()
	if cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		r.abandoned(child.PID)
		return cmp.Or(context.Cause(ctx), r.pipes.drain(), fmt.Errorf("%s was ended before its command: %w", r.name, waitErr))
	}
	cause := context.Cause(ctx)
	if err := cmp.Or(cause, r.pipes.drain()); err != nil {
		return err
	}
	if !bytes.Contains(r.report.kept, []byte{0}) {
		return fmt.Errorf("%s could not start the command: %s", r.name, cmp.Or(r.report.String(), cmd.ProcessState.String()))
	}
	r.exit = cmd.ProcessState.ExitCode()
	return nil
}

// connect gives cmd its descriptors. It returns what begins to pass on input, and this side of two of them.
func (r *run) connect(ctx context.Context, cmd *exec.Cmd) (beginInput func(), script, info *os.File) {
	p := &r.pipes
	cmd.ExtraFiles = make([]*os.File, inputFD-scriptFD)
	if r.terminal == nil {
		beginInput = r.connectPipes(cmd)
	} else {
		beginInput = r.connectTerminal(ctx, cmd)
	}
	script, cmd.ExtraFiles[0] = p.to()
	info, cmd.ExtraFiles[infoFD-scriptFD] = p.from()
	for _, input := range r.plan.inputs {
		ours, theirs := p.to()
		cmd.ExtraFiles = append(cmd.ExtraFiles, theirs)
		if r.plan.namespaced {
			feed(ours, bytes.NewReader(input))
			continue
		}
		go ours.Write(input) //nolint:errcheck // a supervisor that gets no input says so
		context.AfterFunc(ctx, func() { ours.Close() })
	}
	return beginInput, script, info
}

func (r *run) connectPipes(cmd *exec.Cmd) (beginInput func()) {
	p := &r.pipes
	stdin, theirs := p.to()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, p.output(r.job.Stdout), p.output(&r.report)
	cmd.ExtraFiles[stderrFD-scriptFD] = p.output(r.job.Stderr)
	return func() { feed(stdin, r.job.Stdin) }
}

// connectTerminal leaves the slave open here too, so that reading the master never fails for lack of one.
func (r *run) connectTerminal(ctx context.Context, cmd *exec.Cmd) (beginInput func()) {
	t, started := r.terminal, make(chan struct{})
	cmd.Stdin, cmd.Stdout, cmd.ExtraFiles[stderrFD-scriptFD] = t.slave, t.slave, t.slave
	cmd.Stderr = r.pipes.output(io.MultiWriter(&r.report, onNUL(sync.OnceFunc(func() { close(started) }))))
	r.pipes.copyUntilDrain(r.job.Stdout, t.master)
	return func() { go t.attend(ctx, started, r.job.Stdin) }
}

// killWhenDone kills a process when ctx ends, until release is called.
func killWhenDone(ctx context.Context, pid int) (release func()) {
	process, _ := os.FindProcess(pid) // holds a pidfd, and never fails on Unix
	stop := context.AfterFunc(ctx, func() { _ = process.Kill() })
	return func() {
		if stop() {
			_ = process.Release()
		}
	}
}

// abandoned ends what it can of a run whose supervisor was killed.
func (r *run) abandoned(launcher int) {
	switch {
	case launcher <= 0:
	case r.plan.namespaced:
		awaitDeath(launcher) // by its parent-death signal
	default:
		_ = syscall.Kill(-launcher, syscall.SIGKILL)
	}
}
