package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-git/go-billy/v5/util"

	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/review"
	"github.com/durafs/durafs/vfscore"
)

// GoalBranches is how many branches have their hundred newest checkpoints, for the goals.
const GoalBranches = 100

const stepsPerBranch = 100

// Checkpoints compares a workspace in dir that has taken one before each change with another that has had the same changes without.
func Checkpoints(ctx context.Context, dir string, branches, rounds int) (*report.Suite, error) {
	count := branches * stepsPerBranch
	suite := &report.Suite{
		Name: "history-checkpoints", Title: "Beside many checkpoints", FullSize: branches == GoalBranches,
		Caption: fmt.Sprintf("With %d checkpoints on %d branches of %d files, in the calls that the daemon makes: median (fastest–slowest).", count, branches, count),
	}
	busy := vfscore.Ref{Branch: "agent1"}
	costs := []cost{
		{"write and fsync", maxNoGrowth, func(_ context.Context, s *subject) (time.Duration, error) {
			return timeOf(func() error { return errors.Join(s.write(busy, "log"), s.Sync()) })
		}},
		{"reading every file of a branch", maxNoGrowth, func(_ context.Context, s *subject) (time.Duration, error) {
			if err := s.reopen(); err != nil {
				return 0, err
			}
			return timeOf(func() error { return readAll(s, busy) })
		}},
		{"review", maxNoGrowth, func(ctx context.Context, s *subject) (time.Duration, error) {
			return timeOf(func() error {
				found, err := review.Work{Workspace: s.Workspace, From: vfscore.Ref{Branch: "agent0"}}.List(ctx, api.Selection{}, api.ReviewOptions{})
				return want("changed files", len(found.Files), 1+stepsPerBranch, err)
			})
		}},
		{"fork", maxNoGrowth, afterMerge(timeFork)},
		{"snapshot", maxNoGrowth, afterMerge(timeSnapshot)},
		{"delete", maxNoGrowth, afterMerge(timeDelete)},
		{"log", maxNoGrowth, timeLog},
		{"check, which verifies them too", 0, timeCheck},
	}
	err := withSubject(dir, count, func(without *subject) error {
		return withSubject(dir, count, func(with *subject) error {
			errs := []error{without.addSteps(ctx, branches, false), with.addSteps(ctx, branches, true)}
			for _, c := range costs {
				errs = append(errs, suite.CompareSamples(ctx, rounds, report.Comparison{Title: c.title, Baseline: "no checkpoints", MaxRatio: c.maxRatio},
					c.on(without), c.on(with)))
			}
			kept, err := with.CountCheckpoints()
			return errors.Join(append(errs, want("checkpoints", kept, count, err))...)
		})
	})
	return suite, err
}

// addSteps has each step change one file that all steps change, and one of its own.
func (s *subject) addSteps(ctx context.Context, branches int, checkpoints bool) (err error) {
	for b := 0; b < branches && err == nil; b++ {
		branch := vfscore.Ref{Branch: fmt.Sprint("agent", b)}
		err = errors.Join(ctx.Err(), s.Fork(vfscore.Ref{}, branch.Branch))
		for i := 0; i < stepsPerBranch && err == nil; i++ {
			if checkpoints {
				err = s.Checkpoint(branch.Branch, "a step")
			}
			err = errors.Join(err, s.write(branch, "log"), s.write(branch, filePath(i*branches+b)))
		}
	}
	if err == nil {
		_, err = s.GC(ctx)
	}
	return err
}

func readAll(s *subject, ref vfscore.Ref) error {
	tree, err := s.Tree(ref)
	if err != nil {
		return err
	}
	view := billyfs.New(tree, billyfs.Options{})
	for i := 0; i < s.files && err == nil; i++ {
		_, err = util.ReadFile(view, filePath(i))
	}
	return err
}
