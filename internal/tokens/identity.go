package tokens

import "github.com/durafs/durafs/internal/api"

func allScopes() []Scope { return []Scope{ScopeRead, ScopeWrite, ScopeExec, ScopeHistory, ScopeAdmin} }

// OwnerIdentity is that of the daemon's own user, who needs no token.
func OwnerIdentity() api.Identity {
	return Token{Workspaces: []string{AllWorkspaces}, Scopes: allScopes()}.Identity()
}

// Identity tells the token's bearer what it may do.
func (t Token) Identity() api.Identity {
	id := api.Identity{Workspaces: append([]string{}, t.Workspaces...), Branch: t.Branch, Folder: t.Folder, Tenant: t.Tenant, Expires: t.Expires}
	// A token without scopes runs code only by naming a backend.
	runsNothing := !t.scoped() && len(t.Backends)+len(t.Offers) == 0
	for _, scope := range allScopes() {
		if t.need(scope) == nil && (scope != ScopeExec || !runsNothing) {
			id.Scopes = append(id.Scopes, string(scope))
		}
	}
	return id
}
