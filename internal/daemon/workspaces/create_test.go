package workspaces_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-git/go-billy/v5/util"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/daemon/testrig"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/replica/fakebucket"
	"github.com/durafs/durafs/internal/transfer"
	"github.com/durafs/durafs/vfscore"
)

func named(name string) api.Ref { return api.Ref{Name: name} }

func write(t *testing.T, r *workspaces.Registry, name, path, text string) {
	t.Helper()
	hold := open(t, r, name)
	defer hold.Release()
	expect.OK(t, errors.Join(util.WriteFile(hold.View, path, []byte(text), 0o644), hold.View.Sync()))
}

// expectText looks at the file f.
func expectText(t *testing.T, r *workspaces.Registry, name, want string) {
	t.Helper()
	hold, err := r.Open(t.Context(), named(name), false)
	expect.OK(t, err)
	defer hold.Release()
	expect.Equal(t, name+" has", string(expect.Value(util.ReadFile(hold.View, "f"))), want)
}

func closeAll(t *testing.T, r *workspaces.Registry) {
	t.Helper()
	expect.OK(t, errors.Join(r.CloseAll(t.Context(), false)))
}

func copyOf(t *testing.T, r *workspaces.Registry, template, name string, spec api.Creation) error {
	t.Helper()
	hold, err := r.Open(t.Context(), expect.Value(api.ParseRef(template)), false)
	expect.OK(t, err)
	defer hold.Release()
	return r.Create(t.Context(), named(name), spec, server.Content{Template: &hold})
}

// described has all that a copy must keep of each path.
type described map[string]string

func (d described) Note(p transfer.Problem) error { return errors.New(string(p.Detail)) }

func (d described) Put(e *transfer.Entry, content transfer.Content) error {
	if e.Type == transfer.TypeHardLink {
		return nil // which name is the first depends on the workspace
	}
	d[string(e.Path)] = fmt.Sprint(*e)
	if content == nil {
		return nil
	}
	return content(func(offset int64, data []byte) error {
		d[string(e.Path)] += fmt.Sprint(offset, string(data))
		return nil
	})
}

func describe(t *testing.T, hold workspaces.Hold) string {
	d := described{}
	expect.OK(t, expect.Value(transfer.FromWorkspace(t.Context(), hold.View, "/tree"))(d))
	return fmt.Sprint(d)
}

func TestACopyHasTheTreeAndNothingElse(t *testing.T) {
	rig := testrig.New(t)
	r, template := rig.Workspaces, open(t, rig.Workspaces, "base")
	ws, tree := template.Workspace, template.Tree
	write(t, r, "base", "old", "SECRET in a snapshot")
	expect.OK(t, errors.Join(ws.Snapshot(vfscore.Ref{}, "SECRET-s"), ws.Fork(vfscore.Ref{}, "SECRET-b"), ws.Checkpoint("main", "SECRET cause")))
	write(t, r, "base", "freed", string(bytes.Repeat([]byte("SECRET "), 100_000)))
	expect.OK(t, errors.Join(template.View.Remove("old"), template.View.Remove("freed"), ws.SetQuota(1<<30)))
	expect.OK(t, tree.Edit(func(e *vfscore.Edit) error { return e.SetNote("SECRET", []byte("note")) }))
	label(t, r, "base", "SECRET")
	write(t, r, "base", "tree/odd \xff\n/file", "text")
	write(t, r, "base", "tree/sparse", "start")
	write(t, r, "base", "one", "linked")
	sparse, one := expect.Value(template.View.Resolve("tree/sparse", false)), expect.Value(template.View.Resolve("one", false))
	expect.OK(t, errors.Join(
		template.View.Symlink("../nowhere", "tree/link"), tree.SetXattr(sparse.Ino, "user.k", []byte("v"), 0),
		expect.ErrorOf(tree.Write(sparse.Ino, []byte("middle"), 3<<20)), expect.ErrorOf(tree.Link(one.Ino, vfscore.RootIno, "two")),
		expect.ErrorOf(tree.SetAttr(sparse.Ino, vfscore.AttrChange{UID: new(uint32(77)), Perm: new(uint32(0o4000)), Size: new(int64(9 << 20))})),
	))

	identities := map[string]bool{expect.Value(ws.Edition()).ID: true}
	for _, name := range []string{"first", "later"} {
		expect.OK(t, copyOf(t, r, "base", name, api.Creation{}))
		if bytes.Contains(expect.Value(os.ReadFile(rig.Home.File(name))), []byte("SECRET")) {
			t.Errorf("%s has more of the template than its tree", name)
		}
		made := open(t, r, name)
		expect.Equal(t, "the tree", describe(t, made), describe(t, template))
		expect.Equal(t, "links", expect.Value(made.View.Resolve("two", false)).Nlink, 2)
		expect.Equal(t, "trees", len(expect.Value(made.Workspace.Refs())), 1)
		expect.Equal(t, "the quota", made.Workspace.Quota(), 0)
		write(t, r, name, "tree/more", name)
		expect.Equal(t, "problems", len(expect.Value(made.Workspace.Check(t.Context())).Problems), 0)
		identities[expect.Value(made.Workspace.Edition()).ID] = true
	}
	expect.Equal(t, "identities", len(identities), 3)
}

