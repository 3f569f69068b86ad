package ui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
)

func runRoutes() []route {
	return []route{
		{"GET /w/{ws}/runs/{id}", serveRun},
		{"GET /w/{ws}/runs/{id}/output", serveRunOutput},
		{"GET /w/{ws}/runs/{id}/changes", serveRunChanges},
		{"POST /w/{ws}/runs/{id}/stop", serveStopRun},
	}
}

// routeRun returns the route's run, and moves the visit to its tree, since runs are numbered across a workspace.
func (v *visit) routeRun() (api.RunRecord, error) {
	id, err := strconv.ParseInt(v.r.PathValue("id"), 10, 64)
	if err != nil {
		return api.RunRecord{}, api.Missing("run", "%.40q is not the number of a run", v.r.PathValue("id"))
	}
	run, err := v.tree.RunRecord(v.ctx, id)
	if err == nil {
		branch, snapshot, _ := strings.Cut(run.Tree, "@")
		v.ref = atPoint(onBranch(v.ref, branch), snapshot)
	}
	return run, err
}

// mayStop wants Write too, since a read-only token can run code on a read-only backend.
func (v *visit) mayStop() bool { return v.rights().Exec && v.rights().Write }

type runPage struct {
	api.RunRecord
	Stop *button
	// Took is empty until the run's end is known.
	Took string
	// Attended says that its output went to the user's own terminal.
	Attended bool
}

func serveRun(v *visit) error {
	if !v.rights().Exec {
		return v.page("run-hidden", "timeline", "Run", nil)
	}
	run, err := v.routeRun()
	if err != nil {
		return err
	}
	page := runPage{RunRecord: run, Attended: run.Backend == api.ProjectBackend}
	if !run.Ended.IsZero() {
		page.Took = roughly(run.Ended.Sub(run.Started))
	}
	if run.State == api.StateRunning && v.mayStop() {
		page.Stop = &button{
			Label: "Stop", URL: v.link(v.ref, fmt.Sprint("runs/", run.ID, "/stop")),
			Question: fmt.Sprintf("Stop run %d? It is ended at once. What it has written stays, and can be undone.", run.ID),
		}
		if run.Atomic {
			page.Stop.Question = fmt.Sprintf("Stop run %d? It is atomic, so all that it has written is dropped.", run.ID)
		}
	}
	return v.page("run", "timeline", fmt.Sprint("Run ", run.ID), page)
}

func roughly(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	default:
		return d.Round(time.Second).String()
	}
}

func serveStopRun(v *visit) error {
	if !v.mayStop() {
		return api.Errorf(api.CodeDenied, "it takes a token that may write and run code to stop a run from here")
	}
	run, err := v.routeRun()
	if err == nil {
		err = v.confirmed()
	}
	if err == nil {
		run, err = v.tree.Kill(v.ctx, run.ID)
	}
	if err != nil {
		return err
	}
	n := notice{Tone: "good", Text: fmt.Sprintf("Stopped run %d.", run.ID)}
	if run.State != api.StateCancelled {
		n.Text = fmt.Sprintf("Run %d had already ended.", run.ID)
	}
	return v.done(v.link(v.ref, fmt.Sprint("runs/", run.ID)), n)
}

// runChanges is what changed on a branch while a run was under way.
type runChanges struct {
	stepFiles
	Run api.RunRecord
	// Others counts the files that are not listed, if that is known.
	Others int
	// Expired says that the checkpoint before the run is gone. Beside has the runs that may have written meanwhile.
	Expired bool
	Beside  []api.RunRecord
}

func serveRunChanges(v *visit) error {
	run, err := v.routeRun()
	if err != nil {
		return err
	}
	c := runChanges{Run: run}
	if run.ReadOnly {
		return v.part("run-changes", c)
	}
	p, err := v.pastOf(v.ref)
	if err != nil && api.CodeOf(err) != api.CodeNotFound { // a record outlasts its branch
		return err
	}
	point := p.checkpointOf(run)
	c.Expired = point == ""
	if c.Beside, err = v.runsBeside(run); err != nil {
		return err
	}
	if run.State != api.StateRunning {
		err = v.addRecordedFiles(&c, p, point)
	} else if point != "" {
		c.stepFiles, err = v.filesBetween(p, point, p.branch)
		if now, _ := v.tree.RunRecord(v.ctx, run.ID); err == nil && now.Exit != nil {
			return serveRunChanges(v) // that diff may have later writes
		}
	}
	if err != nil {
		return err
	}
	return v.part("run-changes", c)
}

// addRecordedFiles lists only what the record has. No state is kept at a run's end, so diffs go on to the next one that is.
func (v *visit) addRecordedFiles(c *runChanges, p past, point string) error {
	var paths []api.Difference
	if changes := c.Run.Changes; changes != nil {
		paths, c.Others = changes.Paths, changes.Count-len(changes.Paths)
	}
	later := p.after(point)
	if ended := c.Run.Ended; !ended.IsZero() {
		later = p.branch
		for _, next := range p.points {
			if next.Name != point && next.Created.After(ended) {
				later = atPoint(p.branch, next.Name)
			}
		}
	}
	c.stepFiles = v.stepFilesOf(p, point, later, paths)
	for i, f := range c.Files {
		if point == "" || f.Type == string(api.TypeDir) {
			continue
		}
		info, err := v.on(later).Stat(v.ctx, string(f.Path), false)
		if code := api.CodeOf(err); err != nil && code != api.CodeNotFound && code != api.CodeNotDir {
			return err
		}
		there := err == nil
		c.Files[i].Again = there == (f.Status == api.StatusRemoved) || info.Ctime.After(c.Run.Ended)
	}
	return nil
}

// runsBeside returns the other runs that could write to a run's branch while it was under way.
func (v *visit) runsBeside(run api.RunRecord) ([]api.RunRecord, error) {
	runs, err := v.tree.Runs(v.ctx)
	startsInTime := func(a, b api.RunRecord) bool { return b.State == api.StateRunning || a.Started.Before(b.Ended) }
	return slices.DeleteFunc(runs, func(other api.RunRecord) bool {
		return other.ID == run.ID || other.Tree != run.Tree || other.ReadOnly || !startsInTime(run, other) || !startsInTime(other, run)
	}), err
}
