package server

import (
	"bufio"
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/review"
	"github.com/durafs/durafs/vfscore"
)

func (c *call) selection() api.Selection {
	return api.Selection{Into: c.text("into", ""), Paths: c.texts("path"), All: c.flag("all")}
}

// withTarget uses the route's tree, and the branch that its changes are for. It gives the selection that branch's name, and returns its WS.
func (c *call) withTarget(s *api.Selection, use func(h Hold, into rawtext.String) error) error {
	return c.read(func(h Hold) (err error) {
		if s.Into == "" {
			if s.Into, err = h.Workspace.Origin(h.Ref.Tree); errors.Is(err, fs.ErrNotExist) {
				err = api.Errorf(api.CodeInvalid, "%v: name a branch that was, or say with --into which one its changes are for", err)
			}
		} else {
			s.Into, err = c.branchIn(h, s.Into)
		}
		if err != nil {
			return err
		}
		into := h.Ref
		if into.Tree = (api.Tree{}); s.Into != api.MainBranch {
			into.Tree.Branch = s.Into
		}
		return use(h, rawtext.String(into.String()))
	})
}

// branchIn returns the branch that a WS selects, which must be in the same workspace as a hold.
func (c *call) branchIn(h Hold, ws string) (branch string, err error) {
	err = c.useOther(h, ws, func(other Hold) (err error) {
		if !other.isFolder() {
			branch, err = other.branch()
		}
		return err
	})
	return cmp.Or(branch, api.MainBranch), err
}

func serveReview(c *call) error {
	selection, patches := c.selection(), c.flag("patches")
	return c.withTarget(&selection, func(h Hold, into rawtext.String) error {
		result, err := review.List(c.r.Context(), h.Workspace, h.Ref.Tree, selection, patches)
		result.Into = into
		return c.answer(result, err)
	})
}

func serveReviewPatch(c *call) error {
	selection, brief := c.selection(), c.flag("brief")
	return c.withTarget(&selection, func(h Hold, _ rawtext.String) error {
		body := c.stream(api.MediaBytes)
		err := relay(body, filepath.Dir(h.Workspace.Path()), func(w *bufio.Writer) error {
			return review.Patch(c.r.Context(), h.Workspace, h.Ref.Tree, selection, brief, w)
		})
		if err == nil {
			body.begin()
		}
		return err
	})
}

func serveApply(c *call) error {
	opts := api.ApplyOptions{Selection: c.selection(), DryRun: c.flag("dry_run"), Markers: c.flag("markers"), Prefer: c.prefer()}
	if opts.Markers && opts.Prefer != "" {
		c.reject("markers and prefer exclude each other")
	}
	return c.withTarget(&opts.Selection, func(h Hold, into rawtext.String) error {
		result, err := c.apply(h, opts)
		if result.Into = into; errors.Is(err, vfscore.ErrMoved) {
			err = api.Errorf(api.CodeBusy, "nothing was applied to %s (%v): stop what writes there, and try again", into, err)
		}
		return c.answer(result, err)
	})
}

// apply also writes to a project's folder, if that is the target, and reads it if it is the source.
func (c *call) apply(h Hold, opts api.ApplyOptions) (result api.Applied, err error) {
	apply := func(guard *review.Guard) (changed bool, err error) {
		result, err = review.Apply(c.r.Context(), h.Workspace, h.Ref.Tree, opts, guard)
		return result.Checkpoint != "", err
	}
	if h.Folder != "" && opts.Into == api.MainBranch {
		var beside []rawtext.String
		beside, err = c.projects.ChangeProject(c.r.Context(), h.Workspace, apply)
		result.Beside = beside
	} else if err = c.refresh(h); err == nil {
		_, err = apply(nil)
	}
	return result, err
}
