package runner_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/runner"
)

func TestASavedOutputIsWholeOrNotUsed(t *testing.T) {
	// The first is too long for a record, and the second changes its stream too often.
	for _, width := range []int{100, 1} {
		var all strings.Builder
		r, ws, _ := newRunner(t, func(job runner.Job) {
			for i := range 2000 {
				fmt.Fprintf(io.MultiWriter(&all, []io.Writer{job.Stdout, job.Stderr}[i%2]), "%*d\n", width, i)
			}
		})
		folder := filepath.Join(t.TempDir(), "outputs")
		r.Saved = runner.SavedOutputs(folder)
		config, _ := load(t, "")
		started := expect.Value(r.Start(config, runner.Target{Workspace: ws, Tree: ws.Main(), Release: func() {}}, runner.Request{Source: "x", SaveOutput: true}))
		<-started.Done()
		started.Release()
		kept := func() string {
			run := expect.Value((&runner.Runner{Saved: r.Saved}).Find(ws, 1)) // as the next daemon would
			defer run.Release()
			var text strings.Builder
			if err := run.Follow(t.Context(), 0, func(p runner.Piece) error { text.WriteString(string(p.Data)); return nil }, nil); err != nil {
				t.Error(err)
			}
			return text.String()
		}
		r.Saved.Forget(ws.Path() + "2")
		if got := kept(); got != all.String() {
			t.Errorf("%d of %d bytes are kept", len(got), all.Len())
		}
		file := filepath.Join(folder, expect.Value(os.ReadDir(folder))[0].Name())
		if err := os.Truncate(file, 5000); err != nil {
			t.Fatal(err)
		}
		if got := kept(); got == "" || got == all.String() || !strings.HasSuffix(all.String(), got) {
			t.Errorf("after damage, the %d bytes are not the record's", len(got))
		}
		if r.Saved.Forget(ws.Path()); len(expect.Value(os.ReadDir(folder))) > 0 {
			t.Error("the output has outlasted its workspace")
		}
	}
}

func TestSavedOutputsAreBounded(t *testing.T) {
	for name, c := range map[string]struct {
		sizes []int64 // from the newest on
		apart time.Duration
		want  int
	}{
		"by number":       {slices.Repeat([]int64{1}, 205), time.Second, 200},
		"by bytes":        {[]int64{100 << 20, 100 << 20, 100 << 20, 1}, time.Second, 2},
		"by age":          {[]int64{1, 1, 1, 1}, 10 * time.Hour, 3},
		"but for the new": {[]int64{300 << 20, 1}, time.Second, 1},
	} {
		folder := t.TempDir()
		for i, size := range c.sizes {
			file, at := filepath.Join(folder, fmt.Sprintf("%03d", i)), time.Now().Add(-time.Duration(i)*c.apart)
			if os.WriteFile(file, nil, 0o600) != nil || os.Truncate(file, size) != nil || os.Chtimes(file, at, at) != nil {
				t.Fatal("cannot make", file)
			}
		}
		runner.SavedOutputs(folder).Prune()
		if left := expect.Value(os.ReadDir(folder)); len(left) != c.want || left[len(left)-1].Name() != fmt.Sprintf("%03d", c.want-1) {
			t.Errorf("%s: %v are left, and not the newest %d", name, left, c.want)
		}
	}
}
