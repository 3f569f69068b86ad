package server

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/vfscore"
)

// hidden is in the name and the content of all that a confined token is not to see.
const hidden = "hidden"

// eachRoute makes the request that the walk-through has for each route of routes(), in its order.
func eachRoute(t *testing.T, try func(r route, send func(call caller, token tokens.Token, ws string) *httptest.ResponseRecorder)) {
	t.Helper()
	steps := walkThrough()
	stepOf := func(r route) int {
		return slices.IndexFunc(steps, func(step [3]string) bool { return step[0] == r.pattern })
	}
	all := routes()
	slices.SortStableFunc(all, func(a, b route) int { return cmp.Compare(stepOf(a), stepOf(b)) })
	for _, r := range all {
		var step [3]string
		switch i := stepOf(r); {
		case r.needs == tokens.Public:
			continue
		case i >= 0:
			step = steps[i]
		case r.needs != tokens.Host:
			t.Fatalf("the walk-through lacks %s", r.pattern)
		}
		try(r, func(call caller, token tokens.Token, ws string) *httptest.ResponseRecorder {
			method, path, _ := strings.Cut(filled(r.pattern, ws), " ")
			return call(spell(token), method, path+"?"+step[1], step[2])
		})
	}
}

func mustCall(t *testing.T, call caller, requests ...string) {
	t.Helper()
	for _, request := range requests {
		method, rest, _ := strings.Cut(request, " ")
		target, body, _ := strings.Cut(rest, " ")
		if w := call("writer", method, demo+target, body); w.Code >= http.StatusMultipleChoices {
			t.Fatalf("%s: %d %s", request, w.Code, w.Body)
		}
	}
}

func TestEveryRouteNeedsItsScope(t *testing.T) {
	call, ws := newRemote(t)
	before, _ := ws.Stats()
	eachRoute(t, func(r route, send func(caller, tokens.Token, string) *httptest.ResponseRecorder) {
		needed, scoped := map[tokens.Right]tokens.Scope{
			tokens.Write: tokens.ScopeWrite, tokens.Exec: tokens.ScopeExec, tokens.History: tokens.ScopeHistory,
			tokens.Delete: tokens.ScopeAdmin, tokens.Admin: tokens.ScopeAdmin, tokens.Host: "",
		}[r.needs]
		if !scoped {
			return
		}
		token := withAllScopes()
		token.Scopes = slices.DeleteFunc(token.Scopes, func(s tokens.Scope) bool { return s == needed })
		if w := send(call, token, "demo"); w.Code != http.StatusForbidden {
			t.Errorf("%s, without %s: %d %s", r.pattern, needed, w.Code, w.Body)
		}
		token.Scopes = nil
		if r.needs == tokens.Admin && send(call, token, "demo").Code != http.StatusForbidden {
			t.Errorf("%s takes a token without scopes", r.pattern)
		}
	})
	after, _ := ws.Stats()
	expect.Equal(t, "the revision", after.Rev, before.Rev)
}

// outside describes the trees and files that are to stay as they are.
func outside(call caller, requests ...string) (state string) {
	for _, request := range requests {
		state += call("writer", "GET", demo+request, "").Body.String()
	}
	return state
}

func TestEveryRouteKeepsToTheTokensBranch(t *testing.T) {
	replicated := newReplicated(t)
	call := remoteOf(replicated.Workspace, replicated)
	mustCall(t, call, "POST /fork?name=mine", "PUT /file?path=hidden&checkpoint=hidden hidden text", "POST /fork?name=hidden", "POST /fork?name=b",
		"POST /snapshot?name=s", "POST /snapshot?name=hidden", `POST /exec {"backend":"js","source":"hidden"}`)
	others := []string{"/find", ":hidden/find", ":b/find", "@s/find", "/checkpoints", "/grep?pattern=text"}
	before := outside(call, others...)
	token := withScopes(tokens.ScopeWrite, tokens.ScopeExec, tokens.ScopeHistory)
	token.Branch = "mine"
	served := 0
	eachRoute(t, func(r route, send func(caller, tokens.Token, string) *httptest.ResponseRecorder) {
		for _, other := range []string{"demo", "demo:main", "demo:hidden", "demo:main@s", "demo@hidden"} {
			if !strings.Contains(r.pattern, "{ws}") || other == "demo@hidden" && r.needs != tokens.Read && r.needs != tokens.Write {
				continue // the fakes of runs and deletes take any tree
			}
			if w := send(call, token, other); w.Code < http.StatusBadRequest {
				t.Errorf("%s on %s: %d %s", r.pattern, other, w.Code, w.Body)
			}
		}
		w := send(call, token, "demo:mine")
		if r.reach() > oneBranch && w.Code != http.StatusForbidden || strings.Contains(w.Body.String(), hidden) {
			t.Errorf("%s: %d %s", r.pattern, w.Code, w.Body)
		}
		if w.Code < http.StatusBadRequest {
			served++
		}
	})
	expect.Equal(t, "the other trees", outside(call, others...), before)
	if served < 30 {
		t.Errorf("only %d routes served the token", served)
	}

	for request, want := range map[string]int{
		"GET :mine/diff?to=demo:hidden": 403, "GET :mine/patch?to=demo@hidden": 404, "POST :mine/merge?from=demo": 403,
		"POST :mine/copy?from=demo&path=hidden&to=x": 403, "POST :mine/restore?snapshot=hidden": 404,
		"POST :mine/restore?snapshot=:main@hidden": 403, "POST :mine/restore/paths?snapshot=main@hidden&path=hidden": 403,
		"POST :mine/restore/paths?snapshot=hidden&path=hidden": 404, "GET :mine/runs/1": 404,
		"GET @s/file?path=hidden": 404, "GET @s/ls": 200, "POST :mine/restore?snapshot=:mine@s": 200,
	} {
		method, target, _ := strings.Cut(request, " ")
		if w := call(spell(token), method, demo+target, ""); w.Code != want {
			t.Errorf("%s: %d %s", request, w.Code, w.Body)
		}
	}
	expect.Contains(t, "its trees", call(spell(token), "GET", demo+":mine/trees", "").Body.String(), `":mine"`, `":mine@s"`)
}

