package server

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/patch"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/vfscore"
)

func historyRoutes() []route {
	return []route{
		{"POST /v1/workspaces/{ws}/snapshot", tokens.History, serveSnapshot, "name", lenient},
		{"POST /v1/workspaces/{ws}/fork", tokens.History, serveFork, "name", lenient},
		{"GET /v1/workspaces/{ws}/log", tokens.Read, serveLog, "limit cursor", lenient},
		{"GET /v1/workspaces/{ws}/trees", tokens.Read, serveTrees, "limit cursor", lenient},
		{"GET /v1/workspaces/{ws}/diff", tokens.Read, serveDiff, "to limit cursor", lenient},
		{"GET /v1/workspaces/{ws}/patch", tokens.Read, servePatch, "to", lenient},
		{"POST /v1/workspaces/{ws}/restore", tokens.History, serveRestore, "snapshot path", 0},
		{"POST /v1/workspaces/{ws}/merge", tokens.History, serveMerge, "from prefer", lenient},
		{"GET /v1/workspaces/{ws}/branches", tokens.Read, serveBranches, "limit cursor", 0},
		{"GET /v1/workspaces/{ws}/origin", tokens.Read, serveOrigin, "", 0},
		{"GET /v1/workspaces/{ws}/checkpoints", tokens.Read, serveCheckpoints, "limit cursor", 0},
		{"POST /v1/workspaces/{ws}/undo", tokens.History, serveUndo, "path", 0},
		{"POST /v1/workspaces/{ws}/redo", tokens.History, serveRedo, "", 0},
		{"POST /v1/workspaces/{ws}/restore/paths", tokens.History, serveRestorePaths, "snapshot path", 0},
		{"GET /v1/workspaces/{ws}/deleted", tokens.Read, serveDeleted, "limit cursor", 0},
		{"POST /v1/workspaces/{ws}/undelete", tokens.History, serveUndelete, "as", 0},
	}
}

func serveSnapshot(c *call) error {
	name := c.required("name")
	return c.makeTree(vfscore.Ref{Snapshot: name}, func(h Hold) error { return h.Workspace.Snapshot(h.Ref.Tree, name) })
}

func serveFork(c *call) error {
	name := c.required("name")
	return c.makeTree(vfscore.Ref{Branch: name}, func(h Hold) error { return h.Workspace.Fork(h.Ref.Tree, name) })
}

func (c *call) makeTree(tree vfscore.Ref, create func(Hold) error) error {
	return c.read(func(h Hold) error {
		if err := c.refresh(h); err != nil {
			return err
		}
		began := time.Now()
		err := create(h)
		h.Ref.Tree = nameOf(h, tree)
		return c.answer(api.Made{Workspace: rawtext.String(h.Ref.String()), Micros: time.Since(began).Microseconds()}, err)
	})
}

// nameOf says how a tree that has just been made from a hold's is selected. A snapshot may be its branch's own.
func nameOf(h Hold, made vfscore.Ref) vfscore.Ref {
	own := vfscore.Ref{Branch: cmp.Or(h.Ref.Tree.Branch, api.MainBranch), Snapshot: made.Snapshot}
	if made.Snapshot == "" || h.Ref.Tree.Snapshot != "" {
		return made
	}
	if name, err := h.Workspace.Resolve(own); err == nil {
		return name
	}
	return made
}

func serveOrigin(c *call) error {
	return c.read(func(h Hold) error {
		branch, err := h.Workspace.Origin(h.Ref.Tree)
		return c.answer(api.Origin{Branch: branch}, err)
	})
}

func serveLog(c *call) error {
	return c.read(func(h Hold) error {
		infos, err := h.Workspace.Log(c.r.Context())
		infos = c.visibleLog(h, infos)
		log := make([]api.LogEntry, len(infos))
		for i, info := range infos {
			log[i] = api.LogEntry{
				Kind: "branch", Name: info.Branch, Created: info.Created.UTC(), From: api.Selector(info.Origin),
				Nodes: info.Nodes, LogicalBytes: info.LogicalBytes, UniqueBytes: info.UniqueBytes,
			}
			if info.Snapshot != "" {
				log[i].Kind, log[i].Name, log[i].Branch = "snapshot", info.Snapshot, info.Branch
			}
		}
		return answerList(c, log, func(e api.LogEntry) string { return timeKey(e.Created) + e.Kind + e.Name + "@" + e.Branch }, err)
	})
}

func serveTrees(c *call) error {
	return c.read(func(h Hold) error {
		refs, err := h.Workspace.Refs()
		refs = slices.DeleteFunc(refs, func(ref vfscore.Ref) bool { return c.hides(h, ref) })
		names := make([]string, len(refs))
		for i, ref := range refs {
			names[i] = api.Selector(ref)
		}
		return answerList(c, names, func(name string) string { return "." + name }, err)
	})
}

// withOther uses the route's workspace, and a tree of it that a parameter names.
func (c *call) withOther(parameter string, use func(h Hold, other vfscore.Ref) error) error {
	ws := c.required(parameter)
	return c.read(func(h Hold) error {
		return c.useOther(h, ws, func(other Hold) error { return use(h, other.Ref.Tree) })
	})
}

// useOther uses a tree that must be in the same workspace as a hold.
func (c *call) useOther(h Hold, ws string, use func(other Hold) error) error {
	ref, err := api.ParseRef(ws)
	if err != nil {
		return err
	}
	other, err := c.workspaces.Open(c.r.Context(), ref, false)
	if err != nil {
		return err
	}
	defer other.Release()
	if other.Workspace != h.Workspace {
		return api.Errorf(api.CodeInvalid, "%s and %s are different workspaces: name two trees of one, as WS:BRANCH or WS@SNAPSHOT", h.Ref, ref)
	}
	return use(other)
}

