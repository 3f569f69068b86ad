package vfscore_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/internal/testenv"
	"github.com/durafs/durafs/vfscore"
)

func smallDisk(t *testing.T) string { return testenv.SmallDisk(t, "24m") }

func TestAFullDiskRefusesWritesAndLosesNone(t *testing.T) {
	f := fixtureAt(t, filepath.Join(smallDisk(t), "ws.db"), vfscore.Options{})
	for round := range 2 {
		ino, data := f.make(root, "big", vfscore.KindFile), noise(round, 30<<20)
		size := 0
		for err := error(nil); err == nil; {
			var n int
			if n, err = f.Write(ino, data[size:size+100_000], int64(size)); err != nil {
				wantError(t, err, vfscore.ErrNoSpace)
			}
			size += n
		}
		if size < 16<<20 {
			t.Fatalf("round %d: only %d bytes fitted on 24 MiB", round, size)
		}
		ok(t, f.Sync())
		f.wantContent(ino, data[:size])
		ok(t, f.Unlink(root, "big"))
	}
}

func TestADiskThatOthersFillStillCommitsADelete(t *testing.T) {
	dir := smallDisk(t)
	f := fixtureAt(t, filepath.Join(dir, "ws.db"), manual())
	for i := range 8 {
		f.put(root, fmt.Sprint(i), noise(i, 1<<20))
	}
	f.reopen()
	data := noise(9, 4<<20)
	ino := f.put(root, "pending", data[:len(data)-1])
	wantError(t, os.WriteFile(filepath.Join(dir, "filler"), make([]byte, 24<<20), 0o600), unix.ENOSPC)

	wantError(t, f.Sync(), vfscore.ErrNoSpace)
	f.wantContent(ino, data[:len(data)-1])
	ok(t, f.Unlink(root, "pending"))
	for i := range 8 {
		ok(t, f.Unlink(root, fmt.Sprint(i)))
	}
	ok(t, f.Sync())
	f.wantContent(f.put(root, "again", data[:2<<20]), data[:2<<20])
}

func TestADiskFullOfSmallFilesCanBeEmptied(t *testing.T) {
	f := fixtureAt(t, filepath.Join(smallDisk(t), "ws.db"), manual())
	name := func(i int) string { return fmt.Sprintf("%0250d", i) }
	count := 0
	for err := error(nil); err == nil; {
		var a vfscore.Attr
		if a, err = f.Create(root, name(count), vfscore.Spec{Kind: vfscore.KindFile}); err == nil {
			count++
			_, err = f.Write(a.Ino, noise(count, 1000), 0)
		}
		if err != nil {
			wantError(t, err, vfscore.ErrNoSpace)
		}
	}
	ok(t, f.Sync())
	for i := range count {
		ok(t, f.Unlink(root, name(i)))
	}
	ok(t, f.Sync())
	f.put(root, "again", noise(1, 8<<20))
}

func TestDeletingASnapshotSavesWritesThatAFullDiskHoldsUp(t *testing.T) {
	dir := smallDisk(t)
	f := fixtureAt(t, filepath.Join(dir, "ws.db"), manual())
	f.put(root, "old", noise(1, 8<<20))
	ok(t, f.ws.Snapshot(vfscore.Ref{}, "s"))
	ok(t, f.Unlink(root, "old"))
	f.reopen()
	ino := f.put(root, "pending", noise(2, 3*chunk))
	wantError(t, os.WriteFile(filepath.Join(dir, "filler"), make([]byte, 24<<20), 0o600), unix.ENOSPC)
	wantError(t, f.Sync(), vfscore.ErrNoSpace)

	ok(t, f.ws.Delete(snapshot("s")))
	f.reopen()
	f.wantContent(ino, noise(2, 3*chunk))
}

func TestAFullDiskRefusesStagedChunksAndTakesADelete(t *testing.T) {
	f := fixtureAt(t, filepath.Join(smallDisk(t), "ws.db"), manual())
	count := 0
	for err := error(nil); err == nil; count++ {
		if err = f.Edit(func(e *vfscore.Edit) error { return putFile(t, e, fmt.Sprint(count), noise(count, chunk)) }); err != nil {
			wantError(t, err, vfscore.ErrNoSpace)
		}
	}
	if count < 30 {
		t.Fatalf("only %d chunks fitted on 24 MiB", count)
	}
	for i := range 8 {
		ok(t, f.Edit(func(e *vfscore.Edit) error { return e.Put(fmt.Sprint(i), vfscore.State{}) }))
	}
	ok(t, f.Edit(func(e *vfscore.Edit) error { return putFile(t, e, "again", noise(count, chunk)) }))
}

