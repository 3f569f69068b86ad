package server

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"strconv"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/review"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/vfscore"
)

func reviewRoutes() []route {
	const selecting = " into path exact all version"
	return []route{
		{"GET /v1/workspaces/{ws}/review", tokens.Read, serveReview, "patches names_only limit cursor against" + selecting, 0},
		{"GET /v1/workspaces/{ws}/review/patch", tokens.Read, serveReviewPatch, "brief against" + selecting, 0},
		{"GET /v1/workspaces/{ws}/review/summary", tokens.Read, serveReviewSummary, "against" + selecting, 0},
		{"GET /v1/workspaces/{ws}/review/conflicts", tokens.Read, serveConflicts, selecting, 0},
		{"GET /v1/workspaces/{ws}/review/file", tokens.Read, serveReviewFile, "path side typed download against into all version", 0},
		{"POST /v1/workspaces/{ws}/apply", tokens.History, serveApply, "dry_run markers prefer choice" + selecting, 0},
	}
}

func (c *call) selection() api.Selection {
	s := api.Selection{
		Into: c.text("into", ""), Against: c.text("against", ""), Version: c.text("version", ""),
		Paths: c.texts("path"), Exact: c.flag("exact"), All: c.flag("all"),
	}
	if s.Into != "" && s.Against != "" {
		c.reject("into and against exclude each other")
	}
	return s
}

// reviewed is the work of a route's tree.
type reviewed struct {
	review.Work
	hold Hold
	// into is the WS of the branch that it is for, or of the tree that it is set against.
	into rawtext.String
	// forFolder says that it is for a project's folder.
	forFolder bool
}

// withWork uses the work of the route's tree. It gives the selection the name of the branch that this is for.
func (c *call) withWork(s *api.Selection, use func(reviewed) error) error {
	return c.read(func(h Hold) (err error) {
		w := reviewed{Work: c.workOf(h, h.Ref.Tree), hold: h}
		switch {
		case s.Against != "":
			return c.useOther(h, s.Against, func(other Hold) error {
				w.Against, w.into = new(vfscore.Ref(other.Ref.Tree)), rawtext.String(other.Ref.String())
				return use(w)
			})
		case s.Into != "":
			s.Into, err = c.branchIn(h, s.Into)
		default:
			if s.Into, err = h.Workspace.Origin(h.Ref.Tree); errors.Is(err, fs.ErrNotExist) {
				err = api.Errorf(api.CodeInvalid, "%v: name a branch that was, or say with --into which one its changes are for", err)
			}
		}
		if err != nil {
			return err
		}
		into := h.Ref
		if into.Tree = (api.Tree{}); s.Into != api.MainBranch {
			into.Tree.Branch = s.Into
		}
		w.into, w.forFolder = rawtext.String(into.String()), h.Folder != "" && s.Into == api.MainBranch
		return use(w)
	})
}

func (c *call) workOf(h Hold, tree api.Tree) review.Work {
	return review.Work{Workspace: h.Workspace, From: tree, Cache: c.budgets.reviews}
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
	selection, p := c.selection(), c.page()
	opts := api.ReviewOptions{Patches: c.flag("patches"), NamesOnly: c.flag("names_only"), Limit: p.limit, Cursor: p.after}
	if opts.Patches && opts.NamesOnly {
		c.reject("patches and names_only exclude each other")
	}
	return c.withWork(&selection, func(w reviewed) error {
		result, err := w.List(c.r.Context(), selection, opts)
		if result.Into = w.into; result.Next != "" && err == nil {
			result.Next = base64.RawURLEncoding.EncodeToString([]byte(result.Next))
			c.w.Header().Set(api.CursorHeader, result.Next)
		}
		return c.answer(result, err)
	})
}

func serveReviewPatch(c *call) error {
	selection, brief := c.selection(), c.flag("brief")
	return c.withWork(&selection, func(w reviewed) error {
		body := c.stream(api.MediaBytes)
		err := relay(body, filepath.Dir(w.Workspace.Path()), func(out *bufio.Writer) error {
			return w.Patch(c.r.Context(), selection, brief, out)
		})
		if err == nil {
			body.begin()
		}
		return err
	})
}

func serveReviewSummary(c *call) error {
	selection := c.selection()
	return c.withWork(&selection, func(w reviewed) error {
		var summary api.ReviewSummary
		err := c.foresee(w, func(guard *review.Guard) (conflicts int, err error) {
			summary, err = w.Summary(c.r.Context(), selection, guard)
			return summary.Conflicts, err
		})
		summary.Into = w.into
		return c.answer(summary, err)
	})
}

func serveConflicts(c *call) error {
	selection := c.selection()
	return c.withWork(&selection, func(w reviewed) error {
		var conflicts []api.ApplyConflict
		err := c.foresee(w, func(guard *review.Guard) (count int, err error) {
			conflicts, err = w.Conflicts(c.r.Context(), selection, guard)
			return len(conflicts), err
		})
		return c.answer(conflicts, err)
	})
}

// foresee has look find the conflicts of an apply. What is never written to a project's folder is in none.
// But finding out what that is takes a run of git, so look tries without a guard first.
func (c *call) foresee(w reviewed, look func(*review.Guard) (conflicts int, err error)) error {
	if conflicts, err := look(nil); conflicts == 0 || !w.forFolder || err != nil {
		return err
	}
	guard, err := c.projects.GuardProject(c.r.Context(), w.Workspace)
	if err == nil {
		_, err = look(guard)
	}
	return err
}

func serveReviewFile(c *call) error {
	selection, name, side := c.selection(), c.required("path"), c.text("side", "")
	if side != api.SideOld && side != api.SideNew {
		c.reject("side must be %s or %s", api.SideOld, api.SideNew)
	}
	shown := presentation{name: name, typed: c.flag("typed"), save: c.flag("download")}
	return c.withWork(&selection, func(w reviewed) error {
		content, err := w.Content(c.r.Context(), selection, name, side)
		if err != nil {
			return err
		}
		start, err := io.ReadAll(io.NewSectionReader(content, 0, sniffed))
		if err != nil {
			return err
		}
		out := c.stream(shown.present(c.w.Header(), func() []byte { return start }))
		// An answer of a stated length has no trailer, in which to say why it failed. JSON never has one.
		if !c.takesTrailers() || out.mediaType == api.MediaJSON {
			c.w.Header().Set("Content-Length", strconv.FormatInt(content.Size(), 10))
		}
		if out.begin(); c.r.Method != http.MethodHead {
			_, err = io.Copy(out, content)
		}
		return err
	})
}
