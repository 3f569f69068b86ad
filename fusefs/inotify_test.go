//go:build linux

package fusefs_test

import (
	"crypto/rand"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-billy/v5/util"
	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/expect"
)

// watcher is real inotify on a mount. It words an event as "create,isdir d/name".
type watcher struct {
	t     *testing.T
	view  *billyfs.FS // changes the tree from outside
	dir   string
	fd    int
	file  *os.File
	paths map[int32]string
}

func eventNames() map[uint32]string {
	return map[uint32]string{
		unix.IN_CREATE: "create", unix.IN_MODIFY: "modify", unix.IN_ATTRIB: "attrib", unix.IN_CLOSE_WRITE: "close_write",
		unix.IN_DELETE: "delete", unix.IN_DELETE_SELF: "delete_self", unix.IN_MOVED_FROM: "moved_from", unix.IN_MOVED_TO: "moved_to",
	}
}

// watch watches the root of the mount on dir, and some paths in it, from when earlier changes have had their events.
func watch(t *testing.T, view *billyfs.FS, dir string, paths ...string) *watcher {
	t.Helper()
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	ok(t, err)
	w := &watcher{t: t, view: view, dir: dir, fd: fd, file: os.NewFile(uintptr(fd), "inotify"), paths: map[int32]string{}}
	t.Cleanup(func() { _ = w.file.Close() })
	w.add(".")
	w.events()
	for _, path := range paths {
		w.add(path)
	}
	return w
}

func (w *watcher) add(path string) {
	w.t.Helper()
	mask := uint32(unix.IN_DONT_FOLLOW)
	for bit := range eventNames() {
		mask |= bit
	}
	id, err := unix.InotifyAddWatch(w.fd, filepath.Join(w.dir, path), mask)
	ok(w.t, err)
	w.paths[int32(id)] = path
}

// events returns those of all changes so far. It makes one more change, and reads up to the event of that.
func (w *watcher) events() (list []string) {
	w.t.Helper()
	marker := "marker" + rand.Text()
	ok(w.t, w.view.Symlink("nowhere", marker))
	ok(w.t, w.file.SetReadDeadline(time.Now().Add(expect.Patience)))
	for buf := make([]byte, 1<<16); !slices.Contains(list, "create "+marker); {
		n, err := w.file.Read(buf)
		if err != nil {
			w.t.Fatalf("%v, after %q", err, list)
		}
		list = append(list, w.parse(buf[:n])...)
	}
	return slices.DeleteFunc(list, func(event string) bool { return strings.Contains(event, " marker") })
}

func (w *watcher) parse(buf []byte) (list []string) {
	for len(buf) > 0 {
		var e unix.InotifyEvent
		ok(w.t, second(binary.Decode(buf, binary.NativeEndian, &e)))
		name := strings.TrimRight(string(buf[unix.SizeofInotifyEvent:][:e.Len]), "\x00")
		buf = buf[unix.SizeofInotifyEvent+e.Len:]
		kind := eventNames()[e.Mask&^unix.IN_ISDIR]
		if kind == "" {
			continue
		}
		if e.Mask&unix.IN_ISDIR != 0 {
			kind += ",isdir"
		}
		list = append(list, kind+" "+filepath.Join(w.paths[e.Wd], name))
	}
	return list
}

// want checks which events have come, in any order and any number of times.
func (w *watcher) want(want ...string) {
	w.t.Helper()
	got := slices.Compact(slices.Sorted(slices.Values(w.events())))
	if slices.Sort(want); !slices.Equal(got, want) {
		w.t.Errorf("events:\n got %q\nwant %q", got, want)
	}
}

// wantAmong is for a change of several steps, which may or may not be replayed together.
func (w *watcher) wantAmong(want ...string) {
	w.t.Helper()
	got := w.events()
	for _, event := range want {
		if !slices.Contains(got, event) {
			w.t.Errorf("no %q among %q", event, got)
		}
	}
}

func (m mounted) put(t *testing.T, name, text string) {
	t.Helper()
	ok(t, util.WriteFile(m.view, name, []byte(text), 0o644))
}

// overwrite changes a file in one step.
func (m mounted) overwrite(t *testing.T, name, text string) {
	t.Helper()
	f, err := m.view.OpenFile(name, os.O_WRONLY, 0)
	ok(t, err)
	ok(t, second(f.Write([]byte(text))))
	ok(t, f.Close())
}
