package vfscore_test

import (
	"slices"
	"testing"

	"github.com/durafs/durafs/vfscore"
)

type eventRecorder struct {
	recorder
	events []vfscore.Event
}

func (r *eventRecorder) Happened(e vfscore.Event) { r.events = append(r.events, e) }

func TestAListenerHearsOnlyOfFoldersThatItHolds(t *testing.T) {
	f := newFixture(t, manual())
	held, other := f.make(root, "held", vfscore.KindDir), f.make(root, "other", vfscore.KindDir)
	var heard eventRecorder
	mount := f.Attach(&heard)
	defer mount.Detach()
	ok(t, second(mount.Hold(held)))

	f.put(other, "unheard", []byte("x"))
	file := f.put(held, "f", []byte("x"))
	ok(t, f.Unlink(held, "f"))
	want := []vfscore.Event{
		{Change: vfscore.Change{Ino: held, Name: "f"}},
		{Change: vfscore.Change{Ino: file, Content: true}},
		{Change: vfscore.Change{Ino: held, Name: "f"}, Was: file, WasKind: vfscore.KindFile},
	}
	if !slices.Equal(heard.events, want) {
		t.Errorf("heard %+v, want %+v", heard.events, want)
	}
}

func TestNamesAreThoseOfNowWhateverIsCommitted(t *testing.T) {
	f := newFixture(t, manual())
	dir := f.make(root, "d", vfscore.KindDir)
	file := f.put(dir, "gone", nil)
	ok(t, second(f.Link(file, root, "kept")))
	ok(t, f.ws.Snapshot(vfscore.Ref{}, "commit"))
	ok(t, f.Rename(dir, "gone", root, "new", 0))
	ok(t, f.Rmdir(root, "d"))
	names, err := f.Names(file)
	if want := []vfscore.Name{{Dir: root, Name: "kept"}, {Dir: root, Name: "new"}}; err != nil || !slices.Equal(names, want) {
		t.Errorf("%v, %v", names, err)
	}
}
