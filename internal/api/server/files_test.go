package server

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/vfscore"
)

// files calls the routes of the workspace demo, each written as "METHOD /route?query".
type files struct {
	t    *testing.T
	call caller
	ws   *vfscore.Workspace
}

func newFiles(t *testing.T) files {
	call, ws := newRemote(t)
	return files{t, call, ws}
}

func (f files) try(request, body string, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(request, " ")
	return f.call("writer", method, demo+target, body, headers...)
}

func (f files) want(status int, request, body string, headers ...string) *httptest.ResponseRecorder {
	f.t.Helper()
	w := f.try(request, body, headers...)
	if w.Code != status {
		f.t.Errorf("%s %q: %d %.200s, want %d", request, headers, w.Code, w.Body, status)
	}
	return w
}

func (f files) put(path, text string) (tag string) {
	f.t.Helper()
	return f.want(200, "PUT /file?path="+path, text).Header().Get("ETag")
}

func (f files) text(path string) string { return f.try("GET /file?path="+path, "").Body.String() }

func (f files) tag(path string) string {
	return f.try("GET /stat?path="+path, "").Header().Get("ETag")
}

const (
	longAgo  = "Mon, 01 Jan 2001 00:00:00 GMT"
	farAhead = "Fri, 01 Jan 2100 00:00:00 GMT"
)

// changesOfF has each conditional route, with a body that works on the text "old".
func changesOfF() map[string]string {
	return map[string]string{
		"PUT /file?path=f": "new", "POST /append?path=f": "er", "POST /edit?path=f": `{"old_text": "old", "new_text": "new"}`,
		"DELETE /file?path=f": "", "POST /mv?path=f&to=g": "", "POST /chmod?path=f&mode=600": "", "POST /times?path=f": "",
	}
}

func TestAChangeKeepsToItsConditions(t *testing.T) {
	f := newFiles(t)
	for request, body := range changesOfF() {
		for _, c := range []struct {
			holds   bool
			headers []string
		}{
			{true, []string{"If-Match", `"a,b", TAG`}}, {true, []string{"If-Match", "*"}}, {true, []string{"If-None-Match", `"other"`}},
			{true, []string{"If-Unmodified-Since", farAhead}}, {true, []string{"If-Unmodified-Since", "no date"}},
			{true, []string{"If-Match", "TAG", "If-Unmodified-Since", longAgo}}, {true, []string{"If-Modified-Since", farAhead}},
			{false, []string{"If-Match", `"other"`}}, {false, []string{"If-Match", "W/TAG"}}, {false, []string{"If-Match", ""}},
			{false, []string{"If-Match", "unquoted"}}, {false, []string{"If-None-Match", "*"}}, {false, []string{"If-None-Match", `"x", W/TAG`}},
			{false, []string{"If-Unmodified-Since", longAgo}}, {false, []string{"If-Match", "TAG", "If-None-Match", "TAG"}},
		} {
			tag := f.put("f", "old")
			headers := strings.Split(strings.ReplaceAll(strings.Join(c.headers, "\n"), "TAG", tag), "\n")
			w := f.try(request, body, headers...)
			if changed := f.tag("f") != tag; changed != c.holds || c.holds != (w.Code < 300) || !c.holds && w.Code != 412 {
				t.Errorf("%s %q: %d %s", request, c.headers, w.Code, w.Body)
			} else if w.Code == 200 {
				expect.Equal(t, "the tag of "+request, w.Header().Get("ETag"), f.tag("f"))
			}
		}
	}
}

func TestConditionsOnWhatIsMissingOrAFolder(t *testing.T) {
	f := newFiles(t)
	f.want(412, "PUT /file?path=d/f&checkpoint=put", "text", "If-Match", "*")
	f.want(404, "GET /stat?path=d", "")
	expect.Equal(t, "the checkpoints", strings.TrimSpace(f.try("GET /checkpoints", "").Body.String()), "[]")
	f.want(404, "DELETE /file?path=f", "", "If-Match", "*")
	f.want(400, "PUT /file?path=d/f", "text", "If-None-Match", "unquoted")
	f.want(200, "PUT /file?path=d/f", "text", "If-None-Match", "*")
	f.want(400, "PUT /file?path=d/f", "x", "Content-Range", "bytes 0-0/4")
	f.want(400, "POST /copy?path=d&to=e", "", "If-None-Match", "*")
	expect.Equal(t, "the file", f.text("d/f"), "text")

	stale := f.tag("d")
	f.put("d/g", "")
	f.want(412, "DELETE /file?path=d&recursive=true", "", "If-Match", stale)
	f.want(204, "DELETE /file?path=d&recursive=true", "", "If-Match", f.tag("d"))
	f.want(404, "GET /stat?path=d", "")
}

