package vfscore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Reverted is the outcome of going back to an earlier state.
type Reverted struct {
	// To is the checkpoint that an Undo or a Redo went to.
	To Checkpoint
	// Paths counts those that it changed.
	Paths int
	// Kept is the checkpoint of what it replaced.
	Kept string
}

// Undo takes a branch back to its last checkpoint that differs from it in more than times, as
// [Workspace.Restore] would. The next Undo goes back further, and [Workspace.Redo] forward again.
//
// With paths, it takes only those back, to the last checkpoint in which they differ. That is a
// step like any other, which the next Undo undoes. With no such checkpoint it fails with [fs.ErrNotExist].
func (w *Workspace) Undo(ctx context.Context, branch string, paths ...string) (Reverted, error) {
	return w.alongCheckpoints(branch, func(h *history, t *Tree, points []store.Checkpoint) (Reverted, error) {
		for _, to := range points {
			if to.Undone {
				continue
			}
			back, err := h.planRestore(ctx, t, to.Name(), paths)
			if err != nil {
				return Reverted{}, err
			}
			if back.changes > 0 {
				return h.undo(ctx, t, to, back, paths)
			}
		}
		if len(paths) > 0 {
			return Reverted{}, &refined{"there is nothing to undo: no checkpoint of " + t.ref.String() + " differs from it at " + strings.Join(paths, ", "), fs.ErrNotExist}
		}
		return Reverted{}, &refined{"there is nothing to undo: " + t.ref.String() + " has no earlier checkpoint that differs from it", fs.ErrNotExist}
	})
}

func (h *history) undo(ctx context.Context, t *Tree, to store.Checkpoint, back wayBack, paths []string) (Reverted, error) {
	point := store.Checkpoint{Cause: causeWith("undo", paths)}
	if back.whole {
		point.Reached = to.Number
	}
	result, err := h.revert(ctx, t, back, point)
	if result.To = checkpointOf(to); err != nil || !back.whole {
		return result, err
	}
	return result, h.MarkUndone(to.Tree, to.Number)
}

// Redo undoes a branch's last Undo. It fails with [fs.ErrNotExist] if there is none, and with
// [fs.ErrInvalid] if the branch has changed since.
func (w *Workspace) Redo(ctx context.Context, branch string) (Reverted, error) {
	return w.alongCheckpoints(branch, func(h *history, t *Tree, points []store.Checkpoint) (Reverted, error) {
		i := slices.IndexFunc(points, func(s store.Checkpoint) bool { return s.Reached != 0 })
		if i < 0 {
			return Reverted{}, &refined{"there is nothing to redo: " + t.ref.String() + " has no undo that is still in effect", fs.ErrNotExist}
		}
		to := points[i]
		since, err := h.planRestore(ctx, t, store.Checkpoint{Number: to.Reached}.Name(), nil)
		if since.changes > 0 || errors.Is(err, fs.ErrNotExist) {
			err = invalid(fmt.Sprintf("%s has changed since that undo: to drop those changes and have what it undid, restore %s", t.ref, to.Name()))
		}
		if err != nil {
			return Reverted{}, err
		}
		back, err := h.planRestore(ctx, t, to.Name(), nil)
		if err != nil {
			return Reverted{}, err
		}
		result, err := h.revert(ctx, t, back, store.Checkpoint{Cause: "redo"})
		if result.To = checkpointOf(to); err != nil {
			return result, err
		}
		return result, h.MarkRedone(to)
	})
}

// alongCheckpoints changes a branch by way of its checkpoints, which move gets newest first.
func (w *Workspace) alongCheckpoints(branch string, move func(*history, *Tree, []store.Checkpoint) (Reverted, error)) (result Reverted, err error) {
	if !w.store.KeepsPast() {
		return result, invalid(fmt.Sprintf("this workspace has no checkpoints: %v", w.Outdated()))
	}
	err = w.rewrite(branch, Ref{Branch: branch}, func(h *history, t *Tree) error {
		points, err := h.Checkpoints(t.born, store.End)
		if err == nil {
			result, err = move(h, t, points)
		}
		return err
	})
	return result, err
}

// revert carries out a plan, and keeps what that replaces as a checkpoint.
func (h *history) revert(ctx context.Context, t *Tree, back wayBack, point store.Checkpoint) (Reverted, error) {
	before, err := h.goBack(ctx, t, back)
	if err != nil {
		return Reverted{}, err
	}
	kept, err := h.checkpoint(before, point)
	return Reverted{Paths: back.changes, Kept: kept}, err
}

func causeWith(action string, paths []string) string {
	return strings.Join(append([]string{action}, paths...), " ")
}
