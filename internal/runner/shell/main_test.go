package shell_test

import (
	"bytes"
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/allownet"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/runner/child"
	"github.com/durafs/durafs/internal/runner/shell"
	"github.com/durafs/durafs/vfscore"
)

const childArg = "shell-child"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == childArg {
		child.Main(shell.Prepare)
	}
	// Under nohup the real bash would ignore SIGHUP too. It does not inherit a handler.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	m.Run()
}

// A rig is a workspace, and processes to run scripts on it.
type rig struct {
	ws     *vfscore.Workspace
	tree   *vfscore.Tree
	view   *billyfs.FS
	pool   *child.Pool
	memory int64
	// allowNet has the hosts that scripts may reach. An httptest server needs "127.0.0.1".
	allowNet allownet.List
}

func newRig(t testing.TB) *rig {
	ws, err := vfscore.Open(filepath.Join(t.TempDir(), "ws.db"), vfscore.Options{Create: true})
	check(t, err)
	t.Cleanup(func() { check(t, ws.Close()) })
	self, err := os.Executable()
	check(t, err)
	r := &rig{ws: ws, tree: ws.Main(), pool: child.NewPool(self, childArg), memory: 1 << 30}
	t.Cleanup(r.pool.Close)
	r.view = billyfs.New(r.tree, billyfs.Options{SeenAt: runner.Root})
	return r
}

type result struct {
	stdout, stderr string
	exit           int
}

// run runs a job, and gathers whatever output the job does not take itself.
func (r *rig) run(t testing.TB, job runner.Job) result {
	t.Helper()
	var stdout, stderr gathered
	if job.Stdin == nil {
		job.Stdin = strings.NewReader("")
	}
	if job.Stdout == nil {
		job.Stdout = &stdout
	}
	job.Stderr = &stderr
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	outcome, err := r.pool.Run(ctx, r.view, job, r.memory, r.allowNet)
	if err != nil {
		t.Fatalf("%s: %v\n%.2000s", job.Source, err, stderr.buf.String())
	}
	return result{stdout.buf.String(), stderr.buf.String(), outcome.Exit}
}

func (r *rig) expect(t testing.TB, script string, want result) {
	t.Helper()
	if got := r.run(t, runner.Job{Source: script}); got != want {
		t.Errorf("%s\n got %#v\nwant %#v", script, got, want)
	}
}

type gathered struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *gathered) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

var check = expect.OK
