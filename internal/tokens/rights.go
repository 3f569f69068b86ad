package tokens

import (
	"cmp"
	"slices"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// Right is what a route asks of a client on the network.
type Right int

// The rights, from the greatest to the least.
const (
	Host    Right = iota // no token has it: the route acts on the daemon's own machine
	Admin                // to manage tokens, and what else no token without scopes may
	Delete               // to delete a workspace or one of its trees; the route must also ask MayDelete
	History              // to make, restore and join trees
	Exec                 // to run code, on the backends that the token names
	Write                // to change files
	Read                 // every token has it
	Public               // it takes no token
)

// ErrHostOnly refuses a token what only the daemon's own user may do.
func ErrHostOnly() error {
	return api.Errorf(api.CodeDenied, "that acts on the server's own machine: run it there, or leave out --server and DURAFS_SERVER to run it here")
}

func (t Token) scoped() bool { return len(t.Scopes) > 0 }

// need refuses a scope that the token lacks.
func (t Token) need(scope Scope) error {
	switch {
	case scope == ScopeRead, slices.Contains(t.Scopes, scope):
		return nil
	case t.scoped(), scope == ScopeAdmin:
		return api.Errorf(api.CodeDenied, "this token lacks the scope %s", scope)
	case t.ReadOnly && scope != ScopeExec:
		return api.Errorf(api.CodeDenied, "this token is read-only")
	}
	return nil
}

// May refuses a right that the token lacks.
func (t Token) May(right Right) error {
	switch right {
	case Read, Public:
		return nil
	case Write:
		return t.need(ScopeWrite)
	case Exec:
		return t.need(ScopeExec)
	case History:
		return t.need(ScopeHistory)
	case Delete:
		if t.need(ScopeHistory) == nil {
			return nil
		}
		return t.mayManage()
	case Admin:
		return t.need(ScopeAdmin)
	default:
		return ErrHostOnly()
	}
}

// MayOpen refuses a tree that the token does not cover, and any workspace that is named by its path.
// A token for one branch names that branch's own snapshots as WS:BRANCH@SNAPSHOT.
// What a token for one folder opens must then be seen through that folder alone.
func (t Token) MayOpen(ref api.Ref) error {
	switch {
	case ref.Path != "":
		return api.Errorf(api.CodeDenied, "a remote client cannot name a file on the server: use the workspace's name")
	case !t.Covers(ref.Name):
		return api.Errorf(api.CodeDenied, "this token does not cover workspace %s", ref.Name)
	case !t.reaches(ref.Tree):
		return api.Errorf(api.CodeDenied, "this token covers only the branch %[2]s: name it as %[1]s:%[2]s, and its snapshots as %[1]s:%[2]s@NAME", ref.Name, t.Branch)
	}
	return nil
}

func (t Token) reaches(tree api.Tree) bool {
	if tree.Snapshot == "" {
		tree.Branch = cmp.Or(tree.Branch, api.MainBranch)
	}
	return t.Branch == "" || tree.Branch == t.Branch
}

// MayOpenWhole is MayOpen for what shows or changes more than one folder of one tree.
func (t Token) MayOpenWhole(ref api.Ref) error {
	if t.Confined() {
		return t.ErrConfined()
	}
	return t.MayOpen(ref)
}

// ErrConfined refuses a token for one branch or one folder what goes beyond that.
func (t Token) ErrConfined() error {
	if t.Folder != "" {
		return api.Errorf(api.CodeDenied, "this token covers only one folder, and can only read and change the files in it")
	}
	return api.Errorf(api.CodeDenied, "this token covers only the branch %s, and that would reach beyond it", t.Branch)
}

// mayManage refuses a token that cannot make and delete whole workspaces.
func (t Token) mayManage() error {
	if t.scoped() {
		return t.need(ScopeAdmin)
	}
	return t.need(ScopeWrite)
}

// MayCreate refuses to make a workspace, whether outright, by writing to it, or by bringing it back.
func (t Token) MayCreate(ref api.Ref) error { return cmp.Or(t.MayOpenWhole(ref), t.mayManage()) }

// MayDelete refuses to delete a tree, or the workspace if ref selects none. Only an admin deletes a workspace
// that has a quota, since the quota could be shed by making the workspace again.
func (t Token) MayDelete(ref api.Ref, quota int64) error {
	if ref.Tree != (api.Tree{}) {
		return cmp.Or(t.MayOpen(ref), t.need(ScopeHistory))
	}
	if err := t.MayCreate(ref); err != nil {
		return err
	}
	if quota != 0 && t.need(ScopeAdmin) != nil {
		return api.Errorf(api.CodeDenied, "%s has a quota, so a token cannot delete it: run 'durafs delete' on the server", ref)
	}
	return nil
}

// MaySeeDeleted says whether the token may have a deleted workspace as that was at some time. Only an admin
// reaches back to before it was made, which keeps the files of a name's last tenant from its next.
func (t Token) MaySeeDeleted(asOf time.Time) bool { return t.May(Admin) == nil || t.ExistedAt(asOf) }

// MayRun refuses a backend on which the token may not run code. readOnly is the backend's setting.
func (t Token) MayRun(backend string, readOnly bool) error {
	switch {
	case !slices.Contains(t.Backends, backend):
		return api.Errorf(api.CodeDenied, "this token may not use backend %.70q: make one with 'durafs token create WS --backend ID' on the server", backend)
	case t.May(Write) != nil && !readOnly:
		return api.Errorf(api.CodeDenied, "this token is read-only, and backend %s can write: use a read-only backend", backend)
	}
	return t.May(Exec)
}

// MayOffer refuses a backend for which the token may not offer a sandbox. readOnly is the backend's setting.
func (t Token) MayOffer(backend string, readOnly bool) error {
	switch {
	case !slices.Contains(t.Offers, backend):
		return api.Errorf(api.CodeDenied, "this token may not offer backend %.70q: make one with 'durafs token create WS --offer ID' on the server", backend)
	case t.May(Write) != nil && !readOnly:
		return api.Errorf(api.CodeDenied, "this token is read-only, so it could not bring back the changes of backend %s", backend)
	}
	return t.May(Exec)
}
