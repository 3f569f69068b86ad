//go:build linux

package fusefs_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/posixtest"
	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/fusefs"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
	"github.com/durafs/durafs/vfscore"
)

// options are those of every test's mounts.
var options fusefs.Options

// TestMain runs the tests once with each loop. It is the announcer too.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "announce" {
		_ = fusefs.Announce() // the server reports its end
		return
	}
	options.Announcer = &fusefs.Announcer{Command: []string{"/proc/self/exe", "announce"}}
	if m.Run() == 0 {
		fmt.Println("with the stock loop:")
		options.StockLoop = true
		m.Run()
	}
}

// mounted is a workspace on a real mount, checked when its test ends.
type mounted struct {
	ws   *vfscore.Workspace
	view *billyfs.FS
	dir  string
}

func newMount(t *testing.T) mounted {
	t.Helper()
	testenv.NeedFUSE(t)
	ws, err := vfscore.Open(filepath.Join(t.TempDir(), "ws.db"), vfscore.Options{Create: true})
	ok(t, err)
	t.Cleanup(func() {
		if report, err := ws.Check(context.Background()); err != nil || len(report.Problems) > 0 {
			t.Errorf("check: %v, %+v", err, report.Problems)
		}
		ok(t, ws.Close())
	})
	m := mounted{ws: ws, view: billyfs.New(ws.Main(), billyfs.Options{})}
	m.dir, _ = mount(t, m.view)
	return m
}

func mount(t *testing.T, view *billyfs.FS) (string, *fusefs.Server) {
	t.Helper()
	dir := t.TempDir()
	server, err := fusefs.Mount(view, dir, options)
	ok(t, err)
	t.Cleanup(func() { ok(t, server.Detach()) })
	return dir, server
}

func (m mounted) path(name string) string { return filepath.Join(m.dir, name) }

func (m mounted) create(t *testing.T, name string, data []byte) (fd int) {
	t.Helper()
	f, err := os.Create(m.path(name))
	ok(t, err)
	t.Cleanup(func() { _ = f.Close() })
	ok(t, second(f.Write(data)))
	return int(f.Fd())
}

var (
	ok        = expect.OK
	wantError = expect.ErrorIs
	second    = expect.ErrorOf
)

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s has %d bytes (%v) that are not the %d wanted: %.40q", path, len(got), err, len(want), got)
	}
}

func TestPosixSuite(t *testing.T) {
	for name, test := range posixtest.All {
		if name == "FcntlFlockLocksFile" {
			// It wants a process's own POSIX locks to conflict. POSIX says that
			// they do not, and ext4 agrees. See TestLocksExclude.
			continue
		}
		t.Run(name, func(t *testing.T) { test(t, newMount(t).dir) })
	}
}

func TestUnmountRefusesABusyMount(t *testing.T) {
	dir, server := mount(t, newMount(t).view)
	f, err := os.Create(filepath.Join(dir, "open"))
	ok(t, err)
	wantError(t, server.Unmount(), fusefs.ErrBusy)
	if cleared, err := fusefs.ClearDead(dir); cleared || err != nil {
		t.Errorf("a live mount was cleared: %v", err)
	}
	ok(t, f.Close())
	ok(t, server.Unmount())
	<-server.Done()
	wantError(t, second(os.Stat(filepath.Join(dir, "open"))), os.ErrNotExist)
}

func TestAnAbortedMountCanBeCleared(t *testing.T) {
	testenv.NeedRoot(t)
	dir, server := mount(t, newMount(t).view)
	ok(t, fusefs.Abort(dir))
	<-server.Done()
	ok(t, second(fusefs.ClearDead(dir)))
	ok(t, unix.Statfs(dir, &unix.Statfs_t{}))
}

func TestAReadOnlyViewOfAFolder(t *testing.T) {
	m := newMount(t)
	ok(t, os.Mkdir(m.path("sub"), 0o755))
	inner, err := billyfs.New(m.ws.Main(), billyfs.Options{ReadOnly: true}).Chroot("sub")
	ok(t, err)
	dir, _ := mount(t, inner.(*billyfs.FS))
	file := filepath.Join(dir, "file")
	wantError(t, second(os.Stat(file)), os.ErrNotExist)
	m.create(t, "sub/file", []byte("text"))
	m.view.Inodes().Settle()
	wantFile(t, file, "text")
	wantError(t, os.Remove(file), unix.EROFS)
}

func TestUnmountFollowsARenamedMountPoint(t *testing.T) {
	view, top := newMount(t).view, t.TempDir()
	ok(t, os.MkdirAll(filepath.Join(top, "old/m"), 0o755))
	server, err := fusefs.Mount(view, filepath.Join(top, "old/m"), options)
	ok(t, err)
	ok(t, os.WriteFile(filepath.Join(top, "old/m/file"), nil, 0o644))
	ok(t, os.Rename(filepath.Join(top, "old"), filepath.Join(top, "new")))
	defer unix.Unmount(filepath.Join(top, "new/m"), unix.MNT_DETACH) //nolint:errcheck // for when the test fails
	ok(t, server.Unmount())
	wantError(t, second(os.Stat(filepath.Join(top, "new/m/file"))), os.ErrNotExist)
}

func TestStuckRequestsHoldUpNoOther(t *testing.T) {
	m := newMount(t)
	hack, err := unix.Open(m.path(".go-fuse-epoll-hack"), unix.O_PATH|unix.O_CLOEXEC, 0)
	ok(t, err)
	defer unix.Close(hack)
	var stuck sync.WaitGroup
	// An Edit makes each request of the tree wait. go-fuse answers for this one name by itself.
	ok(t, m.ws.Main().Edit(func(*vfscore.Edit) error {
		for range 8 {
			stuck.Go(func() { _ = unix.Statfs(m.dir, &unix.Statfs_t{}) })
			time.Sleep(2 * time.Millisecond)
		}
		answered := make(chan struct{})
		go func() {
			defer close(answered)
			_ = unix.Fstatfs(hack, &unix.Statfs_t{}) // a refusal is an answer too
		}()
		select {
		case <-answered:
			return nil
		case <-time.After(time.Minute):
			return errors.New("the request was held up")
		}
	}))
	stuck.Wait()
}
