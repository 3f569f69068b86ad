package child_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/allownet"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/runner/child"
	"github.com/durafs/durafs/vfscore"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "child" {
		child.Main(func() (func(child.Task) (runner.Outcome, error), error) { return interpret, nil })
	}
	os.Exit(m.Run())
}

func interpret(t child.Task) (runner.Outcome, error) {
	verb, argument, _ := strings.Cut(t.Source, " ")
	var err error
	switch verb {
	case "store":
		err = store(t, argument)
	case "spin":
		for fmt.Fprintln(t.Stdout, "spinning"); ; {
			runtime.KeepAlive(t)
		}
	case "hoard":
		for all := [][]byte{}; ; all = append(all, bytes.Repeat([]byte{1}, 1<<20)) { //nolint:staticcheck // to keep it
			runtime.KeepAlive(all)
		}
	case "gulp":
		_, err = t.Stdout.Write(make([]byte, 64<<30)[:0])
	case "panic":
		panic("on purpose")
	case "host":
		_, err = os.ReadFile(argument)
	case "list":
		var infos []fs.FileInfo
		infos, err = t.Files.ReadDir(argument)
		for _, info := range infos {
			fmt.Fprintln(t.Stdout, info.Name())
		}
		_, _ = io.Copy(io.Discard, t.Stdin)
	case "post":
		err = post(t, argument)
	case "crowd":
		err = crowd(t, argument)
	case "abandon":
		err = abandon(t, argument)
	case "leak":
		for err == nil {
			_, err = t.Files.OpenFile("leak", os.O_CREATE, 0o600)
		}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return runner.Outcome{Exit: int(errno)}, nil
	}
	return runner.Outcome{Result: t.Input}, err
}

// store copies standard input to a file, and that to standard output.
func store(t child.Task, name string) error {
	data, err := io.ReadAll(t.Stdin)
	if err != nil {
		return err
	}
	f, err := t.Files.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	if _, err := f.Write(data); err != nil {
		return err
	}
	clear(data)
	if _, err := f.ReadAt(data, 0); err != nil {
		return err
	}
	_, err = t.Stdout.Write(data)
	return errors.Join(err, f.Close(), t.Files.Chtimes(name, time.Time{}, time.Unix(7, 8)))
}

type fixture struct {
	pool    *child.Pool
	tree    *vfscore.Tree
	view    *billyfs.FS
	allowed allownet.List
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	ws, err := vfscore.Open(filepath.Join(t.TempDir(), "ws.db"), vfscore.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	self, _ := os.Executable()
	f := &fixture{child.NewPool(self, "child"), ws.Main(), billyfs.New(ws.Main(), billyfs.Options{SeenAt: runner.Root}), nil}
	t.Cleanup(func() {
		f.pool.Close()
		_ = ws.Close()
	})
	return f
}

func (f *fixture) run(ctx context.Context, source string, stdin io.Reader, stdout io.Writer) (runner.Outcome, error) {
	return f.pool.Run(ctx, f.view, runner.Job{Source: source, Input: []byte(`[1]`), Stdin: stdin, Stdout: stdout, Stderr: io.Discard}, 64<<20, f.allowed)
}

func TestBytesCrossUnchanged(t *testing.T) {
	f, data, name := newFixture(t), bytes.Repeat([]byte("\x00\xff\n"), 1<<20), "not \xff UTF-8"
	var out bytes.Buffer
	outcome, err := f.run(t.Context(), "store "+name, bytes.NewReader(data), &out)
	if err != nil || string(outcome.Result) != "[1]" || !bytes.Equal(out.Bytes(), data) {
		t.Fatalf("%+v, %v, with %d bytes of output", outcome, err, out.Len())
	}
	info, err := f.view.Stat(name)
	if err != nil || info.Size() != int64(len(data)) || !info.ModTime().Equal(time.Unix(7, 8)) || info.Sys().(vfscore.Attr).Atime.Year() < 2000 {
		t.Fatalf("the file is %+v, %v", info, err)
	}
}

func TestErrorsAreAProgramsOwn(t *testing.T) {
	f := newFixture(t)
	if err := errors.Join(f.view.Mkdir("dir", 0o755), f.view.Symlink("/workspace/dir", "in"), f.view.Symlink("/dir", "out")); err != nil {
		t.Fatal(err)
	}
	want := func(source string, errno syscall.Errno) {
		t.Helper()
		if outcome, err := f.run(t.Context(), source, strings.NewReader("x"), io.Discard); err != nil || outcome.Exit != int(errno) {
			t.Errorf("%.30s: %v, %v; want %v", source, syscall.Errno(outcome.Exit), err, errno)
		}
	}
	want("store missing/file", syscall.ENOENT)
	want("store dir", syscall.EISDIR)
	want("store in/file", 0)
	want("store out/file", syscall.ENOENT)
	want("store "+strings.Repeat("x", 5<<20), syscall.ENAMETOOLONG)
	want("leak", syscall.EMFILE)
	if runtime.GOOS == "linux" {
		host := filepath.Join(t.TempDir(), "host")
		if err := os.WriteFile(host, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		want("host "+host, syscall.EACCES)
	}
	f.view = billyfs.New(f.tree, billyfs.Options{ReadOnly: true})
	want("store new", syscall.EROFS)
	if _, err := f.view.Stat("missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing folder was made: %v", err)
	}
}

func TestAListingIsInTheChildsMemoryAlone(t *testing.T) {
	f := newFixture(t)
	var want, got strings.Builder
	const count = 10_000
	for i := range count {
		fmt.Fprintf(&want, "%0200d\n", i)
		if err := f.view.Symlink("x", fmt.Sprintf("%0200d", count-1-i)); err != nil {
			t.Fatal(err)
		}
	}
	if err := f.tree.Sync(); err != nil {
		t.Fatal(err)
	}
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	stdin, end := io.Pipe()
	before, grown := heap(), 0
	measure := writerFunc(sync.OnceFunc(func() {
		grown = heap() - before
		_ = end.Close()
	}))
	job := runner.Job{Source: "list .", Stdin: stdin, Stdout: io.MultiWriter(measure, &got), Stderr: io.Discard}
	if _, err := f.pool.Run(t.Context(), f.view, job, 512<<20, nil); err != nil || got.String() != want.String() || grown > 1<<20 {
		t.Errorf("%d bytes of %d were listed, and %d held for that: %v", got.Len(), want.Len(), grown, err)
	}
}

type writerFunc func()

func (w writerFunc) Write(p []byte) (int, error) { w(); return len(p), nil }

func TestAChildThatGoesWrongEndsAlone(t *testing.T) {
	f, errStop := newFixture(t), errors.New("stop")
	silent, _ := io.Pipe()
	defer silent.Close()
	for source, want := range map[string]string{
		"spin": "stop", "hoard": runner.ErrMemory.Error(), "gulp": runner.ErrMemory.Error(), "panic": "crashed: panic: on purpose",
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		if _, err := f.run(ctx, source, silent, writerFunc(func() { cancel(errStop) })); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s ended with %v, want %s", source, err, want)
		}
	}
	if _, err := f.run(t.Context(), "nothing", silent, io.Discard); err != nil {
		t.Errorf("the next run: %v", err)
	}
}
