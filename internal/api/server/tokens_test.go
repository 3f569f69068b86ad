package server

import (
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/idempotency"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/sync"
	"github.com/durafs/durafs/vfscore"
)

// releasedID is that of the sample of a token from the first release.
const releasedID = "0fc50bd2996b"

func tokensOf(ws *vfscore.Workspace) tokens.Store {
	return tokens.Store(filepath.Join(filepath.Dir(ws.Path()), "tokens"))
}

func addReleasedToken(t *testing.T, ws *vfscore.Workspace) {
	t.Helper()
	expect.OK(t, os.CopyFS(string(tokensOf(ws)), os.DirFS("../../tokens/testdata/released")))
}

func (s oneWorkspace) Tokens() *tokens.Keeper { return tokens.NewKeeper(tokensOf(s.ws), nil) }

func (s oneWorkspace) Keys() *idempotency.Store {
	return idempotency.New(filepath.Join(filepath.Dir(s.ws.Path()), "keys"))
}

func (e echo) Confined() sync.Transport { return e }

// spell returns a secret that is a token's own JSON, and spelledToken reads one.
func spell(t tokens.Token) string { return string(expect.Value(json.Marshal(t))) }

func spelledToken(secret string) (t tokens.Token, _ error) {
	if json.Unmarshal([]byte(secret), &t) != nil {
		return t, fs.ErrNotExist
	}
	return t, nil
}

func withScopes(scopes ...tokens.Scope) tokens.Token {
	return tokens.Token{Workspaces: []string{"demo"}, Backends: []string{"js", "far"}, Offers: []string{"far"}, Scopes: append(scopes, tokens.ScopeRead)}
}

func withAllScopes() tokens.Token {
	t := withScopes(tokens.ScopeWrite, tokens.ScopeExec, tokens.ScopeHistory, tokens.ScopeAdmin)
	t.Workspaces = []string{tokens.AllWorkspaces}
	return t
}

// secretFor returns the writer's, or an admin's if a route takes one.
func secretFor(pattern string) string {
	for _, r := range routes() {
		if r.pattern == pattern && r.needs == tokens.Admin {
			return spell(withAllScopes())
		}
	}
	return "writer"
}

// withStore serves the tokens that are stored beside a workspace.
func withStore(t *testing.T) (caller, tokens.Store) {
	t.Helper()
	_, ws := newRemote(t)
	return callerOf(NewRemoteHandler(oneWorkspace{ws: ws}, statRoot, tokensOf(ws).Find)), tokensOf(ws)
}

func TestATenantManagesOnlyItsOwnTokens(t *testing.T) {
	call, store := withStore(t)
	operator, _, err := store.Create(withAllScopes())
	expect.OK(t, err)
	create := func(parent, request string) (made tokens.Made) {
		t.Helper()
		w := call(parent, "POST", "/v1/tokens", request)
		expect.Equal(t, w.Body.String(), w.Code, http.StatusOK)
		expect.OK(t, json.Unmarshal(w.Body.Bytes(), &made))
		return made
	}
	acme := create(operator, `{"workspaces": ["acme-*"], "scopes": ["write", "admin"], "tenant": "acme", "limits": {"runs": 2}}`)
	rival := create(operator, `{"workspaces": ["acme-1"], "tenant": "rival"}`)
	child := create(acme.Secret, `{"workspaces": ["acme-1"]}`)
	expect.Equal(t, "what the child inherits", [3]any{child.Tenant, child.Limits.Runs, child.Parent}, [3]any{"acme", 2, acme.ID})

	listed := strings.Join(itemsOf(t, call(acme.Secret, "GET", "/v1/tokens", "")), "\n")
	if strings.Count(listed, `"id"`) != 2 || !strings.Contains(listed, child.ID) || strings.Contains(listed, "secret") || strings.Contains(listed, "hash") {
		t.Errorf("the tenant sees %s", listed)
	}
	expect.Equal(t, "a page", len(itemsOf(t, call(operator, "GET", "/v1/tokens?limit=3", ""))), 3)
	for _, c := range []struct {
		secret, method, target, body string
		status                       int
	}{
		{acme.Secret, "POST", "/v1/tokens", `{"workspaces": ["*"]}`, http.StatusForbidden},
		{acme.Secret, "POST", "/v1/tokens", `{"workspaces": ["acme-1"], "parent": ""}`, http.StatusBadRequest},
		{child.Secret, "POST", "/v1/tokens", `{"workspaces": ["acme-1"]}`, http.StatusForbidden},
		{acme.Secret, "DELETE", "/v1/tokens/" + rival.ID, "", http.StatusNotFound},
		{acme.Secret, "DELETE", "/v1/tokens/" + acme.Parent, "", http.StatusNotFound},
		{acme.Secret, "DELETE", "/v1/tokens/..%2Fws", "", http.StatusNotFound},
		{child.Secret, "GET", "/v1/hello", "", http.StatusOK},
		{operator, "DELETE", "/v1/tokens/" + acme.ID, "", http.StatusNoContent},
		{child.Secret, "GET", "/v1/hello", "", http.StatusUnauthorized},
		{rival.Secret, "GET", "/v1/hello", "", http.StatusOK},
	} {
		if w := call(c.secret, c.method, c.target, c.body); w.Code != c.status {
			t.Errorf("%s %s %s: %d %s", c.method, c.target, c.body, w.Code, w.Body)
		}
	}
}

