package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/durafs/durafs/bench/internal/host"
	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/scaling"
	"github.com/durafs/durafs/bench/internal/scenario"
	"github.com/durafs/durafs/bench/internal/target"
)

// benchmark is the state of one run.
type benchmark struct {
	opts     *options
	progress io.Writer
	scratch  string // holds every file and mount of the run, but for a peer's and tmpfs's
	binary   string // of durafs
	cleanup  cleanupStack
	report   report.Report
}

// daemonSuite is a measurement of durafs alone, which gets a new daemon to itself.
type daemonSuite struct {
	name, title string
	run         func(b *benchmark, ctx context.Context, d *target.Daemon) error
}

func daemonSuites() []daemonSuite {
	return []daemonSuite{
		{"rows", "rows that a write adds to durafs's tables", (*benchmark).countRows},
		{"memory", "the daemon's peak memory while it writes and reads a very large file", (*benchmark).measureMemory},
		{"history", "snapshot, fork, diff, restore and merge at 100,000 files", (*benchmark).measureHistory},
		{"history-growth", "fork, log and check with ten times the history", (*benchmark).measureGrowth},
		{"history-checkpoints", "other work beside 10,000 checkpoints", (*benchmark).measureCheckpoints},
		{"run", "durafs run on a repository, beside cp, git worktree and the host", (*benchmark).measureRun},
		{"review", "review and apply, beside git diff and git merge", (*benchmark).measureReview},
		{"ui", "the web page's first screen of a large review and a large folder, in Chromium", (*benchmark).measurePage},
		{"history-stalls", "how long a restore, merge or push of 10,000 paths holds up another branch", (*benchmark).measureStalls},
		{"sync", "a mirror's rounds and first copy, beside rsync", (*benchmark).measureSync},
		{"exec", "an empty run on each backend, beside bubblewrap", (*benchmark).measureExec},
		{"replica", "untar and restore with a replica, and its requests", (*benchmark).measureReplica},
		{"restart", "a rolling restart of two daemons under writes", (*benchmark).measureRestart},
		{"create", "a workspace from a template of 10,000 files, beside importing them", (*benchmark).measureCreate},
		{"tenants", "the other tenants' slowest requests, beside one at its limits", (*benchmark).measureTenants},
		{"clients", "the clients for Go, TypeScript and Python, beside bare HTTP", (*benchmark).measureClients},
		{"hosting", "10,000 workspaces behind one daemon, and the first read of one", (*benchmark).measureHosting},
		{"grep", "the MCP tool grep over a source tree, beside grep -r", (*benchmark).measureGrep},
		{"overhead", "bytes written for small synced changes, and the CPU of an idle mount", (*benchmark).measureOverhead},
		{"scale-files", "1,000,000 files", atScale(scaling.Files)},
		{"scale-folder", "100,000 files in one folder", atScale(scaling.Folder)},
		{"scale-size", "one file of 10 GiB", atScale(scaling.Size)},
		{"scale-writers", "8 writers at once", atScale(scaling.Writers)},
		{"scale-open", "100 open workspaces", atScale(scaling.Workspaces)},
	}
}

// measure runs the benchmark and cleans up. If only some measurements failed, it
// returns the report of the others along with an error.
func measure(ctx context.Context, opts *options, progress io.Writer) (_ *report.Report, err error) {
	b := &benchmark{opts: opts, progress: progress}
	if b.scratch, err = os.MkdirTemp(opts.dir, target.TempPattern); err != nil {
		return nil, fmt.Errorf("%w; name a folder that you can write to with --dir", err)
	}
	b.cleanup.push(func(context.Context) error { return os.RemoveAll(b.scratch) })
	defer func() { err = errors.Join(err, b.cleanup.finish(ctx)) }()

	done := make(chan error, 1)
	go func() { done <- b.run(ctx) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		fmt.Fprintln(progress, "cleaning up")
		select {
		case err = <-done:
		case <-time.After(15 * time.Second): // a mount hangs, and only the clean-up can end that
		}
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("interrupted: %w", context.Cause(ctx))
	} else if err != nil {
		return nil, err
	}
	b.report.TreeFiles = opts.treeFiles
	b.report.Judge(uint64(opts.largeSize))
	if n := len(b.report.Failures); n > 0 {
		err = fmt.Errorf("%d of the measurements failed; the report says why", n)
	}
	return &b.report, err
}

