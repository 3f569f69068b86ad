package server

import (
	"cmp"
	"math"
	"path"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

func checkpointOf(point vfscore.Checkpoint) api.Checkpoint {
	return api.Checkpoint{Name: point.Name, Created: point.Created.UTC(), Cause: rawtext.String(point.Cause), Undone: point.Undone}
}

func serveCheckpoints(c *call) error {
	list := func(h Hold, branch string) error {
		points, err := h.Workspace.Checkpoints(branch)
		list := make([]api.Checkpoint, len(points))
		for i, point := range points {
			list[i] = checkpointOf(point)
		}
		newestFirst := func(p api.Checkpoint) string { return numberKey(math.MaxInt64-p.Created.UnixNano()) + p.Name }
		return answerList(c, list, newestFirst, err)
	}
	return c.onBranch(list, func(h Hold) error { return list(h, api.MainBranch) })
}

// onBranch uses the route's tree, which must be a branch.
// inFolder, unless it is nil, is for a project's folder.
func (c *call) onBranch(use func(h Hold, branch string) error, inFolder func(Hold) error) error {
	return c.read(func(h Hold) error {
		if h.isFolder() && inFolder != nil {
			return inFolder(h)
		}
		branch, err := h.branch()
		if err != nil {
			return err
		}
		return use(h, branch)
	})
}

// treePaths returns the path parameters, as the core takes them.
func (c *call) treePaths() (paths []string) {
	for _, name := range c.texts("path") {
		paths = append(paths, path.Clean("/" + name)[1:])
	}
	return paths
}

func (c *call) answerReverted(r vfscore.Reverted, err error) error {
	result := api.Reverted{Paths: r.Paths, Kept: r.Kept}
	if r.To.Name != "" {
		result.To = new(checkpointOf(r.To))
	}
	return c.answer(result, err)
}

func serveUndo(c *call) error {
	paths, opened := c.treePaths(), false
	err := c.onBranch(func(h Hold, branch string) error {
		opened = true
		return c.answerReverted(h.Workspace.Undo(c.r.Context(), branch, gitrepo.SameIndex, paths...))
	}, func(h Hold) error {
		if opened = true; len(paths) > 0 {
			return api.Errorf(api.CodeInvalid, "in a folder, undo takes back a whole apply: for one file, see 'durafs checkpoints .' and 'durafs fs cat .@NAME PATH'")
		}
		return c.takeBack(h, false)
	})
	if opened || len(paths) > 0 || codeOf(err) != api.CodeNotFound {
		return err
	}
	// The branch's last step may have been its delete.
	if undeleted := c.undelete("", func(api.Ref) any { return api.Reverted{Undeleted: true} }); codeOf(undeleted) != api.CodeNotFound {
		return undeleted
	}
	return err
}

func serveRedo(c *call) error {
	return c.onBranch(func(h Hold, branch string) error {
		return c.answerReverted(h.Workspace.Redo(c.r.Context(), branch, gitrepo.SameIndex))
	}, func(h Hold) error { return c.takeBack(h, true) })
}

func serveRestorePaths(c *call) error {
	snapshot, paths := c.snapshotToRestore(), c.treePaths()
	return c.onBranch(func(h Hold, branch string) error {
		return c.answerReverted(h.Workspace.RestorePaths(c.r.Context(), branch, snapshot, paths))
	}, nil)
}

func serveUndelete(c *call) error {
	as := c.text("as", "")
	return c.undelete(as, func(ref api.Ref) any { return api.Made{Workspace: rawtext.String(ref.String())} })
}

// undelete brings back the route's branch, under another name unless that is empty, and answers with what describe makes of it.
func (c *call) undelete(as string, describe func(api.Ref) any) error {
	ref, err := c.ref()
	if err != nil {
		return err
	}
	return c.holdRef(api.Ref{Name: ref.Name, Path: ref.Path}, false, func(h Hold) error {
		branch := ref.Tree.Branch
		if branch == "" || ref.Tree.Snapshot != "" {
			return api.Missing("branch", "there is no deleted branch %s: only a branch can be brought back, named as WS:BRANCH", ref)
		}
		ref.Tree.Branch = cmp.Or(as, branch)
		return c.answer(describe(ref), h.Workspace.Undelete(branch, ref.Tree.Branch))
	})
}

func serveDeleted(c *call) error {
	return c.read(func(h Hold) error {
		branches, err := h.Workspace.Deleted()
		list := make([]api.DeletedBranch, len(branches))
		for i, b := range branches {
			list[i] = api.DeletedBranch{Name: b.Name, Deleted: b.Deleted.UTC()}
		}
		return answerList(c, list, func(b api.DeletedBranch) string { return b.Name + "\x00" + timeKey(b.Deleted) }, err)
	})
}
