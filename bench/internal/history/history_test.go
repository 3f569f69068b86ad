package history

import (
	"strings"
	"testing"

	"github.com/durafs/durafs/bench/internal/report"
)

func TestEveryTrialRunsAndASmallRunIsNotJudged(t *testing.T) {
	for _, c := range []struct {
		row     string
		goals   int
		measure func(dir string) (*report.Suite, error)
	}{
		{"merge of 10 files", 12, func(dir string) (*report.Suite, error) {
			return Measure(t.Context(), dir, Size{Files: 300, Snapshots: 4, Forks: 2, Rounds: 2})
		}},
		{"check, with 20 nested folders", 15, func(dir string) (*report.Suite, error) { return Growth(t.Context(), dir, 100, 1) }},
		{"reading every file of a branch", 7, func(dir string) (*report.Suite, error) { return Checkpoints(t.Context(), dir, 2, 1) }},
		{"during a push of 200 paths", 3, func(dir string) (*report.Suite, error) { return Stalls(t.Context(), dir, 200, 1) }},
	} {
		measured, err := c.measure(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		r := report.Report{Suites: []*report.Suite{measured}}
		r.Judge(0)
		if len(r.Goals) != c.goals || !strings.Contains(r.Markdown(), c.row) {
			t.Fatalf("the report is\n%s", r.Markdown())
		}
		for _, goal := range r.Goals {
			if goal.Verdict != report.OtherSize {
				t.Errorf("%+v", goal)
			}
		}
	}
}
