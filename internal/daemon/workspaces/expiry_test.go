package workspaces_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/daemon/testrig"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

const week = api.Lifetime(7 * 24 * time.Hour)

func change(t *testing.T, r *workspaces.Registry, name string, edit func(*api.Properties)) {
	t.Helper()
	hold := open(t, r, name)
	defer hold.Release()
	expect.OK(t, expect.ErrorOf(r.ChangeProperties(t.Context(), hold, func(p *api.Properties) error { edit(p); return nil })))
}

func label(t *testing.T, r *workspaces.Registry, name, value string) {
	t.Helper()
	change(t, r, name, func(p *api.Properties) { p.Labels = api.Labels{"k": value} })
}

// expireIn also closes the workspace w, so that it does not count as just used.
func expireIn(t *testing.T, r *workspaces.Registry, d time.Duration) {
	t.Helper()
	change(t, r, "w", func(p *api.Properties) { p.Expires = time.Now().Add(d) })
	closeAll(t, r)
}

func listed(t *testing.T, r *workspaces.Registry, name string) api.Summary {
	t.Helper()
	for _, ws := range expect.Value(r.List(t.Context())) {
		if string(ws.Name) == name {
			return ws
		}
	}
	return api.Summary{}
}

// hangOnPut hangs the nth PUT of a key.
func hangOnPut(t *testing.T, door *fakebucket.Door, key string, nth int32) *testrig.Hang {
	hang, puts := testrig.NewHang(t), new(atomic.Int32)
	door.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, key) && puts.Add(1) == nth {
			hang.Here()
		}
		store.ServeHTTP(w, r)
	})
	return hang
}

func TestLabelsAreListedWithoutOpening(t *testing.T) {
	rig := testrig.New(t)
	label(t, rig.Workspaces, "w", "old")
	expect.OK(t, expect.ErrorOf(rig.Workspaces.Backup(t.Context(), named("w"), rig.Home.File("backup"))))
	label(t, rig.Workspaces, "w", "new")
	r := rig.Crash().Workspaces
	before := expect.Value(os.ReadFile(rig.Home.File("backup")))
	expect.Equal(t, "a backup's label", listed(t, r, "backup").Labels["k"], "old")
	expect.Equal(t, "the backup", string(expect.Value(os.ReadFile(rig.Home.File("backup")))), string(before))

	// Only the catalog can say it, since no file can be locked now.
	expect.OK(t, os.Mkdir(rig.Home.File("w")+"-lock", 0o700))
	expect.Equal(t, "the label", listed(t, r, "w").Labels["k"], "new")
	expect.OK(t, os.Remove(rig.Home.File("w")+"-lock"))

	expect.OK(t, os.WriteFile(rig.Home.File("w"), before, 0o600))
	expect.Equal(t, "the label of a file that is put back", listed(t, r, "w").Labels["k"], "old")
	expectOpen(t, r)
}

func TestLabelsTravelThroughTheBucket(t *testing.T) {
	b := fakebucket.New()
	one, _, _ := replicated(t, b)
	two, _, _ := replicated(t, b)
	expect.OK(t, one.Create(t.Context(), named("w"), api.Creation{Labels: api.Labels{"k": "made"}, TTL: week}, server.Content{}))
	if ws := listed(t, two, "w"); ws.Labels["k"] != "made" || ws.Expires.IsZero() || ws.FileBytes != 0 {
		t.Errorf("another daemon lists %+v", ws)
	}
	closeAll(t, one)
	label(t, two, "w", "changed")
	expect.Equal(t, "the label, beside a stale copy", listed(t, one, "w").Labels["k"], "changed")
	expect.OK(t, two.Discard(t.Context(), named("w"), week))
	write(t, one, "w", "f", "")
	expect.Equal(t, "labels of the next of that name", len(listed(t, two, "w").Labels), 0)
}

