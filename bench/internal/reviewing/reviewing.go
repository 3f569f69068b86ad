// Package reviewing measures review and apply as whole commands, beside git on the same disk.
package reviewing

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/target"
)

// GoalFiles is the size of tree for which the goals are set.
const GoalFiles = 100_000

// work is what an agent has done beside changing files, and what has happened meanwhile.
type work int

const (
	uncommitted work = iota
	committed
	// With committedBesideIndex, git has also written the target's index, which must then be changed and not just replaced.
	committedBesideIndex
)

// Measure makes repositories in dir: one of some files, and one of a hundredth of them.
func Measure(ctx context.Context, dir string, d *target.Daemon, files, rounds int) (*report.Suite, error) {
	small, err := newRepository(ctx, d, filepath.Join(dir, "small"), max(files/100, changedFiles))
	if err != nil {
		return nil, err
	}
	large, err := newRepository(ctx, d, filepath.Join(dir, "large"), files)
	if err != nil {
		return nil, err
	}
	suite := &report.Suite{Name: "review", Title: "Review and apply", FullSize: files == GoalFiles, Caption: fmt.Sprintf(
		"Whole commands, with %d files changed in a git repository of %d: median (fastest–slowest).", changedFiles, files)}
	fewer := fmt.Sprint(small.files, " files")
	var errs []error
	compare := func(title, git string, ofGit report.Sample, sample func(*repository) report.Sample) {
		errs = append(errs,
			suite.CompareSamples(ctx, rounds, report.Comparison{Title: title, Baseline: git, MaxRatio: 1}, ofGit, sample(large)),
			suite.CompareSamples(ctx, rounds, report.Comparison{Title: title, Baseline: fewer, MaxRatio: 1.5}, sample(small), sample(large)))
	}
	for w, title := range []string{uncommitted: "uncommitted", committed: "committed", committedBesideIndex: "committed, into a changed index"} {
		if work(w) != committedBesideIndex {
			compare("review, "+title, "git diff", large.gitDiff, func(r *repository) report.Sample { return r.timing(work(w), "review", "\n+++ b/") })
		}
		compare("apply, "+title, "git merge", large.gitMerge, func(r *repository) report.Sample { return r.timing(work(w), "apply --json", `"changed"`) })
	}
	return suite, errors.Join(errs...)
}

// timeOf times a command, whose output must have some text for each changed file.
func timeOf(mark string, command func() ([]byte, error)) (time.Duration, error) {
	began := time.Now()
	out, err := command()
	took := time.Since(began)
	if got := bytes.Count(out, []byte(mark)); err == nil && got != changedFiles {
		err = fmt.Errorf("the output has %q %d times: %.500s", mark, got, out)
	}
	return took, err
}
