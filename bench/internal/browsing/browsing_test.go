package browsing

import (
	"cmp"
	"context"
	"errors"
	"os"
	"testing"

	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
)

func TestEveryViewIsMeasured(t *testing.T) {
	for _, program := range []string{"go", "npm", cmp.Or(os.Getenv("DURAFS_TEST_CHROMIUM"), "chromium")} {
		testenv.NeedProgram(t, program)
	}
	dir := t.TempDir()
	d := expect.Value(target.NewDaemon(expect.Value(target.BuildDurafs(t.Context(), dir)), dir))
	suite, err := Measure(t.Context(), dir, d, Size{Changed: 12, InFolder: 12}, 1)
	if err = errors.Join(err, d.Close(context.Background())); err != nil || len(suite.Comparisons) != 10 {
		t.Fatalf("%+v, %v", suite, err)
	}
}
