package ui

import (
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
)

// recentPoints is how many checkpoints are compared with a branch, to learn what an undo or a redo would do.
const recentPoints = 8

func undoRoutes() []route {
	return []route{
		{"GET /w/{ws}/timeline/last", serveLastStep},
		{"POST /w/{ws}/undo", serveUndo},
		{"POST /w/{ws}/redo", serveRedo},
	}
}

// undoing is what an undo of a whole branch would do. The zero one means nothing.
type undoing struct {
	// to is the checkpoint that it would go back to.
	to api.Checkpoint
	// orEarlier says that the daemon may pass over that one.
	orEarlier bool
}

// nextUndo works out what the daemon would do, since an undo cannot name its step.
// That passes over the steps that changed nothing, and in a project over all but applies.
func (v *visit) nextUndo(p past) (undoing, error) {
	standing := slices.DeleteFunc(slices.Clone(p.points), func(c api.Checkpoint) bool { return c.Undone || p.folder != "" && !isApply(c) })
	if p.folder != "" && len(standing) > 0 {
		return undoing{to: standing[0]}, nil
	}
	for i, point := range standing {
		found, err := v.differences(atPoint(p.branch, point.Name), p.branch, 2)
		onlyIndex := len(found) == 1 && strings.HasSuffix(string(found[0].Path), "/.git/index")
		switch {
		case err != nil:
			return undoing{}, err
		case onlyIndex, len(found) == 0 && i == recentPoints:
			return undoing{to: point, orEarlier: true}, nil
		case len(found) > 0:
			return undoing{to: point}, nil
		}
	}
	return undoing{}, nil
}

func isApply(point api.Checkpoint) bool { return strings.HasPrefix(string(point.Cause), "apply ") }

// undoButton works only while an undo would do what u says. It is nil if that is nothing.
func (v *visit) undoButton(p past, u undoing) *button {
	if u.to.Name == "" {
		return nil
	}
	step := "“" + wordCause(string(u.to.Cause)).Title + "”"
	if u.orEarlier {
		step = "the last step that changed it"
	}
	question := "Take " + treeName(p.branch) + " back to before " + step + "? All that was written since goes with it."
	if p.folder != "" {
		question = "Undo " + step + " in " + p.folder + "? Your own changes there stay."
	}
	return &button{
		Label: "Undo", URL: v.link(p.branch, "undo", "checkpoint", u.to.Name, "earlier", u.orEarlier),
		Question: question + " You can redo it afterwards.",
	}
}

// undoOfStep is for a step that has just changed a branch. It is nil if that got no checkpoint.
func (v *visit) undoOfStep(branch api.Ref, checkpoint string) *button {
	p, err := v.pastOf(branch)
	if i := p.index(checkpoint); err == nil && i >= 0 { // the step has worked, so an error here is not its outcome
		return v.undoButton(p, undoing{to: p.points[i]})
	}
	return nil
}

// serveUndo refuses if it would take back another step than the one that the button was for.
func serveUndo(v *visit) error {
	if err := v.confirmed(); err != nil {
		return err
	}
	p, err := v.pastOf(v.ref)
	if err != nil {
		return err
	}
	next, err := v.nextUndo(p)
	if err != nil {
		return err
	}
	if next.to.Name == "" || next.to.Name != v.param("checkpoint") || next.orEarlier && v.param("earlier") != "true" {
		return v.done(v.link(v.ref, "timeline"), notice{
			Tone: "warn", Text: "Nothing was undone, because that is no longer the last step of " + treeName(v.ref) + ".",
			Details: []string{"It has been undone already, or more has happened since. This is how things stand."},
		})
	}
	undone, err := v.tree.Undo(v.ctx, nil)
	if err != nil {
		return err
	}
	return v.reverted("Undone", undone, v.redoButton(p))
}

// redoButton asks only in a project. Elsewhere the daemon refuses if anything has been written since the undo.
func (v *visit) redoButton(p past) *button {
	b := &button{Label: "Redo", URL: v.link(p.branch, "redo")}
	if p.folder != "" {
		b.Question = "Write the apply that was last undone to " + p.folder + " again? Your own changes there stay."
	}
	return b
}

func serveRedo(v *visit) error {
	redone, err := v.tree.Redo(v.ctx)
	if err != nil {
		return err
	}
	return v.reverted("Redone", redone, nil)
}

func (v *visit) reverted(what string, r api.Reverted, then *button) error {
	n := notice{Tone: "good", Text: what + ": " + plural(r.Paths, "path") + " of " + treeName(v.ref) + " changed.", Then: then}
	if folder := r.InFolder; folder != nil && folder.Stopped() {
		n = notice{Tone: "warn", Text: "Nothing was changed, because you have since edited the same lines of these files."}
		for _, c := range folder.Conflicts {
			n.Details = append(n.Details, shownPath(string(c.Path)))
		}
	} else if folder != nil {
		n.Details = folder.BesideNote()
	}
	return v.done(v.cameFrom(), n)
}

// lastStep has the buttons that would work now.
type lastStep struct{ Undo, Redo *button }

// serveLastStep is a part of its own, since it takes diffs.
func serveLastStep(v *visit) error {
	p, err := v.pastOf(v.ref)
	if err != nil {
		return err
	}
	next, err := v.nextUndo(p)
	if err != nil {
		return err
	}
	last := lastStep{Undo: v.undoButton(p, next)}
	redo, err := v.canRedo(p)
	if err != nil {
		return err
	}
	if redo {
		last.Redo = v.redoButton(p)
	}
	return v.part("last-step", last)
}

// hasUndoneApply is for a project, where an apply, its undo and its redo all have the same cause.
func hasUndoneApply(points []api.Checkpoint) bool {
	seen := map[string]bool{}
	for _, point := range points {
		if isApply(point) && point.Undone && !seen[string(point.Cause)] {
			return true
		}
		seen[string(point.Cause)] = true
	}
	return false
}

// canRedo says whether the branch is as a recent undo has left it, or a project has an apply to bring back.
func (v *visit) canRedo(p past) (bool, error) {
	if p.folder != "" {
		return hasUndoneApply(p.points), nil
	}
	recent := p.points[:min(len(p.points), 2*recentPoints)]
	undo := slices.IndexFunc(recent, func(c api.Checkpoint) bool { return c.Cause == undoCause })
	if undo < 0 || undo > recentPoints {
		return false, nil
	}
	for _, point := range recent[undo:] {
		if point.Cause == undoCause {
			continue
		}
		if found, err := v.differences(atPoint(p.branch, point.Name), p.branch, 1); len(found) == 0 {
			return err == nil, err
		}
	}
	return false, nil
}
