package vfscore_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/vfscore"
)

func (f *fixture) causes(branch string) string {
	var causes []string
	for _, point := range expect.Value(f.ws.Checkpoints(branch)) {
		causes = append(causes, point.Cause)
	}
	return strings.Join(causes, ", ")
}

// step takes a checkpoint of main, and adds a file that has the cause's name.
func (f *fixture) step(cause string) {
	ok(f.t, f.ws.Checkpoint("main", cause))
	f.put(root, cause, []byte(cause))
}

func bothWays(t *testing.T, test func(*testing.T, vfscore.Options)) {
	t.Parallel()
	t.Run("in one transaction", func(t *testing.T) { test(t, manual()) })
	t.Run("in steps", func(t *testing.T) { test(t, manual().WithDrafts()) })
}

func TestAnUnchangedTreeTakesNoCheckpoint(t *testing.T) {
	t.Parallel()
	f := newFixture(t, manual())
	f.step("a")
	ok(t, errors.Join(f.ws.Checkpoint("main", "nothing"), f.ws.Checkpoint("main", "again")))
	expect.Equal(t, "causes", f.causes("main"), "again, a")
	expect.Equal(t, "trees", len(expect.Value(f.ws.Refs())), 1)
}

func TestUndoGoesBackStepByStepAndRedoForward(t *testing.T) {
	bothWays(t, func(t *testing.T, opts vfscore.Options) {
		f := newFixture(t, opts)
		f.step("a")
		f.step("b")
		ok(t, f.ws.Checkpoint("main", "times alone"))
		f.put(root, "passing", nil)
		ok(t, f.Unlink(root, "passing"))

		expect.Equal(t, "the step", expect.Value(f.ws.Undo(t.Context(), "main", nil)).To.Cause, "b")
		f.wantNames("a")
		f.reopen()
		ok(t, second(f.ws.Undo(t.Context(), "main", nil)))
		f.wantNames()
		wantError(t, second(f.ws.Undo(t.Context(), "main", nil)), fs.ErrNotExist)
		ok(t, errors.Join(second(f.ws.Redo(t.Context(), "main", nil)), second(f.ws.Redo(t.Context(), "main", nil))))
		f.wantNames("a", "b")
		wantError(t, second(f.ws.Redo(t.Context(), "main", nil)), fs.ErrNotExist)

		undone := expect.Value(f.ws.Undo(t.Context(), "main", nil))
		f.step("c")
		expect.ErrorWith(t, second(f.ws.Redo(t.Context(), "main", nil)), "restore "+undone.Kept)
		f.wantNames("a", "c")
		ok(t, second(f.ws.Restore(t.Context(), "main", undone.Kept)))
		f.wantNames("a", "b")
	})
}

func TestUndoOfSomePathsGoesOnBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t, manual())
	file := f.put(root, "f", []byte{0})
	for i := range byte(3) {
		f.step(fmt.Sprint(i))
		f.write(file, []byte{i + 1}, 0)
	}
	for i := range byte(3) {
		ok(t, errors.Join(second(f.ws.Undo(t.Context(), "main", nil, "f")), f.ws.Checkpoint("main", "a look")))
		f.wantContent(file, []byte{2 - i})
	}
	f.wantNames("0", "1", "2", "f")
	wantError(t, second(f.ws.Redo(t.Context(), "main", nil)), fs.ErrNotExist)
}

