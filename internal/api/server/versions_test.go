package server

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/vfscore"
)

// stalling is a client that does something else before it takes the first of an answer.
type stalling struct {
	*httptest.ResponseRecorder
	once      sync.Once
	meanwhile func()
}

func (s *stalling) Write(p []byte) (int, error) {
	s.once.Do(s.meanwhile)
	return s.ResponseRecorder.Write(p)
}

func getStalling(ws *vfscore.Workspace, route, ranges string, meanwhile func()) *httptest.ResponseRecorder {
	handler := NewRemoteHandler(oneWorkspace{ws: ws}, nil, func(string) (tokens.Token, error) {
		return tokens.Token{Workspaces: []string{"demo"}}, nil
	})
	r := httptest.NewRequest(http.MethodGet, "/v1/workspaces/"+route, nil)
	r.Header.Set("Authorization", "Bearer any")
	r.Header.Set("Range", ranges)
	w := &stalling{ResponseRecorder: httptest.NewRecorder(), meanwhile: meanwhile}
	handler.ServeHTTP(w, r)
	return w.ResponseRecorder
}

// linesOf is some chunks of text, in which each line has a word.
func linesOf(word string, count int) (text string) {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, "%s %0999d\n", word, i)
	}
	return b.String()
}

func putText(t *testing.T, tree *vfscore.Tree, text string) {
	t.Helper()
	if _, err := filetools.Put(billyfs.New(tree, billyfs.Options{}), "f", strings.NewReader(text), filetools.PutOptions{}, nil); err != nil {
		t.Error(err)
	}
}

func TestAnAnswerHasOneVersionOfAFile(t *testing.T) {
	const count = 2000
	older, newer := linesOf("OLDER", count), linesOf("NEWER", count/2)
	readers := []struct{ route, ranges string }{
		{"demo/file?path=f", ""},
		{"demo/file?path=f&offset=0&length=9000000", ""},
		{"demo/file?path=f", "bytes=0-"},
		{"demo/file?path=f", fmt.Sprint("bytes=-", len(older))},
		{"demo/file?path=f", fmt.Sprintf("bytes=0-%d,%d-", len(older)/2-1, len(older)/2)},
		{"demo/grep?pattern=ER", ""},
		{"demo@empty/patch?to=demo", ""},
	}
	for name, write := range map[string]func(*vfscore.Workspace) error{
		"put": func(ws *vfscore.Workspace) error { putText(t, ws.Main(), newer); return nil }, //nolint:unparam // the other writes can fail
		"write": func(ws *vfscore.Workspace) error {
			file, err := ws.Main().Lookup(vfscore.RootIno, "f")
			if err == nil {
				_, err = ws.Main().Write(file.Ino, []byte(newer), int64(len(newer)))
			}
			return err
		},
		"restore": func(ws *vfscore.Workspace) error {
			_, err := ws.Restore(t.Context(), vfscore.MainBranch, "newer")
			return err
		},
	} {
		_, ws := newRemote(t)
		must(t, ws.Snapshot(vfscore.Ref{}, "empty"))
		putText(t, ws.Main(), newer)
		must(t, ws.Snapshot(vfscore.Ref{}, "newer"))
		for _, reader := range readers {
			putText(t, ws.Main(), older)
			var failure error
			got := getStalling(ws, reader.route, reader.ranges, func() { failure = errors.Join(write(ws), ws.Sync()) }).Body.String()
			must(t, failure)
			if old, fresh := strings.Count(got, "OLDER"), strings.Count(got, "NEWER"); old != count || fresh != 0 {
				t.Errorf("%v during a %s has %d of the %d old lines, and %d new ones", reader, name, old, count, fresh)
			}
		}
	}
}

func TestADownloadResumesOnlyWithinItsVersion(t *testing.T) {
	call, _ := newRemote(t)
	const file = "/v1/workspaces/demo/file?path=f"
	call("writer", "PUT", file, "older text")
	tag := call("reader", "GET", file, "").Header().Get("ETag")
	resume := func() string {
		return call("reader", "GET", file, "", "Range", "bytes=6-", "If-Range", tag).Body.String()
	}
	if got := resume(); tag == "" || got != "text" {
		t.Errorf("with the tag %q, the rest is %q", tag, got)
	}
	call("writer", "PUT", file, "newer words")
	if got := resume(); got != "newer words" {
		t.Errorf("after a change, the answer is %q", got)
	}
}

func TestAStalledDiffLetsTheLogGo(t *testing.T) {
	_, ws := newRemote(t)
	must(t, ws.Snapshot(vfscore.Ref{}, "empty"))
	putText(t, ws.Main(), linesOf("OLDER", 2000))
	getStalling(ws, "demo@empty/patch?to=demo", "", func() {
		putText(t, ws.Main(), linesOf("NEWER", 2000))
		for limit := time.Now().Add(20 * time.Second); time.Now().Before(limit); time.Sleep(10 * time.Millisecond) {
			_, gcErr := ws.GC(t.Context())
			if log, err := os.Stat(ws.Path() + "-wal"); gcErr == nil && err == nil && log.Size() == 0 {
				return
			}
		}
		t.Error("the log cannot be emptied while the client waits")
	})
}

func TestARelayKeepsOrderAndReportsFailures(t *testing.T) {
	text := linesOf("LINE", 3000)
	produce := func(w *bufio.Writer) error {
		_, err := io.Copy(w, struct{ io.Reader }{strings.NewReader(text)})
		return err
	}
	// A missing folder takes no spool, as a full disk takes none.
	for _, dir := range []string{t.TempDir(), filepath.Join(t.TempDir(), "missing")} {
		slow := &stalling{ResponseRecorder: httptest.NewRecorder(), meanwhile: func() { time.Sleep(50 * time.Millisecond) }}
		if err := relay(slow, dir, produce); err != nil || slow.Body.String() != text {
			t.Errorf("%s: sent %d bytes that are not the %d written: %v", dir, slow.Body.Len(), len(text), err)
		}
		client, gone := io.Pipe()
		must(t, client.Close())
		if err := relay(gone, dir, produce); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: a client that has gone gives %v", dir, err)
		}
	}
	var out bytes.Buffer
	if err := relay(&out, t.TempDir(), func(*bufio.Writer) error { return io.ErrNoProgress }); !errors.Is(err, io.ErrNoProgress) || out.Len() > 0 {
		t.Errorf("a failure gives %v, after %d bytes", err, out.Len())
	}
}

var must = expect.OK
