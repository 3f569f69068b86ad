package ui

import (
	"github.com/durafs/durafs/internal/api"
)

func restoreRoutes() []route {
	return []route{
		{"POST /w/{ws}/timeline/restore", serveRestoreTree},
		{"POST /w/{ws}/timeline/restore/paths", serveRestorePaths},
		{"POST /w/{ws}/files/restore", serveRestoreShown},
	}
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

func serveRestorePaths(v *visit) error {
	return v.restorePaths(v.ref, v.param("point"), v.r.Form["path"], v.cameFrom())
}

// serveRestoreShown gives the branch a path as the route's point has it.
func serveRestoreShown(v *visit) error {
	if v.ref.Tree.Snapshot == "" {
		return api.Errorf(api.CodeInvalid, "%s is no point in history: choose one to restore from", v.ref)
	}
	file, branch := v.askedPath(), onBranch(v.ref, branchOf(v.ref))
	// A bare name would mean the branch's own snapshot of that name, which may not be the one that is shown.
	return v.restorePaths(branch, api.Selector(v.ref.Tree), []string{file}, v.link(branch, "files", "path", file))
}

// restorePaths is a whole action, which ends at a page.
func (v *visit) restorePaths(branch api.Ref, point string, paths []string, page string) error {
	if err := v.confirmed(); err != nil {
		return err
	}
	restored, err := v.on(branch).RestorePaths(v.ctx, point, paths)
	if err != nil {
		return err
	}
	if restored.Paths == 0 {
		return v.done(page, notice{Tone: "good", Text: "Nothing had to change in " + someNames(paths) + "."})
	}
	return v.done(page, notice{Tone: "good", Text: "Restored " + someNames(paths) + ".", Then: v.undoOfPaths(branch, restored.Kept, paths)})
}

// undoOfPaths takes back a step that wrote only some paths, and leaves what has been written elsewhere since.
func (v *visit) undoOfPaths(branch api.Ref, checkpoint string, paths []string) *button {
	query := []any{"point", checkpoint}
	for _, path := range paths {
		query = append(query, "path", path)
	}
	return &button{
		Label: "Undo", URL: v.link(branch, "timeline/restore/paths", query...),
		Question: "Put " + someNames(paths) + " back as before this step? Changes made there since go too.",
	}
}
