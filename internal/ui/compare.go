package ui

import (
	"slices"

	"github.com/durafs/durafs/internal/api"
)

// maxCompared is how many files of each attempt are sorted into groups.
const maxCompared = 2000

func compareRoutes() []route {
	return []route{
		{"GET /w/{ws}/compare", serveCompare},
		{"GET /w/{ws}/compare/attempts", serveAttempts},
	}
}

type comparePage struct {
	changes
	Other api.Ref
	// Attempts is the link of the part that sets two branches side by side. Two moments have none.
	Attempts string
	Swap     string
}

// serveCompare shows what differs from another tree to this one.
func serveCompare(v *visit) error {
	against := v.param("against")
	if against == "" {
		branches, err := v.branchesOf(v.ref)
		if err != nil {
			return err
		}
		return v.page("compare-choose", "review", "Compare", without(branches, v.ref))
	}
	c, err := v.firstChanges()
	if err != nil {
		return err
	}
	page := comparePage{changes: c, Other: selected(v.ref, against)}
	page.Swap = v.link(page.Other, "compare", "against", selectorOf(v.ref), "all", c.Query.All, "split", c.Query.Split)
	tab := "timeline"
	if isAttempt(v.ref) && isAttempt(page.Other) {
		tab, page.Attempts = "review", v.link(v.ref, "compare/attempts", "against", against)
	}
	return v.page("compare", tab, "Compare", page)
}

func isAttempt(ref api.Ref) bool { return ref.Tree.Snapshot == "" && branchOf(ref) != api.MainBranch }

// selectorOf is the opposite of selected.
func selectorOf(ref api.Ref) string {
	if ref.Tree.Snapshot == "" {
		return ":" + branchOf(ref)
	}
	return api.Selector(ref.Tree)
}

type attempt struct {
	api.ReviewSummary
	Ref     api.Ref
	LastRun *api.RunRecord
	paths   map[string]bool
}

// group has the files that two attempts have treated in one way.
type group struct {
	Title string
	Paths []string
}

type attempts struct {
	Both   []attempt
	Groups []group
}

func serveAttempts(v *visit) error {
	q := v.changesQuery()
	var runs []api.RunRecord
	differing, err := v.changedPaths(v.ref, v.selection(q))
	if err == nil && v.rights().Exec {
		runs, err = v.tree.Runs(v.ctx)
	}
	if err != nil {
		return err
	}
	var page attempts
	for _, ref := range []api.Ref{selected(v.ref, q.Against), v.ref} {
		a := attempt{Ref: ref}
		if a.ReviewSummary, err = v.on(ref).ReviewSummary(v.ctx, api.Selection{}); err != nil {
			return err
		}
		if a.paths, err = v.changedPaths(ref, api.Selection{}); err != nil {
			return err
		}
		for _, run := range runs {
			if run.Tree == branchOf(ref) {
				a.LastRun = &run
			}
		}
		page.Both = append(page.Both, a)
	}
	if max(page.Both[0].Files, page.Both[1].Files, len(differing)) < maxCompared {
		page.Groups = groupsOf(page.Both[0], page.Both[1], differing)
	}
	return v.part("attempts", page)
}

func (v *visit) changedPaths(ref api.Ref, s api.Selection) (map[string]bool, error) {
	review, err := v.on(ref).Review(v.ctx, s, api.ReviewOptions{NamesOnly: true, Limit: maxCompared})
	paths := map[string]bool{}
	for _, f := range review.Files {
		paths[string(f.Path)] = true
	}
	return paths, err
}

func groupsOf(a, b attempt, differing map[string]bool) []group {
	var onlyA, onlyB, unlike, alike []string
	for path := range a.paths {
		switch {
		case !b.paths[path]:
			onlyA = append(onlyA, path)
		case differing[path]:
			unlike = append(unlike, path)
		default:
			alike = append(alike, path)
		}
	}
	for path := range b.paths {
		if !a.paths[path] {
			onlyB = append(onlyB, path)
		}
	}
	groups := []group{
		{"Both changed, differently", unlike},
		{"Both changed, in the same way", alike},
		{"Only " + treeName(a.Ref) + " changed", onlyA},
		{"Only " + treeName(b.Ref) + " changed", onlyB},
	}
	for _, g := range groups {
		slices.Sort(g.Paths)
	}
	return groups
}
