package daemon

import (
	"context"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/daemon/workspaces"
)

const (
	// DefaultDrainTimeout leaves time to stop within the 30 seconds that Kubernetes allows by default.
	DefaultDrainTimeout = 20 * time.Second

	// betweenPauses is how long a workspace is served freely, after a request has kept it from being handed over.
	betweenPauses = 500 * time.Millisecond
	runPoll       = 20 * time.Millisecond
	// A connection that meets the closing of the port is reset, and its client cannot tell what became of its
	// request. So the port stays open until clients have stayed away for lastQuiet, but for maxLinger at most.
	lastQuiet = 300 * time.Millisecond
	maxLinger = 2 * time.Second
)

// Draining says how a daemon that listens on TCP answers SIGTERM.
type Draining struct {
	// Delay is how long it serves as before, while /health fails.
	Delay time.Duration
	// Timeout is how long requests and runs then have to finish.
	Timeout time.Duration
}

var _ server.Drainable = (*daemon)(nil)

func (d *daemon) Drain() *server.Drain { return &d.drain }

// stopFor is a forced stop, which for SIGTERM follows a drain. Another signal cuts the drain short.
func (d *daemon) stopFor(ctx context.Context, sig os.Signal, signals <-chan os.Signal) ([]api.SyncConflict, error) {
	if sig != syscall.SIGTERM || d.opts.Remote.Listen == "" {
		return d.Stop(ctx, true)
	}
	limits := d.opts.Draining
	patience, cancel := context.WithTimeout(ctx, limits.Delay+limits.Timeout)
	defer cancel()
	go func() {
		select {
		case <-signals:
			cancel()
		case <-patience.Done():
		}
	}()

	d.log.Info("draining", "delay", limits.Delay, "timeout", limits.Timeout)
	d.drain.Announce()
	d.workspaces.HaltBackfill()
	d.pause(patience, limits.Delay)
	d.handOverAll(patience)
	conflicts, err := d.Stop(ctx, true)
	if !d.hasStopped() {
		d.drain.Cancel()
		return conflicts, err
	}
	d.drain.AwaitQuiet(patience, 0) // for what has been forwarded
	lingering, stop := context.WithTimeout(patience, maxLinger)
	defer stop()
	d.drain.AwaitQuiet(lingering, lastQuiet)
	return conflicts, err
}

// pause says whether the drain goes on after it.
func (d *daemon) pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
	case <-d.stopped:
	}
	return false
}

// handOverAll closes each workspace as soon as its own work is done. One that only a stop can close, such as
// a mounted one, is served until all others have gone, so that its clients wait no longer than that stop takes.
func (d *daemon) handOverAll(ctx context.Context) {
	var open []string
	for _, ws := range d.workspaces.ListOpen() {
		if name := d.home.NameOf(string(ws.Path)); name != "" {
			open = append(open, name)
		}
	}
	// The stop ends these mirrors, whose last pushes must still be served.
	mirrors, _ := d.mirrors.List(ctx, "") // only a folder's name can fail
	names := slices.DeleteFunc(d.drain.Begin(open), func(name string) bool {
		return name != "" && slices.ContainsFunc(mirrors, func(m api.Mirror) bool {
			source := workspaces.RefOf(m.Workspace).Path
			return m.State != api.MirrorStopped && (source == name || source == d.home.File(name))
		})
	})
	for _, last := range []bool{false, true} {
		var all sync.WaitGroup
		for _, name := range names {
			all.Go(func() { d.handOver(ctx, name, last) })
		}
		all.Wait()
		for d.runs.Count() > 0 && d.pause(ctx, runPoll) {
			continue
		}
	}
}

// handOver waits for a workspace's runs and requests, and closes it if it can. With last, it only ends
// the serving of it, since the stop comes next. The name "" stands for the routes that name no workspace.
func (d *daemon) handOver(ctx context.Context, name string, last bool) {
	path := d.home.File(name)
	leave := func() bool {
		if last || name == "" {
			return last
		}
		closed, err := d.workspaces.HandOver(ctx, path)
		if err != nil {
			d.log.Warn("cannot hand a workspace over", "error", err)
		}
		return closed
	}
	for wait := time.Duration(0); d.pause(ctx, wait); {
		if d.runs.Busy(path) {
			wait = runPoll
		} else if wait = betweenPauses; d.drain.HandOver(ctx, name, leave) {
			return
		}
	}
}
