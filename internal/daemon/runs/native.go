package runs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/mirrors"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/runner/native"
	"github.com/durafs/durafs/sync"
)

// nativeBackend runs commands on this machine.
type nativeBackend struct {
	home    home.Dir
	secrets []string
	sandbox *native.Sandbox
	sites   *sites
	away    *away
	log     *slog.Logger
}

func (b *nativeBackend) policyOf(spec runner.Spec) native.Policy {
	hidden := []string{string(b.home)}
	if socket, err := b.home.SocketPath(); err == nil {
		hidden = append(hidden, filepath.Dir(socket))
	}
	for _, a := range []*away{b.away, b.sites.away} {
		if dir, ours := a.Find(); ours {
			hidden = append(hidden, dir)
		}
	}
	hidden = append(hidden, b.secrets...)
	return native.Policy{
		ReadOnly: spec.ReadOnly, Network: spec.Network, Trusted: spec.Trusted, Memory: int64(spec.Memory), Paths: spec.Paths, Hidden: hidden,
	}
}

// prepareTemp comes before each use of the sandbox, since a cleaner of /tmp may have been.
func (b *nativeBackend) prepareTemp() {
	if suitsTemp(b.home) {
		return
	}
	if _, err := b.away.open(); err != nil {
		b.log.Warn("there is no better place, so a run's temporary folder is in the home", "error", err)
	}
}

// Check implements runner.Backend.
func (b *nativeBackend) Check(spec runner.Spec) (runner.Confinement, error) {
	b.prepareTemp()
	c, err := b.sandbox.Confinement(b.policyOf(spec))
	return runner.Confinement{Name: c.Name, Gaps: c.Gaps}, err
}

// Run implements runner.Backend.
func (b *nativeBackend) Run(ctx context.Context, spec runner.Spec, target runner.Target, job runner.Job) (runner.Outcome, error) {
	key := siteKey{tree: workspaces.Key(target.Workspace.Path(), target.Ref), readOnly: spec.ReadOnly}
	at, err := b.sites.acquire(ctx, key, target.Origin == nil)
	if err != nil {
		return runner.Outcome{}, notStarted(ctx, err)
	}
	defer b.sites.release(ctx, at)
	cache := ""
	if spec.Cache { // each backend has its own, so that none can plant a program for one with more authority
		cache = filepath.Join(b.home.Caches(target.Workspace.Path()), spec.ID)
	}
	return b.runIn(ctx, at.dir, cache, at.round, spec, job, func() error { return nil })
}

func notStarted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("the command did not start: %w", err)
}

// runIn runs a command in a folder. If that is a mirror's, it has a round before and after. The cache is a folder, or empty.
func (b *nativeBackend) runIn(ctx context.Context, dir, cache string, round mirrors.Round, spec runner.Spec, job runner.Job, ready func() error) (runner.Outcome, error) {
	confinement, err := b.Check(spec)
	if err == nil {
		err = catchUp(ctx, round)
	}
	if err == nil {
		err = ready()
	}
	if err != nil {
		return runner.Outcome{}, notStarted(ctx, err)
	}
	b.prepareTemp() // again, since a round can be long
	job.Env = spec.Environment(job.Env)
	policy := b.policyOf(spec)
	policy.KeepsOwners, policy.Cache = round == nil, cache
	outcome, err := b.sandbox.Run(ctx, dir, policy, job)
	outcome.Confinement = &confinement
	if round == nil || spec.ReadOnly {
		return outcome, err
	}
	outcome.Synced = b.lastRound(ctx, dir, round)
	return outcome, err
}

// catchUp runs a round, unless that is nil.
func catchUp(ctx context.Context, round mirrors.Round) error {
	if round == nil {
		return nil
	}
	_, err := round(ctx)
	if errors.Is(err, sync.ErrMoving) {
		return nil // a run is writing, and the changes have arrived all the same
	}
	return err
}

// lastRound saves a run's work, also if the run was cancelled.
func (b *nativeBackend) lastRound(ctx context.Context, dir string, round mirrors.Round) (synced runner.Synced) {
	report, err := round(context.WithoutCancel(ctx))
	if synced.SyncPending = err != nil; synced.SyncPending {
		b.log.Warn("a run's changes have not been pushed", "dir", dir, "error", err)
	}
	for _, c := range report.Conflicts {
		synced.Conflicts = append(synced.Conflicts, rawtext.String(c.Path))
	}
	return synced
}
