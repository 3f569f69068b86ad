// Package native runs `sh -c` on a workspace, and keeps it from the rest of the host.
//
// Every run has three levels. The supervisor (bwrap, or this program in [Main])
// sets the confinement up and outlives everything else. Its child, the launcher,
// is a confined shell that waits for a script. The launcher's child is the
// command. The job reaches only the last, since it travels in that script.
//
// A job may have a pseudo-terminal in place of pipes (terminal.go), whose session the launcher then leads.
//
// A [Session] is the other kind of command: a user's own, which sees most of the host.
package native

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/runner"
)

// Policy is the authority of a run.
type Policy struct {
	ReadOnly, Network bool
	// Trusted lets the command run unconfined on a host that has no mechanism.
	Trusted bool
	// KeepsOwners says that the workspace's folder is a mount, which records an owner that root sets.
	// In any other, a confined chown of root's succeeds and changes nothing.
	KeepsOwners bool
	// Memory is the most bytes that the whole process tree may hold, or 0 for no limit.
	Memory int64
	// Paths are more host paths to show, read-only.
	Paths []string
	// Hidden are host paths never to show, even under a system folder or Paths.
	Hidden []string
	// Cache, if set, is a host folder in which the command's tools keep their caches. It may lie in a hidden one.
	Cache string

	// terminal has the devices of the run's pseudo-terminal, if it has one.
	terminal []string
}

// Options are what a Sandbox needs of its program.
type Options struct {
	// Self is the argv that re-executes this program into Main.
	Self []string
	// Temp is a private folder for the temporary folders of runs.
	Temp string
	// Only forces "bubblewrap", "landlock", "sandbox-exec" or "none". Empty means the best that works.
	Only string
}

// Confinement names the mechanism in force.
type Confinement struct {
	Name string
	// Gaps are short sentences that say what it cannot stop.
	Gaps []string
}

// A mechanism is one way to confine a run.
type mechanism interface {
	name() string
	gaps(Policy) []string
	// plan says how to start a run. It never touches dir.
	plan(dir string, p Policy, v view) (*plan, error)
}

// Sandbox runs commands. It is safe for concurrent use.
type Sandbox struct {
	opts         Options
	maxProcesses int
	// best is the first mechanism that works, or says why none does.
	best func() (mechanism, error)
	// runs has each *run in progress, by the process ids of its supervisor and its launcher.
	runs sync.Map
}

const (
	defaultMaxProcesses = 2048
	probeTimeout        = 30 * time.Second
)

// New returns a Sandbox, which looks for a mechanism when it is first used.
func New(opts Options) *Sandbox {
	s := &Sandbox{opts: opts, maxProcesses: defaultMaxProcesses}
	s.best = sync.OnceValues(s.probe)
	return s
}

// Confinement says how a run under p is confined, or why it is refused.
func (s *Sandbox) Confinement(p Policy) (Confinement, error) {
	m, err := s.choose(p)
	if err != nil {
		return Confinement{}, err
	}
	gaps := m.gaps(p)
	if p.Memory > 0 {
		gaps = append(gaps, memoryGap)
	}
	return Confinement{Name: m.name(), Gaps: gaps}, nil
}

// Run runs job.Source in the workspace at dir, a folder and not a link, which it never
// touches itself. When it returns, no process of the run is alive and all output is written,
// so a write that blocks holds it up. The error is context.Cause(ctx) for a cancelled run,
// and runner.ErrMemory for one past p.Memory.
func (s *Sandbox) Run(ctx context.Context, dir string, p Policy, job runner.Job) (runner.Outcome, error) {
	m, err := s.choose(p)
	if err != nil {
		return runner.Outcome{}, err
	}
	exit, err := s.run(ctx, m, dir, p, job)
	return runner.Outcome{Exit: exit}, err
}

// Admit lets the descendants of a process use the mount at dir as a run there may, until release is called.
func (s *Sandbox) Admit(dir string, pid int) (release func()) {
	r := &run{dir: dir}
	s.runs.Store(pid, r)
	return func() { s.runs.CompareAndDelete(pid, r) }
}

func (s *Sandbox) choose(p Policy) (mechanism, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	why := errors.New(`the sandbox is set to "none"`)
	if s.opts.Only != "none" {
		m, err := s.best()
		if err == nil || s.opts.Only != "" {
			return m, err
		}
		why = err
	}
	switch {
	case p.ReadOnly:
		return nil, fmt.Errorf("nothing can keep a native command read-only (%w): %s, or use the shell backend", why, remedy)
	case !p.Trusted:
		return nil, fmt.Errorf("nothing can confine a native command (%w): %s, or configure the backend as trusted", why, remedy)
	}
	return unconfined{s.opts}, nil
}

// probe really runs a command, since a kernel or container can refuse any step.
func (s *Sandbox) probe() (mechanism, error) {
	all := mechanisms(s.opts)
	if s.opts.Only != "" {
		var names []string
		for _, m := range all {
			names = append(names, m.name())
		}
		all = slices.DeleteFunc(all, func(m mechanism) bool { return m.name() != s.opts.Only })
		if len(all) == 0 {
			return nil, fmt.Errorf("this system has no sandbox %q: choose %s or none", s.opts.Only, strings.Join(slices.Compact(names), ", "))
		}
	}
	dir, err := makeTemp(s.opts.Temp)
	if err != nil {
		return nil, err
	}
	defer removeTemp(dir) //nolint:errcheck // an empty folder
	var reasons []string
	for _, m := range all {
		err := s.try(m, dir)
		if err == nil {
			return m, nil
		}
		reasons = append(reasons, err.Error())
	}
	return nil, errors.New(strings.Join(slices.Compact(reasons), "; "))
}

func (s *Sandbox) try(m mechanism, dir string) error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), probeTimeout, fmt.Errorf("%s hangs", m.name()))
	defer cancel()
	var stderr prefix
	exit, err := s.run(ctx, m, dir, Policy{}, runner.Job{Source: "true", Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: &stderr})
	if err == nil && exit != 0 {
		return fmt.Errorf("%s cannot run a shell: exit status %d: %s", m.name(), exit, &stderr)
	}
	return err
}
