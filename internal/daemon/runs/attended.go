package runs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/mirrors"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
)

const (
	// saveEvery is how often the work in a plain copy is saved while its command runs.
	saveEvery = 2 * time.Second
	// stopWait is how long a client has to end its command.
	stopWait = 10 * time.Second
)

// Attend has a run on a branch whose command the client carries out itself, since that has the user's terminal. The
// daemon gives it a site, a checkpoint and a record. The run ends with the client's exit status, or with ctx.
func (r *Runs) Attend(ctx context.Context, ref api.Ref, config runner.Config, request api.ProjectRun, tell func(api.ProjectEvent)) error {
	backend := &attended{Runs: r, request: request, left: ctx.Done(), ready: make(chan string, 1), stop: make(chan struct{})}
	spec := runner.Spec{ID: api.ProjectBackend, Timeout: runner.Duration{Duration: math.MaxInt64}}
	run, err := r.startWith(ctx, ref, false, func(target runner.Target) (*runner.Run, error) {
		return r.runner.StartOn(backend, spec, config.MaxRuns, target, runner.Request{Source: request.Command, OpenStdin: true})
	})
	if err != nil {
		return err
	}
	defer run.Release()
	defer context.AfterFunc(ctx, run.Cancel)()
	for stop := backend.stop; ; {
		select {
		case site := <-backend.ready:
			tell(api.ProjectEvent{Type: api.ProjectReady, Site: rawtext.String(site), Run: new(run.Record())})
		case <-stop:
			stop = nil
			tell(api.ProjectEvent{Type: api.ProjectStop})
		case <-run.Done():
			tell(api.ProjectEvent{Type: api.ProjectEnded, Run: new(run.Record())})
			return nil
		}
	}
}

// attended is the backend of one such run.
type attended struct {
	*Runs
	request api.ProjectRun
	left    <-chan struct{} // is closed when the client has gone
	ready   chan string     // gets the site
	stop    chan struct{}
}

// Check implements runner.Backend.
func (a *attended) Check(runner.Spec) (runner.Confinement, error) { return a.request.Confinement, nil }

// Run implements runner.Backend.
func (a *attended) Run(ctx context.Context, _ runner.Spec, target runner.Target, job runner.Job) (outcome runner.Outcome, err error) {
	at, err := a.sites.acquire(ctx, siteKey{tree: workspaces.Key(target.Workspace.Path(), target.Ref)}, true)
	if err != nil {
		return outcome, notStarted(ctx, err)
	}
	defer a.sites.release(ctx, at)
	if err := catchUp(ctx, at.round); err != nil {
		return outcome, notStarted(ctx, err)
	}
	defer a.native.sandbox.Admit(at.dir, a.request.PID)()
	a.ready <- at.dir
	outcome.Exit, err = a.await(ctx, at.round, job)
	if at.round != nil {
		outcome.Synced = a.native.lastRound(ctx, at.dir, at.round)
	}
	return outcome, err
}

// await returns the exit status that the client sends.
func (a *attended) await(ctx context.Context, round mirrors.Round, job runner.Job) (int, error) {
	exits := make(chan int, 1)
	go func() {
		defer close(exits)
		var exit int
		if _, err := fmt.Fscan(job.Stdin, &exit); err == nil {
			exits <- exit
		}
	}()
	for save := time.Tick(saveEvery); ; {
		select {
		case exit, sent := <-exits:
			if !sent {
				return 0, errors.New("its client sent no exit status")
			}
			return exit, nil
		case <-save:
			_ = catchUp(ctx, round) // the last round reports a lasting failure
		case <-ctx.Done():
			close(a.stop)
			select {
			case <-exits:
			case <-a.left:
			case <-time.After(stopWait):
			}
			return 0, context.Cause(ctx)
		}
	}
}
