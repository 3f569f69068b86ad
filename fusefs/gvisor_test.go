//go:build linux

package fusefs

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
	"github.com/durafs/durafs/vfscore"
)

var must = expect.OK

func newTree(t *testing.T) *vfscore.Tree {
	t.Helper()
	ws, err := vfscore.Open(filepath.Join(t.TempDir(), "ws.db"), vfscore.Options{Create: true})
	must(t, err)
	t.Cleanup(func() { must(t, ws.Close()) })
	return ws.Main()
}

func TestGVisorsRequests(t *testing.T) {
	t.Parallel()
	h, err := newHandler(billyfs.New(newTree(t), billyfs.Options{}).Inodes(), slog.New(slog.DiscardHandler), nil)
	must(t, err)
	defer h.inodes.Detach()
	g := newGVisor(h)
	root := fuse.InHeader{NodeId: fuse.FUSE_ROOT_ID, Caller: fuse.Caller{Owner: *fuse.CurrentOwner()}}
	want := func(what string, got, want fuse.Status) {
		t.Helper()
		if got != want {
			t.Fatalf("%s: got %v, want %v", what, got, want)
		}
	}
	want("a missing name", g.Lookup(nil, &root, "f", &fuse.EntryOut{}), fuse.ENOENT)

	var made fuse.CreateOut
	want("create", g.Create(nil, &fuse.CreateIn{InHeader: root, Mode: 0o644}, "f", &made), fuse.OK)
	file, ino := root, g.ino(made.NodeId)
	file.NodeId = made.NodeId
	want("open", g.Open(nil, &fuse.OpenIn{InHeader: file}, &fuse.OpenOut{}), fuse.OK)
	want("flush", g.Flush(nil, &fuse.FlushIn{InHeader: file}), fuse.OK)
	g.Release(nil, &fuse.ReleaseIn{InHeader: file})

	var touched fuse.AttrOut
	touch := fuse.SetAttrInCommon{InHeader: file, Valid: fuse.FATTR_MTIME | fuse.FATTR_ATIME_NOW, Mtimensec: unix.UTIME_NOW}
	want("touch", g.SetAttr(nil, &fuse.SetAttrIn{SetAttrInCommon: touch}, &touched), fuse.OK)
	if touched.Mtime < made.Mtime {
		t.Errorf("touch set the mtime to %v", touched.ModTime())
	}

	// The mount has left the table, and the file from the create is still open.
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		g.attend(&mountinfo.Info{Minor: -1}, nil)
	}()
	want("unlink", g.Unlink(nil, &root, "f"), fuse.OK)
	var folder fuse.EntryOut
	want("mkdir", g.Mkdir(nil, &fuse.MkdirIn{InHeader: root, Mode: 0o755}, "d", &folder), fuse.OK)
	for h.inodes.Holds(g.ino(folder.NodeId)) {
		select {
		case <-ended:
			t.Fatal("the mount ended with a file open")
		case <-time.After(10 * time.Millisecond):
		}
	}
	want("an open file without a name", g.GetAttr(nil, &fuse.GetAttrIn{InHeader: file}, &fuse.AttrOut{}), fuse.OK)
	g.Release(nil, &fuse.ReleaseIn{InHeader: file})
	<-ended
	if h.inodes.Holds(ino) {
		t.Error("a closed file is held")
	}
}

// Linux stands in for gVisor: it gets the same answers, and no notifications.
func TestChangesShowWithoutNotifications(t *testing.T) {
	t.Parallel()
	testenv.NeedFUSE(t)
	tree, dir := newTree(t), t.TempDir()
	server, err := mount(billyfs.New(tree, billyfs.Options{}), dir, Options{}, true)
	must(t, err)
	defer func() { must(t, server.Detach()) }()
	refusePolling(dir)
	path, other := filepath.Join(dir, "f"), billyfs.New(tree, billyfs.Options{})

	for _, text := range []string{"first", "second, and longer", "third"} {
		f, err := other.Create("new")
		must(t, err)
		_, err = io.WriteString(f, text)
		must(t, errors.Join(err, f.Close(), other.Rename("new", "f")))
		if got, err := os.ReadFile(path); err != nil || string(got) != text {
			t.Fatalf("got %q, %v; want %q", got, err, text)
		}
	}
	must(t, other.Remove("f"))
	for _, name := range []string{"f", trialName} {
		if _, err := os.Stat(filepath.Join(dir, name)); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	must(t, server.Unmount())
	<-server.Done()
}
