package workspaces_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/testrig"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

func roomForTwo(patience time.Duration) workspaces.Room {
	return workspaces.Room{Descriptors: 20, Keep: true, Patience: patience}
}

func TestTheLeastUsedIsClosedToMakeRoom(t *testing.T) {
	rig := testrig.New(t)
	rig.Workspaces.Limit(roomForTwo(expect.Patience))
	for _, name := range []string{"a", "b", "a", "c"} {
		rig.Write(name, "f", name)
	}
	expectOpen(t, rig.Workspaces, "a", "c")
	rig.Has("b", "f", "b")
	expectOpen(t, rig.Workspaces, "b", "c")
}

func TestWithAllInUseTheNextIsRefused(t *testing.T) {
	rig := testrig.New(t)
	r := rig.Workspaces
	r.Limit(roomForTwo(time.Millisecond))
	a, b := open(t, r, "a"), open(t, r, "b")
	defer a.Release()
	_, err := r.Open(t.Context(), api.Ref{Name: "c"}, true)
	testrig.Fails(t, err, api.CodeUnavailable, "in use")
	_, err = r.Open(t.Context(), api.Ref{Name: "c"}, false)
	testrig.Fails(t, err, api.CodeNoWorkspace, "does not exist")
	_, err = workspaces.Costly{Registry: r, Descriptors: 3}.Open(t.Context(), api.Ref{Name: "a"}, false)
	testrig.Fails(t, err, api.CodeUnavailable, "in use")

	b.Release()
	expect.OK(t, r.CloseIfUnused(t.Context(), rig.Home.File("b"), 0))
	for range 3 {
		run, err := workspaces.Costly{Registry: r, Descriptors: 5}.Open(t.Context(), api.Ref{Name: "a"}, false)
		expect.OK(t, err)
		run.Release()
		run.Release()
	}
}

func TestAKeptWorkspaceRestsWholeAndNoticesAnotherFile(t *testing.T) {
	rig := testrig.New(t)
	r, path := rig.Workspaces, rig.Home.File("w")
	r.Limit(roomForTwo(expect.Patience))
	rested := func() []byte {
		expect.Eventually(t, "it rests", func() bool {
			r.CloseIdle(t.Context(), 0)
			log, err := os.Stat(path + "-wal")
			return err == nil && log.Size() == 0
		})
		expect.OK(t, r.SyncAll(t.Context())) // which waits at its door
		whole, err := os.ReadFile(path)
		expect.OK(t, err)
		return whole
	}
	rig.Write("w", "f", "old")
	old := rested()
	rig.Write("w", "f", strings.Repeat("new", 100_000))
	rested()
	expectOpen(t, r, "w")
	expect.OK(t, os.WriteFile(path, old, 0o600))
	rig.Has("w", "f", "old")

	expect.OK(t, os.Rename(path, rig.Home.File("moved")))
	expect.Eventually(t, "it is closed", func() bool {
		r.CloseIdle(t.Context(), 0)
		return len(r.ListOpen()) == 0
	})
	rig.Has("moved", "f", "old")
}

func TestANewWorkspaceIsRemovedOnlyIfAllItsHoldersAbandonIt(t *testing.T) {
	inBucket, _, _ := replicated(t, fakebucket.New())
	for _, r := range []*workspaces.Registry{testrig.New(t).Workspaces, inBucket} {
		listed := func(what string, want int) {
			t.Helper()
			list, err := r.List(t.Context())
			expect.OK(t, err)
			expect.Equal(t, what, len(list), want)
		}
		first, second := open(t, r, "w"), open(t, r, "w")
		first.Abandon()
		listed("while another holds it", 1)
		second.Abandon()
		listed("once both have failed", 0)

		first, second = open(t, r, "w"), open(t, r, "w")
		second.Release()
		first.Abandon()
		listed("once another has used it", 1)

		expect.OK(t, r.Shut(t.Context(), first.Workspace.Path()))
		open(t, r, "w").Abandon()
		listed("when it was there before", 1)
	}
}

func TestAFileThatTookANewWorkspacesPlaceIsNotTakenBack(t *testing.T) {
	inBucket, _, _ := replicated(t, fakebucket.New())
	for _, r := range []*workspaces.Registry{testrig.New(t).Workspaces, inBucket} {
		open(t, r, "other").Release()
		hold := open(t, r, "w")
		path := hold.Workspace.Path()
		expect.OK(t, expect.ErrorOf(r.Backup(t.Context(), named("other"), path+".mine")))
		expect.OK(t, os.Rename(path+".mine", path))
		hold.Abandon()
		expect.OK(t, expect.ErrorOf(os.Stat(path)))
	}
}
