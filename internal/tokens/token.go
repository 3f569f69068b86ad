package tokens

import (
	"slices"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// AllWorkspaces stands for every one, among a token's workspaces.
const AllWorkspaces = "*"

// Token says what the bearer of a secret may do.
type Token struct {
	// ID is the start of the secret's hash.
	ID         string   `json:"id"`
	Workspaces []string `json:"workspaces"`
	ReadOnly   bool     `json:"read_only"`
	// Backends are those that it may run code on, and Offers those that it may offer.
	Backends []string  `json:"backends"`
	Offers   []string  `json:"offers"`
	Created  time.Time `json:"created"`
}

// Covers says whether the token names a workspace.
func (t Token) Covers(workspace string) bool {
	return slices.Contains(t.Workspaces, workspace) || slices.Contains(t.Workspaces, AllWorkspaces)
}

// Validate says what is wrong with the rights of a token that is to be made.
func (t Token) Validate() error {
	for _, name := range t.Workspaces {
		if name == AllWorkspaces {
			continue
		}
		ref, err := api.ParseRef(name)
		if err != nil || ref.Path != "" || ref.Tree != (api.Tree{}) {
			return api.Errorf(api.CodeInvalid, "a token covers whole workspaces, by name or as '*', and %q is neither", name)
		}
	}
	for _, id := range slices.Concat(t.Backends, t.Offers) {
		if err := api.CheckBackendID(id); err != nil {
			return err
		}
	}
	return nil
}

// Right is what a route asks of a client on the network.
type Right int

// The rights, from the greatest to the least.
const (
	Host    Right = iota // no token has it: the route acts on the daemon's own machine
	Admin                // to manage tokens, and what else no released token may
	Delete               // to delete a workspace or one of its trees
	History              // to make, restore and join trees
	Exec                 // to run code, on the backends that the token names
	Write                // every token has it, unless it is read-only
	Read                 // every token has it
	Public               // it takes no token
)

// ErrHostOnly refuses a token what only the daemon's own user may do.
func ErrHostOnly() error {
	return api.Errorf(api.CodeDenied, "that acts on the server's own machine: run it there, or leave out --server and DURAFS_SERVER to run it here")
}

// May refuses a right that the token lacks.
func (t Token) May(right Right) error {
	switch {
	case right == Host:
		return ErrHostOnly()
	case right == Admin:
		return api.Errorf(api.CodeDenied, "this token lacks the scope admin")
	case (right == Write || right == History || right == Delete) && t.ReadOnly:
		return api.Errorf(api.CodeDenied, "this token is read-only")
	}
	return nil
}

// MayOpen refuses a workspace that the token does not cover, and any that is named by its path.
func (t Token) MayOpen(ref api.Ref) error {
	switch {
	case ref.Path != "":
		return api.Errorf(api.CodeDenied, "a remote client cannot name a file on the server: use the workspace's name")
	case !t.Covers(ref.Name):
		return api.Errorf(api.CodeDenied, "this token does not cover workspace %s", ref.Name)
	}
	return nil
}

// MayRun refuses a backend on which the token may not run code. readOnly is the backend's setting.
func (t Token) MayRun(backend string, readOnly bool) error {
	switch {
	case !slices.Contains(t.Backends, backend):
		return api.Errorf(api.CodeDenied, "this token may not use backend %.70q: make one with 'durafs token create WS --backend ID' on the server", backend)
	case t.ReadOnly && !readOnly:
		return api.Errorf(api.CodeDenied, "this token is read-only, and backend %s can write: use a read-only backend", backend)
	}
	return nil
}

// MayOffer refuses a backend for which the token may not offer a sandbox. readOnly is the backend's setting.
func (t Token) MayOffer(backend string, readOnly bool) error {
	switch {
	case !slices.Contains(t.Offers, backend):
		return api.Errorf(api.CodeDenied, "this token may not offer backend %.70q: make one with 'durafs token create WS --offer ID' on the server", backend)
	case t.ReadOnly && !readOnly:
		return api.Errorf(api.CodeDenied, "this token is read-only, so it could not bring back the changes of backend %s", backend)
	}
	return nil
}

// MayDelete refuses to delete a workspace that has a quota. A token could otherwise shed the
// quota by making the workspace again.
func (t Token) MayDelete(ref api.Ref, quota int64) error {
	if quota != 0 {
		return api.Errorf(api.CodeDenied, "%s has a quota, so a token cannot delete it: run 'durafs delete' on the server", ref)
	}
	return nil
}
