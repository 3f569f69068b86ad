package clients

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
)

func TestEachClientIsMeasuredOrNamedAsLeftOut(t *testing.T) {
	testenv.NeedProgram(t, "go")
	dir := t.TempDir()
	binary, err := target.BuildDurafs(t.Context(), dir)
	expect.OK(t, err)
	d, err := target.NewDaemon(binary, dir)
	expect.OK(t, err)
	suite, err := Measure(t.Context(), dir, d, Size{Rounds: 2, StreamBytes: 1 << 20})
	expect.OK(t, errors.Join(err, d.Close(context.Background())))
	measured := 4 - strings.Count(suite.Caption, "is not measured")
	if len(suite.Comparisons) != 2*measured || len(suite.Figures) != measured || suite.Figures[0].Measured < 1 {
		t.Errorf("%+v", suite)
	}
}
