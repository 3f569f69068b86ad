package tokens

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

const (
	// maxNames and maxFolder bound the file of a token with scopes, which is read for each request.
	maxNames  = 1000
	maxFolder = 4096
)

const limitRule = "a limit is 1 or more: leave it out to have none"

// Request asks for a token. Its fields are those of a [Token].
type Request struct {
	Workspaces []string       `json:"workspaces"`
	Scopes     []Scope        `json:"scopes,omitempty"`
	Backends   []string       `json:"backends,omitempty"`
	Offers     []string       `json:"offers,omitempty"`
	Branch     string         `json:"branch,omitempty"`
	Folder     rawtext.String `json:"folder,omitempty"`
	ExpiresIn  api.Duration   `json:"expires_in,omitzero"`
	Tenant     string         `json:"tenant,omitempty"`
	Limits     Limits         `json:"limits,omitzero"`
}

// UnmarshalJSON refuses an unknown field, and one that is there to narrow the token but is empty, as when a
// caller's variable was not set. Either would give a wider token than was meant. A null is a field that is left out.
func (r *Request) UnmarshalJSON(data []byte) error {
	type fields Request
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	var given struct {
		Scopes, Branch, Folder, Tenant any
		Limits                         map[string]any
	}
	if err := cmp.Or(dec.Decode((*fields)(r)), json.Unmarshal(data, &given)); err != nil {
		return err
	}
	if given.Scopes != nil && len(r.Scopes) == 0 || given.Branch == "" || given.Folder != nil && r.Folder == "" || given.Tenant == "" {
		return errors.New("scopes, branch, folder and tenant cannot be empty: give a value that narrows the token, or leave the field out")
	}
	for _, limit := range given.Limits {
		if limit == 0.0 {
			return errors.New(limitRule)
		}
	}
	return nil
}

// Made is a new token, with its secret, which cannot be had again.
type Made struct {
	Token
	Secret string `json:"secret"`
}

// Plain says that it asks for nothing which a token without scopes could not have.
func (r Request) Plain() bool {
	return len(r.Scopes) == 0 && r.Branch == "" && r.Folder == "" && r.ExpiresIn.Duration == 0 && r.Tenant == "" && r.Limits == Limits{}
}

// DefaultScopes are those of a request that names none.
func (r Request) DefaultScopes(readOnly bool) []Scope {
	scopes := []Scope{ScopeRead}
	if !readOnly {
		scopes = append(scopes, ScopeWrite)
	}
	if len(r.Backends)+len(r.Offers) > 0 {
		scopes = append(scopes, ScopeExec)
	}
	return scopes
}

// Token returns the token that is asked for, which has scopes.
func (r Request) Token(now time.Time) (Token, error) {
	t := Token{
		Workspaces: r.Workspaces, Backends: append([]string{}, r.Backends...), Offers: append([]string{}, r.Offers...),
		Branch: r.Branch, Tenant: r.Tenant, Limits: r.Limits,
	}
	if len(r.Scopes) == 0 {
		r.Scopes = r.DefaultScopes(false)
	}
	all := allScopes()
	for _, scope := range r.Scopes {
		if !slices.Contains(all, scope) {
			return t, invalid("there is no scope %.70q: choose among read, write, exec, history and admin", scope)
		}
	}
	t.Scopes = slices.DeleteFunc(all, func(scope Scope) bool { return scope != ScopeRead && !slices.Contains(r.Scopes, scope) })
	t.ReadOnly = t.May(Write) != nil && t.May(Delete) != nil
	if r.Folder != "" {
		t.Folder = rawtext.String(path.Clean("/" + string(r.Folder)))
	}
	if r.ExpiresIn.Duration != 0 {
		t.Expires = now.Add(r.ExpiresIn.Duration).UTC().Truncate(time.Millisecond)
	}
	return t, t.Validate()
}

func invalid(format string, args ...any) error { return api.Errorf(api.CodeInvalid, format, args...) }

// Validate says what is wrong with the rights of a token that is to be made.
func (t Token) Validate() error {
	for _, pattern := range t.Workspaces {
		name := pattern
		if prefix, open := strings.CutSuffix(pattern, AllWorkspaces); open {
			name = prefix + "x"
		}
		if !isName(name) {
			return invalid("a token covers workspaces by name, by a prefix such as 'acme-*' or as '*', and %.140q is none of those", pattern)
		}
	}
	for _, id := range slices.Concat(t.Backends, t.Offers) {
		if err := api.CheckBackendID(id); err != nil {
			return err
		}
	}
	if t.scoped() {
		return t.validateScoped()
	}
	return nil
}

