package vfscore_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/vfscore"
)

func TestNoticesTellOfEachCommittedChangeToATree(t *testing.T) {
	notices := make(chan vfscore.Notice, 100)
	ws, err := vfscore.Open(filepath.Join(t.TempDir(), "ws.db"), vfscore.Options{Create: true, Notify: func(n vfscore.Notice) { notices <- n }})
	expect.OK(t, err)
	defer ws.Close()
	var last vfscore.Notice
	gives := func(err error, want string) {
		t.Helper()
		expect.OK(t, err)
		var got []string
		for len(notices) > 0 {
			last = <-notices
			got = append(got, fmt.Sprintf("%s %s@%s %d", []string{"changed", "made", "deleted"}[last.Kind], last.Ref.Branch, last.Ref.Snapshot, last.Nodes))
		}
		expect.Equal(t, "the notices", strings.Join(got, ", "), want)
	}
	main, try := vfscore.Ref{}, vfscore.Ref{Branch: "try"}
	gives(ws.Snapshot(main, "empty"), "made main@empty 1")
	gives(ws.Fork(main, "try"), "made try@ 1")
	expect.ErrorWith(t, ws.Fork(main, "try"), "exists")
	gives(ws.Checkpoint("main", "a step"), "")

	tree := expect.Value(ws.Tree(try))
	expect.OK(t, billyfs.New(tree, billyfs.Options{}).MkdirAll("a/b", 0o755))
	expect.Value(tree.Instant()).Close()
	gives(nil, "changed try@ 3")
	gives(tree.Edit(func(e *vfscore.Edit) error { return e.SetNote("k", []byte("v")) }), "")
	gives(expect.ErrorOf(ws.Merge(t.Context(), try, "main", vfscore.NoWinner)), "changed main@ 3")
	in := expect.Value(ws.Main().Instant())
	expect.Equal(t, "the mark", last.Mark, in.Mark())
	in.Close()

	gives(ws.Discard(try), "deleted try@ 0")
	gives(ws.Undelete("try", "back"), "made back@ 3")
	gives(ws.Delete(vfscore.Ref{Snapshot: "empty"}), "deleted main@empty 0")
	gives(ws.Delete(vfscore.Ref{Branch: "back"}), "deleted back@ 0")
}
