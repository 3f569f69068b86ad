package running

import (
	"context"
	"errors"
	"testing"

	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/internal/testenv"
)

func TestEveryBackendIsMeasured(t *testing.T) {
	testenv.NeedProgram(t, "go")
	testenv.NeedProgram(t, "bwrap")
	dir := t.TempDir()
	binary, err := target.BuildDurafs(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	d, err := target.NewDaemon(binary, dir)
	if err != nil {
		t.Fatal(err)
	}
	suite, err := Measure(t.Context(), d, 1)
	if err = errors.Join(err, d.Close(context.Background())); err != nil || len(suite.Comparisons) != 8 {
		t.Fatalf("%+v, %v", suite, err)
	}
}
