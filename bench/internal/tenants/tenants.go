// Package tenants measures what one tenant at its limits costs the others.
package tenants

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
)

const (
	quietTenants = 4
	// pause is between the requests of each client. The busy tenant's clients ask for several times its rate.
	pause       = 10 * time.Millisecond
	busyWriters = 4
	busyRunners = 2
	busyLimits  = "--max-rate 100 --max-requests 4 --max-runs 1"
)

// Size says how much to measure.
type Size struct {
	// Requests is how many each quiet tenant makes in a round, with the busy one and without.
	Requests int
	Rounds   int
}

// GoalSize is the size for which the goal is set.
func GoalSize() Size { return Size{Requests: 400, Rounds: 5} }

// Measure takes turns between rounds in which the quiet tenants are alone, and rounds beside the busy one.
func Measure(ctx context.Context, d *target.Daemon, size Size) (*report.Suite, error) {
	server, err := d.Serve(ctx)
	if err != nil {
		return nil, err
	}
	quiet := make([]client.Workspace, quietTenants)
	for i := range quiet {
		if quiet[i], err = join(ctx, d, server, fmt.Sprint("quiet-", i), ""); err != nil {
			return nil, err
		}
	}
	var busy busyTenant
	if busy.ws, err = join(ctx, d, server, "busy", busyLimits); err != nil {
		return nil, err
	}
	var alone, beside []time.Duration
	for range size.Rounds {
		calm, err := timeRequests(ctx, quiet, size.Requests)
		if err != nil {
			return nil, err
		}
		stop := busy.start(ctx)
		crowded, err := timeRequests(ctx, quiet, size.Requests)
		if err := errors.Join(err, stop()); err != nil {
			return nil, err
		}
		alone, beside = append(alone, calm...), append(beside, crowded...)
	}
	suite := &report.Suite{
		Name: "tenants", Title: "One tenant at its limits", FullSize: size == GoalSize(),
		Caption: fmt.Sprintf("%d tenants each read a file of 4 KiB, and write it every fourth time, with %v between requests.\n"+
			"Another, with %s, writes from %d clients and runs a shell loop from %d, and ignores Retry-After.",
			quietTenants, pause, busyLimits, busyWriters, busyRunners),
	}
	suite.Add("one tenant at its limits: the others' p99, over that without it", p99(beside)/p99(alone), 2, "×")
	suite.Add("their p99 without it", p99(alone), 0, " ms")
	suite.Add("their p99 beside it", p99(beside), 0, " ms")
	suite.Add("its requests that were served", float64(busy.served.Load()), 0, "")
	suite.Add("its requests that were refused", float64(busy.refused.Load()), 0, "")
	return suite, nil
}

// join makes a tenant, with a workspace of the same name that has one file.
func join(ctx context.Context, d *target.Daemon, server target.Server, name, limits string) (client.Workspace, error) {
	secret, err := d.Run(ctx, strings.Fields("token create "+name+" --scope write,exec,admin --backend shell "+limits)...)
	if err != nil {
		return client.Workspace{}, err
	}
	c, err := admin.NewRemoteClient(server.URL, api.Access{Token: strings.TrimSpace(string(secret))})
	if err != nil {
		return client.Workspace{}, err
	}
	admin.Conn(c).NeverWait()
	ws := c.Workspace(name)
	return ws, write(ctx, ws, 0)
}

func write(ctx context.Context, ws client.Workspace, version int) error {
	_, err := ws.Put(ctx, "file", strings.NewReader(fmt.Sprintf("%4096d", version)))
	return err
}

// timeRequests fails if any request does.
func timeRequests(ctx context.Context, tenants []client.Workspace, requests int) ([]time.Duration, error) {
	times := make([][]time.Duration, len(tenants))
	var group errgroup.Group
	for i, ws := range tenants {
		group.Go(func() (err error) {
			for n := 0; n < requests && err == nil; n++ {
				time.Sleep(pause)
				began := time.Now()
				if n%4 == i%4 {
					err = write(ctx, ws, n)
				} else {
					err = ws.Cat(ctx, "file", 0, -1, io.Discard)
				}
				times[i] = append(times[i], time.Since(began))
			}
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(times...), err
}

// p99 is in milliseconds.
func p99(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)*99/100].Seconds() * 1000
}

// busyTenant asks for more than it may have.
type busyTenant struct {
	ws              client.Workspace
	served, refused atomic.Int64
}

// start keeps the tenant busy until stop is called, which reports any failure that was no refusal.
func (b *busyTenant) start(ctx context.Context) (stop func() error) {
	var stopped atomic.Bool
	var clients sync.WaitGroup
	failures := make([]error, busyWriters+busyRunners)
	for i := range failures {
		clients.Go(func() {
			for n := 0; !stopped.Load() && failures[i] == nil; n++ {
				failures[i] = b.count(b.request(ctx, i < busyRunners, n))
				time.Sleep(pause)
			}
		})
	}
	return func() error {
		stopped.Store(true)
		clients.Wait()
		return errors.Join(failures...)
	}
}

func (b *busyTenant) request(ctx context.Context, runs bool, n int) error {
	if !runs {
		return write(ctx, b.ws, n)
	}
	run := api.RunRequest{Backend: "shell", Source: "for i in $(seq 20000); do :; done"}
	_, err := b.ws.Exec(ctx, run, nil, client.Output{})
	return err
}

func (b *busyTenant) count(err error) error {
	switch code := api.CodeOf(err); {
	case err == nil:
		b.served.Add(1)
	case code == api.CodeRateLimited, code == api.CodeExecBusy:
		b.refused.Add(1)
	default:
		return err
	}
	return nil
}