func TestOnlyAnUnusedWorkspaceExpires(t *testing.T) {
	rig := testrig.New(t)
	write(t, rig.Workspaces, "w", "f", "text")
	expireIn(t, rig.Workspaces, time.Hour)
	expect.ErrorWith(t, rig.Workspaces.Expire(t.Context(), named("w"), week), "has not ended")
	expireIn(t, rig.Workspaces, -time.Hour)
	r := rig.Crash().Workspaces

	hold := open(t, r, "w")
	testrig.Fails(t, r.Expire(t.Context(), named("w"), week), api.CodeBusy, "in use")
	hold.Release()
	expect.OK(t, r.Visit(t.Context(), named("w"), func(ctx context.Context, _ workspaces.Visit) error {
		testrig.Fails(t, r.Expire(ctx, named("w"), week), api.CodeBusy, "in use")
		return nil
	}))
	closeAll(t, r)
	r.Sweep(t.Context(), func(ctx context.Context, ref api.Ref) error { return r.Expire(ctx, ref, week) })
	expect.Equal(t, "workspaces", len(expect.Value(r.List(t.Context()))), 0)

	expect.OK(t, r.Undelete(t.Context(), onlyTrashed(t, r), "w"))
	expect.Equal(t, "it expires never", listed(t, r, "w").Expires.IsZero(), true)
	expectText(t, r, "w", "text")
}

func TestABackupThatIsPutBackIsSpared(t *testing.T) {
	replicating, _, h := replicated(t, fakebucket.New())
	rig := testrig.New(t)
	for path, r := range map[string]*workspaces.Registry{rig.Home.File("w"): rig.Workspaces, h.File("w"): replicating} {
		backup := t.TempDir() + "/backup.db"
		expireIn(t, r, -time.Hour)
		expect.OK(t, expect.ErrorOf(r.Backup(t.Context(), named("w"), backup)))
		closeAll(t, r)
		expect.OK(t, os.WriteFile(path, expect.Value(os.ReadFile(backup)), 0o600))
		for range 2 {
			expect.ErrorWith(t, r.Expire(t.Context(), named("w"), week), "has not ended")
			closeAll(t, r)
		}
		if left := time.Until(listed(t, r, "w").SparedUntil); left < 23*time.Hour {
			t.Errorf("it is spared for %v", left)
		}
	}
}

func TestAStaleCopyDoesNotExpireWhatWasExtended(t *testing.T) {
	b := fakebucket.New()
	one, door, _ := replicated(t, b)
	two, _, _ := replicated(t, b)
	expireIn(t, one, -time.Hour)
	expireIn(t, two, time.Hour)
	expect.ErrorWith(t, one.Expire(t.Context(), named("w"), week), "has not ended")

	// The other gets in after this one has given up the lease: its open, its close, and then the delete's claim.
	expireIn(t, one, -time.Hour)
	hang := hangOnPut(t, door, "heads/w", 3)
	expiring := testrig.Go(t, func() error { return one.Expire(t.Context(), named("w"), week) })
	hang.Await(t)
	expireIn(t, two, time.Hour)
	hang.End()
	expect.ErrorIs(t, expiring(), replica.ErrUsedSince)

	expireIn(t, two, -time.Hour)
	expect.OK(t, one.Expire(t.Context(), named("w"), week))
	onlyTrashed(t, two)
}

func TestListsAtOneTimeAllHaveTheLabelsOfNewFiles(t *testing.T) {
	rig := testrig.New(t)
	label(t, rig.Workspaces, "w", "v")
	closeAll(t, rig.Workspaces)
	file := expect.Value(os.ReadFile(rig.Home.File("w")))
	for i := range 30 {
		expect.OK(t, os.WriteFile(rig.Home.File(fmt.Sprint("copy", i)), file, 0o600))
	}
	var lists sync.WaitGroup
	for range 4 {
		lists.Go(func() {
			for _, ws := range expect.Value(rig.Workspaces.List(t.Context())) {
				if ws.Labels["k"] != "v" {
					t.Errorf("%s has no label", ws.Name)
				}
			}
		})
	}
	lists.Wait()
}
