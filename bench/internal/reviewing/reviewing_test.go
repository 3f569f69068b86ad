package reviewing

import (
	"context"
	"errors"
	"testing"

	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
)

func TestEveryKindOfWorkIsMeasured(t *testing.T) {
	testenv.NeedProgram(t, "go")
	testenv.NeedProgram(t, "git")
	dir := t.TempDir()
	d := expect.Value(target.NewDaemon(expect.Value(target.BuildDurafs(t.Context(), dir)), dir))
	suite, err := Measure(t.Context(), dir, d, 200, 1)
	if err = errors.Join(err, d.Close(context.Background())); err != nil || len(suite.Comparisons) != 10 {
		t.Fatalf("%+v, %v", suite, err)
	}
}
