// Package hosting measures a listening daemon that has many more workspaces than it can keep open.
//
// hosting.go has the measurements, and client.go the requests.
package hosting

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/durafs/durafs/bench/internal/host"
	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/target"
)

const (
	maxMemoryMiB = 512
	maxFirstRead = 20
)

// Size is how much to measure.
type Size struct {
	Workspaces, Active, Descriptors int
	// Visits is how many each active workspace gets, and Reads how many first reads are timed.
	Visits, Reads int
}

// GoalSize is that for which the goals are set.
func GoalSize() Size {
	return Size{Workspaces: 10_000, Active: 200, Descriptors: 1024, Visits: 10, Reads: 200}
}

// run is one measurement.
type run struct {
	Size
	client
	suite *report.Suite
	used  atomic.Int64 // how many workspaces have been opened
}

// Measure gives a daemon that has not started its workspaces, and serves them.
func Measure(ctx context.Context, d *target.Daemon, size Size) (*report.Suite, error) {
	if err := populate(ctx, d, size.Workspaces); err != nil {
		return nil, err
	}
	d.Descriptors = size.Descriptors
	server, err := d.Serve(ctx)
	if err != nil {
		return nil, err
	}
	r := &run{Size: size, client: newClient(server, size.Active), suite: &report.Suite{
		Name: "hosting", FullSize: size == GoalSize(),
		Title: fmt.Sprintf("%s workspaces, %d active, %s descriptors", humanize.Comma(int64(size.Workspaces)), size.Active, humanize.Comma(int64(size.Descriptors))),
		Caption: "Each active workspace has a client, and all work at once. A visit writes a file, reads it back and lists the changes, " +
			"and then reads a workspace that has never been opened. No request is sent twice, and any error fails the measurement.",
	}}
	defer r.http.CloseIdleConnections()
	for _, step := range []func(context.Context) error{r.visitAll, d.Rest, r.compareFirstRead, r.compareListing(d.Home())} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	peak, err := d.PeakMiB(ctx)
	r.suite.Add("the daemon's peak memory, with no error", peak, maxMemoryMiB, " MiB")
	return r.suite, err
}

func nameOf(i int) string { return fmt.Sprint("ws", i) }

// populate makes one workspace, and copies its file for the rest.
func populate(ctx context.Context, d *target.Daemon, count int) error {
	if err := d.PutIn(ctx, nameOf(0), firstFile, []byte(firstText)); err != nil {
		return err
	}
	if _, err := d.Run(ctx, "stop"); err != nil {
		return err
	}
	whole, err := os.ReadFile(filepath.Join(d.Home(), nameOf(0)+".db"))
	for i := 1; i < count && err == nil; i++ {
		err = os.WriteFile(filepath.Join(d.Home(), nameOf(i)+".db"), whole, 0o600)
	}
	if err != nil {
		return err
	}
	return host.SyncFS(d.Home())
}

func (r *run) unopened() string { return nameOf(int(r.used.Add(1)) - 1) }

func (r *run) visitAll(ctx context.Context) error {
	clients, ctx := errgroup.WithContext(ctx)
	for range r.Active {
		ws := r.unopened()
		clients.Go(func() (err error) {
			for i := 0; i < r.Visits && err == nil; i++ {
				err = errors.Join(r.visit(ctx, ws, fmt.Sprint(ws, " ", i)), r.read(ctx, r.unopened(), firstFile, firstText))
			}
			return err
		})
	}
	return clients.Wait()
}

// compareFirstRead comes when the daemon is full, so it closes one workspace for each that it opens.
func (r *run) compareFirstRead(ctx context.Context) error {
	reading := func(choose func() string) report.Trial {
		return func(ctx context.Context) (func() error, error) {
			ws := choose()
			return func() error { return r.read(ctx, ws, firstFile, firstText) }, nil
		}
	}
	c := report.Comparison{Title: "first read of a closed workspace", Baseline: "a read of an open one", MaxRatio: maxFirstRead}
	return r.suite.Compare(ctx, r.Reads, c, reading(func() string { return nameOf(0) }), reading(r.unopened))
}

func (r *run) compareListing(home string) func(context.Context) error {
	const rounds = 5
	timing := func(step func() error) report.Trial {
		return func(ctx context.Context) (func() error, error) { return step, ctx.Err() }
	}
	return func(ctx context.Context) error {
		return r.suite.Compare(ctx, rounds, report.Comparison{Title: "list them all", Baseline: "ls -l"},
			timing(func() error { return listFolder(ctx, home) }),
			timing(func() error { return r.list(ctx, r.Workspaces) }))
	}
}

// listFolder takes status 1 for success: ls gives it for a file that goes meanwhile, as a workspace's lock does.
func listFolder(ctx context.Context, dir string) error {
	err := exec.CommandContext(ctx, "ls", "-l", dir).Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil
	}
	return err
}
