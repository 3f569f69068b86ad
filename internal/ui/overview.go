package ui

import (
	"cmp"
	"slices"

	"github.com/durafs/durafs/internal/api"
)

// maxChecked is how many branches, from the newest, the overview tries for conflicts. A review tries any.
const maxChecked = 50

func overviewRoutes() []route {
	return []route{
		{"GET /w/{ws}", serveOverview},
		{"GET /w/{ws}/branches", serveBranches},
	}
}

type overview struct {
	Graph graph
	// OnMain has what runs on main now.
	OnMain   []api.RunRecord
	Branches []branchRow
	Deleted  []api.DeletedBranch
}

type branchRow struct {
	api.Branch
	Ref     api.Ref
	Running []api.RunRecord
	// Applied is set if some of its work has been applied.
	Applied bool
	// Conflicts counts those that an apply would stop at, if Checked.
	Checked   bool
	Conflicts int
}

// HasWork says whether there is anything to review.
func (b branchRow) HasWork() bool { return b.Files > 0 || b.Commits > 0 }

func serveOverview(v *visit) error {
	if v.rights().Confined {
		return v.toOwnFiles(v.ref)
	}
	if _, err := v.tree.Stat(v.ctx, "/", false); err != nil {
		return err
	}
	return v.page("overview", "overview", "Overview", nil)
}

// serveBranches is a part of its own, since it counts the changed lines of every branch.
func serveBranches(v *visit) error {
	main := onBranch(v.ref, api.MainBranch)
	branches, err := v.on(main).Branches(v.ctx)
	if err != nil {
		return err
	}
	running, err := v.runningIn(main)
	if err != nil {
		return err
	}
	o := overview{OnMain: running[api.MainBranch]}
	if o.Deleted, err = v.lastDeleted(main); err != nil {
		return err
	}
	slices.SortStableFunc(branches, func(a, b api.Branch) int { return a.Created.Compare(b.Created) })
	if len(branches) > 0 {
		v.readFolder(onBranch(main, branches[0].Name))
	}
	drawn := branches[max(0, len(branches)-maxLanes):]
	applies, err := v.appliesTo(drawn)
	if err != nil {
		return err
	}
	o.Graph = drawGraph(drawn, applies, running)
	for _, b := range slices.Backward(branches) {
		row := branchRow{Branch: b, Ref: onBranch(main, b.Name), Running: running[b.Name]}
		row.Applied = slices.ContainsFunc(applies, func(a apply) bool { return a.From == b.Name })
		if row.HasWork() && len(o.Branches) < maxChecked {
			conflicts, err := v.on(row.Ref).Conflicts(v.ctx, api.Selection{})
			row.Checked, row.Conflicts = err == nil, len(conflicts) // its review shows the error
		}
		o.Branches = append(o.Branches, row)
	}
	return v.part("branches", o)
}

// lastDeleted returns the newest deleted branch of each name, which is the one that can be brought back.
func (v *visit) lastDeleted(main api.Ref) ([]api.DeletedBranch, error) {
	deleted, err := v.on(main).Deleted(v.ctx)
	slices.SortFunc(deleted, func(a, b api.DeletedBranch) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), b.Deleted.Compare(a.Deleted))
	})
	return slices.CompactFunc(deleted, func(a, b api.DeletedBranch) bool { return a.Name == b.Name }), err
}

// appliesTo returns the applies and merges into main and some other branches that stand, and whose checkpoints are still kept.
func (v *visit) appliesTo(branches []api.Branch) (applies []apply, err error) {
	for _, into := range append([]api.Branch{{Name: api.MainBranch}}, branches...) {
		p, err := v.pastOf(onBranch(v.ref, into.Name))
		if err != nil && api.CodeOf(err) != api.CodeNotFound { // it may just have been deleted
			return nil, err
		}
		for i, point := range slices.Backward(p.points) {
			if from, ok := sourceOf(point); ok && !p.undone(i) {
				applies = append(applies, apply{From: from, Into: into.Name, When: point.Created})
			}
		}
	}
	return applies, nil
}
