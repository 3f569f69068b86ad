package ui

import (
	"slices"

	"github.com/durafs/durafs/internal/api"
)

// maxConflicts is how many conflicts a page offers a choice for.
const maxConflicts = 500

func reviewRoutes() []route {
	return []route{
		{"GET /w/{ws}/review", serveReview},
		{"GET /w/{ws}/review/standing", serveStanding},
		{"GET /w/{ws}/changes/more", serveMoreDiffs},
		{"GET /w/{ws}/changes/tree", serveFileTree},
		{"GET /w/{ws}/changes/patch", servePatch},
		{"GET /w/{ws}/changes/picture", serveChangedPicture},
	}
}

type reviewPage struct {
	changes
	Target   api.Ref
	Standing string
}

func serveReview(v *visit) error {
	if v.rights().Confined {
		return v.toOwnFiles(v.ref)
	}
	if branchOf(v.ref) == api.MainBranch {
		branches, err := v.branchesOf(v.ref)
		if err != nil {
			return err
		}
		return v.page("review-main", "review", "Review", without(branches, v.ref))
	}
	v.r.Form.Del("against")
	c, err := v.firstChanges()
	if err != nil {
		return err
	}
	standing := withChoices(v.partLink(c.Query, "review/standing", "file", c.Query.File), v.choices())
	page := reviewPage{changes: c, Target: v.treeOf(string(c.Into)), Standing: standing}
	return v.page("review", "review", "Review", page)
}

// treeOf selects the tree that a WS from the daemon names. That is always in the visit's workspace.
func (v *visit) treeOf(ws string) api.Ref {
	_, tree := api.SplitRef(ws)
	return selected(v.ref, api.Selector(tree))
}

func without(branches []api.Ref, this api.Ref) (others []api.Ref) {
	for _, ref := range branches {
		if branchOf(ref) != branchOf(this) {
			others = append(others, ref)
		}
	}
	return others
}

// standing says whether the changes that a page shows can be applied.
type standing struct {
	api.ReviewSummary
	Target api.Ref
	// Moved, if it is set, leads to the branch's changes, which are no longer those of the page.
	Moved         string
	Running       []api.RunRecord
	List          []api.ApplyConflict
	MoreConflicts int
}

func serveStanding(v *visit) error {
	q := v.changesQuery()
	running, err := v.runningIn(v.ref)
	if err != nil {
		return err
	}
	v.readFolder(v.ref)
	s := standing{Running: running[branchOf(v.ref)]}
	s.ReviewSummary, err = v.tree.ReviewSummary(v.ctx, v.selection(q))
	if err == nil && s.Conflicts > 0 {
		s.List, err = v.conflicts(v.selection(q))
		s.Conflicts = len(s.List)
	}
	if api.CodeOf(err) == api.CodePrecondition {
		s.Moved = v.pageLink(q)
	} else if err != nil {
		return err
	}
	s.Target, s.MoreConflicts = v.treeOf(string(s.Into)), max(0, len(s.List)-maxConflicts)
	s.List = s.List[:len(s.List)-s.MoreConflicts]
	return v.part("standing", s)
}

// conflicts returns those that stop an apply, and then those that the request's choices bring to light.
func (v *visit) conflicts(s api.Selection) ([]api.ApplyConflict, error) {
	all, err := v.tree.Conflicts(v.ctx, s)
	choices := v.choices()
	if err != nil || len(choices) == 0 || !v.rights().History {
		return all, err
	}
	tried, err := v.tree.Apply(v.ctx, api.ApplyOptions{Selection: s, Choices: choices, DryRun: true})
	known := map[string]bool{}
	for _, c := range all {
		known[c.ID] = true
	}
	return append(all, slices.DeleteFunc(tried.Conflicts, func(c api.ApplyConflict) bool {
		return known[c.ID] || c.Settled != "" && choices[c.ID] == ""
	})...), err
}
