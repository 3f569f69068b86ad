//go:build linux

package fusefs

import (
	"fmt"
	"testing"

	"github.com/durafs/durafs/vfscore"
)

func TestTheBacklogIsBoundedByWhatTheKernelHolds(t *testing.T) {
	const root, folder, held = 1, 2, 3
	b := newBacklog()
	for i := range vfscore.Ino(100_000) {
		b.Happened(vfscore.Event{Change: vfscore.Change{Ino: folder, Name: fmt.Sprint(i)}})
		b.Happened(vfscore.Event{Change: vfscore.Change{Ino: 10 + i, Content: true}})
	}
	b.Happened(vfscore.Event{Change: vfscore.Change{Ino: held, Content: true}, Held: true})
	notes := b.take(root)
	if len(notes) != maxBacklog+3 {
		t.Fatalf("%d notes", len(notes))
	}
	for i, want := range []note{{at: place{dir: folder}, attrs: true}, {at: place{dir: held}, content: true}, {at: place{dir: root}, attrs: true}} {
		got := *notes[maxBacklog+i]
		if got.order, got.fresh = 0, false; got != want {
			t.Errorf("past the limit, note %d is %+v, not %+v", i, got, want)
		}
	}
}
