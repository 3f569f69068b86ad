package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/tokens"
)

const demo = "/v1/workspaces/demo"

func TestUnknownParametersAreRefusedWhereTheyCouldDoHarm(t *testing.T) {
	call, _ := newRemote(t)
	call("writer", "POST", demo+"/snapshot?name=empty", "")
	w := call("writer", "PUT", demo+"/file?path=f&moed=600", "kept")
	expect.Equal(t, "the status", w.Code, http.StatusOK)
	expect.Equal(t, "the warning", w.Header().Get(api.WarningHeader), `this route has no parameter "moed", and ignored it`)

	for _, request := range []string{
		"DELETE /file?path=f&dry_run=true", "DELETE ?branch=b", "POST /restore?snapshot=empty&file=x", "POST /undo?paths=x",
		"POST /import?delete=true&paht=x", "POST /gc?keep=1",
	} {
		method, target, _ := strings.Cut(request, " ")
		if w := call("writer", method, demo+target, ""); w.Code != http.StatusBadRequest || !strings.Contains(w.Body.String(), "no parameter") {
			t.Errorf("%s: %d %s", request, w.Code, w.Body)
		}
	}
	w = call("writer", "GET", demo+"/file?path=f", "")
	expect.Equal(t, "the file", w.Body.String()+w.Header().Get(api.WarningHeader), "kept")
}

func TestNotFoundSaysWhatIsMissing(t *testing.T) {
	call, _ := newRemote(t)
	for request, want := range map[string]string{
		"GET /file?path=f": "file", "GET :b/ls": "branch", "GET @s/ls": "snapshot", "POST /restore?snapshot=s": "snapshot",
		"GET /runs/7": "run", "GET /flie": "route", "POST /redo": "checkpoint", "PATCH /file": "method",
	} {
		method, target, _ := strings.Cut(request, " ")
		w := call("writer", method, demo+target, "")
		var e api.Error
		expect.OK(t, json.Unmarshal(w.Body.Bytes(), &e))
		if e.Code != api.CodeNotFound || e.Missing != want {
			t.Errorf("%s: %s", request, w.Body)
		}
	}
	w := call("writer", "POST", demo+"/file?path=f", "")
	expect.Equal(t, "the status", w.Code, http.StatusMethodNotAllowed)
	expect.Equal(t, "Allow", w.Header().Get("Allow"), "GET, HEAD, PUT, DELETE")
}

// itemsOf returns the items of an answer that is one array, or has one on each line.
func itemsOf(t *testing.T, w *httptest.ResponseRecorder) (items []string) {
	t.Helper()
	expect.Equal(t, "the status", w.Code, http.StatusOK)
	if w.Header().Get("Content-Type") == api.MediaLines {
		return slices.Collect(strings.Lines(w.Body.String()))
	}
	var array []json.RawMessage
	expect.OK(t, json.Unmarshal(w.Body.Bytes(), &array))
	for _, item := range array {
		items = append(items, string(item))
	}
	return items
}

func TestPagesAddUpToTheList(t *testing.T) {
	call, _ := newRemote(t)
	call("writer", "POST", demo+"/snapshot?name=empty", "")
	for i, name := range []string{"a/b", "a.b", "a-b/c", "a/a%FF", "z", "a/c/d"} {
		call("writer", "PUT", demo+"/file?checkpoint=put&path="+name, strings.Repeat("text\n", 11))
		call("writer", "POST", fmt.Sprintf("%s/fork?name=b%d", demo, 9-i), "")
		call("writer", "POST", demo+"/exec", `{"backend": "js", "source": "s"}`)
	}
	for _, list := range []string{"/ls?", "/ls?unsorted=true", "/find?", "/grep?pattern=text", "/log?", "/trees?", "@empty/diff?to=demo", "/branches?", "/checkpoints?", "/runs?"} {
		whole := itemsOf(t, call("writer", "GET", demo+list, ""))
		var paged []string
		for cursor := ""; ; {
			w := call("writer", "GET", demo+list+"&limit=2&cursor="+cursor, "")
			items := itemsOf(t, w)
			paged = append(paged, items...)
			if cursor = w.Header().Get(api.CursorHeader); cursor == "" {
				break
			}
			expect.Equal(t, "the length of a page", len(items), 2)
		}
		slices.Sort(whole)
		if slices.Sort(paged); len(whole) < 3 || !slices.Equal(paged, whole) {
			t.Errorf("%s: the pages have %q, and the list %q", list, paged, whole)
		}
	}
}