func TestAnImageServesOnlyItsOwnVersion(t *testing.T) {
	rig := testrig.New(t)
	r, backup, copies := rig.Workspaces, rig.Folder("backup.db"), 0
	expectCopy := func(template, text string) string {
		t.Helper()
		copies++
		expect.OK(t, copyOf(t, r, template, fmt.Sprint("c", copies), api.Creation{}))
		expectText(t, r, fmt.Sprint("c", copies), text)
		return fmt.Sprint(expect.Value(filepath.Glob(rig.Home.Images() + "/*")))
	}
	write(t, r, "base", "f", "one")
	first := expectCopy("base", "one")
	expect.OK(t, expect.ErrorOf(r.Backup(t.Context(), named("base"), backup)))
	expect.Equal(t, "images", expectCopy("base", "one"), first)

	// After the backup is put back, the same revisions hold other text.
	for _, text := range []string{"two", "owt"} {
		closeAll(t, r)
		expect.OK(t, os.WriteFile(rig.Home.File("base"), expect.Value(os.ReadFile(backup)), 0o600))
		write(t, r, "base", "f", text)
		expectCopy("base", text)
	}
	hold := open(t, r, "base")
	expect.OK(t, hold.Workspace.Snapshot(vfscore.Ref{}, "s"))
	hold.Release()
	before := expectCopy("base@s", "owt")
	write(t, r, "base", "f", "three")
	expect.Equal(t, "images after a change to another tree", expectCopy("base@s", "owt"), before)
	expectCopy("base", "three")
	expect.OK(t, r.Delete(t.Context(), named("base")))
	expect.Equal(t, "images of a deleted template", len(expect.Value(os.ReadDir(rig.Home.Images()))), 0)
}

func TestACopyOfATemplateInUseIsOfOneInstant(t *testing.T) {
	r := testrig.New(t).Workspaces
	for i := range 200 {
		write(t, r, "base", fmt.Sprintf("d%d/f", i%20), "")
	}
	write(t, r, "base", "d0/moving", "")
	view, stop := open(t, r, "base").View, make(chan struct{})
	moving := testrig.Go(t, func() (err error) {
		for i := 0; err == nil; i++ {
			select {
			case <-stop:
				return nil
			case <-time.After(100 * time.Microsecond):
				err = view.Rename(fmt.Sprintf("d%d/moving", i%20), fmt.Sprintf("d%d/moving", (i+1)%20))
			}
		}
		return err
	})
	for i := range 5 {
		expect.OK(t, copyOf(t, r, "base", fmt.Sprint("c", i), api.Creation{}))
		expect.Equal(t, "files that were moving", len(expect.Value(util.Glob(open(t, r, fmt.Sprint("c", i)).View, "*/moving"))), 1)
	}
	close(stop)
	expect.OK(t, moving())
}

func TestACreateThatFailsLeavesNothing(t *testing.T) {
	rig := testrig.New(t)
	r, small := rig.Workspaces, api.Creation{QuotaBytes: vfscore.MinQuota}
	write(t, r, "big", "f", string(expect.Noise(1, 6<<20)))
	testrig.Fails(t, copyOf(t, r, "big", "w", small), api.CodeNoSpace, "more than the quota")
	big := expect.Value(transfer.FromWorkspace(t.Context(), open(t, r, "big").View, "/"))
	expect.ErrorIs(t, r.Create(t.Context(), named("w"), small, server.Content{Archive: big}), vfscore.ErrQuota)
	escaping := func(sink transfer.Sink) error { return sink.Put(&transfer.Entry{Path: "../x", Type: "dir"}, nil) }
	testrig.Fails(t, r.Create(t.Context(), named("w"), api.Creation{}, server.Content{Archive: escaping}), api.CodeInvalid, "../x")
	expect.Equal(t, "workspaces", len(expect.Value(r.List(t.Context()))), 1)
	expect.Equal(t, "staged", len(expect.Value(os.ReadDir(rig.Home.Staging()))), 0)
}

func TestOneOfTwoCreatesWins(t *testing.T) {
	b, alone := fakebucket.New(), testrig.New(t).Workspaces
	one, _, _ := replicated(t, b)
	two, _, _ := replicated(t, b)
	for what, pair := range map[string][2]*workspaces.Registry{"one-daemon": {alone, alone}, "two-daemons": {one, two}} {
		hang := testrig.NewHang(t)
		slow := testrig.Go(t, func() error {
			return pair[0].Create(t.Context(), named(what), api.Creation{}, server.Content{Archive: func(transfer.Sink) error { hang.Here(); return nil }})
		})
		hang.Await(t)
		expect.OK(t, pair[1].Create(t.Context(), named(what), api.Creation{}, server.Content{}))
		write(t, pair[1], what, "f", "the winner's")
		hang.End()
		testrig.Fails(t, slow(), api.CodeExists, "exists already")
		closeAll(t, pair[1])
		testrig.Fails(t, pair[0].Create(t.Context(), named(what), api.Creation{}, server.Content{}), api.CodeExists, "exists already")
		expectText(t, pair[0], what, "the winner's")
	}
}

func TestTheLoserOfARaceForTheHeadKeepsNoFile(t *testing.T) {
	b := fakebucket.New()
	one, door, h := replicated(t, b)
	two, _, _ := replicated(t, b)
	hang := hangOnPut(t, door, "heads/w", 1)
	slow := testrig.Go(t, func() error { return one.Create(t.Context(), named("w"), api.Creation{}, server.Content{}) })
	hang.Await(t)
	expect.OK(t, two.Create(t.Context(), named("w"), api.Creation{}, server.Content{}))
	hang.End()
	testrig.Fails(t, slow(), api.CodeExists, "exists already")
	expect.Equal(t, "files", len(expect.Value(filepath.Glob(h.File("w")+"*"))), 0)
}
