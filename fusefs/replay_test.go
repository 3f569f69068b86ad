//go:build linux

package fusefs_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/fusefs"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
	"github.com/durafs/durafs/vfscore"
)

func TestWatchersSeeEachKindOfOutsideChange(t *testing.T) {
	m := newMount(t)
	ok(t, m.view.MkdirAll("a/b", 0o755))
	w := watch(t, m.view, m.dir, "a/b")
	const odd = "a/b/\xff\n -x"

	m.put(t, odd, "")
	w.want("create "+odd, "modify "+odd, "close_write "+odd)
	m.overwrite(t, odd, "text") // the kernel has never looked this file up
	w.want("modify "+odd, "close_write "+odd)
	wantFile(t, m.path(odd), "text")
	ok(t, m.view.Chmod(odd, 0o400))
	w.want("attrib " + odd)
	ok(t, m.view.Rename(odd, "moved"))
	w.wantAmong("delete "+odd, "create moved")
	wantFile(t, m.path("moved"), "text")
	ok(t, m.view.Remove("moved"))
	wantError(t, second(os.Stat(m.path("moved"))), os.ErrNotExist) // which the kernel would remember
	w.want("delete moved")

	ok(t, m.view.Symlink("/etc/passwd", "link"))
	w.want("create link")
	ok(t, m.view.Remove("link"))
	w.want("delete link")

	ok(t, m.view.MkdirAll("a/b/c", 0o755))
	w.want("create,isdir a/b/c")
	ok(t, m.view.Chmod("a/b/c", 0o700))
	w.want("attrib,isdir a/b/c")
	ok(t, m.view.Chmod(".", 0o750))
	w.want("attrib,isdir .")
	ok(t, m.view.Remove("a/b/c"))
	w.want("delete,isdir a/b/c")
}

func TestChangesThroughTheMountAreNotReplayed(t *testing.T) {
	m := newMount(t)
	w := watch(t, m.view, m.dir)
	ok(t, os.Mkdir(m.path("d"), 0o755))
	if got := w.events(); !slices.Equal(got, []string{"create,isdir d"}) {
		t.Errorf("events: %q", got)
	}
}

func TestWatchersOfAFileSeeItChangeAndGo(t *testing.T) {
	m := newMount(t)
	ok(t, m.view.MkdirAll("unwatched", 0o755))
	for _, name := range []string{"unwatched/f", "unwatched/g", "unwatched/h", "unwatched/next"} {
		m.put(t, name, "old")
	}
	w := watch(t, m.view, m.dir, "unwatched/f", "unwatched/g", "unwatched/h")
	m.overwrite(t, "unwatched/f", "new")
	w.want("modify unwatched/f", "close_write unwatched/f")
	ok(t, m.view.Rename("unwatched/next", "unwatched/f"))
	w.want("attrib unwatched/f", "delete_self unwatched/f")
	ok(t, m.view.Remove("unwatched/g"))
	w.want("attrib unwatched/g", "delete_self unwatched/g")
	ok(t, m.view.Rename("unwatched/h", "unwatched/i"))
	w.want("attrib unwatched/h") // its watch goes on
}

func TestAReplacedFileIsModifiedAndNeverDeleted(t *testing.T) {
	m := newMount(t)
	ok(t, m.view.MkdirAll("aside", 0o755))
	m.put(t, "f", "old")
	m.put(t, "aside/f", "new")
	w := watch(t, m.view, m.dir)
	wantFile(t, m.path("f"), "old")
	ok(t, m.view.Rename("aside/f", "f"))
	got := slices.DeleteFunc(w.events(), func(event string) bool { return event == "attrib f" })
	if !slices.Equal(got, []string{"modify f", "close_write f"}) {
		t.Errorf("events: %q", got)
	}
}

func TestEachNameOfALinkedFileHasItsEvents(t *testing.T) {
	m := newMount(t)
	m.put(t, "committed", "")
	ok(t, m.ws.Snapshot(vfscore.Ref{}, "commit"))
	inodes := m.view.Inodes()
	file, err := inodes.Lookup(inodes.Root(), "committed")
	ok(t, err)
	ok(t, second(inodes.Link(file.Ino, inodes.Root(), "recent")))
	w := watch(t, m.view, m.dir)
	m.overwrite(t, "committed", "x")
	w.want("modify committed", "close_write committed", "modify recent", "close_write recent")
}

