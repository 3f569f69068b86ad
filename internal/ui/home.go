package ui

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
)

const (
	maxListed = 200
	// maxDetailed is how many workspaces are opened to name their branches.
	maxDetailed = 8
	maxChips    = 8
)

func homeRoutes() []route {
	return []route{
		{"GET /{$}", serveHome},
		{"GET /w/{ws}/switcher", serveSwitcher},
	}
}

type homePage struct {
	Filter     string
	Workspaces []listedWorkspace
	// More counts those that match and are not listed.
	More int
}

type listedWorkspace struct {
	api.Summary
	Ref          api.Ref
	Branches     []chip
	MoreBranches int
}

// chip stands for a branch.
type chip struct {
	Ref     api.Ref
	Running bool
}

func serveHome(v *visit) error {
	if only := v.who.Workspaces; v.rights().Confined && len(only) == 1 { // such a token cannot list workspaces
		if ref, err := api.ParseRef(only[0]); err == nil {
			return v.toOwnFiles(ref)
		}
	}
	all, err := v.daemon.List(v.ctx)
	if err != nil {
		return err
	}
	home := homePage{Filter: strings.TrimSpace(v.param("q"))}
	all = slices.DeleteFunc(all, func(s api.Summary) bool {
		return !strings.Contains(strings.ToLower(string(s.Name)), strings.ToLower(home.Filter))
	})
	slices.SortStableFunc(all, func(a, b api.Summary) int { return b.Modified.Compare(a.Modified) })
	home.More = max(0, len(all)-maxListed)
	for i, summary := range all[:len(all)-home.More] {
		ws := listedWorkspace{Summary: summary}
		if ws.Ref, err = api.ParseRef(string(summary.Name)); err != nil {
			return err
		}
		if i < maxDetailed {
			ws.Branches, _ = v.chips(ws.Ref) // its own page says what is wrong with it
			ws.MoreBranches = max(0, len(ws.Branches)-maxChips)
			ws.Branches = ws.Branches[:len(ws.Branches)-ws.MoreBranches]
		}
		home.Workspaces = append(home.Workspaces, ws)
	}
	return v.page("home", "", "Workspaces", home)
}

// toOwnFiles is for a token of one branch or one folder, in place of a view that it cannot have.
func (v *visit) toOwnFiles(tree api.Ref) error {
	http.Redirect(v.w, v.r, v.link(onBranch(tree, cmp.Or(v.who.Branch, branchOf(tree))), "files"), http.StatusSeeOther)
	return nil
}

// chips lists a workspace's branches, those on which something runs first.
func (v *visit) chips(ws api.Ref) (chips []chip, err error) {
	branches, err := v.branchesOf(ws)
	if err != nil {
		return nil, err
	}
	running, err := v.runningIn(ws)
	var idle []chip
	for _, ref := range branches {
		if len(running[branchOf(ref)]) > 0 {
			chips = append(chips, chip{ref, true})
		} else {
			idle = append(idle, chip{ref, false})
		}
	}
	return append(chips, idle...), err
}

// branchesOf lists a workspace's branches, main too, without working out their changes.
func (v *visit) branchesOf(ws api.Ref) (branches []api.Ref, err error) {
	selectors, err := v.on(onBranch(ws, v.who.Branch)).Trees(v.ctx)
	for _, selector := range selectors {
		if ref := selected(ws, selector); ref.Tree.Snapshot == "" {
			branches = append(branches, ref)
		}
	}
	return branches, err
}

// runningIn returns the runs that are under way on each branch. A token that may not run code sees none.
func (v *visit) runningIn(ws api.Ref) (map[string][]api.RunRecord, error) {
	running := map[string][]api.RunRecord{}
	if !v.rights().Exec {
		return running, nil
	}
	runs, err := v.on(onBranch(ws, v.who.Branch)).Runs(v.ctx)
	for _, run := range runs {
		if run.State == api.StateRunning {
			running[run.Tree] = append(running[run.Tree], run)
		}
	}
	return running, err
}

// serveSwitcher fills the header's menu of branches.
func serveSwitcher(v *visit) error {
	chips, err := v.chips(v.ref)
	if err != nil {
		return err
	}
	return v.part("switcher", struct {
		Branches []chip
		View     string
	}{chips, v.param("view")})
}