func TestAReadKeepsToItsConditions(t *testing.T) {
	f := newFiles(t)
	f.put("f", "") // a new file gets its name a moment after its content, which could be in another second
	tag := f.put("f", "0123456789")
	date := f.try("GET /file?path=f", "").Header().Get("Last-Modified")
	for _, request := range []string{"GET /file?path=f", "HEAD /file?path=f"} {
		w := f.want(200, request, "", "If-None-Match", `"other"`, "If-Modified-Since", date)
		expect.Equal(t, "the headers", w.Header().Get("ETag")+w.Header().Get("Content-Length"), tag+"10")
		expect.Equal(t, "the tag", f.want(304, request, "", "If-None-Match", "W/"+tag).Header().Get("ETag"), tag)
		f.want(304, request, "", "If-Modified-Since", date)
		f.want(200, request, "", "If-Modified-Since", longAgo)
		f.want(412, request, "", "If-Match", `"other"`, "Range", "bytes=0-1")
		f.want(412, request, "", "If-Unmodified-Since", longAgo)
		f.want(200, request, "", "Range", "lines=1-2")
	}
	expect.Equal(t, "the length of HEAD's body", f.try("HEAD /file?path=f", "").Body.Len(), 0)
	for validator, status := range map[string]int{tag: 206, date: 206, "W/" + tag: 200, longAgo: 200} {
		f.want(status, "GET /file?path=f", "", "Range", "bytes=2-3", "If-Range", validator)
	}
}

// inBody runs something when it is read, and has no bytes.
type inBody func()

func (do inBody) Read([]byte) (int, error) {
	do()
	return 0, io.EOF
}

func TestAConditionIsAskedBeforeAndAfterTheUpload(t *testing.T) {
	f := newFiles(t)
	view, handler := billyfs.New(f.ws.Main(), billyfs.Options{}), NewHandler(oneWorkspace{ws: f.ws}, nil)
	send := func(request, tag string, body io.Reader) int {
		method, target, _ := strings.Cut(request, " ")
		r, w := httptest.NewRequest(method, demo+target, body), httptest.NewRecorder()
		r.Header.Set("If-Match", tag)
		handler.ServeHTTP(w, r)
		return w.Code
	}
	for _, request := range []string{"PUT /file?path=f", "POST /append?path=f"} {
		tag := f.put("f", "old")
		expect.Equal(t, "a stale tag", send(request, `"stale"`, inBody(func() { t.Error("the body was read") })), 412)
		expect.Equal(t, "a cut upload", send(request, tag, io.MultiReader(strings.NewReader("x"), iotest.ErrReader(io.ErrUnexpectedEOF))), 400)
		expect.Equal(t, "a write meanwhile", send(request, tag, io.MultiReader(strings.NewReader("mine"), inBody(func() {
			file, err := view.OpenFile("f", os.O_WRONLY, 0)
			must(t, err)
			_, err = file.Write([]byte("OLD"))
			must(t, err)
			must(t, file.Close())
		}))), 412)
		expect.Equal(t, "the file", f.text("f"), "OLD")
	}
}

func TestOfManyEditorsWithOneTagOneWins(t *testing.T) {
	f := newFiles(t)
	for round := range 20 {
		tag := f.put("f", "old")
		var won atomic.Int32
		var editors sync.WaitGroup
		for request, body := range changesOfF() {
			for range 2 {
				editors.Go(func() {
					switch w := f.try(request, body, "If-Match", tag); w.Code {
					case 200, 204:
						won.Add(1)
					case 404, 412:
					default:
						t.Errorf("%s: %d %s", request, w.Code, w.Body)
					}
				})
			}
		}
		editors.Wait()
		expect.Equal(t, "the winners of round "+strconv.Itoa(round), won.Load(), 1)
	}
}