func TestWatchersFollowAFolderThatIsRenamedAndRemoved(t *testing.T) {
	m := newMount(t)
	ok(t, m.view.MkdirAll("d/sub", 0o755))
	w := watch(t, m.view, m.dir, "d", "d/sub")
	ok(t, m.view.Rename("d", "e"))
	w.wantAmong("delete,isdir d", "create,isdir e")
	m.put(t, "e/sub/f", "")
	w.wantAmong("create d/sub/f") // a watch keeps the name that it was given
	ok(t, m.view.RemoveAll("e"))
	w.wantAmong("delete d/sub/f", "delete,isdir d/sub", "delete_self d/sub", "delete_self d", "delete,isdir e")
}

func TestAProgramStaysInAFolderWhoseCreationIsReplayed(t *testing.T) {
	m := newMount(t)
	w := watch(t, m.view, m.dir)
	ok(t, m.view.MkdirAll("d", 0o755))
	fd, err := unix.Open(m.path("d"), unix.O_PATH|unix.O_CLOEXEC, 0)
	ok(t, err)
	defer unix.Close(fd)
	w.want("create,isdir d")
	if path, err := os.Readlink(fmt.Sprint("/proc/self/fd/", fd)); path != m.path("d") {
		t.Errorf("it is in %q: %v", path, err)
	}
}

func TestWithoutAWatcherAnOpenFileKeepsItsPath(t *testing.T) {
	m := newMount(t)
	m.put(t, "f", "")
	f, err := os.Open(m.path("f"))
	ok(t, err)
	defer f.Close()
	m.put(t, "last", "")
	inodes := m.view.Inodes()
	last, err := inodes.Lookup(inodes.Root(), "last")
	ok(t, err)
	m.awaitReplay(t, last.Ino)
	if path, err := os.Readlink(fmt.Sprint("/proc/self/fd/", f.Fd())); path != m.path("f") {
		t.Errorf("its path is %q: %v", path, err)
	}
}

// awaitReplay changes a file that the kernel does not know, until a replay has looked it up.
func (m mounted) awaitReplay(t *testing.T, file vfscore.Ino) {
	t.Helper()
	expect.Eventually(t, "the replay", func() bool {
		ok(t, second(m.view.Inodes().Write(file, []byte("x"), 0)))
		return m.ws.Main().HeldElsewhere(file)
	})
}

func TestWatchersSeeARestore(t *testing.T) {
	m := newMount(t)
	ok(t, m.view.MkdirAll("d", 0o755))
	for _, name := range []string{"d/changed", "d/removed", "same"} {
		m.put(t, name, "old")
	}
	ok(t, m.ws.Snapshot(vfscore.Ref{}, "before"))
	m.put(t, "d/changed", "newer")
	m.put(t, "d/added", "")
	ok(t, m.view.Remove("d/removed"))
	ok(t, m.view.Chmod("d", 0o700))
	w := watch(t, m.view, m.dir, "d")
	ok(t, second(m.ws.Restore(context.Background(), "main", "before")))
	w.want("modify d/changed", "close_write d/changed", "delete d/added", "attrib,isdir d",
		"create d/removed", "modify d/removed", "close_write d/removed")
	wantFile(t, m.path("d/changed"), "old")
}

func TestAReplayChangesNothing(t *testing.T) {
	m := newMount(t)
	w := watch(t, m.view, m.dir)
	outside := filepath.Join(t.TempDir(), "outside")
	ok(t, os.WriteFile(outside, nil, 0o644))
	outsideBefore, err := os.Stat(outside)
	ok(t, err)
	m.put(t, "f", "one")
	ok(t, m.view.Symlink(outside, "link"))
	w.events()

	m.put(t, "f", "three")
	ok(t, m.view.Lchown("link", os.Getuid(), os.Getgid()))
	before := describeTree(t, m.view)
	w.wantAmong("modify f", "attrib link")
	wantSameAsTree(t, m)
	for path, was := range before {
		if now := describeTree(t, m.view)[path]; now != was {
			t.Errorf("%s was %s, and is %s", path, was, now)
		}
	}
	if now, err := os.Stat(outside); err != nil || !now.ModTime().Equal(outsideBefore.ModTime()) {
		t.Errorf("the symlink was followed: %v", err)
	}
}

