package ui

import (
	"cmp"
	"fmt"
	"net/url"

	"github.com/durafs/durafs/internal/api"
)

// link returns the URL of a tree's view. The pairs are its query, each a name and a value. One whose value is empty or false is left out.
func (s *Server) link(ref api.Ref, view string, pairs ...any) string {
	link := s.door.prefix + "/w/" + url.PathEscape(ref.String())
	if view != "" {
		link += "/" + view
	}
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if value := fmt.Sprint(pairs[i+1]); value != "" && pairs[i+1] != false {
			query.Add(fmt.Sprint(pairs[i]), value)
		}
	}
	if len(query) > 0 {
		link += "?" + query.Encode()
	}
	return link
}

// startLink is where signing in leads.
func (s *Server) startLink() string {
	switch start := s.opts.Start; {
	case start == api.Ref{}:
		return s.door.prefix + "/"
	case start.Tree.Snapshot != "":
		return s.link(start, "files")
	case branchOf(start) != api.MainBranch:
		return s.link(start, "review")
	default:
		return s.link(start, "")
	}
}

// branchOf returns the name of a tree's branch.
func branchOf(ref api.Ref) string { return cmp.Or(ref.Tree.Branch, api.MainBranch) }

// onBranch selects a branch of the same workspace.
func onBranch(ref api.Ref, branch string) api.Ref {
	if ref.Tree = (api.Tree{}); branch != api.MainBranch {
		ref.Tree.Branch = branch
	}
	return ref
}

// atPoint selects a snapshot or a checkpoint of the same branch, or with no name the branch as it is now.
func atPoint(ref api.Ref, name string) api.Ref {
	ref.Tree.Snapshot = name
	return ref
}

// selected selects the tree of the same workspace that a selector such as ":fix" or "@v1" names.
func selected(ref api.Ref, selector string) api.Ref {
	_, tree := api.SplitRef("ws" + selector)
	if ref.Tree = tree; tree.Snapshot == "" {
		return onBranch(ref, tree.Branch)
	}
	return ref
}

// treeName is what a page calls a tree: its branch, or @ and its snapshot.
func treeName(ref api.Ref) string {
	if ref.Tree.Snapshot != "" {
		return ref.Tree.Branch + "@" + ref.Tree.Snapshot
	}
	return branchOf(ref)
}
