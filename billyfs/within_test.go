package billyfs_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/vfscore"
)

func TestNothingLeadsOutOfAFolder(t *testing.T) {
	whole := newFS(t)
	put(t, whole, "outside", "x")
	view := whole.Within("a/b")
	put(t, view, "d/inside", "x")
	ok(t, errors.Join(view.Symlink("../../..", "d/up"), view.Symlink("/", "top")))
	for _, way := range []string{"../../outside", "d/up/outside", "top/outside", "top/../../outside"} {
		wantError(t, second(view.Stat(way)), fs.ErrNotExist)
	}
	inodes := view.Inodes()
	expect.Equal(t, "the root's parent", expect.Value(inodes.Lookup(inodes.Root(), "..")).Ino, inodes.Root())
	ok(t, view.Rename("d", "../../moved"))
	ok(t, second(whole.Stat("a/b/moved/inside")))
	if view.Rename("..", "x") == nil || view.RemoveAll("/") == nil {
		t.Error("the folder itself was moved or removed")
	}

	// The view neither follows its folder, nor a symlink that takes its place.
	ok(t, errors.Join(whole.Rename("a/b", "b"), whole.Symlink("/", "a/b")))
	wantError(t, second(view.Stat("outside")), vfscore.ErrNotDir)
	wantError(t, view.MkdirAll("new", 0o755), vfscore.ErrNotDir)
	wantError(t, second(whole.Within("a/b/b").Stat("moved")), vfscore.ErrNotDir)
}