// isName says whether a workspace or a branch can be called so.
func isName(name string) bool {
	ref, err := api.ParseRef(name)
	return err == nil && ref == api.Ref{Name: name}
}

var tenantName = regexp.MustCompile(`^[\w.@-]*$`)

func (t Token) validateScoped() error {
	switch {
	case len(t.Workspaces) == 0:
		return invalid("a token needs workspaces: give names, prefixes such as 'acme-*', or '*'")
	case len(t.Workspaces)+len(t.Backends)+len(t.Offers) > maxNames:
		return invalid("a token names at most %d workspaces and backends: use a prefix such as 'acme-*'", maxNames)
	case len(t.Backends)+len(t.Offers) > 0 && t.May(Exec) != nil:
		return invalid("backends and offers need the scope exec")
	case t.Branch != "" && !isName(t.Branch):
		return invalid("%.140q cannot be the name of a branch", t.Branch)
	case t.Folder == "/", len(t.Folder) > maxFolder, strings.Contains(string(t.Folder), "\x00"):
		return invalid("a token's folder lies below the root, and its path has at most %d bytes and no NUL", maxFolder)
	case t.Folder != "" && (t.May(Exec) == nil || t.May(History) == nil):
		return invalid("a token for one folder can have only the scopes read and write, since code and history reach the whole tree")
	case t.Confined() && t.May(Admin) == nil:
		return invalid("a token for one branch or one folder cannot have the scope admin")
	case len(t.Tenant) > 128 || !tenantName.MatchString(t.Tenant):
		return invalid("a tenant's name has up to 128 ASCII letters, digits, '.', '_', '@' and '-'")
	case min(t.Limits.Runs, t.Limits.Requests, t.Limits.RequestsPerSecond) < 0:
		return invalid(limitRule)
	}
	return nil
}

// operates says that an admin token is no tenant's: it covers every workspace, and has no tenant and no limits.
func (t Token) operates() bool {
	return t.Covers(AllWorkspaces) && t.Tenant == "" && t.Limits == Limits{}
}

// Grant returns a child of an admin token. What the child leaves out of expiry, tenant and limits is the parent's.
func (t Token) Grant(child Token) (Token, error) {
	child.Parent = t.ID
	if child.Expires.IsZero() {
		child.Expires = t.Expires
	}
	if !t.operates() {
		child.Tenant = cmp.Or(child.Tenant, t.Account())
	}
	child.Limits = Limits{
		Runs:              cmp.Or(child.Limits.Runs, t.Limits.Runs),
		Requests:          cmp.Or(child.Limits.Requests, t.Limits.Requests),
		RequestsPerSecond: cmp.Or(child.Limits.RequestsPerSecond, t.Limits.RequestsPerSecond),
	}
	if excess := t.excessOf(child); excess != "" {
		return Token{}, api.Errorf(api.CodeDenied, "a token cannot grant more than it has, and this one %s", excess)
	}
	return child, nil
}

// Oversees says whether the token may list and revoke another, which is so if it could have made one like it.
func (t Token) Oversees(other Token) bool { return t.excessOf(other) == "" }

// excessOf says, of t, why it could not grant what another has. It is empty if it could.
func (t Token) excessOf(other Token) string {
	if t.May(Admin) != nil {
		return "lacks the scope admin"
	}
	for _, pattern := range other.Workspaces {
		if !t.Covers(pattern) {
			return "does not cover " + pattern
		}
	}
	for _, scope := range other.effectiveScopes() {
		if t.need(scope) != nil {
			return "lacks the scope " + string(scope)
		}
	}
	switch {
	case !subset(other.Backends, t.Backends):
		return "may not use all of those backends"
	case !subset(other.Offers, t.Offers):
		return "may not offer all of those backends"
	case !t.Expires.IsZero() && (other.Expires.IsZero() || other.Expires.After(t.Expires)):
		return "expires at " + t.Expires.Format(time.RFC3339)
	case !t.operates() && other.Account() != t.Account():
		return "belongs to the tenant " + t.Account()
	case above(other.Limits.Runs, t.Limits.Runs), above(other.Limits.Requests, t.Limits.Requests),
		above(other.Limits.RequestsPerSecond, t.Limits.RequestsPerSecond):
		return "has lower limits"
	}
	return ""
}

// effectiveScopes are those that it takes to do what the token can, apart from making and deleting workspaces.
func (t Token) effectiveScopes() []Scope {
	switch {
	case t.scoped():
		return t.Scopes
	case t.ReadOnly:
		return nil
	}
	return []Scope{ScopeWrite, ScopeHistory}
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

// above compares two limits, of which 0 is none.
func above(limit, bound int) bool { return bound != 0 && (limit == 0 || limit > bound) }
