// Package replicating measures what replication costs: in time, through daemons, and in
// requests. The bucket is in the benchmark's own memory, on loopback.
package replicating

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/durafs/durafs/bench/internal/host"
	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

const location = "s3://" + fakebucket.Name

// Size says how much to do.
type Size struct {
	// Source is a folder of real files, or empty for Go's.
	Source         string
	Rounds         int
	Files, Commits int
}

// GoalSize is the size for which the goals are set.
func GoalSize() Size { return Size{Files: 10_000, Commits: 300} }

type run struct {
	*report.Suite
	Size
	dir       string
	door      *fakebucket.Door
	plain     *target.Daemon
	newDaemon func() (*target.Daemon, error)
}

// Measure takes its baselines from plain, a daemon that does not replicate.
func Measure(ctx context.Context, dir string, size Size, plain *target.Daemon, newDaemon func() (*target.Daemon, error)) (*report.Suite, error) {
	full := size.Source == "" && size.Files == GoalSize().Files
	r := &run{Size: size, dir: dir, door: fakebucket.New().Open(), plain: plain, newDaemon: newDaemon, Suite: &report.Suite{
		Name: "replica", Title: "Replication", FullSize: full,
		Caption: "A whole source tree, through warm daemons: median (fastest–slowest).\n" +
			"The bucket is in memory on loopback, so it has no latency, but takes its share of the CPUs.",
	}}
	defer r.door.Close()
	var err error
	if r.Source, err = host.SourceTree(ctx, size.Source); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{r.untar, r.restore, r.countRequests} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return r.Suite, nil
}

// member starts a daemon that replicates, with an empty home.
func (r *run) member(ctx context.Context) (*target.Daemon, error) {
	d, err := r.newDaemon()
	if err != nil {
		return nil, err
	}
	d.Env = append(r.door.Env(), "DURAFS_REPLICA="+location)
	_, err = d.Serve(ctx)
	return d, err
}

func commands(ctx context.Context, d *target.Daemon, lines ...[]string) error {
	for _, args := range lines {
		if _, err := d.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// untar takes the whole tree, since a small one is unpacked before its first commit is sent.
func (r *run) untar(ctx context.Context) error {
	archive := filepath.Join(r.dir, "source.tar")
	if _, err := host.Run(ctx, r.Source, "tar", "-c", "--mode=u+w", "-f", archive, "."); err != nil {
		return err
	}
	replicated, err := r.member(ctx)
	if err != nil {
		return err
	}
	var last *target.Daemon
	clean := func() error {
		if last == nil {
			return nil
		}
		d := last
		last = nil
		return errors.Join(commands(ctx, d, []string{"unmount", d.Folder()}, []string{"delete", "untar", "--purge"}), d.Rest(ctx))
	}
	trial := func(d *target.Daemon, then ...[]string) report.Trial {
		return func(ctx context.Context) (func() error, error) {
			err := errors.Join(clean(), commands(ctx, d, []string{"mount", "untar", d.Folder()}), d.Rest(ctx))
			last = d
			return func() error {
				_, err := host.Run(ctx, d.Folder(), "tar", "-x", "--no-same-owner", "--no-same-permissions", "-f", archive)
				return errors.Join(err, fsync(d.Folder()), commands(ctx, d, then...))
			}, err
		}
	}
	const baseline = "no replica"
	return errors.Join(
		r.Compare(ctx, r.Rounds, report.Comparison{Title: "untar and fsync, replicated", Baseline: baseline, MaxRatio: 1.25}, trial(r.plain), trial(replicated)),
		r.Compare(ctx, r.Rounds, report.Comparison{Title: "the same, until the bucket has it", Baseline: baseline},
			trial(r.plain), trial(replicated, []string{"flush", "untar"})),
		clean(), replicated.Close(ctx))
}

func fsync(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// restore times the first command of a daemon with an empty home.
func (r *run) restore(ctx context.Context) error {
	load := []string{"import", "source", r.Source}
	last, err := r.member(ctx)
	if err == nil {
		err = errors.Join(commands(ctx, last, load), commands(ctx, r.plain, load))
	}
	if err != nil {
		return err
	}
	want, err := r.plain.Run(ctx, "check", "source")
	if err != nil {
		return err
	}
	retire := func() error {
		if last == nil {
			return nil
		}
		d := last
		last = nil
		got, err := d.Run(ctx, "check", "source")
		if err == nil && string(got) != string(want) {
			err = fmt.Errorf("the restored workspace is %q, and the imported one %q", got, want)
		}
		return errors.Join(err, d.Close(ctx))
	}
	imported := func(ctx context.Context) (func() error, error) {
		return func() error { return commands(ctx, r.plain, load) },
			errors.Join(retire(), commands(ctx, r.plain, []string{"delete", "source", "--purge"}), r.plain.Rest(ctx))
	}
	restored := func(ctx context.Context) (_ func() error, err error) {
		if err = errors.Join(retire(), r.plain.Rest(ctx)); err == nil {
			last, err = r.member(ctx)
		}
		return func() error { return commands(ctx, last, []string{"fs", "ls", "source"}) }, err
	}
	return errors.Join(r.Compare(ctx, r.Rounds, report.Comparison{Title: "restore into an empty home", Baseline: "import", MaxRatio: 2}, imported, restored), retire())
}