func serveDiff(c *call) error {
	if p := c.page(); p.limit > 0 {
		return c.pageOfDiff(p)
	}
	return c.sendDiff(api.MediaLines, func(w *bufio.Writer, d vfscore.Difference) error {
		if d.Carried && !d.Modified {
			return nil // the folder's rename says it
		}
		return json.NewEncoder(w).Encode(patch.Describe(d))
	})
}

// pageOfDiff keeps only a few pages' worth at a time, since differences come in no order.
func (c *call) pageOfDiff(p page) error {
	key := func(d api.Difference) string { return pathKey(d.Path) + "\x00\x00" + d.Status }
	return c.withDiff(func(h Hold, to vfscore.Ref) error {
		var items []api.Difference
		err := h.Workspace.Diff(c.r.Context(), h.Ref.Tree, to, func(d vfscore.Difference) error {
			if !d.Carried || d.Modified {
				items = append(items, patch.Describe(d))
			}
			if len(items) > 4*p.limit {
				items = first(items, p, key)
			}
			return nil
		})
		if err != nil {
			return err
		}
		return pageOfLines(c, p, items, key)
	})
}

// withDiff uses the two trees of a diff.
func (c *call) withDiff(use func(h Hold, to vfscore.Ref) error) error {
	return c.withOther("to", func(h Hold, to vfscore.Ref) error {
		other := h
		if other.Ref.Tree = to; h.isFolder() {
			other = h
		}
		if err := c.refresh(other); err != nil {
			return err
		}
		return use(h, to)
	})
}

// sendDiff answers with what write makes of each difference.
func (c *call) sendDiff(mediaType string, write func(*bufio.Writer, vfscore.Difference) error) error {
	return c.withDiff(func(h Hold, to vfscore.Ref) error {
		body := c.stream(mediaType)
		err := relay(body, filepath.Dir(h.Workspace.Path()), func(w *bufio.Writer) error {
			return h.Workspace.Diff(c.r.Context(), h.Ref.Tree, to, func(d vfscore.Difference) error { return write(w, d) })
		})
		if err == nil {
			body.begin()
		}
		return err
	})
}

func servePatch(c *call) error { return c.sendDiff(api.MediaBytes, patch.Write) }

// branch returns the branch that a hold selects, for a change.
func (h Hold) branch() (string, error) {
	if h.Ref.Tree.Snapshot != "" {
		return "", api.Errorf(api.CodeDenied, "%s is a snapshot, which never changes: name a branch, or make one with 'durafs fork'", h.Ref)
	}
	if h.isFolder() {
		return "", api.Errorf(api.CodeDenied, "this tree stands for the folder %s, and changes only with that or by 'durafs apply': name a branch, as in .:NAME", h.Folder)
	}
	return h.Ref.Tree.Branch, nil
}

func serveRestore(c *call) error {
	snapshot := c.snapshotToRestore()
	if c.query.Has("path") {
		c.reject("this route restores a whole branch: for some paths, use …/restore/paths")
	}
	return c.read(func(h Hold) error {
		branch, err := h.branch()
		if err == nil {
			err = h.Workspace.Checkpoint(branch, "restore "+snapshot)
		}
		if err != nil {
			return err
		}
		undo, err := h.Workspace.Restore(c.r.Context(), branch, snapshot)
		return c.answer(api.Restored{Undo: undo, Of: strangerOf(h, snapshot)}, err)
	})
}

// strangerOf returns the branch whose snapshot a name means to a hold's branch, unless that is the same one, main or its origin.
func strangerOf(h Hold, snapshot string) string {
	own := cmp.Or(h.Ref.Tree.Branch, api.MainBranch)
	if _, err := h.Workspace.Resolve(vfscore.Ref{Branch: own, Snapshot: snapshot}); err == nil {
		return ""
	}
	of, _ := h.Workspace.Origin(vfscore.Ref{Snapshot: snapshot}) // without it, there is only less to say
	if origin, _ := h.Workspace.Origin(h.Ref.Tree); of == origin || of == api.MainBranch {
		return ""
	}
	return of
}

// prefer reads the side that wins conflicts, if one does.
func (c *call) prefer() string {
	side := c.text("prefer", "")
	if side != "" && side != api.PreferFrom && side != api.PreferInto {
		c.reject("prefer must be %s or %s", api.PreferFrom, api.PreferInto)
	}
	return side
}

func serveMerge(c *call) error {
	winner := map[string]vfscore.Winner{api.PreferFrom: vfscore.FromWins, api.PreferInto: vfscore.IntoWins}[c.prefer()]
	return c.withOther("from", func(h Hold, from vfscore.Ref) error {
		into, err := h.branch()
		if err == nil {
			err = h.Workspace.CheckpointForMerge(into, "merge "+cmp.Or(api.Selector(from), ":"+api.MainBranch), from)
		}
		if err != nil {
			return err
		}
		result, err := h.Workspace.Merge(c.r.Context(), from, into, winner)
		out := api.Merged{Merged: err == nil, Paths: result.Paths, Undo: result.Undo, Conflicts: make([]api.Conflict, len(result.Conflicts))}
		for i, conflict := range result.Conflicts {
			out.Conflicts[i] = api.Conflict{Path: rawtext.String(conflict.Path), From: conflict.From, Into: conflict.Into}
		}
		if errors.Is(err, vfscore.ErrConflict) {
			err = nil
		}
		return c.answer(out, err)
	})
}
