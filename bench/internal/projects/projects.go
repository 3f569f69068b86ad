// Package projects measures durafs run as whole commands, beside what a user would do without it.
package projects

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/durafs/durafs/bench/internal/host"
	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/target"
)

const (
	goalFiles = 30_000
	// branches is how many are made to find the space that one takes.
	branches = 25
)

type bench struct {
	Project
	d     *target.Daemon
	suite *report.Suite
}

// Measure needs room for two more copies of the project, beside it.
func Measure(ctx context.Context, p Project, d *target.Daemon, rounds int) (*report.Suite, error) {
	files, size, err := p.size()
	if err != nil {
		return nil, err
	}
	tracked, err := host.Run(ctx, p.Dir, "git", "ls-files")
	if err != nil {
		return nil, err
	}
	b := bench{p, d, &report.Suite{Name: "run", Title: "durafs run", FullSize: files >= goalFiles, Caption: fmt.Sprintf(
		"Whole commands, on a repository of %d files and %d MiB, of which git tracks %d files: median (fastest–slowest).",
		files, size>>20, bytes.Count(tracked, []byte("\n")))}}
	if err := b.run(ctx, "true"); err != nil {
		return nil, err
	}
	compare := func(title, baseline string, goal float64, base, subject report.Trial) error {
		return b.suite.Compare(ctx, rounds, report.Comparison{Title: title, Baseline: baseline, MaxRatio: goal}, base, subject)
	}
	both := p.Build + " && " + p.Test
	return b.suite, errors.Join(
		compare("first run", "cp -a and sync", 1.5, b.copying, b.firstRun),
		compare("later run, on a new branch", "git worktree add", 1, b.addingWorktree, b.inside("true")),
		b.addSpace(ctx, "space for each further branch", "true", 1),
		b.addSpace(ctx, "the same, once git status has rewritten its index", "git status", 0),
		compare("warm build and tests, on a new branch", "the host", 1.2, b.onHost(both), b.inside(both)),
		compare("warm build and tests, again on one branch", "the host", 1.2, b.onHost(both), b.inside(both, "--as", "again")),
	)
}

// run gives a line for sh a new branch, unless the flags name one.
func (b bench) run(ctx context.Context, line string, flags ...string) error {
	_, err := b.d.RunIn(ctx, b.Dir, slices.Concat([]string{"run"}, flags, []string{"--", "sh", "-c", line})...)
	return err
}

func (b bench) sh(ctx context.Context, line string) error {
	_, err := host.Run(ctx, b.Dir, "sh", "-c", line)
	return err
}

func (b bench) inside(line string, flags ...string) report.Trial {
	return func(ctx context.Context) (func() error, error) {
		return func() error { return b.run(ctx, line, flags...) }, b.d.Rest(ctx)
	}
}

func (b bench) onHost(line string) report.Trial {
	return func(ctx context.Context) (func() error, error) {
		return func() error { return b.sh(ctx, line) }, b.d.Rest(ctx)
	}
}

func (b bench) firstRun(ctx context.Context) (func() error, error) {
	if _, err := b.d.RunIn(ctx, b.Dir, "delete", ".", "--purge"); err != nil {
		return nil, err
	}
	return b.inside("true")(ctx)
}

func (b bench) copying(ctx context.Context) (func() error, error) {
	if err := os.RemoveAll(b.Dir + "/../copy"); err != nil {
		return nil, err
	}
	return b.onHost("cp -a . ../copy && sync")(ctx)
}

func (b bench) addingWorktree(ctx context.Context) (func() error, error) {
	if err := b.sh(ctx, "rm -rf ../worktree && git worktree prune"); err != nil {
		return nil, err
	}
	return b.onHost("git worktree add -q --detach ../worktree")(ctx)
}

// addSpace measures the growth of the workspace, for each branch on which a line has run.
func (b bench) addSpace(ctx context.Context, title, line string, goal float64) error {
	var used [2]float64
	for i, runs := range []int{1, branches} {
		for range runs {
			if err := b.run(ctx, line); err != nil {
				return err
			}
		}
		out, err := b.d.RunIn(ctx, b.Dir, "quota", ".", "--json")
		var space struct {
			Used *float64 `json:"used_bytes"`
		}
		if err = errors.Join(err, json.Unmarshal(out, &space)); err != nil || space.Used == nil {
			return errors.Join(err, fmt.Errorf("durafs quota names no used space: %s", out))
		}
		used[i] = *space.Used
	}
	b.suite.Add(title, (used[1]-used[0])/branches/(1<<20), goal, " MiB")
	return nil
}