func TestATagNeverNamesOtherContent(t *testing.T) {
	texts := map[string]string{}
	for workspace := range 2 { // the second goes through the same inode numbers and revisions
		f := newFiles(t)
		for i, step := range []string{
			"PUT /file?path=f", "POST /snapshot?name=s", "POST /fork?name=b", "PUT :b/file?path=f", "DELETE /file?path=f", "PUT /file?path=f",
			"POST /restore?snapshot=s", "PUT /file?path=f&checkpoint=put", "POST /undo", "POST /append?path=f", "POST /copy?path=f&to=f&from=demo:b",
		} {
			if w := f.try(step, fmt.Sprintf("%d %02d", workspace, i)); w.Code >= 300 {
				t.Fatalf("%s: %s", step, w.Body)
			}
			for _, tree := range []string{"", ":b", "@s"} {
				w := f.try("GET "+tree+"/file?path=f", "")
				tag := w.Header().Get("ETag")
				if was, seen := texts[tag]; w.Code == 200 && seen && was != w.Body.String() {
					t.Errorf("after %s, the tag %s names %q and %q", step, tag, was, w.Body)
				}
				texts[tag] = w.Body.String()
			}
		}
	}
}

func TestAppendsAreWhole(t *testing.T) {
	f := newFiles(t)
	sizes := map[byte]int{'a': 1, 'b': 700_001, 'c': 4<<20 + 1, 'd': 5 << 20, 'e': 300}
	var writers sync.WaitGroup
	for letter, size := range sizes {
		writers.Go(func() {
			for range 2 {
				f.want(200, "POST /append?path=logs/all", strings.Repeat(string(letter), size)+"\n")
			}
		})
	}
	writers.Wait()
	lines := 0
	for line := range strings.Lines(f.text("logs/all")) {
		if lines++; line != strings.Repeat(line[:1], sizes[line[0]])+"\n" {
			t.Errorf("a line that starts with %q has %d bytes", line[0], len(line))
		}
	}
	expect.Equal(t, "the lines", lines, 2*len(sizes))
}

func TestACopySharesContentAndReplacesOnlyAFile(t *testing.T) {
	f := newFiles(t)
	large := linesOf("TEXT", 2000)
	f.put("d/sub/large&mode=4750", large)
	f.put("small", "small")
	f.want(200, "POST /symlink?path=d/soft&target=sub/large", "")
	f.want(200, "POST /link?path=small&to=hard", "")
	f.want(200, "POST /snapshot?name=s", "")
	before, _ := f.ws.Stats()

	f.want(200, "POST /copy?path=d&to=e", "")
	f.want(200, "POST /copy?path=/&to=e/whole", "")
	f.want(200, "POST /copy?path=d/soft&to=small", "")
	after, _ := f.ws.Stats()
	expect.Equal(t, "the blobs", after.Rows["vfs_blobs"], before.Rows["vfs_blobs"])
	for _, path := range []string{"e/soft", "e/whole/e/sub/large", "hard"} {
		expect.Equal(t, path+" has the text", f.text(path) == large, true)
	}
	expect.Equal(t, "the mode is kept, less setuid", strings.Contains(f.try("GET /stat?path=e/sub/large", "").Body.String(), `"0750"`), true)
	f.put("e/sub/large", "changed")
	expect.Equal(t, "the original is as it was", f.text("d/sub/large") == large, true)

	f.want(200, "POST /copy?from=demo@s&path=small&to=d", "")
	expect.Equal(t, "the copy from a snapshot", f.text("d/small"), "small")
	f.want(409, "POST /copy?path=small&to=d&no_replace=true", "")
	f.want(409, "POST /copy?path=d&to=small", "")
	f.want(409, "POST /copy?path=d/sub&to=e", "")
	f.want(404, "POST /copy?path=small&to=no/where", "")
	f.want(403, "POST /copy?from=private&path=small&to=x", "")
	f.want(403, "POST @s/copy?path=small&to=x", "")
	report, err := f.ws.Check(t.Context())
	must(t, err)
	expect.Equal(t, "the problems", len(report.Problems), 0)
}