func TestAnUndoIsAChangeForTheOtherBranches(t *testing.T) {
	bothWays(t, func(t *testing.T, opts vfscore.Options) {
		f := newFixture(t, opts)
		pending := func(from, into, want string) {
			t.Helper()
			expect.Equal(t, from+" for "+into, fmt.Sprint(f.pending(from, into)), want)
		}
		a := f.fork("main", "a")
		ok(t, f.ws.Checkpoint("a", "work"))
		a.put(root, "bad", nil)
		ok(t, f.ws.CheckpointForMerge("main", "merge", branch("a")))
		f.merge("a", "main", 1)
		f.fork("main", "later")

		ok(t, second(f.ws.Undo(t.Context(), "main", nil)))
		ok(t, second(f.ws.GC(t.Context())))
		pending("a", "main", "[bad]")
		pending("later", "main", "[]")
		pending("main", "later", "[bad]")

		ok(t, errors.Join(second(f.ws.Redo(t.Context(), "main", nil)), f.ws.ForgetPast(), second(f.ws.GC(t.Context()))))
		pending("a", "main", "[]")
		pending("main", "a", "[]")

		ok(t, f.ws.Checkpoint("a", "more"))
		a.put(root, "worse", nil)
		f.merge("a", "main", 1)
		ok(t, second(f.ws.Undo(t.Context(), "a", nil)))
		pending("a", "main", "[worse]")
		pending("main", "a", "[]")
	})
}

func TestAPastThatHoldsLittleOutlastsAWriteThatCannotFit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, manual())
	ok(t, f.ws.SetQuota(vfscore.MinQuota))
	f.step("a")
	f.fork("main", "gone").put(root, "work", []byte("work"))
	ok(t, f.ws.Discard(branch("gone")))
	wantError(t, second(f.Write(f.put(root, "large", nil), noise(1, 2*vfscore.MinQuota), 0)), vfscore.ErrQuota)
	ok(t, errors.Join(f.ws.Undelete("gone", "gone"), second(f.ws.Undo(t.Context(), "main", nil))))
	f.wantNames()
}

func TestSomePathsAreRestoredAlone(t *testing.T) {
	bothWays(t, func(t *testing.T, opts vfscore.Options) {
		f := newFixture(t, opts)
		dir := f.make(root, "dir", vfscore.KindDir)
		wanted := f.put(dir, "wanted", []byte("old"))
		f.put(dir, "other", nil)
		ok(t, f.ws.Snapshot(vfscore.Ref{}, "s"))
		ok(t, errors.Join(f.Unlink(dir, "wanted"), f.Unlink(dir, "other"), f.Rmdir(root, "dir")))
		f.put(root, "dir", nil)
		f.step("new")
		f.step("stays")

		wantError(t, second(f.ws.RestorePaths(t.Context(), "main", "s", []string{"dir/wanted"})), vfscore.ErrNotDir)
		wantError(t, second(f.ws.RestorePaths(t.Context(), "main", "s", []string{"new", "nowhere"})), fs.ErrNotExist)
		ok(t, f.Unlink(root, "dir"))
		expect.Equal(t, "paths", expect.Value(f.ws.RestorePaths(t.Context(), "main", "s", []string{"dir/wanted", "new"})).Paths, 3)
		f.wantNames("dir", "stays")
		f.wantContent(wanted, []byte("old"))
		wantError(t, second(f.Lookup(dir, "other")), fs.ErrNotExist)

		ok(t, second(f.ws.Undo(t.Context(), "main", nil, "new")))
		f.wantNames("dir", "new", "stays")
	})
}

func TestCheckpointsExpireAndSnapshotsDoNot(t *testing.T) {
	t.Parallel()
	var ahead atomic.Int64
	ahead.Store(int64(time.Until(time.Now().Truncate(time.Hour).Add(time.Hour)))) // the start of an hour
	f := newFixture(t, manual().WithClockAhead(&ahead))
	for i := range 130 {
		if i == 10 {
			ahead.Add(int64(time.Hour))
		}
		f.step(fmt.Sprint(i))
	}
	ok(t, f.ws.Snapshot(vfscore.Ref{}, "s"))
	ok(t, second(f.ws.GC(t.Context())))
	expect.Equal(t, "the oldest", strings.HasSuffix(f.causes("main"), ", 31, 30, 10, 0"), true)

	mounted := expect.Value(f.ws.Tree(snapshot(expect.Value(f.ws.Checkpoints("main"))[0].Name))).Attach(nil)
	ahead.Add(int64(8 * 24 * time.Hour))
	ok(t, second(f.ws.GC(t.Context())))
	expect.Equal(t, "what is in use", f.causes("main"), "129")
	mounted.Detach()
	ok(t, second(f.ws.GC(t.Context())))
	expect.Equal(t, "layers", f.stats().Rows["vfs_layers"], 2)
	ok(t, second(f.ws.Tree(snapshot("s"))))
}

