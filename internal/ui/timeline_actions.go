package ui

import (
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
)

// recentPoints is how many checkpoints are compared with a branch, to learn what an undo or a redo would do.
const recentPoints = 8

func serveSnapshot(v *visit) error {
	name := strings.TrimSpace(v.param("name"))
	if _, err := v.tree.Snapshot(v.ctx, name); err != nil {
		return err
	}
	return v.done(v.link(v.ref, "timeline"), notice{Tone: "good", Text: "Took the snapshot " + name + "."})
}

func (v *visit) restoreButton(p past, point, what string) *button {
	if !v.mayRestore(p) {
		return nil
	}
	return &button{
		Label: "Restore", URL: v.link(p.branch, "timeline/restore", "point", point),
		Question: "Restore " + treeName(p.branch) + " to " + what + "? Every file goes back, and newer ones are removed. " +
			"What it has now is kept as a snapshot, so you can undo this.",
	}
}

func serveRestoreTree(v *visit) error {
	if err := v.confirmed(); err != nil {
		return err
	}
	point, name := v.param("point"), treeName(v.ref)
	restored, err := v.tree.Restore(v.ctx, point)
	if err != nil {
		return err
	}
	// A plain undo would take back an earlier step, if the restore has changed nothing.
	undo := &button{
		Label: "Undo", URL: v.link(v.ref, "timeline/restore", "point", restored.Undo),
		Question: "Give " + name + " the files that it had before this restore? What it has now is kept as a snapshot.",
	}
	return v.done(v.link(v.ref, "timeline"), notice{
		Tone: "good", Text: "Restored " + name + " to " + point + ".", Then: undo,
		Details: []string{"What it had is kept as the snapshot " + restored.Undo + "."},
	})
}

// restoreFileButton takes one difference back.
func (v *visit) restoreFileButton(p past, point string, d api.Difference) *button {
	if !v.mayRestore(p) {
		return nil
	}
	file := shownPath(string(d.Path))
	question := "Put " + file + " back as it was before this step? Later changes to it go too."
	switch d.Status {
	case api.StatusAdded:
		question = "Remove " + file + "? It was not there before this step."
	case api.StatusRenamed:
		question = "Put " + shownPath(string(d.OldPath)) + " back as it was before this step, and remove " + file + "? Later changes to them go too."
	}
	return &button{
		Label: "Restore", URL: v.link(p.branch, "timeline/restore/paths", "point", point, "path", d.Path, "path", d.OldPath),
		Question: question + " You can undo this.",
	}
}

func serveRestoreStepFile(v *visit) error {
	if err := v.confirmed(); err != nil {
		return err
	}
	paths := v.r.Form["path"]
	restored, err := v.tree.RestorePaths(v.ctx, v.param("point"), paths)
	if err != nil {
		return err
	}
	var names []string
	undo := []any{"point", restored.Kept}
	for _, path := range paths {
		names, undo = append(names, shownPath(path)), append(undo, "path", path)
	}
	files := strings.Join(names, " and ")
	if restored.Paths == 0 {
		return v.done(v.cameFrom(), notice{Tone: "good", Text: "Nothing had to change in " + files + "."})
	}
	return v.done(v.cameFrom(), notice{Tone: "good", Text: "Restored " + files + ".", Then: &button{
		Label: "Undo", URL: v.link(v.ref, "timeline/restore/paths", undo...),
		Question: "Take back the restore of " + files + "? Changes made there since go too.",
	}})
}

// lastStep has the buttons that would work now.
type lastStep struct{ Undo, Redo *button }

// serveLastStep is a part of its own, since it takes diffs.
func serveLastStep(v *visit) error {
	p, err := v.pastOf(v.ref)
	if err != nil {
		return err
	}
	if p.folder != "" {
		return v.part("last-step", v.lastInFolder(p))
	}
	var last lastStep
	if last.Undo, err = v.undoOfLast(p); err != nil {
		return err
	}
	redo, err := v.canRedo(p)
	if err != nil {
		return err
	}
	if redo {
		last.Redo = v.redoOfLast(p)
	}
	return v.part("last-step", last)
}

func (v *visit) undoAsking(p past, checkpoint, question string) *button {
	b := v.undoButton(p.branch, checkpoint)
	b.Question = question + " You can redo it afterwards."
	return b
}

func (v *visit) redoOfLast(p past) *button {
	return &button{Label: "Redo", URL: v.link(p.branch, "redo")}
}

// lastInFolder is for a project, where undo and redo are only about applies.
func (v *visit) lastInFolder(p past) (last lastStep) {
	seen := map[string]bool{}
	for _, point := range p.points {
		cause := string(point.Cause)
		switch {
		case !strings.HasPrefix(cause, "apply "):
		case !point.Undone && last.Undo == nil:
			last.Undo = v.undoAsking(p, point.Name, "Undo “"+wordCause(cause).Title+"” in "+p.folder+"? Your own changes there stay.")
		case point.Undone && !seen[cause]:
			last.Redo = v.redoOfLast(p)
		}
		seen[cause] = true
	}
	return last
}

// undoOfLast is nil if there is nothing to undo. Undo passes over the steps that changed nothing.
func (v *visit) undoOfLast(p past) (*button, error) {
	standing := slices.DeleteFunc(slices.Clone(p.points), func(c api.Checkpoint) bool { return c.Undone })
	backTo := func(step string) *button {
		return v.undoAsking(p, standing[0].Name, "Take "+treeName(p.branch)+" back to before "+step+"? All that was written since goes with it.")
	}
	for i, point := range standing {
		found, err := v.differences(atPoint(p.branch, point.Name), p.branch, 2)
		onlyIndex := len(found) == 1 && strings.HasSuffix(string(found[0].Path), "/.git/index") // which it may pass over too
		switch {
		case err != nil:
			return nil, err
		case onlyIndex, len(found) == 0 && i == recentPoints:
			return backTo("the last step that changed it"), nil
		case len(found) > 0:
			return backTo("“" + wordCause(string(point.Cause)).Title + "”"), nil
		}
	}
	return nil, nil
}

// canRedo says whether the branch is as a recent undo has left it.
func (v *visit) canRedo(p past) (bool, error) {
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
