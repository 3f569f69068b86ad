package daemon

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/attach"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/mirrors"
	"github.com/durafs/durafs/internal/daemon/mounts"
	"github.com/durafs/durafs/internal/daemon/places"
	"github.com/durafs/durafs/internal/daemon/projects"
	"github.com/durafs/durafs/internal/daemon/runs"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/events"
)

// Options says how to run a daemon.
type Options struct {
	// Background is set in a daemon that a command started. It reports to that
	// command, and exits when it has nothing to do.
	Background bool
	Logger     *slog.Logger
	Version    string
	Remote     Remote
	Replica    workspaces.Replica
	Draining   Draining
	Attach     attach.Policy
}

// daemon is the parts of one home's daemon, wired together.
type daemon struct {
	home    home.Dir
	opts    Options
	log     *slog.Logger
	started time.Time

	workspaces *workspaces.Registry
	mounts     *mounts.Table
	mirrors    *mirrors.Table
	runs       *runs.Runs
	projects   *projects.Projects
	tenants
	sharing sharing
	buckets *attach.Buckets

	drain server.Drain

	// stopping is held for a whole stop. Only another stop waits for it.
	stopping *semaphore.Weighted
	stopped  chan struct{} // closed under stopping
	unpushed error         // set before stopped is closed: the work that is only on this machine
}

// newDaemon is for a caller who holds the home's run lock. The bucket may be nil.
func newDaemon(h home.Dir, opts Options, bucket *workspaces.Bucket, fuse mounts.FUSE) (*daemon, error) {
	d := &daemon{home: h, opts: opts, log: opts.Logger, started: time.Now(), stopping: semaphore.NewWeighted(1), stopped: make(chan struct{})}
	host := new(places.Map)
	d.workspaces = workspaces.New(h, host, bucket, d.log)
	d.workspaces.Events = events.NewLog(d.stopped)
	d.workspaces.Limit(budgetOf(descriptorLimit(), opts.Remote.Listen != "").room)
	d.buckets = newBuckets(h, opts)
	d.workspaces.ReadObject = d.buckets.Read
	d.mounts = mounts.New(h, host, workspaces.Costly{Registry: d.workspaces, Descriptors: mountDescriptors}, fuse, d.log)
	d.mirrors = mirrors.New(h, host, d.workspaces, d.mounts, d.log)
	d.projects = projects.New(h, d.workspaces, d.log)
	d.keepTenants(bucket)
	secrets := slices.DeleteFunc([]string{opts.Remote.KeyFile, opts.Remote.Browsers.ShareKeyFile, opts.Replica.KeyFile}, func(path string) bool { return path == "" })
	err := d.startSharing()
	if err != nil {
		return nil, err
	}
	forRuns := workspaces.Costly{Registry: d.workspaces, Descriptors: runDescriptors}
	d.runs, err = runs.New(runs.Options{Home: h, Workspaces: forRuns, Mounts: d.mounts, Mirrors: d.mirrors, Secrets: secrets, Logger: d.log})
	d.mounts.Admits = d.runs.Admits
	return d, err
}

// restore takes up what a daemon that did not stop in order has left.
func (d *daemon) restore(ctx context.Context) (warnings []string) {
	warnings = slices.Concat(d.mounts.Restore(ctx), d.mirrors.Restore(ctx, d.runs), d.projects.Restore(ctx))
	d.runs.ClearSites(ctx)
	d.workspaces.SendLeftovers(ctx)
	go d.workspaces.ExpirePoints(ctx)
	return warnings
}
