package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/expect"
)

func newFS(t *testing.T, files map[string]string) *client.FS {
	fsys := newUser(t).connect().Workspace("ws").FS(t.Context())
	for name, content := range files {
		must(t, fsys.WriteFile(name, []byte(content), 0o644))
	}
	return fsys
}

func TestGoClientIsAFileSystem(t *testing.T) {
	t.Parallel()
	files := newFS(t, map[string]string{"a.txt": "one\r\n", "empty": "", "dir/b & c?.txt": "two", "dir/dir/dir": "%41+é"})
	must(t, errors.Join(files.Mkdir("hollow", 0o755), files.Symlink("../a.txt", "dir/link"), files.Link("a.txt", "hard")))
	must(t, fstest.TestFS(files, "a.txt", "empty", "dir/b & c?.txt", "dir/dir/dir", "dir/link", "hollow", "hard"))

	must(t, files.WriteFile("hollow/\xff\n", []byte("odd"), 0o644))
	entries, err := files.ReadDir("hollow")
	must(t, err)
	equal(t, "a file whose name is not UTF-8", contentOf(t, files, "hollow/"+entries[0].Name()), "odd")
}

func TestGoClientServesFilesOverHTTP(t *testing.T) {
	t.Parallel()
	large := string(expect.Noise(1, 3<<20))
	server := http.FileServerFS(newFS(t, map[string]string{"dir/large": large}))
	get := func(path, part string) *httptest.ResponseRecorder {
		r, answer := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		r.Header.Set("Range", part)
		server.ServeHTTP(answer, r)
		return answer
	}
	equal(t, "the whole file is right", get("/dir/large", "").Body.String() == large, true)
	equal(t, "a range", get("/dir/large", "bytes=2000000-2000009").Body.String(), large[2000000:2000010])
	equal(t, "the listing has the file", strings.Contains(get("/dir/", "").Body.String(), `href="large"`), true)
	equal(t, "the status of a missing file", get("/none", "").Code, http.StatusNotFound)
}

// writable is what a tree and an os.Root share.
type writable interface {
	ReadFile(name string) ([]byte, error)
	WriteFile(name string, data []byte, perm fs.FileMode) error
	Mkdir(name string, perm fs.FileMode) error
	MkdirAll(name string, perm fs.FileMode) error
	Remove(name string) error
	RemoveAll(name string) error
	Rename(oldname, newname string) error
	Symlink(oldname, newname string) error
	Link(oldname, newname string) error
	Chmod(name string, mode fs.FileMode) error
}

// kindsOf describes an error as a program would tell it from others.
func kindsOf(err error) string {
	kinds := fmt.Sprintf("%T", err)
	for _, kind := range []error{fs.ErrNotExist, fs.ErrExist, syscall.ENOTDIR, syscall.EISDIR, syscall.ENOTEMPTY, syscall.ELOOP, syscall.ENAMETOOLONG} {
		if errors.Is(err, kind) {
			kinds += ", " + kind.Error()
		}
	}
	return kinds
}

func TestGoClientFailsAsPackageOSDoes(t *testing.T) {
	t.Parallel()
	host, err := os.OpenRoot(t.TempDir())
	must(t, err)
	defer host.Close()
	files := newFS(t, nil)
	reading := func(name string) func(writable) error {
		return func(w writable) error {
			_, err := w.ReadFile(name)
			return err
		}
	}
	for i, step := range []func(writable) error{
		func(w writable) error { return w.MkdirAll("d/e", 0o755) },
		func(w writable) error { return w.WriteFile("f", []byte("f"), 0o644) },
		func(w writable) error { return w.Symlink("nowhere", "dangling") },
		reading("none"), reading("d"), reading("f/under"), reading("dangling"),
		func(w writable) error { return w.WriteFile("d", nil, 0o644) },
		func(w writable) error { return w.Mkdir("d", 0o755) },
		func(w writable) error { return w.Mkdir("none/d", 0o755) },
		func(w writable) error { return w.MkdirAll("d", 0o755) },
		func(w writable) error { return w.Remove("d") },
		func(w writable) error { return w.Remove("none") },
		func(w writable) error { return w.RemoveAll("none") },
		func(w writable) error { return w.Chmod("none", 0o600) },
		func(w writable) error { return w.Symlink("x", "f") },
		func(w writable) error { return w.Link("none", "g") },
		func(w writable) error { return w.Rename("none", "g") },
		func(w writable) error { return w.Rename("f", "d") },
		func(w writable) error { return w.Rename("f", "f") },
		func(w writable) error { return w.Rename("f", "dangling") },
		func(w writable) error { return w.Symlink("d", "to-d") },
		func(w writable) error { return w.Symlink("loop", "loop") },
		reading("loop"), reading(strings.Repeat("x", 256)),
		func(w writable) error { return w.Rename("loop", "to-d") },
		reading("to-d"), reading("d/loop"),
		func(w writable) error { return w.RemoveAll("d") },
		reading("dangling"), reading("f"), reading("d"),
	} {
		equal(t, fmt.Sprint("step ", i), kindsOf(step(files)), kindsOf(step(host)))
	}
	_, err = files.Stat("none")
	equal(t, "os.IsNotExist", os.IsNotExist(err), true)
	_, err = files.ReadDir("dangling")
	wantError(t, "listing a file", err, syscall.ENOTDIR)
	wantError(t, "a name that leads out", files.RemoveAll("../x"), fs.ErrInvalid)
	wantError(t, "removing the root", files.RemoveAll("."), fs.ErrInvalid)
}

