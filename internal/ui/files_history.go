package ui

import (
	"net/url"
	"slices"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// maxInMenu is how many snapshots the menu of points has, and how many checkpoints. The timeline has the others.
const maxInMenu = 25

// pointMenu leads to one page at other points of its branch's history, the newest first.
type pointMenu struct {
	Now                    string
	Snapshots, Checkpoints []menuPoint
}

type menuPoint struct {
	Name, Cause, Link string
	Created           time.Time
}

// servePointMenu has the query of the page that it is for, and that page's view.
func servePointMenu(v *visit) error {
	view, query := "files", v.r.URL.Query()
	if query.Get("view") == "search" {
		view = "search"
	}
	query.Del("view")
	branch := onBranch(v.ref, branchOf(v.ref))
	linkTo := func(point api.Ref) string { return v.link(point, view) + (&url.URL{RawQuery: query.Encode()}).String() }

	log, err := v.on(branch).Log(v.ctx)
	if err != nil {
		return err
	}
	checkpoints, err := v.on(branch).Checkpoints(v.ctx)
	if err != nil {
		return err
	}
	menu := pointMenu{Now: linkTo(branch)}
	slices.SortStableFunc(log, func(a, b api.LogEntry) int { return b.Created.Compare(a.Created) })
	for _, entry := range log {
		if entry.Kind == "snapshot" && entry.From == selectorOf(branch) && len(menu.Snapshots) < maxInMenu {
			point := atPoint(branch, entry.Name)
			if entry.Branch != "" { // the bare name is another branch's
				point.Tree.Branch = entry.Branch
			}
			menu.Snapshots = append(menu.Snapshots, menuPoint{Name: entry.Name, Link: linkTo(point), Created: entry.Created})
		}
	}
	for _, c := range checkpoints[:min(len(checkpoints), maxInMenu)] {
		menu.Checkpoints = append(menu.Checkpoints, menuPoint{Name: c.Name, Cause: string(c.Cause), Link: linkTo(atPoint(branch, c.Name)), Created: c.Created})
	}
	return v.part("files-points", menu)
}