func TestThePastGivesWayToTheQuota(t *testing.T) {
	t.Parallel()
	f := newFixture(t, manual())
	ok(t, f.ws.SetQuota(8<<20))
	f.fork("main", "gone").put(root, "large", noise(99, 3<<20))
	ok(t, f.ws.Discard(branch("gone")))
	file := f.put(root, "f", nil)
	for i := range 20 {
		ok(t, f.ws.Checkpoint("main", fmt.Sprint(i)))
		f.write(file, noise(i, 1<<20), 0)
	}
	expect.Equal(t, "deleted branches", len(expect.Value(f.ws.Deleted())), 0)
	expect.Equal(t, "the newest stay", strings.HasPrefix(f.causes("main"), "19, 18"), true)
	ok(t, second(f.ws.Undo(t.Context(), "main", nil)))
	f.wantContent(file, noise(18, 1<<20))
}

func TestADeletedBranchComesBackWithItsCheckpoints(t *testing.T) {
	t.Parallel()
	f := newFixture(t, manual())
	b := f.fork("main", "b")
	ok(t, f.ws.Checkpoint("b", "work"))
	b.put(root, "not committed", nil)
	ok(t, f.ws.Discard(branch("b")))
	wantError(t, second(b.Lookup(root, "not committed")), vfscore.ErrStale)

	f.fork("main", "b")
	f.reopen()
	wantError(t, f.ws.Undelete("b", "b"), fs.ErrExist)
	ok(t, f.ws.Undelete("b", "old"))
	f.on(branch("old")).wantNames("not committed")
	expect.Equal(t, "causes", f.causes("old")+"/"+f.causes("b"), "work/")

	ok(t, errors.Join(f.ws.Discard(branch("old")), second(f.ws.GC(t.Context()))))
	wantError(t, f.ws.Undelete("old", "old"), fs.ErrNotExist)
	expect.Equal(t, "checkpoints", f.stats().Rows["vfs_checkpoints"], 0)
}

func TestEachBranchRestoresItsOwnSnapshotOfAName(t *testing.T) {
	t.Parallel()
	f := newFixture(t, manual())
	for _, name := range []string{"a", "b", "b", "b"} { // as agents come and go
		_ = f.ws.Delete(branch(name))
		b := f.fork("main", name)
		own := b.put(root, name, nil)
		ok(t, f.ws.Snapshot(branch(name), "s"))
		wantError(t, f.ws.Snapshot(branch(name), "s"), fs.ErrExist)
		ok(t, errors.Join(b.Unlink(root, name), second(f.ws.Restore(t.Context(), name, "s"))))
		expect.Equal(t, "the file", expect.Value(b.Lookup(root, name)).Ino, own)
	}
	f.on(snapshot("s")).wantNames("a")
	f.on(vfscore.Ref{Branch: "a", Snapshot: "s"}).wantNames("a")
	f.on(vfscore.Ref{Branch: "b", Snapshot: "s"}).wantNames("b")
	expect.Equal(t, "trees, with the earlier ones' snapshots", len(expect.Value(f.ws.Refs())), 3+4+4)

	ok(t, f.ws.Delete(snapshot("s")))
	wantError(t, second(f.ws.Tree(snapshot("s"))), fs.ErrNotExist)
	ok(t, f.ws.Checkpoint("a", "work"))
	expect.ErrorWith(t, second(f.ws.Restore(t.Context(), "b", expect.Value(f.ws.Checkpoints("a"))[0].Name)), "another branch")
}