func TestAnUnsortedListHasWhatASortedOneHas(t *testing.T) {
	call, _ := newRemote(t)
	for i := range 300 {
		call("writer", "POST", fmt.Sprintf("%s/mkdir?path=%d", demo, i), "")
	}
	call("writer", "PUT", demo+"/file?path=file", "")
	for _, path := range []string{"/", "file", "7"} {
		sorted := itemsOf(t, call("writer", "GET", demo+"/ls?path="+path, ""))
		unsorted := itemsOf(t, call("writer", "GET", demo+"/ls?unsorted=true&limit=500&path="+path, ""))
		slices.Sort(sorted)
		if slices.Sort(unsorted); !slices.Equal(sorted, unsorted) {
			t.Errorf("%s: sorted has %q, and unsorted %q", path, sorted, unsorted)
		}
	}
}

func TestAPageGoesOnAfterAnItemThatHasGone(t *testing.T) {
	call, _ := newRemote(t)
	for _, name := range []string{"a", "b", "c"} {
		call("writer", "PUT", demo+"/file?path="+name, "")
	}
	cursor := call("writer", "GET", demo+"/ls?limit=2", "").Header().Get(api.CursorHeader)
	call("writer", "DELETE", demo+"/file?path=a", "")
	call("writer", "DELETE", demo+"/file?path=b", "")
	if rest := itemsOf(t, call("writer", "GET", demo+"/ls?limit=2&cursor="+cursor, "")); len(rest) != 1 || !strings.Contains(rest[0], `"/c"`) {
		t.Errorf("the second page has %q", rest)
	}
	for _, query := range []string{"limit=0", "limit=10001", "limit=1&cursor=!", "unsorted=true&limit=1&cursor=" + cursor, "cursor=" + cursor} {
		expect.Equal(t, "the status", call("writer", "GET", demo+"/ls?"+query, "").Code, http.StatusBadRequest)
	}
}

func TestTheAccessLogHasIdsAndNoSecrets(t *testing.T) {
	_, ws := newRemote(t)
	var log bytes.Buffer
	handler := LogAccess(NewRemoteHandler(oneWorkspace{ws: ws}, statRoot, func(string) (tokens.Token, error) {
		return tokens.Token{ID: "t1", Workspaces: []string{"demo"}}, nil
	}), slog.New(slog.NewJSONHandler(&log, nil)))
	for given, kept := range map[string]bool{"trace-1": true, "two words": false, "": false} {
		r, w := httptest.NewRequest("GET", demo+"/file?path=secret", nil), httptest.NewRecorder()
		r.Header.Set("Authorization", "Bearer secret")
		r.Header.Set(api.RequestIDHeader, given)
		log.Reset()
		handler.ServeHTTP(w, r)

		var line struct {
			ID, Token, Route, Workspace, Outcome string
			Status                               int
		}
		expect.OK(t, json.Unmarshal(log.Bytes(), &line))
		if line.ID == "" || line.ID != w.Header().Get(api.RequestIDHeader) || (line.ID == given) != kept || strings.Contains(log.String(), "secret") {
			t.Errorf("given the id %q, the log has %s", given, &log)
		}
		line.ID = ""
		expect.Equal(t, "the line", fmt.Sprint(line), "{ t1 GET /v1/workspaces/{ws}/file demo not_found 404}")
	}
}