// fillDisk has another program take all of the workspace's disk but some bytes.
func (f *fixture) fillDisk(leave int64) {
	f.t.Helper()
	var disk unix.Statfs_t
	ok(f.t, unix.Statfs(f.path, &disk))
	filler, err := os.OpenFile(filepath.Join(filepath.Dir(f.path), "filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	ok(f.t, err)
	ok(f.t, second(filler.Write(make([]byte, int64(disk.Bavail)*disk.Bsize-leave))))
	ok(f.t, filler.Close())
}

// wantWayOut frees the disk from inside the workspace.
func (f *fixture) wantWayOut() {
	f.t.Helper()
	ok(f.t, f.Sync())
	refs, err := f.ws.Refs()
	ok(f.t, err)
	for _, ref := range refs[1:] {
		ok(f.t, f.ws.Delete(ref))
	}
	f.removeAll()
	ok(f.t, second(f.ws.GC(f.t.Context())))
	f.put(root, "again", noise(1, 2*chunk))
	ok(f.t, f.Sync())
}

func TestChangesOverASnapshotLeaveAWayOutOfAFullDisk(t *testing.T) {
	t.Parallel()
	for way, change := range changesThatStore() {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			f := fixtureAt(t, filepath.Join(smallDisk(t), "ws.db"), manual())
			f.makeMany(3000)
			entries := listAll(t, f.Tree, root, 1000)
			for i := range 30 {
				ok(t, f.ws.Fork(vfscore.Ref{}, fmt.Sprint("f", i)))
			}
			f.reopen()
			f.fillDisk(2 << 20)
			var err error
			for i := 0; i < 30*len(entries) && err == nil; i++ {
				e := entries[i%len(entries)]
				err = change(f.on(branch(fmt.Sprint("f", i/len(entries)))).Tree, e.Name, e.Ino)
			}
			wantError(t, err, vfscore.ErrNoSpace)
			f.wantWayOut()
		})
	}
}

// A transaction that fails on a full disk leaves its pages at the end of the log. They must not
// keep the room that the database needs to take in the commits before them.
func TestAFailedCommitLeavesRoomToMoveTheLog(t *testing.T) {
	t.Parallel()
	f := fixtureAt(t, filepath.Join(smallDisk(t), "ws.db"), manual())
	f.fillDisk(4 << 20)
	f.reopen() // with too little room for a reserve
	f.put(root, "small", noise(1, 64<<10))
	ok(t, f.Sync())
	f.put(root, "large", noise(2, 500<<10))
	f.fillDisk(300 << 10)
	wantError(t, f.Sync(), vfscore.ErrNoSpace)
	ok(t, f.Unlink(root, "large"))
	for i := range 50 {
		ok(t, second(f.SetAttr(root, vfscore.AttrChange{Perm: new(uint32(0o700 + i))})))
		ok(t, f.Sync())
	}
}

func TestRestoresLeaveAWayOutOfAFullDisk(t *testing.T) {
	t.Parallel()
	for _, leave := range []int64{3 << 20, 6 << 20, 9 << 20} {
		f := fixtureAt(t, filepath.Join(smallDisk(t), "ws.db"), manual())
		ok(t, f.ws.Snapshot(vfscore.Ref{}, "empty"))
		f.makeMany(3000)
		ok(t, f.ws.Snapshot(vfscore.Ref{}, "full"))
		f.reopen()
		f.fillDisk(leave)
		var err error
		for i := 0; err == nil; i++ {
			_, err = f.ws.Restore(t.Context(), "main", []string{"empty", "full"}[i%2])
		}
		wantError(t, err, vfscore.ErrNoSpace)
		f.wantWayOut()
	}
}

func TestAFullDiskDeletesABranchWithManyTombstones(t *testing.T) {
	t.Parallel()
	f := fixtureAt(t, filepath.Join(testenv.SmallDisk(t, "64m"), "ws.db"), manual())
	ok(t, f.ws.Fork(vfscore.Ref{}, "synced"))
	synced := f.on(branch("synced"))
	ok(t, synced.Stage(func(*vfscore.Edit) error { return nil })) // from here on, deletes leave tombstones
	for i := range 12_000 {
		synced.make(root, longName(i), vfscore.KindFile)
	}
	ok(t, f.Sync())
	synced.removeAll()
	ok(t, second(f.ws.GC(t.Context())))
	f.fillDisk(0)
	f.wantWayOut()
}

