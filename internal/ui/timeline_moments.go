package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// undoCause is that of the checkpoint before an undo of a whole branch.
const undoCause = "undo"

// moment is an entry of the timeline: a step with the checkpoint before it, a run, a snapshot, or the branch's start.
type moment struct {
	ID, Icon string
	When     time.Time
	// Title names it. Detail is the command or the paths.
	Title, Detail string
	Run           *api.RunRecord
	Undone        bool
	// Point is the snapshot or the checkpoint that has its files, if one does.
	Point    string
	Snapshot bool
	// These are links, each of which may be empty. Changed is a part that lists files, under the label Summary.
	Files, Diff, Changed, Summary string
	Restore                       *button
}

// momentsOf puts all that has happened to a branch in order, newest first.
func (v *visit) momentsOf(p past, log []api.LogEntry, runs []api.RunRecord) (all []moment) {
	name := branchOf(p.branch)
	var born time.Time
	for _, e := range log {
		switch {
		case e.Kind == "branch" && e.Name == name:
			born, all = e.Created, append(all, startOf(e))
		case e.Kind == "snapshot" && (e.Branch == name || e.Branch == "" && e.From == ":"+name):
			all = append(all, v.snapshotMoment(p, e))
		}
	}
	steps := v.stepsOf(p)
	for _, run := range runs {
		// An earlier branch may have had the same name, and this one another.
		if run.Tree == name && !run.Started.Before(born) || p.index(run.Checkpoint) >= 0 {
			all = append(all, v.runMoment(p, run, steps))
		}
	}
	for _, step := range steps {
		all = append(all, step)
	}
	slices.SortFunc(all, func(a, b moment) int { return cmp.Or(b.When.Compare(a.When), cmp.Compare(a.ID, b.ID)) })
	return all
}

func startOf(branch api.LogEntry) moment {
	m := moment{ID: "start", Icon: "branch", When: branch.Created, Title: "Created"}
	if branch.From != "" {
		m.Title = "Forked from " + strings.TrimPrefix(branch.From, ":")
	}
	return m
}

func (v *visit) snapshotMoment(p past, e api.LogEntry) moment {
	tree := atPoint(p.branch, e.Name)
	tree.Tree.Branch = cmp.Or(e.Branch, tree.Tree.Branch)
	m := moment{ID: "snapshot-" + e.Name, Icon: "tag", When: e.Created, Title: "Snapshot " + e.Name, Point: e.Name, Snapshot: true, Files: v.link(tree, "files")}
	if !v.rights().Confined {
		m.Diff = v.link(p.branch, "compare", "against", selectorOf(tree))
	}
	m.Restore = v.restoreButton(p, e.Name, "the snapshot "+e.Name)
	return m
}

// stepsOf returns a moment for each checkpoint, by its name.
func (v *visit) stepsOf(p past) map[string]moment {
	steps := map[string]moment{}
	for i, point := range p.points {
		m := stepAt(p, i)
		m.ID, m.When, m.Point = "step"+point.Name, point.Created, point.Name
		m.Files, m.Diff = v.link(atPoint(p.branch, point.Name), "files"), v.compareLink(point.Name, p.after(point.Name))
		m.Changed, m.Summary = v.link(p.branch, "timeline/step", "point", point.Name), "What changed until the next checkpoint"
		if i == 0 {
			m.Summary = "What has changed since"
		}
		m.Restore = v.restoreButton(p, point.Name, "how it was before “"+m.Title+"”")
		steps[point.Name] = m
	}
	return steps
}

// stepAt words the step that a checkpoint was taken for.
func stepAt(p past, i int) moment {
	point := p.points[i]
	m := wordCause(string(point.Cause))
	if p.folder == "" {
		m.Undone = p.undone(i) && point.Cause != undoCause
		return m
	}
	// In a project, an undo has the cause and the mark of the apply that it takes back. Only their order tells them apart.
	twin := func(c api.Checkpoint) bool { return c.Undone && c.Cause == point.Cause }
	switch {
	case !point.Undone:
	case !slices.ContainsFunc(p.points[:i], twin):
		m.Icon, m.Title = "undo", "Undo of “"+m.Title+"”"
	case slices.ContainsFunc(p.points[i+1:], twin):
		m.Title += ", or its undo"
	default:
		m.Undone = true
	}
	return m
}

// wordCause knows the causes that durafs gives. A client can give any other.
func wordCause(cause string) moment {
	if cause == api.CauseOwnEdits {
		return moment{Icon: "folder", Title: "Your own changes in the folder"}
	}
	verb, rest, _ := strings.Cut(cause, " ")
	subject, detail, _ := strings.Cut(rest, " ")
	subject = strings.Trim(subject, ":")
	switch verb {
	case "run":
		return moment{Icon: "terminal", Title: "Run " + subject, Detail: detail}
	case "apply":
		return moment{Icon: "diff", Title: "Apply of " + subject}
	case "merge":
		return moment{Icon: "diff", Title: "Merge of " + subject}
	case "restore":
		return moment{Icon: "clock", Title: "Restore from " + subject, Detail: detail}
	case "tool":
		return moment{Icon: "file", Title: "Tool " + subject, Detail: detail}
	case undoCause:
		return moment{Icon: "undo", Title: "Undo", Detail: rest}
	default:
		return moment{Icon: "file", Title: cause}
	}
}

// runMoment takes the run's own step out of steps. There is none if a later step has reused the checkpoint.
func (v *visit) runMoment(p past, run api.RunRecord, steps map[string]moment) moment {
	m := moment{Icon: "terminal", Title: fmt.Sprint("Run ", run.ID)}
	point := p.checkpointOf(run)
	for _, c := range p.points {
		switch step := steps[c.Name]; {
		case !isCauseOf(c, run):
		case c.Name == point:
			m = step
			delete(steps, c.Name)
		default: // a redo's checkpoint gets the cause of the step that it brings back
			step.Icon, step.Title = "undo", fmt.Sprint("Redo of run ", run.ID)
			steps[c.Name] = step
		}
	}
	if m.Point == "" && point != "" {
		m.Point, m.Files = point, v.link(atPoint(p.branch, point), "files")
		m.Restore = v.restoreButton(p, point, "how it was before “"+m.Title+"”")
	}
	m.ID, m.When, m.Run, m.Detail = fmt.Sprint("run-", run.ID), run.Started, &run, string(run.Source)
	if c := run.Changes; c != nil && !c.TooMany {
		m.Changed, m.Summary = "", "No file changed while it ran"
		if c.Count > 0 {
			m.Changed, m.Summary = v.link(p.branch, fmt.Sprint("runs/", run.ID, "/changes")), plural(c.Count, "file")+" changed while it ran"
		}
	}
	return m
}

func isCauseOf(point api.Checkpoint, run api.RunRecord) bool {
	return strings.HasPrefix(string(point.Cause), fmt.Sprintf("run %d:", run.ID))
}

// checkpointOf returns the one that has the branch as a run found it, if that is still kept.
func (p past) checkpointOf(run api.RunRecord) string {
	for _, point := range slices.Backward(p.points) {
		// The record of a run that a crash cut short names none.
		if point.Name == run.Checkpoint || run.Checkpoint == "" && isCauseOf(point, run) {
			return point.Name
		}
	}
	return ""
}
