package filetools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

func replacing(old, fresh string) Replacement {
	return Replacement{Old: rawtext.String(old), New: rawtext.String(fresh)}
}

func load(t *testing.T, view *billyfs.FS, name string) string {
	t.Helper()
	content, err := fs.ReadFile(view.IOFS(), name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEditChangesOnlyTheMatch(t *testing.T) {
	view, _ := newView(t)
	filler := strings.Repeat("x", vfscore.ChunkSize-1)
	for name, c := range map[string]struct{ content, old, fresh, want string }{
		"within a line":          {"a b c", "b", "$1", "a $1 c"},
		"all of it":              {"a\n", "a\n", "", ""},
		"CRLF":                   {"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		"from a line break":      {"a\r\nb\r\n", "\nb", "", "a\r\n"},
		"a new last line":        {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"mixed line ends":        {"a\nb\r\nc\nd\r\n", "a\nb\nc\nd\n", "a\nB\nB\nc\nd\n", "a\nB\r\nB\r\nc\nd\r\n"},
		"CRLF for a file in LF":  {"a\nb\n", "a\r\nb", "c\r\nd", "c\nd\n"},
		"a line end on purpose":  {"a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"},
		"a byte order mark":      {"\uFEFFa\n", "a", "b", "\uFEFFb\n"},
		"one that is quoted too": {"\uFEFFa\n", "\uFEFFa", "b", "\uFEFFb\n"},
		"not UTF-8":              {"caf\xe9 a\xff", "a\xff", "\xfe", "caf\xe9 \xfe"},
		"across chunks":          {filler + "ab" + filler, "ab", "cde", filler + "cde" + filler},
		"a chunk less":           {filler + "ab", "ab", "", filler},
	} {
		store(t, view, "f", c.content)
		if _, err := Edit(view, "f", nil, replacing(c.old, c.fresh)); err != nil || load(t, view, "f") != c.want {
			t.Errorf("%s: %.99q (%v), want %.99q", name, load(t, view, "f"), err, c.want)
		}
	}
}

func TestEditRefusesWithAHint(t *testing.T) {
	view, _ := newView(t)
	const code = "func main() {\r\n\tport := 80\r\n\tlisten(port)\r\n}\r\n"
	for _, c := range []struct{ content, old, want string }{
		{code, "port", "2 times, at lines 2, 3:"},
		{"aaa", "aa", "2 times, at lines 1, 1:"},
		{"a\nb a\r\nb", "a\nb", "2 times, at lines 1, 2:"},
		{strings.Repeat("a\n", 99), "a", "more than 10 times, at lines 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, …:"},
		{code, "{\n    port := 80", `only in white space: line 2 is "\tport := 80", and the old text has "    port := 80"`},
		{"\xff\n\na\u00a0b", "a b", `line 3 is "a\u00a0b"`},
		{code, "2\t\tport := 80\n3\t\tlisten", "leave out the line number"},
		{code, "func main() {\n\tport := 81\n\tlisten(port)", `at line 1: line 2 is "\tport := 80", and the old text has "\tport := 81"`},
		{code, "listen(port2)", `nearest text is at line 3`},
		{"a\nNEW\n", "gone", "the new text is at line 2"},
		{code, "\n\n\n", "nothing is close"},
		{"", "a", "nothing is close"},
		{code, "", "is empty"},
		{code, "NEW", "the same"},
		{"a\x00", "a", "binary"},
		{strings.Repeat("a", maxEdited) + "b", "b", "up to 16 MiB"},
	} {
		store(t, view, "f", c.content)
		if _, err := Edit(view, "f", nil, replacing(c.old, "NEW")); err == nil || !strings.Contains(err.Error(), c.want) || load(t, view, "f") != c.content {
			t.Errorf("%q in %.99q: %v, want %s", c.old, c.content, err, c.want)
		}
	}
}

func TestEditThatWouldChangeNothingIsRefused(t *testing.T) {
	view, _ := newView(t)
	for _, c := range [][3]string{{"a\n", "a\n", "a\r\n"}, {"a\r\n", "a\n", "a\r\n"}, {"\uFEFFa", "\uFEFFa", "a"}} {
		store(t, view, "f", c[0])
		if _, err := Edit(view, "f", nil, replacing(c[1], c[2])); !errors.Is(err, fs.ErrInvalid) || load(t, view, "f") != c[0] {
			t.Errorf("%q: %v", c, err)
		}
	}
}

func TestEditKeepsTheNode(t *testing.T) {
	view, ws := newView(t)
	store(t, view, "d/e/f", "1\n2\n3\n4\n5\n6\n7\n8\n9\nend")
	old, err := view.Resolve("d/e/f", false)
	err = errors.Join(err, view.Chmod("d/e/f", 0o451), view.Chown("d/e/f", 7, 8), view.Link("d/e/f", "hard"), view.Symlink("d/e", "soft"),
		view.Inodes().SetXattr(old.Ino, "user.a", []byte("b"), 0), ws.Snapshot(vfscore.Ref{}, "before"))
	if err != nil {
		t.Fatal(err)
	}
	edited, err := Edit(view, "/soft/../e/./f", nil, replacing("6", "six"))
	info, _ := Stat(view, "hard", false)
	if want := (Edited{ETag: info.ETag, Line: 6, Diff: "@@ -3,7 +3,7 @@\n 3\n 4\n 5\n-6\n+six\n 7\n 8\n 9\n"}); err != nil || edited != want {
		t.Fatalf("%+v, %v", edited, err)
	}
	now, err := view.Resolve("d/e/f", false)
	xattr, _ := view.Inodes().GetXattr(now.Ino, "user.a")
	if err != nil || now.Ino != old.Ino || now.Perm != 0o451 || now.UID != 7 || now.Nlink != 2 || string(xattr) != "b" ||
		!now.Mtime.After(old.Mtime) || !strings.Contains(load(t, view, "hard"), "six") {
		t.Errorf("%+v with xattr %q (%v) was %+v", now, xattr, err, old)
	}
	snapshot, err := ws.Tree(vfscore.Ref{Snapshot: "before"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Edit(billyfs.New(snapshot, billyfs.Options{}), "hard", nil, replacing("6", "six")); !errors.Is(err, vfscore.ErrReadOnly) {
		t.Errorf("editing a snapshot: %v", err)
	}
}

func TestEditsAndAppendsLoseNothing(t *testing.T) {
	const editors, rounds = 3, 20
	view, _ := newView(t)
	store(t, view, "f", "<0:0><1:0><2:0>")
	file, err := view.OpenFile("f", os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var editing, appending errgroup.Group
	for who := range editors {
		editing.Go(func() (err error) {
			for i := 0; i < rounds && err == nil; i++ {
				_, err = Edit(view, "f", nil, replacing(fmt.Sprintf("<%d:%d>", who, i), fmt.Sprintf("<%d:%d>", who, i+1)))
			}
			return err
		})
	}
	done, appended := make(chan error, 1), 0
	appending.Go(func() (err error) {
		for ; len(done) == 0 && appended < 1<<20 && err == nil; appended++ {
			_, err = file.Write([]byte("."))
		}
		return err
	})
	done <- editing.Wait()
	if err := errors.Join(appending.Wait(), <-done); err != nil {
		t.Fatal(err)
	}
	if got := load(t, view, "f"); got != "<0:20><1:20><2:20>"+strings.Repeat(".", appended) {
		t.Errorf("after %d appends the file has %d bytes: %.30s", appended, len(got), got)
	}
}
