// Package running measures an empty run on each backend, through the API of a warm
// daemon, beside an empty shell under bubblewrap.
package running

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"

	"github.com/durafs/durafs/bench/internal/host"
	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/runner"
)

// inARow is how many runs follow each other with no pause, so that none finds a process waiting.
const inARow = 10

// Measure uses a daemon that has no config file.
func Measure(ctx context.Context, d *target.Daemon, rounds int) (*report.Suite, error) {
	bare := func() error {
		return exec.CommandContext(ctx, "bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-all", "sh", "-c", "true").Run()
	}
	if err := bare(); err != nil {
		return nil, host.Unsupported("its baseline is bubblewrap, which does not work here")
	}
	var status api.Status
	if out, err := d.Run(ctx, "status", "--json"); err != nil || json.Unmarshal(out, &status) != nil {
		return nil, fmt.Errorf("the daemon's status is %q: %w", out, err)
	}
	client := admin.NewClient(func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", string(status.Socket))
	})
	defer client.Close()

	suite := &report.Suite{Name: "exec", Title: "Running code", FullSize: true, Caption: "An empty run through the API of a warm daemon, " +
		"with its record on disk before and after: median (fastest–slowest).\nThe baseline is `sh -c true` under bubblewrap."}
	trial := func(times int, step func() error) report.Trial {
		return func(ctx context.Context) (func() error, error) {
			return func() (err error) {
				for i := 0; i < times && err == nil; i++ {
					err = step()
				}
				return err
			}, d.Rest(ctx)
		}
	}
	var errs []error
	for _, r := range []runner.Request{{Backend: runner.Native, Source: "true"}, {Backend: runner.Shell, Source: "true"}, {Backend: runner.JS, Source: ";"}} {
		run := func() error { return runOnce(ctx, client.Workspace("bench"), r) }
		errs = append(errs,
			suite.Compare(ctx, 3*rounds, report.Comparison{Title: r.Backend, Baseline: "bwrap", MaxRatio: 3}, trial(1, bare), trial(1, run)),
			suite.Compare(ctx, rounds, report.Comparison{Title: fmt.Sprintf("%s, %d with no pause", r.Backend, inARow), Baseline: "bwrap"},
				trial(inARow, bare), trial(inARow, run)))
	}
	return suite, errors.Join(append(errs, measureCheckpoint(ctx, suite, d, client, 9*rounds))...)
}

// measureCheckpoint compares a run that takes one, since a file has changed, with a run on a snapshot, which takes none.
func measureCheckpoint(ctx context.Context, suite *report.Suite, d *target.Daemon, c *client.Client, rounds int) error {
	branch, snapshot := c.Workspace("bench"), c.Workspace(api.Ref{Name: "bench", Tree: api.Tree{Snapshot: "still"}}.String())
	_, err := branch.Snapshot(ctx, "still")
	for _, backend := range []string{runner.Shell, runner.Native} {
		trial := func(ws client.Workspace) report.Trial {
			return func(ctx context.Context) (func() error, error) {
				_, err := branch.Put(ctx, "changed", strings.NewReader(rand.Text()))
				_, statusErr := branch.Status(ctx) // which commits, as the end of a run does
				return func() error { return runOnce(ctx, ws, runner.Request{Backend: backend, Source: "true"}) }, errors.Join(err, statusErr, d.Rest(ctx))
			}
		}
		comparison := report.Comparison{Title: backend + ", with a new checkpoint", Baseline: "with none", MaxRatio: 1.1}
		err = errors.Join(err, suite.Compare(ctx, rounds, comparison, trial(snapshot), trial(branch)))
	}
	return err
}

func runOnce(ctx context.Context, ws client.Workspace, r runner.Request) error {
	last, err := ws.Exec(ctx, r, nil, client.Output{})
	if err == nil && (last.State != runner.Exited || *last.Exit != 0) {
		return fmt.Errorf("the run ended as %+v", last)
	}
	return err
}
