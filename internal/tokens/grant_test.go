package tokens

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
)

func ask(request string) (Token, error) {
	var r Request
	if err := json.Unmarshal([]byte(request), &r); err != nil {
		return Token{}, err
	}
	return r.Token(time.Now())
}

func TestBadRequests(t *testing.T) {
	for _, fields := range []string{
		`"workspaces": []`, `"workspaces": ["-*"]`, `"workspaces": ["a**"]`, `"scopes": ["root"]`, `"branch": "a@b"`, `"folder": "a/.."`,
		`"folder": "a\u0000"`, `"folder": "a", "scopes": ["exec"]`, `"folder": "a", "scopes": ["history"]`, `"branch": "b", "scopes": ["admin"]`,
		`"backends": ["js"], "scopes": ["write"]`, `"tenant": "a b"`, `"limits": {"runs": -1}`,
	} {
		_, err := ask(`{"workspaces": ["demo"], ` + fields + `}`)
		expect.Equal(t, "the code for "+fields, api.CodeOf(err), api.CodeInvalid)
	}
}

func TestAnAdminGrantsNoMoreThanItHas(t *testing.T) {
	admin := expect.Value(ask(`{"workspaces": ["acme-*", "docs"], "scopes": ["write", "exec", "admin"], "backends": ["js"],
		"expires_in": "1h", "tenant": "acme", "limits": {"runs": 2, "requests": 9, "requests_per_second": 9}}`))
	for fields, granted := range map[string]bool{
		`"workspaces": ["acme-*", "acme-a*", "acme-1", "docs"]`: true, `"backends": ["js"]`: true, `"scopes": ["admin"]`: true,
		`"expires_in": "59m"`: true, `"limits": {"runs": 1}`: true, `"tenant": "acme"`: true,
		`"workspaces": ["*"]`: false, `"workspaces": ["acme*"]`: false, `"workspaces": ["docs*"]`: false, `"workspaces": ["acme"]`: false,
		`"scopes": ["history"]`: false, `"backends": ["native"]`: false, `"offers": ["js"]`: false, `"expires_in": "61m"`: false,
		`"tenant": "other"`: false, `"limits": {"runs": 3}`: false, `"limits": {"requests": 10}`: false, `"limits": {"requests_per_second": 10}`: false,
	} {
		child, err := admin.Grant(expect.Value(ask(`{"workspaces": ["docs"], ` + fields + `}`)))
		expect.Equal(t, "the granting of "+fields, err == nil, granted)
		if granted && (child.Tenant != "acme" || child.Limits.Requests != 9 || child.Expires.IsZero() || !admin.Oversees(child)) {
			t.Errorf("%s gives %+v", fields, child)
		}
	}
}

func TestOnlyAnOperatorNamesTenants(t *testing.T) {
	plain, named := expect.Value(ask(`{"workspaces": ["a"]}`)), expect.Value(ask(`{"workspaces": ["a"], "tenant": "t"}`))
	operator := Token{ID: "op", Workspaces: []string{AllWorkspaces}, Scopes: []Scope{ScopeWrite, ScopeHistory, ScopeAdmin}}
	expect.Equal(t, "a child's tenant", expect.Value(operator.Grant(plain)).Tenant, "")
	expect.Equal(t, "a named one", expect.Value(operator.Grant(named)).Tenant, "t")
	released := Token{ID: "old", Workspaces: []string{"a"}}
	expect.Equal(t, "whether it oversees a token without scopes", operator.Oversees(released), true)

	narrow, limited := operator, operator
	narrow.Workspaces, limited.Limits.Runs = []string{"a*"}, 1
	for _, admin := range []Token{narrow, limited} {
		expect.Equal(t, "a child's tenant", expect.Value(admin.Grant(plain)).Tenant, "op")
		expect.ErrorWith(t, expect.ErrorOf(admin.Grant(named)), "belongs to the tenant")
		expect.Equal(t, "whether it oversees a token without scopes", admin.Oversees(released), false)
	}
}
