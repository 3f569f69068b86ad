package vfscore_test

import (
	"errors"
	"fmt"
	"maps"
	"testing"

	"github.com/durafs/durafs/vfscore"
)

// drafted is a workspace whose main is about to take a long change.
type drafted struct {
	*fixture
	// between runs between two steps of a draft, unless it is nil.
	between func() error
	other   *fixture
	before  map[string]string
}

const draftedFiles = 6

// newDrafted gives main the folder "old", and the snapshot and the branch "new" another in its place.
func newDrafted(t *testing.T) *drafted {
	t.Helper()
	d := &drafted{}
	d.fixture = newFixture(t, manual().WithDrafts().WithFault(func(step string) error {
		if step != "draft" || d.between == nil {
			return nil
		}
		return d.between()
	}))
	fill := func(f *fixture, name string) {
		dir := f.make(root, name, vfscore.KindDir)
		ok(t, f.SetXattr(dir, "user.a", []byte(name), 0))
		for i := range draftedFiles {
			f.put(dir, fmt.Sprint(i), []byte(name+fmt.Sprint(i)))
		}
	}
	fill(d.fixture, "old")
	d.put(root, "loose", []byte("loose"))
	ok(t, d.ws.Fork(vfscore.Ref{}, "other"))
	ok(t, d.ws.Fork(vfscore.Ref{}, "new"))
	source := d.on(branch("new"))
	ok(t, source.Edit(func(e *vfscore.Edit) error {
		return errors.Join(e.Put("old", vfscore.State{}), e.Put("loose", vfscore.State{}))
	}))
	fill(source, "new")
	ok(t, d.ws.Snapshot(branch("new"), "new"))
	d.other, d.before = d.on(branch("other")), readModel(t, d.Tree, nil).paths()
	return d
}

// longChanges each remove "old" and "loose" from main, and add "new".
func longChanges() map[string]func(d *drafted) error {
	return map[string]func(*drafted) error{
		"restore": func(d *drafted) error { return second(d.ws.Restore(d.t.Context(), "main", "new")) },
		"merge":   func(d *drafted) error { return second(d.ws.Merge(d.t.Context(), branch("new"), "main", 0)) },
		"apply": func(d *drafted) error {
			return second(d.ws.Apply(d.t.Context(), branch("new"), "main", func(c *vfscore.ThreeWay) (*vfscore.Plan, error) {
				return take(d.t, c, func(path string) bool { return path == "old/0" }) // so that it writes a base too
			}))
		},
		"edit": func(d *drafted) error {
			return d.Edit(func(e *vfscore.Edit) error {
				err := errors.Join(e.Put("old", vfscore.State{}), e.Put("loose", vfscore.State{}),
					e.Put("new", vfscore.State{Kind: vfscore.KindDir, Perm: 0o755}))
				for i := 0; i < draftedFiles && err == nil; i++ {
					err = e.Put(fmt.Sprint("new/", i), vfscore.State{Kind: vfscore.KindFile, Perm: 0o644})
				}
				return errors.Join(err, e.SetNote("done", []byte{1}))
			})
		},
	}
}

// changedSince lists what the feed of a tree has after a revision, and the revision that it read.
func changedSince(t *testing.T, tree *vfscore.Tree, since uint64) (paths map[string]bool, rev uint64) {
	t.Helper()
	in, err := tree.Instant()
	ok(t, err)
	defer in.Close()
	changes, err := in.Changes(t.Context(), since, nil)
	ok(t, err)
	paths = map[string]bool{}
	for _, c := range changes {
		paths[c.Path] = true
	}
	return paths, in.Mark().Rev
}

func (d *drafted) wantUnchanged() {
	d.t.Helper()
	if got := readModel(d.t, d.Tree, nil).paths(); !maps.Equal(got, d.before) {
		d.t.Fatalf("main has %v, and had %v", got, d.before)
	}
	if refs, err := d.ws.Refs(); err != nil || len(refs) != 4 {
		d.t.Fatalf("the refs are %v: %v", refs, err)
	}
}

