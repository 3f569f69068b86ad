package vfscore_test

import (
	"io/fs"
	"os"
	"sync/atomic"
	"testing"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/vfscore"
)

func identityOf(f *fixture) uint64 {
	in := expect.Value(f.Instant())
	defer in.Close()
	return in.Identity()
}

func TestACloneHasTheFilesAndItsOwnIdentity(t *testing.T) {
	f := newFixture(t, manual())
	f.put(root, "f", []byte("text"))
	ok(t, f.ws.SetAnnotation([]byte("note")))
	ok(t, f.ws.Close())
	closed := expect.Value(os.Open(f.path))
	defer closed.Close()
	ok(t, vfscore.Clone(closed, f.path+"2"))
	expect.ErrorIs(t, vfscore.Move(f.path+"2", f.path), fs.ErrExist)
	ok(t, vfscore.Move(f.path+"2", f.path+"3"))
	expect.Equal(t, "the annotation", string(expect.Value(vfscore.ReadAnnotation(f.path+"3"))), "note")

	f.open()
	clone := fixtureAt(t, f.path+"3", manual())
	clone.wantContent(expect.Value(clone.Lookup(root, "f")).Ino, []byte("text"))
	if identityOf(clone) == identityOf(f) {
		t.Error("a mirror would take one for the other")
	}
}

func TestAbandonClosesWhatCloseCannot(t *testing.T) {
	var failing atomic.Bool
	f := newFixture(t, manual().WithFault(func(string) error {
		if failing.Load() {
			return vfscore.ErrNoSpace
		}
		return nil
	}))
	kept := f.put(root, "kept", []byte("text"))
	ok(t, f.Sync())
	f.put(root, "waiting", []byte("text"))
	failing.Store(true)
	expect.ErrorIs(t, f.ws.Close(), vfscore.ErrNoSpace)
	f.ws.Abandon()
	ok(t, f.ws.Close())
	failing.Store(false)
	f.open()
	f.wantContent(kept, []byte("text"))
	expect.ErrorIs(t, expect.ErrorOf(f.Lookup(root, "waiting")), fs.ErrNotExist)
}