func TestAnEmptyFieldDoesNotWidenAToken(t *testing.T) {
	call, store := withStore(t)
	admin, _, err := store.Create(withAllScopes())
	expect.OK(t, err)
	for _, field := range []string{
		`"folder": ""`, `"Folder": ""`, `"branch": ""`, `"tenant": ""`, `"scopes": []`, `"scopes": [ ]`, `"limits": {"runs": 0}`, `"fodler": "f"`,
	} {
		if w := call(admin, "POST", "/v1/tokens", `{"workspaces": ["demo"], `+field+`}`); w.Code != http.StatusBadRequest {
			t.Errorf("%s: %d %s", field, w.Code, w.Body)
		}
	}
	whole := `{"workspaces": ["demo"], "backends": [], "offers": null, "branch": null, "limits": {"runs": 10, "requests": null}, "folder": "0"}`
	expect.Equal(t, "nulls, and lists that grant nothing", call(admin, "POST", "/v1/tokens", whole).Code, http.StatusOK)
}

func TestWhoamiGivesTheRightsInEffect(t *testing.T) {
	call, ws := newRemote(t)
	confined := tokens.Token{
		Workspaces: []string{"acme-*"}, Scopes: []tokens.Scope{tokens.ScopeRead, tokens.ScopeWrite},
		Branch: "b", Folder: "/d", Tenant: "acme", Expires: time.Date(2999, 1, 2, 0, 0, 0, 0, time.UTC),
	}
	for secret, want := range map[string]string{
		"writer":              `{"scopes":["read","write","exec","history"],"workspaces":["demo"]}`,
		"reader":              `{"scopes":["read","exec"],"workspaces":["demo"]}`,
		spell(tokens.Token{}): `{"scopes":["read","write","history"],"workspaces":[]}`,
		spell(confined):       `{"scopes":["read","write"],"workspaces":["acme-*"],"branch":"b","folder":"/d","tenant":"acme","expires":"2999-01-02T00:00:00Z"}`,
	} {
		expect.Equal(t, secret, call(secret, "GET", "/v1/whoami", "").Body.String(), want+"\n")
	}
	expect.Equal(t, "a stranger's status", call("nobody", "GET", "/v1/whoami", "").Code, http.StatusUnauthorized)
	owner := callerOf(NewHandler(oneWorkspace{ws: ws}, nil))("", "GET", "/v1/whoami", "")
	expect.Equal(t, "the socket's", owner.Body.String(), `{"scopes":["read","write","exec","history","admin"],"workspaces":["*"]}`+"\n")
}
