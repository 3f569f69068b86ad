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

// Alike says whether two trees have the same at a path for all that their user cares, though its bytes differ.
// It is asked only when few paths differ. A nil one says no.
type Alike func(path string, a, b Paths) (bool, error)

// Undo takes a branch back to its last checkpoint that differs from it in more than times. The next Undo
// goes back further, and [Workspace.Redo] forward again. With no such checkpoint it fails with [fs.ErrNotExist].
//
// Unlike a Restore it is a change like any other for later merges, so that no branch which was forked
// meanwhile brings back what it undid. But if that was an Apply or a Merge, the same can be done again.
//
// With paths, it takes only those back. That is a step like any other, which an Undo without paths undoes.
func (w *Workspace) Undo(ctx context.Context, branch string, alike Alike, paths ...string) (Reverted, error) {
	return w.travel(ctx, branch, alike, func(u *undoing) (Reverted, error) {
		kept := store.Checkpoint{Cause: causeWith("undo", paths)}
		below, err := u.reachedBy(kept.Cause, paths)
		if err != nil {
			return Reverted{}, err
		}
		for _, to := range u.points {
			if to.Undone || to.Number >= below {
				continue
			}
			back, differs, err := u.plan(to.Number, paths)
			if err != nil {
				return Reverted{}, err
			}
			if !differs {
				continue
			}
			kept.Reached, kept.Undone = to.Number, back.whole
			result, err := u.goTo(to, back, kept)
			if err != nil || !back.whole {
				return result, err
			}
			return result, u.MarkUndone(to.Tree, to.Number)
		}
		where := ""
		if len(paths) > 0 {
			where = " at " + strings.Join(paths, ", ")
		}
		return Reverted{}, &absent{"checkpoint", "there is nothing to undo: " + u.tree.ref.String() + " has no earlier checkpoint that differs from it" + where}
	})
}

// Redo undoes a branch's last Undo. It fails with [fs.ErrNotExist] if there is none, and with
// [fs.ErrInvalid] if the branch has changed since.
func (w *Workspace) Redo(ctx context.Context, branch string, alike Alike) (Reverted, error) {
	return w.travel(ctx, branch, alike, func(u *undoing) (Reverted, error) {
		i := slices.IndexFunc(u.points, func(p store.Checkpoint) bool { return p.Undone && p.Reached != 0 })
		if i < 0 {
			return Reverted{}, &absent{"checkpoint", "there is nothing to redo: " + u.tree.ref.String() + " has no undo that is still in effect"}
		}
		to := u.points[i]
		_, changed, err := u.plan(to.Reached, nil)
		if changed || errors.Is(err, fs.ErrNotExist) {
			err = invalid(fmt.Sprintf("%s has changed since that undo: to drop those changes and have what it undid, restore %s", u.tree.ref, to.Name()))
		}
		if err != nil {
			return Reverted{}, err
		}
		back, _, err := u.plan(to.Number, nil)
		if err != nil {
			return Reverted{}, err
		}
		again := u.points[slices.IndexFunc(u.points, func(p store.Checkpoint) bool { return p.Number == to.Reached })]
		result, err := u.goTo(to, back, store.Checkpoint{Cause: again.Cause})
		if err != nil {
			return result, err
		}
		return result, u.MarkRedone(to)
	})
}

// undoing is a change of a branch by way of its checkpoints.
type undoing struct {
	*history
	ctx    context.Context
	tree   *Tree
	points []store.Checkpoint // newest first
	alike  Alike
}

func (w *Workspace) travel(ctx context.Context, branch string, alike Alike, move func(*undoing) (Reverted, error)) (result Reverted, err error) {
	if !w.store.KeepsPast() {
		return result, invalid(fmt.Sprintf("this workspace has no checkpoints: %v", w.Outdated()))
	}
	err = w.rewrite(branch, anyBranch(), func(h *history, t *Tree) error {
		points, err := h.Checkpoints(t.born, store.End)
		if err == nil {
			result, err = move(&undoing{h, ctx, t, points, alike})
		}
		return err
	})
	return result, err
}

