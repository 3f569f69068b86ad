package transfer

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

func newView(t *testing.T) *billyfs.FS {
	t.Helper()
	ws, err := vfscore.Open(filepath.Join(t.TempDir(), "ws.db"), vfscore.Options{Create: true})
	ok(t, err)
	t.Cleanup(func() { ok(t, ws.Close()) })
	return billyfs.New(ws.Main(), billyfs.Options{})
}

func TestAnExportHasOneVersionOfAFile(t *testing.T) {
	view := newView(t)
	put := func(text string) {
		_, err := filetools.Put(view, "f", strings.NewReader(text), filetools.PutOptions{}, nil)
		ok(t, err)
	}
	older := strings.Repeat("a", 3*blockSize)
	put(older)
	src, err := FromWorkspace(t.Context(), view, "/")
	ok(t, err)
	var once sync.Once
	dir := t.TempDir()
	result, err := ToHost(dir, Metered(src, func(int64) { once.Do(func() { put(strings.Repeat("b", 2*blockSize)) }) }), false)
	ok(t, err)
	got, err := os.ReadFile(filepath.Join(dir, "f"))
	if err != nil || string(got) != older || result.Failed != 0 || result.Warnings != 1 {
		t.Errorf("of %d bytes, %d are old (%v): %+v", len(got), bytes.Count(got, []byte("a")), err, result)
	}
}

// sourceOf looks at the destination after each entry.
func sourceOf(look func(), entries ...Entry) Source {
	return func(sink Sink) error {
		look()
		for _, e := range entries {
			if err := sink.Put(&e, func(write func(int64, []byte) error) error { return write(0, []byte("new")) }); err != nil {
				return err
			}
			look()
		}
		return nil
	}
}

func folderEntry(path rawtext.String, mode uint32) Entry {
	return Entry{Path: path, Type: filetools.TypeDir, Mode: mode, UID: uint32(os.Getuid()), GID: uint32(os.Getgid())}
}

func TestAnImportOpensNoFolderWiderThanItEnds(t *testing.T) {
	view := newView(t)
	want := map[string]fs.FileMode{"above": 0o755, "above/in": 0o700, "above/in/late": 0o750, "above/in/implied": 0o755}
	src := sourceOf(func() {
		for path, mode := range want {
			if info, err := view.Stat(path); err == nil && info.Mode().Perm()&^mode != 0 {
				t.Errorf("%s has mode %v, and is to end with %v", path, info.Mode(), mode)
			}
		}
	}, file("late/f"), file("implied/f"), folderEntry("late", 0o750), folderEntry(".", 0o700))
	_, err := ToWorkspace(view, "above/in/", src, ImportOptions{Umask: 0o022})
	ok(t, err)
	for path, mode := range want {
		info, err := view.Stat(path)
		if ok(t, err); info.Mode().Perm() != mode {
			t.Errorf("%s ends with mode %v, want %v", path, info.Mode(), mode)
		}
	}
}

func TestACutImportGivesItsFoldersTheirModes(t *testing.T) {
	view := newView(t)
	stream := encoded(t, file("implied/f"))
	if _, err := ToWorkspace(view, "in", Decode(bytes.NewReader(stream[:len(stream)-6])), ImportOptions{Umask: 0o027}); err == nil {
		t.Fatal("it succeeded")
	}
	for _, path := range []string{"in", "in/implied"} {
		info, err := view.Stat(path)
		if ok(t, err); info.Mode().Perm() != 0o750 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestAnExportClosesAFolderBeforeItFillsIt(t *testing.T) {
	dir := t.TempDir()
	ok(t, os.Chmod(dir, 0o755))
	src := sourceOf(func() {
		if info, err := os.Stat(dir); err != nil || len(names(t, dir)) > 0 && info.Mode().Perm() != 0o710 {
			t.Errorf("the folder has a file in it, and is %v (%v)", info.Mode(), err)
		}
	}, folderEntry(".", 0o710), file("f"))
	_, err := ToHost(dir, src, true)
	ok(t, err)
}
