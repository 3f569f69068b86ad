package creating

import (
	"context"
	"errors"
	"testing"

	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/internal/testenv"
)

func TestBothCopiesAreMeasured(t *testing.T) {
	testenv.NeedProgram(t, "go")
	binary, err := target.BuildDurafs(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	d, err := target.NewDaemon(binary, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	suite, err := Measure(t.Context(), t.TempDir(), d, 120, 1)
	if err = errors.Join(err, d.Close(context.Background())); err != nil || len(suite.Comparisons) != 2 || suite.FullSize {
		t.Errorf("%+v, %v", suite, err)
	}
}
