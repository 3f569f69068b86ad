package projects

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
)

func TestEveryGoalIsMeasured(t *testing.T) {
	for _, program := range []string{"go", "git", "bwrap"} {
		testenv.NeedProgram(t, program)
	}
	dir := t.TempDir()
	d := expect.Value(target.NewDaemon(expect.Value(target.BuildDurafs(t.Context(), dir)), dir))
	d.Env = []string{"HOME=" + t.TempDir()}
	p := Project{Dir: filepath.Join(dir, "app"), Build: "test -f repository.go", Test: "git fsck"}
	if err := errors.Join(os.CopyFS(p.Dir, os.DirFS(".")), p.commit(t.Context())); err != nil {
		t.Fatal(err)
	}
	suite, err := Measure(t.Context(), p, d, 1)
	if err = errors.Join(err, d.Close(context.Background())); err != nil || len(suite.Comparisons) != 4 || len(suite.Figures) != 2 || suite.FullSize {
		t.Fatalf("%+v, %v", suite, err)
	}
}
