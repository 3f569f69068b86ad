package workspaces_test

import (
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/testrig"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

func onlyTrashed(t *testing.T, r *workspaces.Registry) api.DeletedWorkspace {
	t.Helper()
	list := expect.Value(r.Trash(t.Context(), ""))
	if len(list) != 1 {
		t.Fatalf("the trash has %+v", list)
	}
	return list[0]
}

func TestTheTrashKeepsTheLogOfACrash(t *testing.T) {
	rig := testrig.New(t)
	r := rig.Workspaces
	write(t, r, "open", "f", "only in the log")
	for _, suffix := range []string{"", "-wal"} {
		expect.OK(t, os.WriteFile(rig.Home.File("w")+suffix, expect.Value(os.ReadFile(rig.Home.File("open")+suffix)), 0o600))
	}
	expect.OK(t, r.Discard(t.Context(), named("w"), week))
	write(t, r, "w", "f", "the next")
	testrig.Fails(t, r.Undelete(t.Context(), onlyTrashed(t, r), "w"), api.CodeExists, "--as")
	expect.OK(t, r.Undelete(t.Context(), onlyTrashed(t, r), "back"))
	expectText(t, r, "back", "only in the log")
	expectText(t, r, "w", "the next")
	expect.Equal(t, "files in the trash", len(expect.Value(os.ReadDir(rig.Home.Trash()))), 0)
}

func TestWhatSkipsTheTrash(t *testing.T) {
	rig := testrig.New(t)
	r, outside := rig.Workspaces, api.Ref{Path: rig.Folder("outside.db")}
	expect.Value(r.Open(t.Context(), outside, true)).Release()
	expect.OK(t, r.Discard(t.Context(), outside, week))
	expect.OK(t, os.WriteFile(rig.Home.File("foreign"), []byte("text"), 0o600))
	expect.ErrorWith(t, r.Discard(t.Context(), named("foreign"), week), "another kind of file")
	testrig.Fails(t, r.Discard(t.Context(), named("none"), week), api.CodeNoWorkspace, "does not exist")
	expect.Equal(t, "files in the trash", len(expect.Value(os.ReadDir(rig.Home.Trash()))), 0)
}

func TestTheBucketsTrashOutlivesTheName(t *testing.T) {
	b, text := fakebucket.New(), string(expect.Noise(1, 1<<20))
	one, _, _ := replicated(t, b)
	two, _, h := replicated(t, b)
	write(t, one, "w", "f", text)
	closeAll(t, one)
	expect.OK(t, two.Discard(t.Context(), named("w"), week))
	expect.Equal(t, "files of the deleter", len(expect.Value(filepath.Glob(h.File("w")+"*"))), 0)
	// Each of these would otherwise clear the folder.
	testrig.Fails(t, two.Delete(t.Context(), named("w")), api.CodeNoWorkspace, "does not exist")
	write(t, one, "w", "f", "the next")
	expect.Equal(t, "copies that were set aside", len(one.DescribeBucket().Unsent), 0)
	expect.OK(t, one.Undelete(t.Context(), onlyTrashed(t, one), "back"))
	closeAll(t, one)
	expectText(t, two, "back", text)
	expectText(t, two, "w", "the next")

	expect.OK(t, two.Delete(t.Context(), named("w")))
	expect.OK(t, two.Discard(t.Context(), named("back"), api.Lifetime(time.Millisecond)))
	expect.Eventually(t, "the daemon purges it", func() bool {
		two.Sweep(t.Context(), nil)
		return len(expect.Value(two.Trash(t.Context(), ""))) == 0
	})
	left, _ := b.Keys("p/")
	expect.Equal(t, "objects, of which the two heads stay", len(left), 2)
}

// aDayLater is a store by whose clock these tests' leases have run out.
func aDayLater(w http.ResponseWriter, r *http.Request, store http.Handler) {
	w.Header().Set("Date", time.Now().Add(24*time.Hour).UTC().Format(http.TimeFormat))
	store.ServeHTTP(w, r)
}

// A daemon whose requests stop arriving is, to the bucket, one that was killed.
func TestADeleteOrAnUndeleteThatIsCutShortLosesNothing(t *testing.T) {
	text := string(expect.Noise(2, 400<<10))
	for writes, done := int32(0), false; !done; writes++ {
		b, left := fakebucket.New(), new(atomic.Int32)
		dying, door, _ := replicated(t, b)
		next, nextDoor, _ := replicated(t, b)
		write(t, next, "w", "f", text)
		closeAll(t, next)
		left.Store(writes)
		cut := testrig.NewHang(t)
		door.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if r.Method != http.MethodGet && left.Add(-1) < 0 {
				cut.Here()
			}
			store.ServeHTTP(w, r)
		})
		var ended atomic.Bool
		wait := testrig.Go(t, func() error {
			defer ended.Store(true)
			_ = dying.Discard(t.Context(), named("w"), week)
			if list, _ := dying.Trash(t.Context(), "w"); len(list) > 0 {
				return dying.Undelete(t.Context(), list[0], "w")
			}
			return nil
		})
		expect.Eventually(t, "it ends or is cut", func() bool { done = ended.Load(); return done || left.Load() < 0 })

		nextDoor.Inject(aDayLater)
		if hold, err := next.Open(t.Context(), named("w"), false); err == nil {
			hold.Release()
		} else {
			expect.OK(t, next.Undelete(t.Context(), onlyTrashed(t, next), "w"))
		}
		closeAll(t, next)
		for _, w := range expect.Value(next.Trash(t.Context(), "")) {
			expect.OK(t, next.PurgeDeleted(t.Context(), w))
		}
		cut.End() // its requests arrive late
		_ = wait()
		fresh, freshDoor, _ := replicated(t, b)
		freshDoor.Inject(aDayLater)
		expectText(t, fresh, "w", text)
	}
}