func TestOthersWorkDuringADraftAndSeeNoneOfIt(t *testing.T) {
	t.Parallel()
	for name, change := range longChanges() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDrafted(t)
			_, cursor := changedSince(t, d.Tree, 0)
			steps := 0
			d.between = func() error {
				steps++
				d.other.put(root, fmt.Sprint(steps), []byte("beside"))
				ok(t, d.ws.Snapshot(branch("other"), "beside"))
				ok(t, d.ws.Delete(snapshot("beside")))
				if steps == 2 && name != "edit" { // the source may go, once it is being read
					ok(t, errors.Join(d.ws.Delete(branch("new")), d.ws.Delete(snapshot("new"))))
				}
				ok(t, second(d.ws.GC(t.Context())))
				d.wantSound()
				var seen map[string]bool
				if seen, cursor = changedSince(t, d.Tree, cursor); len(seen) > 0 {
					t.Errorf("after step %d, the feed has %v", steps, seen)
				}
				d.other.put(root, fmt.Sprint("unsynced", steps), []byte("beside"))
				return nil
			}
			ok(t, change(d))
			if d.between = nil; steps < draftedFiles {
				t.Fatalf("it took %d steps", steps)
			}
			// A reader whose cursor dates from the last pause still gets all of it.
			if seen, _ := changedSince(t, d.Tree, cursor); !seen["old"] || !seen["loose"] || !seen["new/0"] {
				t.Errorf("the feed has %v", seen)
			}
			d.reopen()
			ok(t, second(d.ws.GC(t.Context())))
			if entries := listAll(t, d.Tree, root, 10); len(entries) != 1 || entries[0].Name != "new" {
				t.Errorf("main has %v", entries)
			}
			if entries := listAll(t, d.on(branch("other")).Tree, root, 1000); len(entries) != 2+2*steps {
				t.Errorf("the other branch has %d entries after %d steps", len(entries), steps)
			}
		})
	}
}

func TestADraftThatFailsAtAnyStepLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, change := range longChanges() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDrafted(t)
			for last := 1; ; last++ {
				steps := 0
				d.between = func() error {
					if steps++; steps == last {
						return errInjected
					}
					return nil
				}
				err := change(d)
				if err == nil {
					return
				}
				wantError(t, err, errInjected)
				// The next layer takes the draft's place, whether or not a fold has freed that.
				ok(t, d.ws.Snapshot(vfscore.Ref{}, "after"))
				ok(t, d.ws.Delete(snapshot("after")))
				d.reopen()
				d.wantUnchanged()
				d.wantSound()
			}
		})
	}
}

func TestWorkOnABranchWaitsForItsDraft(t *testing.T) {
	t.Parallel()
	d := newDrafted(t)
	done := make(chan error, 3)
	var note []byte
	d.between = func() error {
		d.between = nil
		go func() { done <- d.ws.Snapshot(vfscore.Ref{}, "during") }()
		go func() { done <- d.ws.Fork(vfscore.Ref{}, "during") }()
		go func() {
			done <- d.Stage(func(e *vfscore.Edit) (err error) {
				note, err = e.Note("done")
				return err
			})
		}()
		return nil
	}
	ok(t, longChanges()["edit"](d))
	ok(t, errors.Join(<-done, <-done, <-done))
	want := readModel(t, d.Tree, nil).paths()
	for _, ref := range []vfscore.Ref{snapshot("during"), branch("during")} {
		if got := readModel(t, d.on(ref).Tree, nil).paths(); !maps.Equal(got, want) {
			t.Errorf("%v has %v, not %v", ref, got, want)
		}
	}
	if note == nil {
		t.Error("a Stage ran inside an Edit")
	}
}

func TestADraftThatCannotGoOnIsWrittenWhole(t *testing.T) {
	t.Parallel()
	for name, change := range longChanges() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDrafted(t)
			steps := 0
			d.between = func() error {
				if steps++; steps == draftedFiles {
					return vfscore.ErrNoSpace
				}
				return nil
			}
			ok(t, change(d))
			if entries := listAll(t, d.Tree, root, 10); len(entries) != 1 || entries[0].Name != "new" {
				t.Errorf("main has %v", entries)
			}
		})
	}
}