// reachedBy returns the checkpoint to which the last undo of the same paths went, if they are still as that has them.
func (u *undoing) reachedBy(cause string, paths []string) (number int64, err error) {
	i := slices.IndexFunc(u.points, func(p store.Checkpoint) bool { return !p.Undone && p.Reached != 0 && p.Cause == shortCause(cause) })
	if i < 0 {
		return store.End, nil
	}
	_, changed, err := u.plan(u.points[i].Reached, paths)
	if changed || errors.Is(err, fs.ErrNotExist) {
		return store.End, nil
	}
	return u.points[i].Reached, err
}

// maxAlike is how many paths may differ for Alike to be asked about them.
const maxAlike = 100

// plan compares the branch with a checkpoint, and says whether they differ in anything that counts.
func (u *undoing) plan(number int64, paths []string) (back wayBack, differs bool, err error) {
	back, err = u.planRestore(u.ctx, u.tree, store.Checkpoint{Number: number}.Name(), paths)
	if err != nil || back.changes == 0 || back.changes > maxAlike || u.alike == nil {
		return back, back.changes > 0, err
	}
	now, then := newPathReader(back.target, u.w.id), newPathReader(back.source, u.w.id)
	var d differ
	d.removed = map[int64][]*pathDelta{}
	d.flatten(nil, "/", back.root)
	for _, p := range d.paths {
		same, err := sameState(back.target, p.before, back.source, p.after)
		if !same && err == nil {
			same, err = u.alike(p.path[1:], now, then)
		}
		if !same || err != nil {
			return back, true, unlessDamaged(err) // which going back may mend
		}
	}
	return back, false, nil
}

func unlessDamaged(err error) error {
	if errors.Is(err, ErrDamaged) {
		return nil
	}
	return err
}

// goTo carries out a plan, and keeps what that replaces as a checkpoint.
func (u *undoing) goTo(to store.Checkpoint, back wayBack, kept store.Checkpoint) (Reverted, error) {
	before, err := u.goBack(u.ctx, u.tree, back)
	if err == nil && back.whole {
		kept.Source = to.Source
		err = u.mendAncestry(to.Source, back.frozen)
	}
	if err != nil {
		return Reverted{}, err
	}
	name, err := u.checkpoint(before, kept)
	return Reverted{To: checkpointOf(to), Paths: back.changes, Kept: name}, err
}

// mendAncestry follows a branch's return to a state. If that is across an apply or a merge, source is the Born of what it was from.
func (u *undoing) mendAncestry(source int64, state store.Layer) error {
	_, top, err := u.side(u.tree.ref)
	if err != nil {
		return err
	}
	other, found, err := u.RefByBorn(source)
	switch {
	case err != nil:
		return err
	case found && other.Kind == store.KindSnapshot: // which takes no new ancestor
		return u.descendAlone(top, state)
	case found:
		if top, err = u.resetBase(top, other.Layer, state); err != nil {
			return err
		}
	}
	return u.descend(top, state) // from which a restore may have parted it
}

// resetBase gives a branch and another the base that the other has with an earlier state of it. An ancestor
// cannot be taken away from one pair alone, so they get a newer one, which has the files of the old.
// It returns the branch's top layer, for the caller to store.
func (u *undoing) resetBase(top store.Layer, otherID store.LayerID, state store.Layer) (store.Layer, error) {
	other, err := u.Layer(otherID)
	if err != nil {
		return top, err
	}
	then, thenErr := u.MergeBases(state, other)
	now, err := u.MergeBases(top, other)
	if err = errors.Join(thenErr, err); err != nil || len(then) == 0 || sameLayers(then, now) {
		return top, err
	}
	base, err := u.openBase(slices.Concat(then, now), u.rev)
	if err != nil {
		return top, err
	}
	base.Frozen = u.rev
	if err := errors.Join(u.PutLayer(base), u.descend(other, base)); err != nil {
		return top, err
	}
	top.Ancestry, err = u.Inherit(top, base)
	return top, err
}

func causeWith(action string, paths []string) string {
	return strings.Join(append([]string{action}, paths...), " ")
}