// Folding a deleted snapshot takes thousands of steps on a full disk. Here none succeeds.
func TestFreeingAFullDiskDoesNotWaitForADeletedSnapshotsFold(t *testing.T) {
	t.Parallel()
	for way, free := range map[string]func(f *fixture, big vfscore.Ino){
		"unlink":     func(f *fixture, _ vfscore.Ino) { ok(f.t, f.Unlink(root, "big")) },
		"remove all": func(f *fixture, _ vfscore.Ino) { f.removeAll() },
		"truncate": func(f *fixture, big vfscore.Ino) {
			ok(f.t, second(f.SetAttr(big, vfscore.AttrChange{Size: new(int64(0))})))
		},
		"unlink while open": func(f *fixture, big vfscore.Ino) {
			ok(f.t, second(f.Hold(big)))
			ok(f.t, f.Unlink(root, "big"))
			ok(f.t, f.Sync())
			f.Release(big, 1)
		},
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			opts := vfscore.Options{}.WithPace(time.Hour, time.Millisecond).WithFault(failFolds)
			f := fixtureAt(t, filepath.Join(smallDisk(t), "ws.db"), opts)
			f.makeMany(300)
			big := f.put(root, "big", noise(1, 8<<20))
			ok(t, f.ws.Snapshot(vfscore.Ref{}, "s"))
			ok(t, f.ws.Fork(vfscore.Ref{}, "fork"))
			f.make(root, "newer", vfscore.KindFile)
			f.reopen()
			ok(t, f.ws.Delete(snapshot("s")))
			f.ws.AsWriter(func() { f.fillDisk(1 << 20) })
			f.awaitFullDisk()
			wantError(t, f.Unlink(root, "big"), vfscore.ErrNoSpace) // the fork has it too
			ok(t, f.ws.Delete(branch("fork")))

			free(f, big)
			ok(t, f.Sync())
			eventually(t, "the file's bytes are freed", func() bool { return f.stats().StoredBytes == 0 })
		})
	}
}

func TestSpaceFreedOnAFullDiskServesWithoutAFold(t *testing.T) {
	t.Parallel()
	f := fixtureAt(t, filepath.Join(testenv.SmallDisk(t, "64m"), "ws.db"), manual().WithFault(failFolds))
	f.put(root, "big", noise(1, 24<<20))
	ok(t, f.ws.Snapshot(vfscore.Ref{}, "s"))
	f.reopen()
	ok(t, f.ws.Delete(snapshot("s")))
	f.ws.AsWriter(func() { f.fillDisk(1 << 20) })
	f.awaitFullDisk()
	ok(t, f.Unlink(root, "big"))
	f.put(root, "small", noise(2, 100))
	ok(t, f.Sync())
}

func (f *fixture) awaitFullDisk() {
	f.t.Helper()
	eventually(f.t, "the disk is seen to be full", func() bool {
		usage, _ := f.Usage()
		return usage.Available == 0
	})
}

// Each record here is a few bytes, and its commit needs a whole chunk, since a snapshot has the old one.
func TestAJournalThatAFullDiskHoldsUpLeavesAWayOut(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"running", "closed", "crashed", "deleted before"} {
		t.Run(way, func(t *testing.T) {
			dir := testenv.SmallDisk(t, "200m")
			f := fixtureAt(t, filepath.Join(dir, "ws.db"), journaled())
			want := noise(1, 10*chunk)
			edited := f.put(root, "edited", want)
			ok(t, f.ws.Snapshot(vfscore.Ref{}, "s"))
			f.put(root, "big", noise(2, 16<<20))
			f.reopen()
			for i := range 10 {
				want[i*chunk]++
				f.write(edited, want[i*chunk:][:1], int64(i*chunk))
				f.record()
			}
			switch way {
			case "crashed":
				f = fixtureAt(t, f.crashInto(dir), journaled())
			case "deleted before":
				ok(t, f.Unlink(root, "big"))
				f.record()
			}
			f.ws.AsWriter(func() { f.fillDisk(0) })
			if way != "deleted before" {
				wantError(t, f.ws.CatchUp(), vfscore.ErrNoSpace)
				if way == "closed" {
					f.reopen()
				}
				f.wantContent(edited, want)
				ok(t, f.Unlink(root, "big"))
				ok(t, f.Sync())
			}
			ok(t, f.ws.CatchUp())
			f.crashCopy().wantContent(edited, want)
		})
	}
}

func TestCheckTakesNoDeleteThatAFullDiskHoldsUpForDamage(t *testing.T) {
	t.Parallel()
	dir := testenv.SmallDisk(t, "200m")
	f := fixtureAt(t, filepath.Join(dir, "ws.db"), journaled())
	edited := f.put(root, "edited", noise(1, 20*chunk))
	ok(t, f.ws.Snapshot(vfscore.Ref{}, "s"))
	f.put(root, "small", noise(2, 100_000))
	f.reopen()
	for i := range int64(20) {
		f.write(edited, []byte("edit"), i*chunk)
	}
	f.record()
	f.ws.AsWriter(func() { f.fillDisk(0) })
	ok(t, f.Unlink(root, "small"))
	report, err := f.ws.Check(t.Context())
	ok(t, os.Remove(filepath.Join(dir, "filler")))
	if err != nil || len(report.Problems) != 1 || !report.Problems[0].Uncommitted {
		t.Errorf("check: %v, %+v", err, report.Problems)
	}
}

func TestAMovedLogLeavesASmallDiskToOtherWorkspaces(t *testing.T) {
	dir := testenv.SmallDisk(t, "40m")
	for i := range 3 {
		f := fixtureAt(t, filepath.Join(dir, fmt.Sprint(i, ".db")), manual())
		f.put(root, "large", noise(i, 6<<20))
		ok(t, f.Sync())
		f.make(root, "small", vfscore.KindFile) // a small commit moves the log first
		ok(t, f.Sync())
	}
}
