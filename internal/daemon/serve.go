package daemon

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/launch"
	"github.com/durafs/durafs/internal/daemon/mounts"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/mcp"
	"github.com/durafs/durafs/internal/runner"
)

const (
	// memoryLimit leaves room under 256 MiB for what the Go runtime does not
	// count, such as SQLite's caches.
	memoryLimit = 192 << 20

	// A workspace is closed soon after its last use, so that its file is whole
	// and free to be moved; but not so soon that a script reopens it each line.
	// A daemon that listens only makes the file whole then.
	workspaceIdle = time.Second
	daemonIdle    = 5 * time.Second
	tendEvery     = 250 * time.Millisecond
)

// process is a daemon that has its home's run lock and socket.
type process struct {
	*daemon
	runLock *os.File
	socket  *socket
	// wantedSince is when another daemon began to wait for this one to make way.
	wantedSince time.Time
}

// Serve turns this process into the home's daemon, and returns when it has been
// stopped: by the API, by a signal, or by having nothing left to do. It does not
// return while any change is not on disk, and fails if a mirror could not push.
func Serve(ctx context.Context, h home.Dir, opts Options) error {
	// A daemon that a command started goes on, since a fault there is no reason to keep anyone from their files.
	if _, err := runner.LoadConfig(h.Config()); err != nil && !opts.Background {
		return err
	}
	var remote *port
	if opts.Remote.Listen != "" {
		var err error
		if remote, err = listenRemote(ctx, h, opts.Remote, opts.Logger); err != nil {
			return err
		}
		defer remote.Close()
	}
	var starter *launch.Starter
	if opts.Background {
		starter = launch.OpenStarter()
	}
	// This comes before the mounts of a daemon that died, which may need it.
	bucket, err := workspaces.Connect(ctx, h, opts.Replica, os.Getenv, opts.Logger)
	if err != nil {
		starter.Report(nil, err)
		return err
	}
	started := func() {}
	if !opts.Background {
		if started, err = launch.TakeOver(ctx, h, opts.Logger); err != nil {
			return err
		}
	}
	signals := catchSignals()
	defer signal.Stop(signals)
	ctx = context.WithoutCancel(ctx) // from here, only a stop ends the daemon's work

	p, warnings, err := start(ctx, h, opts, bucket)
	started()
	starter.Report(warnings, err)
	if err != nil {
		return err
	}
	defer p.exit(ctx)
	if remote != nil {
		defer p.serveRemote(ctx, remote)()
	}
	return p.run(ctx, signals)
}

func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed standard error must not kill a daemon that holds dirty data.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signals
}

func start(ctx context.Context, h home.Dir, opts Options, bucket *workspaces.Bucket) (p *process, warnings []string, err error) {
	if err := os.Chdir("/"); err != nil {
		return nil, nil, err
	}
	syscall.Umask(0o077)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
	runLock, err := launch.TakeRunLock(ctx, h)
	if err != nil {
		return nil, nil, err
	}
	listener, err := h.Listen(ctx)
	if err != nil {
		return nil, nil, errors.Join(err, runLock.Close())
	}
	d, err := newDaemon(h, opts, bucket, mounts.HostFUSE(announcerCommand()))
	if err != nil {
		return nil, nil, errors.Join(err, listener.Close(), runLock.Close())
	}
	restored := make(chan struct{})
	routes := server.NewHandler(d, (&mcp.HTTP{Version: d.opts.Version, Local: true}).Serve)
	p = &process{daemon: d, runLock: runLock, socket: serveSocket(listener, holdUntil(restored, d.Status, routes), d.log)}
	warnings = d.restore(ctx)
	p.socket.noteUse() // or a long start would count as idle time
	close(restored)
	d.log.Info("serving", "home", string(h), "socket", listener.Addr().String(), "pid", os.Getpid(), "version", opts.Version)
	return p, warnings, nil
}

func (p *process) run(ctx context.Context, signals <-chan os.Signal) error {
	ticker := time.NewTicker(tendEvery)
	defer ticker.Stop()
	for {
		select {
		case <-p.stopped:
			return p.unpushed
		case <-ticker.C:
			p.tend(ctx)
		case sig := <-signals:
			p.log.Info("stopping", "signal", sig.String())
			conflicts, err := p.stopFor(ctx, sig, signals)
			p.mirrors.LogConflicts(conflicts)
			if !p.hasStopped() {
				p.log.Error("cannot stop", "error", err)
			}
		}
	}
}

func (p *process) tend(ctx context.Context) {
	p.workspaces.CloseIdle(ctx, workspaceIdle)
	go p.workspaces.Sweep(ctx, p.expire)
	// A daemon that nobody can reach could not even be stopped.
	if p.home.LostSocket() && p.home.HasRunLock(p.runLock) {
		if listener, err := p.home.Listen(ctx); err == nil {
			p.socket.moveTo(listener)
		}
	}
	if p.opts.Background {
		p.home.TrimLog()
		p.stopIfIdle(func() bool { return p.socket.unusedFor(daemonIdle) })
		p.makeWay(ctx)
	}
}

// exit lets the last answers out. The run lock goes with the process, so that
// whoever waits for it knows that the daemon has gone.
func (p *process) exit(ctx context.Context) {
	p.runs.Close()
	if p.home.HasRunLock(p.runLock) {
		p.home.RemoveSocket()
		p.runs.ClearAway()
	}
	endServer(ctx, p.socket.server)
	p.log.Info("stopped")
}
