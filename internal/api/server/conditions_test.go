package server

import (
	"net/http"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/tokens"
)

func TestNoChangePassesOverAConditionInSilence(t *testing.T) {
	call, _ := newRemote(t)
	mustCall(t, call, "PUT /file?path=f text")
	for _, step := range walkThrough() {
		method, path, _ := strings.Cut(filled(step[0], "demo"), " ")
		if method == http.MethodGet || method == http.MethodHead {
			continue
		}
		w := call(spell(withAllScopes()), method, path+"?"+step[1], step[2], "If-Match", `"stale"`)
		if w.Code < http.StatusBadRequest && !strings.Contains(w.Header().Get(api.WarningHeader), "If-Match") {
			t.Errorf("%s: %d %s", step[0], w.Code, w.Body)
		}
	}
}

func TestARouteThatDestroysRefusesAConditionThatItCannotCheck(t *testing.T) {
	call, _ := newRemote(t)
	mustCall(t, call, "POST /snapshot?name=s")
	for _, request := range []string{"DELETE ", "POST /restore?snapshot=s", "POST /import", "POST /undo"} {
		method, target, _ := strings.Cut(request, " ")
		w := call(spell(tokens.Token{Workspaces: []string{"demo"}}), method, demo+target, strings.Repeat("\x00", 1024), "If-Match", `"stale"`)
		expect.Contains(t, request, w.Body.String(), "takes no If-Match")
	}
}

func TestMkdirKeepsToItsConditions(t *testing.T) {
	f := newFiles(t)
	f.want(412, "POST /mkdir?path=a/b&parents=true", "", "If-Match", "*")
	f.want(404, "GET /stat?path=a", "")
	f.want(204, "POST /mkdir?path=a/b/&parents=true", "", "If-None-Match", "*")
	f.want(412, "POST /mkdir?path=a/b&parents=true", "", "If-None-Match", "*")
	f.want(412, "POST /mkdir?path=/&parents=true", "", "If-None-Match", "*")
	f.want(412, "POST /mkdir?path=a/b&parents=true", "", "If-Match", `"stale"`)
	f.want(204, "POST /mkdir?path=a/b&parents=true", "", "If-Match", f.tag("a/b"))
	f.want(204, "POST /mkdir?path=a/c", "", "If-None-Match", "*")
	f.want(412, "POST /mkdir?path=a/c", "", "If-None-Match", "*")
	f.want(409, "POST /mkdir?path=a/c", "", "If-Match", "*")
	f.want(404, "POST /mkdir?path=x/y", "", "If-None-Match", "*")
}

func TestStatKeepsToItsConditions(t *testing.T) {
	f := newFiles(t)
	tag := f.put("f", "text")
	f.want(412, "GET /stat?path=f", "", "If-Match", `"stale"`)
	f.want(200, "GET /stat?path=f", "", "If-Match", tag)
	f.want(304, "GET /stat?path=f", "", "If-None-Match", tag)
}

func TestNotModifiedSaysHowToCache(t *testing.T) {
	f := newFiles(t)
	tag := f.put("f", "text")
	want := f.want(200, "GET /file?path=f", "").Header().Get("Cache-Control")
	expect.Equal(t, "Cache-Control", f.want(304, "GET /file?path=f", "", "If-None-Match", tag).Header().Get("Cache-Control"), want)
}
