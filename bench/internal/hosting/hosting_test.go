package hosting

import (
	"context"
	"testing"

	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
)

func TestASmallHostIsMeasured(t *testing.T) {
	testenv.NeedProgram(t, "go")
	dir := t.TempDir()
	binary, err := target.BuildDurafs(t.Context(), dir)
	expect.OK(t, err)
	d, err := target.NewDaemon(binary, dir)
	expect.OK(t, err)
	t.Cleanup(func() { _ = d.Close(context.Background()) })
	suite, err := Measure(t.Context(), d, Size{Workspaces: 30, Active: 10, Descriptors: 128, Visits: 1, Reads: 2})
	if err != nil || len(suite.Comparisons) != 2 || len(suite.Figures) != 1 || suite.FullSize {
		t.Fatalf("%+v, %v", suite, err)
	}
}