func TestEveryRouteKeepsToTheTokensFolder(t *testing.T) {
	replicated := newReplicated(t)
	call := remoteOf(replicated.Workspace, replicated)
	mustCall(t, call, "PUT /file?path=hidden/f hidden text", "POST /snapshot?name=s")
	others := []string{"/find?path=hidden", "/file?path=hidden/f"}
	before := outside(call, others...)
	token := withScopes(tokens.ScopeWrite)
	token.Folder = "/users/ann"
	addShare(t, replicated.Workspace)
	eachRoute(t, func(r route, send func(caller, tokens.Token, string) *httptest.ResponseRecorder) {
		w := send(call, token, "demo")
		refused := r.reach() > oneFolder || token.May(r.needs) != nil
		if refused != (w.Code == http.StatusForbidden) || !refused && w.Code >= http.StatusBadRequest || strings.Contains(w.Body.String(), hidden) {
			t.Errorf("%s: %d %s", r.pattern, w.Code, w.Body)
		}
	})
	mustCall(t, call, "POST /symlink?path=users/ann/up&target=../..", "POST /symlink?path=users/ann/top&target=/", "POST /symlink?path=users/bob&target=/hidden")
	for _, way := range []string{"../../hidden/f", "/../../hidden/f", "up/hidden/f", "top/hidden/f"} {
		for _, request := range []string{"GET /file?path=", "DELETE /file?path=", "POST /mv?to=taken&path=", "POST /link?to=taken&path=", "POST /copy?to=taken&path="} {
			method, target, _ := strings.Cut(request, " ")
			if w := call(spell(token), method, demo+target+way, ""); w.Code != http.StatusNotFound {
				t.Errorf("%s%s: %d %s", request, way, w.Code, w.Body)
			}
		}
	}
	call(spell(token), "PUT", demo+"/file?path=up/hidden/f", "inside")
	expect.Equal(t, "where a write lands", outside(call, "/file?path=users/ann/hidden/f"), "inside")
	token.Folder = "/users/bob"
	expect.Equal(t, "through a folder that is a symlink", call(spell(token), "GET", demo+"/file?path=f", "").Code, http.StatusConflict)
	expect.Equal(t, "the rest", outside(call, others...), before)
	expect.Equal(t, "the root's entries", len(itemsOf(t, call("writer", "GET", demo+"/ls", ""))), 2)
}

// absent has no workspace, unless a call may make it.
type absent struct{ oneWorkspace }

func (s absent) Open(ctx context.Context, ref api.Ref, create bool) (Hold, error) {
	if !create {
		return Hold{}, api.Errorf(api.CodeNoWorkspace, "there is none")
	}
	return s.oneWorkspace.Open(ctx, ref, create)
}

func TestOnlyAnAdminMakesAndDeletesWorkspaces(t *testing.T) {
	call, ws := newRemote(t)
	expect.OK(t, ws.Fork(vfscore.Ref{}, "b"))
	creating := callerOf(NewRemoteHandler(absent{oneWorkspace{ws: ws}}, nil, spelledToken))
	sandbox, admin := spell(withScopes(tokens.ScopeWrite, tokens.ScopeHistory)), spell(withScopes(tokens.ScopeWrite, tokens.ScopeAdmin))
	released := spell(tokens.Token{Workspaces: []string{"demo"}})
	for secret, want := range map[string][3]int{sandbox: {404, 403, 204}, admin: {200, 204, 403}, released: {200, 204, 204}} {
		got := [3]int{creating(secret, "PUT", demo+"/file?path=f", "").Code, call(secret, "DELETE", demo, "").Code, call(secret, "DELETE", demo+":b", "").Code}
		expect.Equal(t, "making, deleting, and deleting a branch with "+secret, got, want)
	}
}

func TestACopyMakesNoFolderInItsSource(t *testing.T) {
	call, _ := newRemote(t)
	mustCall(t, call, "POST /fork?name=source")
	token := withScopes(tokens.ScopeWrite)
	token.Folder = "/mine"
	expect.Equal(t, "the copy", call(spell(token), "POST", demo+"/copy?from=demo:source&path=a&to=b", "").Code, http.StatusNotFound)
	expect.Equal(t, "the source's files", outside(call, ":source/ls"), "")
}
