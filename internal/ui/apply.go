package ui

import (
	"strings"

	"github.com/durafs/durafs/internal/api"
)

// choicePrefix starts the name of the field that has the side for a conflict. The rest is the conflict's id.
const choicePrefix = "side-"

func applyRoutes() []route {
	return []route{
		{"POST /w/{ws}/apply", serveApply},
		{"POST /w/{ws}/discard", serveDiscard},
		{"POST /w/{ws}/undelete", serveUndelete},
		{"POST /w/{ws}/undo", serveUndo},
		{"POST /w/{ws}/redo", serveRedo},
	}
}

func serveApply(v *visit) error {
	opts, err := v.applyOptions()
	if err != nil {
		return err
	}
	applied, err := v.tree.Apply(v.ctx, opts)
	switch {
	case api.CodeOf(err) == api.CodePrecondition:
		return v.done(v.cameFrom(), notice{
			Tone: "warn", Text: "Nothing was applied, because " + treeName(v.ref) + " has changed since you looked at it.",
			Details: []string{"This is how it stands now. Look it over, and apply it again."},
		})
	case err != nil:
		return err
	case applied.Stopped():
		return v.done(v.cameFrom(), stoppedBy(applied))
	}
	target := v.treeOf(string(applied.Into))
	applied.LeftOut.IgnoredCount, applied.LeftOut.GitFiles = 0, 0 // the review has said so
	return v.done(v.link(v.ref, "review"), notice{
		Tone: "good", Text: "Applied " + plural(len(applied.Files), "file") + " to " + treeName(target) + ".",
		Details: applied.Notes(), Then: v.undoButton(target, applied.Checkpoint),
	})
}

func stoppedBy(applied api.Applied) notice {
	const named = 5
	var paths []string
	for _, c := range applied.Conflicts {
		if c.Settled == "" && len(paths) < named {
			paths = append(paths, shownPath(string(c.Path)))
		}
	}
	if applied.Unsettled() > named {
		paths = append(paths, "…")
	}
	return notice{
		Tone: "warn", Text: "Nothing was applied, because of " + plural(applied.Unsettled(), "conflict") + ": " + strings.Join(paths, ", "),
		Details: []string{"Choose a side for each, or apply only the other files."},
	}
}

// applyOptions reads the review's form.
func (v *visit) applyOptions() (opts api.ApplyOptions, err error) {
	q := v.changesQuery()
	if q.Version == "" {
		return opts, api.Errorf(api.CodeInvalid, "an apply must say which version was reviewed")
	}
	opts.Selection, opts.Choices = v.selection(q), map[string]string{}
	if v.param("files") != "all" {
		opts.Exact = true
		if opts.Paths, err = v.fields("path"); err != nil {
			return opts, err
		} else if len(opts.Paths) == 0 {
			return opts, api.Errorf(api.CodeInvalid, "no file is chosen: tick some in the list of files")
		}
	}
	for name := range v.r.Form {
		if id, ok := strings.CutPrefix(name, choicePrefix); ok {
			opts.Choices[id] = v.param(name)
		}
	}
	return opts, v.confirmed()
}

func serveDiscard(v *visit) error {
	if branchOf(v.ref) == api.MainBranch || v.ref.Tree.Snapshot != "" { // the same call would delete a workspace or a snapshot
		return api.Errorf(api.CodeInvalid, "only a branch other than main can be discarded")
	}
	if err := v.confirmed(); err != nil {
		return err
	}
	if err := v.tree.Delete(v.ctx); err != nil {
		return err
	}
	return v.done(v.link(onBranch(v.ref, api.MainBranch), ""), notice{
		Tone: "good", Text: "Discarded " + treeName(v.ref) + ".",
		Then: &button{Label: "Bring it back", URL: v.link(v.ref, "undelete")},
	})
}

func serveUndelete(v *visit) error {
	if _, err := v.tree.Undelete(v.ctx, ""); err != nil {
		return err
	}
	return v.done(v.link(v.ref, "review"), notice{Tone: "good", Text: "Brought back " + treeName(v.ref) + "."})
}

// undoButton takes back the step for which a checkpoint of a branch was taken. Without one there is no button.
func (v *visit) undoButton(branch api.Ref, checkpoint string) *button {
	if checkpoint == "" {
		return nil
	}
	return &button{
		Label: "Undo", URL: v.link(branch, "undo", "checkpoint", checkpoint),
		Question: "Undo this step of " + treeName(branch) + "? What was written there since may go with it. You can redo it afterwards.",
	}
}

// serveUndo refuses if the branch's last step is no longer the one that the button was for.
func serveUndo(v *visit) error {
	if err := v.confirmed(); err != nil {
		return err
	}
	points, err := v.tree.Checkpoints(v.ctx)
	if err != nil {
		return err
	}
	if !isLastStep(points, v.param("checkpoint")) {
		return v.done(v.link(v.ref, "timeline"), notice{
			Tone: "warn", Text: "Nothing was undone, because more has happened on " + treeName(v.ref) + " since.",
			Details: []string{"Choose the moment to go back to."},
		})
	}
	undone, err := v.tree.Undo(v.ctx, nil)
	if err != nil {
		return err
	}
	return v.reverted("Undone", undone, &button{Label: "Redo", URL: v.link(v.ref, "redo")})
}

// isLastStep says whether an undo would now take back the step of a checkpoint. The points are newest first.
func isLastStep(points []api.Checkpoint, name string) bool {
	for _, point := range points {
		switch {
		case point.Undone:
		case point.Name == name:
			return true
		case point.Cause != api.CauseOwnEdits: // which an undo leaves as they are
			return false
		}
	}
	return false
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
