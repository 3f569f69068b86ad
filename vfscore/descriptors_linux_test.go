package vfscore_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/vfscore"
)

// descriptorsOf counts those of a workspace's files.
func descriptorsOf(t *testing.T, path string) (count int) {
	t.Helper()
	links, err := filepath.Glob("/proc/self/fd/*")
	ok(t, err)
	for _, link := range links {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, path) {
			count++
		}
	}
	return count
}

func TestABusyWorkspaceHoldsNineDescriptorsAndKeepsItsLocks(t *testing.T) {
	f := newFixture(t, manual())
	var inos []vfscore.Ino
	for i := range 8 {
		inos = append(inos, f.put(root, fmt.Sprint(i), noise(i, 2*chunk)))
	}
	f.reopen()
	var readers sync.WaitGroup
	for i, ino := range inos {
		readers.Go(func() { f.wantContent(ino, noise(i, 2*chunk)) })
	}
	readers.Wait()
	if got := descriptorsOf(t, f.ws.Path()); got > 9 {
		t.Errorf("it holds %d descriptors", got)
	}
	var instants []*vfscore.Instant
	for range 8 {
		in, err := f.Instant()
		ok(t, err)
		instants = append(instants, in)
	}
	if got := descriptorsOf(t, f.ws.Path()); got > 9+len(instants) {
		t.Errorf("with its instants, it holds %d descriptors", got)
	}
	for _, in := range instants {
		in.Close()
	}
	// These get the numbers that the readers have given up, which nothing may use or close again.
	var others []*os.File
	for range 16 {
		other, err := os.Open(os.DevNull)
		ok(t, err)
		others = append(others, other)
	}
	f.ws.Rest()

	wantSharedLock(t, f.path)
	late := f.put(root, "late", noise(9, chunk))
	path := f.ws.Path()
	f.reopen()
	f.wantContent(late, noise(9, chunk))
	ok(t, f.ws.Close())
	if got := descriptorsOf(t, path); got != 0 {
		t.Errorf("once closed, it holds %d descriptors", got)
	}
	f.open()
	for _, other := range others {
		ok(t, other.Close())
	}
}

// SQLite keeps the descriptor of a connection that has closed, since the file's locks are on it, and gives it to the next.
func TestTheLocksOutliveAnEarlierConnectionOfTheSameProgram(t *testing.T) {
	f := newFixture(t, manual())
	ok(t, f.ws.Close())
	db, err := sql.Open("sqlite", f.path)
	ok(t, err)
	var tables int
	ok(t, db.QueryRow(`SELECT count(*) FROM sqlite_schema`).Scan(&tables))
	f.open()
	ok(t, db.Close())
	in, err := f.Instant()
	ok(t, err)
	in.Close()
	wantSharedLock(t, f.path)
}

// wantSharedLock looks for SQLite's. Without it, another program that closed the file would remove its log.
func wantSharedLock(t *testing.T, path string) {
	t.Helper()
	file, err := os.Open(path)
	ok(t, err)
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: 1<<30 + 2, Len: 510}
	ok(t, unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock))
	ok(t, file.Close())
	if lock.Type != unix.F_RDLCK {
		t.Errorf("the file has a lock of type %d", lock.Type)
	}
}
