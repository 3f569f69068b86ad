package replicating

import (
	"testing"

	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
)

func TestARollingRestartFailsAndLosesNoWrite(t *testing.T) {
	testenv.NeedProgram(t, "go")
	dir := t.TempDir()
	binary, err := target.BuildDurafs(t.Context(), dir)
	expect.OK(t, err)
	suite, err := MeasureRestart(t.Context(), RestartSize{Workspaces: 2, Rounds: 1}, func() (*target.Daemon, error) { return target.NewDaemon(binary, dir) })
	if err != nil || len(suite.Figures) != 2 || suite.Figures[1].Measured == 0 || suite.FullSize {
		t.Fatalf("%+v, %v", suite, err)
	}
}
