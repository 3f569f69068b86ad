// Package browsing measures the web page's first screen of a large review and of a large folder, beside those of small ones.
//
// views.go makes what is shown. server.go times the page's HTML, and chromium.go a real browser.
package browsing

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/target"
)

const (
	fewFiles = 10
	// maxRatio is the goal for a large view's first screen, against a small one's.
	maxRatio = 3
)

// Size has the number of files in the large review, and in the large folder.
type Size struct{ Changed, InFolder int }

// GoalSize is the one for which the goals are set.
func GoalSize() Size { return Size{Changed: 5000, InFolder: 100_000} }

// timer opens a view, and says how long that took.
type timer func(context.Context, *view) (time.Duration, error)

// pair is a small view and a large one of the same kind.
type pair struct {
	title        string
	small, large *view
}

type measurement struct {
	d      *target.Daemon
	suite  *report.Suite
	pairs  []pair
	rounds int
}

// Measure works in dir. On a host with no browser, it returns the server's figures and a host.UnsupportedError.
func Measure(ctx context.Context, dir string, d *target.Daemon, size Size, rounds int) (*report.Suite, error) {
	m := measurement{d: d, rounds: rounds, suite: &report.Suite{
		Name: "ui", Title: "The web page", FullSize: size == GoalSize(),
		Caption: "The first screen is drawn by Chromium, from the start of the navigation. A review's later parts are its whole tree of files " +
			"and its check for conflicts. HTML is the server's time for the page alone. A first view follows a change of one file: median (fastest–slowest).",
	}}
	if err := m.makePairs(ctx, dir, size); err != nil {
		return nil, err
	}
	page, err := d.Page(ctx)
	if err != nil {
		return nil, err
	}
	defer page.Stop()
	server, err := signIn(ctx, page)
	if err == nil {
		err = m.compare(ctx, m.pairs, "HTML", 0, server.html)
	}
	if err != nil {
		return nil, err
	}
	browser, err := startChromium(ctx, dir, page)
	if err != nil {
		return m.suite, err
	}
	return m.suite, errors.Join(
		m.compare(ctx, m.pairs, "first screen", maxRatio, browser.until("drawn")),
		m.compare(ctx, m.pairs[:1], "with its later parts", 0, browser.until("loaded")),
		browser.close(),
	)
}

// makePairs puts the reviews first.
func (m *measurement) makePairs(ctx context.Context, dir string, size Size) error {
	for _, kind := range []struct {
		name  string
		make  func(context.Context, *target.Daemon, string, int) (*view, error)
		files int
	}{{"review", newReview, size.Changed}, {"folder", newFolder, size.InFolder}} {
		small, err := kind.make(ctx, m.d, dir, fewFiles)
		if err != nil {
			return err
		}
		large, err := kind.make(ctx, m.d, dir, kind.files)
		if err != nil {
			return err
		}
		m.pairs = append(m.pairs, pair{fmt.Sprintf("%s of %d files", kind.name, kind.files), small, large})
	}
	return nil
}

// compare adds two rows for each pair: for the first view after a change, and for a repeated one.
func (m *measurement) compare(ctx context.Context, pairs []pair, what string, goal float64, open timer) error {
	for _, p := range pairs {
		for _, which := range []string{"first", "repeated"} {
			c := report.Comparison{Title: fmt.Sprintf("%s, %s, %s view", p.title, what, which), Baseline: fmt.Sprint(fewFiles, " files"), MaxRatio: goal}
			changed := which == "first"
			if err := m.suite.CompareSamples(ctx, m.rounds, c, m.sample(p.small, changed, open), m.sample(p.large, changed, open)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *measurement) sample(v *view, changed bool, open timer) report.Sample {
	return func(ctx context.Context) (time.Duration, error) {
		if changed {
			if err := v.change(ctx, m.d); err != nil {
				return 0, err
			}
		}
		if err := m.d.Rest(ctx); err != nil {
			return 0, err
		}
		return open(ctx, v)
	}
}
