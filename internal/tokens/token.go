package tokens

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/rawtext"
)

// AllWorkspaces stands for every one, among a token's workspaces. After some text, it stands for every name that starts so.
const AllWorkspaces = "*"

// Token says what the bearer of a secret may do.
type Token struct {
	// ID is the start of the secret's hash.
	ID         string   `json:"id"`
	Workspaces []string `json:"workspaces"`
	// ReadOnly says that it changes nothing. With Scopes, it follows from those.
	ReadOnly bool `json:"read_only"`
	// Backends are those that it may run code on, and Offers those that it may offer.
	Backends []string  `json:"backends"`
	Offers   []string  `json:"offers"`
	Created  time.Time `json:"created"`
	// CreatedMS is the milliseconds past Created, which has whole seconds.
	CreatedMS int `json:"created_ms,omitempty"`

	// Scopes are its rights. Without any, it has those that tokens had before there were scopes.
	Scopes []Scope `json:"scopes,omitempty"`
	// Branch, if set, is the only one that it reaches.
	Branch string `json:"branch,omitempty"`
	// Folder, if set, is the root of all that it reaches. It is clean, and starts with a slash.
	Folder  rawtext.String `json:"folder,omitempty"`
	Expires time.Time      `json:"expires,omitzero"`
	// Tenant names the tokens that share limits and idempotency keys. See [Token.Account].
	Tenant string `json:"tenant,omitempty"`
	Limits Limits `json:"limits,omitzero"`
	// Parent is the ID of the token that made it, with which it ends.
	Parent string `json:"parent,omitempty"`
}

// Scope names a set of rights.
type Scope string

// The scopes. Every token has ScopeRead, and none of the others implies another.
const (
	ScopeRead    Scope = "read"
	ScopeWrite   Scope = "write"
	ScopeExec    Scope = "exec"
	ScopeHistory Scope = "history"
	ScopeAdmin   Scope = "admin"
)

// Limits bound what all the tokens of a tenant do together at one daemon. Zero is no bound.
type Limits struct {
	Runs              int `json:"runs,omitempty"`     // under way
	Requests          int `json:"requests,omitempty"` // under way
	RequestsPerSecond int `json:"requests_per_second,omitempty"`
}

// Account is the name under which the token's use is counted: its tenant's, or else its own.
func (t Token) Account() string { return cmp.Or(t.Tenant, t.ID) }

// ExistedAt says whether the token had been made by some time.
func (t Token) ExistedAt(when time.Time) bool {
	return when.After(t.Created.Add(time.Duration(t.CreatedMS) * time.Millisecond))
}

// Expired says whether the token's time is over.
func (t Token) Expired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

// Confined says that the token reaches only a branch or a folder of its workspaces.
func (t Token) Confined() bool { return t.Branch != "" || t.Folder != "" }

// Covers says whether the token names a workspace. Given a pattern, it says whether the token names all that match.
func (t Token) Covers(workspace string) bool {
	return slices.ContainsFunc(t.Workspaces, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, AllWorkspaces)
		return pattern == workspace || open && strings.HasPrefix(workspace, prefix)
	})
}
