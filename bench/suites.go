package main

import (
	"context"
	"os"

	"github.com/durafs/durafs/bench/internal/browsing"
	"github.com/durafs/durafs/bench/internal/clients"
	"github.com/durafs/durafs/bench/internal/creating"
	"github.com/durafs/durafs/bench/internal/history"
	"github.com/durafs/durafs/bench/internal/host"
	"github.com/durafs/durafs/bench/internal/hosting"
	"github.com/durafs/durafs/bench/internal/mirroring"
	"github.com/durafs/durafs/bench/internal/overhead"
	"github.com/durafs/durafs/bench/internal/projects"
	"github.com/durafs/durafs/bench/internal/replicating"
	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/reviewing"
	"github.com/durafs/durafs/bench/internal/running"
	"github.com/durafs/durafs/bench/internal/scaling"
	"github.com/durafs/durafs/bench/internal/searching"
	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/bench/internal/tenants"
)

// addSuite runs a measurement in a folder of its own.
func (b *benchmark) addSuite(measure func(dir string) (*report.Suite, error)) error {
	dir, err := os.MkdirTemp(b.scratch, "suite")
	if err != nil {
		return err
	}
	b.cleanup.push(func(context.Context) error { return os.RemoveAll(dir) })
	suite, err := measure(dir)
	if err == nil {
		b.report.Suites = append(b.report.Suites, suite)
	}
	return err
}

// measureHistory takes more rounds than a scenario, since each lasts about a millisecond.
func (b *benchmark) measureHistory(ctx context.Context, _ *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) {
		return history.Measure(ctx, dir, history.Size{Files: history.GoalFiles, Snapshots: 1000, Forks: 100, Rounds: 7 * b.opts.rounds})
	})
}

func (b *benchmark) measureGrowth(ctx context.Context, _ *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) { return history.Growth(ctx, dir, 1, 7*b.opts.rounds) })
}

func (b *benchmark) measureCheckpoints(ctx context.Context, _ *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) {
		return history.Checkpoints(ctx, dir, history.GoalBranches, 3*b.opts.rounds)
	})
}

func (b *benchmark) measureReview(ctx context.Context, d *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) {
		return reviewing.Measure(ctx, dir, d, reviewing.GoalFiles, b.opts.rounds)
	})
}

// measurePage keeps the server's figures on a host that has no browser.
func (b *benchmark) measurePage(ctx context.Context, d *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) {
		suite, err := browsing.Measure(ctx, dir, d, browsing.GoalSize(), b.opts.rounds)
		if host.IsUnsupported(err) {
			b.note(ctx, "the web page's first screen in Chromium", err)
			return suite, nil
		}
		return suite, err
	})
}

func (b *benchmark) measureRun(ctx context.Context, d *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) {
		project, err := projects.Go(ctx, dir)
		if err != nil {
			return nil, err
		}
		return projects.Measure(ctx, project, d, b.opts.rounds)
	})
}

func (b *benchmark) measureStalls(ctx context.Context, _ *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) {
		return history.Stalls(ctx, dir, history.GoalPaths, b.opts.rounds)
	})
}

func (b *benchmark) measureSync(ctx context.Context, authority *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) {
		size := mirroring.GoalSize()
		size.Source, size.Rounds = b.opts.treeSource, b.opts.rounds
		return mirroring.Measure(ctx, dir, size, authority, b.newDaemon)
	})
}

func (b *benchmark) measureHosting(ctx context.Context, d *target.Daemon) error {
	return b.addSuite(func(string) (*report.Suite, error) { return hosting.Measure(ctx, d, hosting.GoalSize()) })
}

func (b *benchmark) measureExec(ctx context.Context, d *target.Daemon) error {
	return b.addSuite(func(string) (*report.Suite, error) { return running.Measure(ctx, d, b.opts.rounds) })
}

func (b *benchmark) measureTenants(ctx context.Context, d *target.Daemon) error {
	return b.addSuite(func(string) (*report.Suite, error) { return tenants.Measure(ctx, d, tenants.GoalSize()) })
}

func (b *benchmark) measureClients(ctx context.Context, d *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) { return clients.Measure(ctx, dir, d, clients.GoalSize()) })
}

func (b *benchmark) measureOverhead(ctx context.Context, d *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) { return overhead.Measure(ctx, dir, d, b.opts.rounds) })
}

func atScale(measure scaling.Measurement) func(*benchmark, context.Context, *target.Daemon) error {
	return func(b *benchmark, ctx context.Context, d *target.Daemon) error {
		return b.addSuite(func(string) (*report.Suite, error) {
			small, err := b.newDaemon()
			if err != nil {
				return nil, err
			}
			return measure(ctx, scaling.Run{Large: d, Small: small, Rounds: b.opts.rounds, Divisor: 1})
		})
	}
}

func (b *benchmark) measureCreate(ctx context.Context, d *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) {
		return creating.Measure(ctx, dir, d, creating.GoalFiles, b.opts.rounds)
	})
}

func (b *benchmark) measureGrep(ctx context.Context, d *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) {
		return searching.Measure(ctx, dir, b.opts.treeSource, d, b.opts.rounds)
	})
}

func (b *benchmark) measureRestart(ctx context.Context, _ *target.Daemon) error {
	return b.addSuite(func(string) (*report.Suite, error) {
		return replicating.MeasureRestart(ctx, replicating.RestartGoalSize(), b.newDaemon)
	})
}

func (b *benchmark) measureReplica(ctx context.Context, plain *target.Daemon) error {
	return b.addSuite(func(dir string) (*report.Suite, error) {
		size := replicating.GoalSize()
		size.Source, size.Rounds = b.opts.treeSource, b.opts.rounds
		return replicating.Measure(ctx, dir, size, plain, b.newDaemon)
	})
}