func TestGoClientSetsModesAndTimes(t *testing.T) {
	t.Parallel()
	files, then := newFS(t, map[string]string{"plain": "", "special": ""}), time.Unix(1e9, 5)
	must(t, errors.Join(
		files.WriteFile("dir/script", nil, 0o777), files.WriteFile("secret", nil, 0o600), files.WriteFile("plain", []byte("new"), 0o700),
		files.Mkdir("private", 0o700), files.Chmod("special", 0o750|fs.ModeSetgid), files.Chtimes("plain", time.Time{}, then),
	))
	for name, want := range map[string]fs.FileMode{
		"dir": fs.ModeDir | 0o755, "dir/script": 0o755, "secret": 0o600, "plain": 0o644, "private": fs.ModeDir | 0o700, "special": 0o750 | fs.ModeSetgid,
	} {
		info, err := files.Stat(name)
		must(t, err)
		equal(t, "the mode of "+name, info.Mode(), want)
		equal(t, "the time of "+name+" is set", info.ModTime().Equal(then), name == "plain")
	}
	equal(t, "a file that kept its mode", contentOf(t, files, "plain"), "new")
}

func TestGoClientWritesAllOrNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	ws, large := u.connect().Workspace("ws"), expect.Noise(2, 3<<20)
	files := ws.FS(t.Context())
	must(t, files.WriteFile("dir/f", []byte("old"), 0o644))
	begin := func(ctx context.Context) *client.Writer {
		w, err := ws.FS(ctx).Create("dir/f")
		must(t, err)
		_, err = w.Write(large)
		must(t, err)
		return w
	}

	w := begin(t.Context())
	equal(t, "the file during a write", contentOf(t, files, "dir/f"), "old")
	w.Abandon()
	wantError(t, "a Close after Abandon", w.Close(), fs.ErrClosed)

	ctx, cancel := context.WithCancel(t.Context())
	w = begin(ctx)
	cancel()
	wantError(t, "a Close after the context's end", w.Close(), context.Canceled)

	w = begin(t.Context())
	u.crash()
	wantError(t, "a Close after a kill", w.Close(), client.ErrUnreachable)
	equal(t, "the file after all those", contentOf(t, files, "dir/f"), "old")

	w = begin(t.Context())
	must(t, w.Close())
	w.Abandon()
	equal(t, "the file is complete", contentOf(t, files, "dir/f") == string(large), true)

	w, err := files.Create("dir")
	must(t, err)
	wantError(t, "writing to a folder", w.Close(), syscall.EISDIR)
}

func TestGoClientNeverMixesTwoVersionsOfAnOpenFile(t *testing.T) {
	t.Parallel()
	files := newFS(t, map[string]string{"f": "first"})
	file, err := files.Open("f")
	must(t, err)
	_, err = file.(io.ReaderAt).ReadAt(make([]byte, 2), 0)
	must(t, errors.Join(err, files.WriteFile("f", []byte("other"), 0o644)))
	_, err = file.(io.ReaderAt).ReadAt(make([]byte, 2), 2)
	equal(t, "the code", client.CodeOf(err), client.CodePrecondition)
	must(t, file.Close())
	_, err = file.Read(make([]byte, 1))
	wantError(t, "a read after Close", err, fs.ErrClosed)
}
