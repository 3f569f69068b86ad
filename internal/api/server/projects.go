package server

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/review"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/vfscore"
)

func serveProjectRun(c *call) error {
	var r api.ProjectRun
	if err := c.decode(&r, "a request for a run in a folder"); err != nil {
		return err
	}
	enc := json.NewEncoder(c.stream(api.MediaLines))
	return c.projects.RunInProject(c.r.Context(), r, func(e api.ProjectEvent) {
		_, _ = enc.Encode(e), http.NewResponseController(c.w).Flush() // a client that has gone ends the context
	})
}

// isFolder says whether a hold's tree is the one that stands for a project's folder.
func (h Hold) isFolder() bool { return h.Folder != "" && api.ShortSelector(h.Ref.Tree) == "" }

// refresh comes before anything is made from a hold's tree, which is to be the folder as it is now if it stands for one.
func (c *call) refresh(h Hold) error {
	if !h.isFolder() {
		return nil
	}
	return c.projects.RefreshProject(c.r.Context(), h.Workspace)
}

// takeBack is an undo or a redo in a project's folder, which leaves the user's own changes alone.
func (c *call) takeBack(h Hold, redo bool) error {
	var result api.Reverted
	beside, err := c.projects.ChangeProject(c.r.Context(), h.Workspace, func(*review.Guard) (bool, error) {
		step, applied, err := review.TakeBack(c.r.Context(), h.Workspace, redo)
		result = api.Reverted{To: new(checkpointOf(step.To)), Paths: len(applied.Files), Kept: step.Kept, InFolder: &applied}
		return applied.Applied, err
	})
	if err == nil {
		result.InFolder.Beside = beside
	}
	return c.answer(result, err)
}

func serveBranches(c *call) error {
	p := c.page()
	return c.read(func(h Hold) error {
		refs, err := h.Workspace.Branches()
		if err != nil {
			return err
		}
		runs, err := c.runs.Runs(c.r.Context(), h.Ref)
		last := map[string]*runner.Record{}
		for i, run := range runs {
			if earlier := last[run.Tree]; c.mayUse(run.Backend, run.ReadOnly) == nil && (earlier == nil || earlier.State != runner.Running || run.State == runner.Running) {
				last[run.Tree] = &runs[i]
			}
		}
		refs = slices.DeleteFunc(refs, func(ref vfscore.RefInfo) bool { return ref.Branch == api.MainBranch })
		if p.limit > 0 {
			refs = cut(c, p, refs, func(ref vfscore.RefInfo) string { return timeKey(ref.Created) + ref.Branch })
		}
		list := []api.Branch{}
		for i := 0; i < len(refs) && err == nil; i++ {
			b := api.Branch{Name: refs[i].Branch, Created: refs[i].Created.UTC(), LastRun: last[refs[i].Branch]}
			b.From, _ = h.Workspace.Origin(refs[i].Ref) // which may be gone
			var work api.Review
			work, err = c.workOf(h, refs[i].Ref).List(c.r.Context(), api.Selection{Into: cmp.Or(b.From, api.MainBranch)}, api.ReviewOptions{})
			b.Files, b.Commits = len(work.Files), len(work.Commits)
			for _, f := range work.Files {
				b.AddedLines, b.RemovedLines = b.AddedLines+f.AddedLines, b.RemovedLines+f.RemovedLines
			}
			list = append(list, b)
		}
		return c.answer(list, err)
	})
}