func (b *benchmark) run(ctx context.Context) error {
	kernel, err := host.Kernel()
	if err != nil {
		return err
	}
	b.report.Machine = fmt.Sprintf("%s, %s, %d CPUs, %s", kernel, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	b.report.Rounds, b.report.Method = b.opts.rounds, method()

	withDurafs := slices.Contains(b.opts.builtin, target.NameDurafs)
	needsBinary := withDurafs || slices.ContainsFunc(b.opts.builtin, target.IsNFS) || slices.Contains(b.opts.builtin, target.NameStockLoop)
	if b.binary = b.opts.durafs; needsBinary && b.binary == "" {
		fmt.Fprintln(b.progress, "building durafs")
		if b.binary, err = target.BuildDurafs(ctx, b.scratch); err != nil {
			return err
		}
	}
	if err := b.cleanup.scope(ctx, func() error { return b.timeScenarios(ctx) }); err != nil {
		return err
	}
	for _, suite := range daemonSuites() {
		switch {
		case !b.opts.selects(suite.name) || ctx.Err() != nil:
		case !withDurafs:
			b.note(ctx, suite.name, host.Unsupported("it measures durafs, which --builtin does not name"))
		default:
			fmt.Fprintln(b.progress, suite.title)
			b.note(ctx, suite.name, b.cleanup.scope(ctx, func() error {
				daemon, err := b.newDaemon()
				if err != nil {
					return err
				}
				return suite.run(b, ctx, daemon)
			}))
		}
	}
	return nil
}

func (b *benchmark) newDaemon() (*target.Daemon, error) {
	daemon, err := target.NewDaemon(b.binary, b.scratch)
	if err == nil {
		b.cleanup.push(daemon.Close)
	}
	return daemon, err
}

// note records why a measurement is missing, if err is not nil.
func (b *benchmark) note(ctx context.Context, what string, err error) {
	switch {
	case err == nil || ctx.Err() != nil:
	case host.IsUnsupported(err):
		b.report.LeftOut = append(b.report.LeftOut, report.Gap{What: what, Reason: err.Error()})
	default:
		fmt.Fprintf(b.progress, "%s failed: %v\n", what, err)
		b.report.Failures = append(b.report.Failures, report.Gap{What: what, Reason: err.Error()})
	}
}

// method is what a reader of the figures must know. The package comment has more.
func method() []string {
	return []string{
		"Each round runs a scenario once on every target, in shuffled order. A first round warms up, and is not counted.",
		"Set-up, checking and removal are not timed. Every result is checked, past the kernel's cache where the host allows.",
		fmt.Sprintf(`Data is fresh random bytes, since zeros deduplicate to nothing. A small file holds %d bytes. A large one
			moves in calls of 1 MiB, and is overwritten in place. tar and git work on real source files.`, scenario.SmallFileBytes),
		`cp, tar, git, npm and go are the host's programs; the other scenarios make their calls in the benchmark's own process.
			stat, find and git status are timed on their first pass after the files were written.`,
		`Around each timed step, the target is fsynced, the disk is written back, and the server is left to go idle, so
			that no background work falls in another's time. A step without an fsync is timed until its calls return,
			not until its data is on disk. The files that rm removes are already on disk, which costs a disk's file
			system more than removing files that it has yet to write.`,
		`npm installs the source files, twice over, as 300 packages, from a warm cache outside the target. go builds
			golang.org/x/mod, as Go's own source has it, on all CPUs, with its temporary files on the target.`,
		"CPU time is that of the server, the benchmark and its programs together, during the timed step.",
		"After each trial, `durafs gc` empties and shrinks the database, so every write pays for growing it.",
		`A warm read comes from the kernel's cache. Before an uncached read, the file is dropped from that cache. Before a
			cold read, durafs is also restarted and its database dropped. Null always reads from its memory, and a virtual
			machine's host may still cache the disk.`,
		`The NFS targets share one client. Closing a file commits it, so every write over NFS to durafs is timed until it is
			on disk, also with --async. Stock go-nfs says that its writes are stable, and flushes nothing.`,
		"Null uses go-fuse's raw API and stock loop, with day-long cache timeouts, keep-cache, 1 MiB writes, no FLUSH and no permission checks.",
	}
}
