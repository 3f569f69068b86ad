package server

import (
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/sync"
	"github.com/durafs/durafs/vfscore"
)

// reach is how much of a workspace a route can show or change, once scope.go has narrowed it.
type reach int

const (
	oneFolder reach = iota
	oneBranch
	anything
)

// reach is anything for a route that is not known to keep within less.
func (r route) reach() reach {
	if r.traits&inView != 0 {
		return oneFolder
	}
	switch strings.Replace(r.pattern, "/v1/workspaces/{ws}", "WS", 1) {
	case "GET /v1/hello", "GET /v1/whoami", "GET /v1/openapi.yaml", "GET /v1/backends", "POST WS/sync/open": // these touch no file
		return oneFolder
	case "DELETE WS", "POST WS/flush", "POST WS/snapshot", "GET WS/log", "GET WS/trees", "GET WS/diff", "GET WS/patch",
		"POST WS/restore", "POST WS/restore/paths", "POST WS/merge", "GET WS/checkpoints", "POST WS/undo", "POST WS/redo",
		"GET /v1/events", "GET WS/changes", "POST WS/sync/pull", "POST WS/sync/fetch", "POST WS/sync/wait", "POST WS/sync/push",
		"GET WS/runs/{id}/terminal",
		"POST WS/exec", "GET WS/runs", "GET WS/runs/{id}", "POST WS/runs/{id}/stdin", "POST WS/runs/{id}/kill", "GET WS/offers/{backend}":
		return oneBranch
	}
	return anything
}

// admits refuses a token that lacks the route's right, or is confined to less than the route reaches.
func (r route) admits(t tokens.Token) error {
	if err := t.May(r.needs); err != nil {
		return err
	}
	if t.Folder != "" && r.reach() > oneFolder || t.Branch != "" && r.reach() > oneBranch {
		return t.ErrConfined()
	}
	return nil
}

// own returns what a WS means to the token. To one for a branch, WS@NAME is that branch's own snapshot.
func (s *scope) own(ref api.Ref) api.Ref {
	if ref.Tree.Branch == "" && ref.Tree.Snapshot != "" {
		ref.Tree.Branch = s.token.Branch
	}
	return ref
}

// snapshotToRestore reads the parameter snapshot. For a token for one branch it returns a name that
// has the branch in it, since a bare one may mean another branch's snapshot.
func (c *call) snapshotToRestore() string {
	name := c.required("snapshot")
	if c.token == nil || c.token.Branch == "" || c.badRequest != nil {
		return name
	}
	own := ":" + c.token.Branch + "@"
	if name = strings.TrimPrefix(name, own); strings.Contains(name, "@") {
		c.badRequest = c.token.ErrConfined()
	}
	return own + name
}

// hides says whether the call may not know of a tree of a hold's workspace.
func (c *call) hides(h Hold, tree vfscore.Ref) bool {
	if c.token == nil || c.token.Branch == "" {
		return false
	}
	own, err := h.Workspace.Resolve(vfscore.Ref{Branch: c.token.Branch, Snapshot: tree.Snapshot})
	return err != nil || api.ShortSelector(own) != api.ShortSelector(tree)
}

// visibleLog leaves out the trees that the call may not know of, and the name of the one that its branch came from.
func (c *call) visibleLog(h Hold, log []vfscore.RefInfo) []vfscore.RefInfo {
	log = slices.DeleteFunc(log, func(info vfscore.RefInfo) bool { return c.hides(h, info.Ref) })
	for i := range log {
		if c.hides(h, log[i].Origin) {
			log[i].Origin = vfscore.Ref{}
		}
	}
	return log
}

// hidesRun says whether a run is on a tree that the token does not reach.
func (s *scope) hidesRun(r runner.Record) bool {
	branch, _, _ := strings.Cut(r.Tree, "@")
	return s.token.Branch != "" && branch != s.token.Branch
}

// inFolder narrows a hold to the token's folder, if it has one. The hold then has no Tree. With create, a missing folder is made.
func (s *scope) inFolder(h Hold, create bool) (Hold, error) {
	if s.token.Folder == "" {
		return h, nil
	}
	h.Tree, h.View = nil, h.View.Within(string(s.token.Folder))
	if !create || h.View.Inodes().ReadOnly() {
		return h, nil
	}
	if err := h.View.MkdirAll("/", 0o755); err != nil {
		h.Release()
		return Hold{}, err
	}
	return h, nil
}

// inBranch narrows a visit's Authority to the chunks of its own tree, for a token for one branch.
func (s *scope) inBranch(v Visit) (Visit, error) {
	if !s.token.Confined() {
		return v, nil
	}
	authority, ok := v.Authority.(interface{ Confined() sync.Transport })
	if !ok || s.token.Folder != "" {
		return Visit{}, s.token.ErrConfined()
	}
	v.Authority = authority.Confined()
	return v, nil
}