func TestStoredBytesCannotActInABrowser(t *testing.T) {
	f := newFiles(t)
	for name, want := range map[string]string{
		"a.HTML": "text/html; charset=utf-8", "a.svg": "image/svg+xml", "a.ts": "text/plain; charset=utf-8", "page": "text/plain; charset=utf-8",
	} {
		f.put(name, "<html><script>fetch('/v1/status')</script>")
		expect.Equal(t, "the default type", f.try("GET /file?path="+name, "").Header().Get("Content-Type"), "application/octet-stream")
		h := f.want(http.StatusPartialContent, "GET /file?typed=true&path="+name, "", "Range", "bytes=9-").Header()
		expect.Equal(t, "the type of "+name, h.Get("Content-Type"), want)
		if policy := h.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "sandbox ") || strings.Contains(policy, "script") ||
			strings.Contains(policy, "same-origin") || h.Get("X-Content-Type-Options") != "nosniff" || h.Get("Referrer-Policy") != "no-referrer" {
			t.Errorf("%s has the headers %v", name, h)
		}
	}
	const odd = "a%22%0D%0A%3B%20%C3%A9%FF%5C.txt"
	f.put(odd, "")
	expect.Equal(t, "the name", f.try("GET /file?download=true&path="+odd, "").Header().Get("Content-Disposition"),
		`attachment; filename="a___; ___.txt"; filename*=UTF-8''a%22__%3B%20%C3%A9__.txt`)
}

func TestMovingOntoANameIsRename2(t *testing.T) {
	f := newFiles(t)
	f.put("file", "file")
	f.put("full/a", "a")
	f.put("other/b", "b")
	f.want(204, "POST /mkdir?path=empty", "")
	f.want(200, "POST /symlink?path=link&target=other", "")
	f.want(200, "POST /symlink?path=loop&target=loop", "")
	for query, errno := range map[string]string{
		"path=file&onto=empty": "EISDIR", "path=full&onto=other": "ENOTEMPTY", "path=full&onto=link": "ENOTDIR",
		"path=file&onto=new/": "ENOTDIR", "path=none&onto=file/x": "ENOTDIR", "path=none&onto=x": "ENOENT",
		"path=full&onto=full/x": "EINVAL", "path=full&onto=empty/.": "EINVAL", "path=full&onto=/": "EINVAL",
		"path=full&onto=empty&no_replace=true": "EEXIST", "path=file&onto=loop/x": "ELOOP",
		"path=file&onto=" + strings.Repeat("x", 256): "ENAMETOOLONG",
	} {
		expect.Contains(t, query, f.try("POST /mv?"+query, "").Body.String(), `"errno":"`+errno+`"`)
	}
	f.want(400, "POST /mv?path=file&onto=x&to=y", "")
	f.want(412, "POST /mv?path=file&onto=x", "", "If-Match", `"other"`)

	f.want(204, "POST /mv?path=full&onto=empty/", "")
	f.want(204, "POST /mv?path=file&onto=link", "")
	expect.Equal(t, "the files", f.text("empty/a")+f.text("link")+f.text("other/b"), "afileb")
}

func TestAWriteWithoutParentsMakesNoFolder(t *testing.T) {
	for _, route := range []string{"PUT /file", "POST /append"} {
		f, write := newFiles(t), route+"?parents=false&path="
		f.want(200, write+"./top", "top")

		f.want(200, "POST /symlink?path=link&target=d/f", "")
		for path, errno := range map[string]string{"d/f": "ENOENT", "link": "ENOENT", "top/f": "ENOTDIR"} {
			expect.Contains(t, path, f.try(write+path, "").Body.String(), `"errno":"`+errno+`"`)
		}
		f.want(404, write+"d/f", "", "If-Match", "*")
		f.want(404, "GET /stat?path=d", "")
		f.want(400, route+"?path=d/f&parents=perhaps", "")

		f.want(200, route+"?path=d/made&parents=true", "made")
		f.want(200, write+"d/f", "f")
		expect.Equal(t, "the files", f.text("top")+f.text("d/made")+f.text("link"), "topmadef")
	}
}