func TestAProgramCanRunWhileItsChangeIsReplayed(t *testing.T) {
	m := newMount(t)
	const script = "#!/bin/sh\n"
	m.put(t, "program", script)
	ok(t, m.view.Chmod("program", 0o755))
	w := watch(t, m.view, m.dir)
	loop := exec.Command("sh", "-c", `for i in $(seq 300); do "$0" || exit; done`, m.path("program"))
	ended := make(chan error)
	go func() {
		output, err := loop.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%w: %s", err, output)
		}
		ended <- err
	}()
	for {
		m.overwrite(t, "program", script)
		w.want("modify program", "close_write program")
		select {
		case err := <-ended:
			ok(t, err)
			return
		default:
		}
	}
}

func TestWatchersOfOtherKindsOfMount(t *testing.T) {
	m := newMount(t)
	ok(t, m.view.MkdirAll("sub", 0o755))
	inner, err := m.view.Chroot("sub")
	ok(t, err)
	t.Run("a folder of the tree, changed through another mount", func(t *testing.T) {
		dir, _ := mount(t, inner.(*billyfs.FS))
		w := watch(t, inner.(*billyfs.FS), dir)
		ok(t, os.Mkdir(m.path("beside"), 0o755))
		ok(t, os.Mkdir(m.path("sub/d"), 0o755))
		w.want("create,isdir d")
	})
	t.Run("read-only", func(t *testing.T) {
		testenv.NeedRoot(t)
		dir, _ := mount(t, billyfs.New(m.ws.Main(), billyfs.Options{ReadOnly: true}))
		w := watch(t, m.view, dir)
		m.put(t, "f", "")
		w.want("create f", "modify f", "close_write f")
		wantError(t, second(os.OpenFile(filepath.Join(dir, "f"), os.O_WRONLY, 0)), unix.EROFS)
		ok(t, m.view.Remove("f"))
		w.want("delete f")
	})
	t.Run("guarded", func(t *testing.T) {
		guarded, dir := options, t.TempDir()
		guarded.Unchecked, guarded.Guard = true, fusefs.GuardFunc(func(int) bool { return false })
		server, err := fusefs.Mount(m.view, dir, guarded)
		ok(t, err)
		defer func() { ok(t, server.Unmount()) }()
		m.put(t, "g", "")
		w := watch(t, m.view, dir)
		m.overwrite(t, "g", "x")
		w.want("modify g", "close_write g")
	})
}

// Each round leaves a backlog to a mount that goes, and puts another in its place, often with the same device number.
func TestReplaysNeitherBlockAnUnmountNorOutliveIt(t *testing.T) {
	source, other, dir := newMount(t), newMount(t), t.TempDir()
	for round := range 6 {
		server, err := fusefs.Mount(source.view, dir, options)
		ok(t, err)
		w := watch(t, source.view, dir)
		for i := range 300 {
			source.put(t, fmt.Sprint(round, "-", i), "")
		}
		ok(t, second(w.file.Read(make([]byte, 4096)))) // the replay has begun
		if round%2 == 0 {
			ok(t, server.Unmount())
		} else {
			ok(t, server.Detach())
		}
		next, err := fusefs.Mount(other.view, dir, options)
		ok(t, err)
		<-server.Done()
		ok(t, next.Unmount())
	}
	if beneath, next := names(t, dir), names(t, other.dir); beneath != "" || next != "" {
		t.Errorf("the folder beneath has %q, and the next mount has %q", beneath, next)
	}
}

func TestChangesGoOnWithoutAnAnnouncer(t *testing.T) {
	m, lacking, dir := newMount(t), options, t.TempDir()
	lacking.Announcer = &fusefs.Announcer{Command: []string{"false"}}
	server, err := fusefs.Mount(m.view, dir, lacking)
	ok(t, err)
	for i := range 20 {
		m.put(t, "f", fmt.Sprint(i))
		wantFile(t, filepath.Join(dir, "f"), fmt.Sprint(i))
	}
	ok(t, server.Unmount())
}
