package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/vfscore"
)

// The goals for ten times the history. What must not grow at all is allowed the
// noise of a commit.
const (
	maxGrowth   = 15
	maxNoGrowth = 1.5
)

// A shape is one way in which a history grows.
type shape struct {
	unit  string
	size  int
	build func(ctx context.Context, s *subject, size int) error
	costs []cost
}

// A cost is something to time on a shape.
type cost struct {
	title    string
	maxRatio float64
	sample   func(context.Context, *subject) (time.Duration, error)
}

func (c cost) on(s *subject) report.Sample {
	return func(ctx context.Context) (time.Duration, error) { return c.sample(ctx, s) }
}

func shapes() []shape {
	log, check := cost{"log", maxGrowth, timeLog}, cost{"check", maxGrowth, timeCheck}
	changes := []cost{
		{"fork", maxNoGrowth, afterMerge(timeFork)},
		{"snapshot", maxNoGrowth, afterMerge(timeSnapshot)},
		{"delete", maxNoGrowth, afterMerge(timeDelete)},
		{"another branch's fsync during a fork", maxNoGrowth, afterMerge(timeWriteDuringFork)},
	}
	return []shape{
		{"merged forks", 300, addMergedForks, append([]cost{log, check}, changes...)},
		{"rounds of write, snapshot and restore", 500, addRestores, []cost{log, check}},
		{"nested folders", 2000, addDepth, []cost{check}},
		{"snapshots", 5000, addSnapshots, append([]cost{log, check}, changes...)},
	}
}

// Growth compares workspaces in dir with others that have a tenth of their history.
// divisor shrinks every size; the goals are for 1.
func Growth(ctx context.Context, dir string, divisor, rounds int) (*report.Suite, error) {
	suite := &report.Suite{
		Name: "history-growth", Title: "Ten times the history", FullSize: divisor == 1,
		Caption: "In the calls that the daemon makes: median (fastest–slowest). Each fork, snapshot and delete comes\n" +
			"straight after a merge, and so meets the background work that a merge starts.",
	}
	for _, sh := range shapes() {
		sh.size /= divisor
		err := withSubject(dir, perFolder, func(small *subject) error {
			return withSubject(dir, perFolder, func(large *subject) error { return sh.compare(ctx, suite, rounds, small, large) })
		})
		if err != nil {
			return nil, err
		}
	}
	return suite, nil
}

func (sh shape) compare(ctx context.Context, suite *report.Suite, rounds int, small, large *subject) error {
	for s, size := range map[*subject]int{small: sh.size / 10, large: sh.size} {
		if err := errors.Join(s.Fork(vfscore.Ref{}, bystander), sh.build(ctx, s, size)); err != nil {
			return err
		}
		if _, err := s.GC(ctx); err != nil {
			return err
		}
	}
	for _, c := range sh.costs {
		comparison := report.Comparison{
			Title: fmt.Sprintf("%s, with %d %s", c.title, sh.size, sh.unit), Baseline: fmt.Sprint("with ", sh.size/10), MaxRatio: c.maxRatio,
		}
		if err := suite.CompareSamples(ctx, rounds, comparison, c.on(small), c.on(large)); err != nil {
			return err
		}
	}
	return nil
}

func addMergedForks(ctx context.Context, s *subject, count int) (err error) {
	for i := 0; i < count && err == nil; i++ {
		_, err = s.mergeNewFork(ctx)
	}
	return err
}

func (s *subject) mergeNewFork(ctx context.Context) (vfscore.Ref, error) {
	ref := vfscore.Ref{Branch: s.newName()}
	if err := errors.Join(s.Fork(vfscore.Ref{}, ref.Branch), s.edit(ref, 1)); err != nil {
		return ref, err
	}
	result, err := s.Merge(ctx, ref, vfscore.MainBranch, vfscore.NoWinner)
	return ref, want("merged paths", result.Paths, 1, err)
}

// addRestores goes back, in each round, to the snapshot of the round before.
func addRestores(ctx context.Context, s *subject, rounds int) error {
	before := s.newName()
	err := s.Snapshot(vfscore.Ref{}, before)
	for i := 0; i < rounds && err == nil; i++ {
		name := s.newName()
		if err = errors.Join(s.write(vfscore.Ref{}, "log"), s.Snapshot(vfscore.Ref{}, name)); err == nil {
			_, err = s.Restore(ctx, vfscore.MainBranch, before)
		}
		before = name
	}
	return err
}

func addDepth(_ context.Context, s *subject, depth int) error {
	err := s.Snapshot(vfscore.Ref{}, s.newName())
	dir := vfscore.Attr{Ino: vfscore.RootIno}
	for i := 0; i < depth && err == nil; i++ {
		dir, err = s.Main().Create(dir.Ino, "d", vfscore.Spec{Kind: vfscore.KindDir, Perm: 0o755})
	}
	return err
}

// addSnapshots changes one file before every snapshot, and adds another.
func addSnapshots(ctx context.Context, s *subject, count int) (err error) {
	for i := 0; i < count && err == nil; i++ {
		name := s.newName()
		err = errors.Join(s.write(vfscore.Ref{}, "log"), s.write(vfscore.Ref{}, "out/"+name), s.Snapshot(vfscore.Ref{}, name), ctx.Err())
	}
	return err
}

func timeOf(step func() error) (time.Duration, error) {
	began := time.Now()
	err := step()
	return time.Since(began), err
}

func timeLog(ctx context.Context, s *subject) (time.Duration, error) {
	refs, err := s.Refs()
	if err != nil {
		return 0, err
	}
	return timeOf(func() error {
		log, err := s.Log(ctx)
		return want("trees in the log", len(log), len(refs), err)
	})
}

func timeCheck(ctx context.Context, s *subject) (time.Duration, error) {
	return timeOf(func() error {
		found, err := s.Check(ctx)
		return want("problems", len(found.Problems), 0, err)
	})
}

// afterMerge times a step that follows a merge. The step deletes the merged fork
// and what it made itself, so that the history keeps its size.
func afterMerge(step func(s *subject, merged vfscore.Ref) (time.Duration, error)) func(context.Context, *subject) (time.Duration, error) {
	return func(ctx context.Context, s *subject) (time.Duration, error) {
		if _, err := s.GC(ctx); err != nil {
			return 0, err
		}
		merged, err := s.mergeNewFork(ctx)
		if err != nil {
			return 0, err
		}
		return step(s, merged)
	}
}

func timeFork(s *subject, merged vfscore.Ref) (time.Duration, error) {
	made := vfscore.Ref{Branch: s.newName()}
	took, err := timeOf(func() error { return s.Fork(vfscore.Ref{}, made.Branch) })
	return took, errors.Join(err, s.Delete(made), s.Delete(merged))
}

func timeSnapshot(s *subject, merged vfscore.Ref) (time.Duration, error) {
	made := vfscore.Ref{Snapshot: s.newName()}
	took, err := timeOf(func() error { return s.Snapshot(vfscore.Ref{}, made.Snapshot) })
	return took, errors.Join(err, s.Delete(made), s.Delete(merged))
}

func timeDelete(s *subject, merged vfscore.Ref) (time.Duration, error) {
	return timeOf(func() error { return s.Delete(merged) })
}

func timeWriteDuringFork(s *subject, merged vfscore.Ref) (time.Duration, error) {
	made := vfscore.Ref{Branch: s.newName()}
	took, err := s.longestWriteDuring(func() error { return s.Fork(vfscore.Ref{}, made.Branch) })
	return took, errors.Join(err, s.Delete(made), s.Delete(merged))
}
