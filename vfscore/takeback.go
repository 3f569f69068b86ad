package vfscore

import (
	"context"
	"errors"
	"slices"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// TakeBack undoes a branch's last [Workspace.Apply] alone, and keeps what has changed since. With redo, it
// undoes its own last undo instead. If there is none, it fails with [fs.ErrNotExist].
//
// It works as Apply does. Base is the branch right after that step, From is the branch before it, and Into is
// the branch now. The state after a step is that of the next checkpoint, so take one before anything else changes the branch.
func (w *Workspace) TakeBack(ctx context.Context, branch string, redo bool, plan func(*ThreeWay) (*Plan, error)) (result Reverted, err error) {
	target := Ref{Branch: branch}
	if err := w.track(); err != nil {
		return result, err
	}
	for try := 1; ; try++ {
		b := takingBack{redo: redo}
		if err := w.catchUp(); err != nil {
			return result, err
		}
		err := w.readStore(func(r store.Reader) error { return b.plan(w, r, target, plan) })
		if result.To = checkpointOf(b.step); err != nil || b.Plan == nil {
			return result, err
		}
		err = w.rewrite(branch, anyBranch(), func(h *history, t *Tree) (err error) {
			result.Kept, err = b.write(&undoing{history: h, ctx: ctx, tree: t})
			return err
		})
		if !errors.Is(err, ErrMoved) || try == applyTries {
			return result, rethrow(err)
		}
	}
}

type takingBack struct {
	*ThreeWay
	*Plan
	redo bool
	step store.Checkpoint // the one before the step to take back
}

// find returns the checkpoints before and after the step. The second is zero if none has been taken since.
func (b *takingBack) find(r store.Reader, branch store.Ref) (before, after store.Checkpoint, err error) {
	// Among older ones, the next may have expired.
	points, err := r.Checkpoints(branch.Born, keptCheckpoints)
	i := slices.IndexFunc(points, func(p store.Checkpoint) bool {
		return p.Source != 0 && (b.redo && p.Reached != 0 || !b.redo && !p.Undone)
	})
	switch {
	case err != nil:
		return before, after, err
	case i < 0 && b.redo:
		return before, after, &absent{"checkpoint", "there is nothing to redo: no undo is still in effect"}
	case i < 0:
		return before, after, &absent{"checkpoint", "there is nothing to undo: no apply is still in effect, or its checkpoint has expired"}
	case i > 0:
		after = points[i-1]
	}
	return points[i], after, nil
}

func (b *takingBack) plan(w *Workspace, r store.Reader, target Ref, plan func(*ThreeWay) (*Plan, error)) error {
	row, err := find(r, target)
	if err != nil || !w.store.KeepsPast() {
		return errors.Join(err, w.Outdated())
	}
	var after store.Checkpoint
	if b.step, after, err = b.find(r, row); err != nil {
		return err
	}
	refs := []Ref{target, {Snapshot: b.step.Name()}, target}
	if after.Number != 0 {
		refs[0] = Ref{Snapshot: after.Name()}
	}
	sides := make([]side, len(refs))
	for i, ref := range refs {
		sides[i].Reader = r
		if sides[i].view, err = findView(r, ref); err != nil {
			return err
		}
	}
	b.ThreeWay = &ThreeWay{from: newPathReader(sides[1], w.id), into: remember(newPathReader(sides[2], w.id), row.Born)}
	return b.read(sides[:1], func(c *ThreeWay) (err error) {
		b.Plan, err = plan(c)
		return err
	})
}

func (b *takingBack) write(u *undoing) (checkpoint string, err error) {
	before, err := u.freeze(u.tree.ref, true)
	if err != nil {
		return "", err
	}
	if step, _, err := b.find(u.Reader, before); err != nil || step != b.step {
		return "", errors.Join(err, ErrMoved)
	}
	target, _, err := u.side(u.tree.ref)
	if err == nil {
		err = b.verifyInto(target)
	}
	if err != nil {
		return "", err
	}
	_, state, err := u.side(Ref{Snapshot: b.step.Name()})
	if err != nil {
		return "", err
	}
	if _, err := u.edit(u.tree, b.Change); err != nil {
		return "", err
	}
	if err := u.lastStep(); err != nil {
		return "", err
	}
	kept, done := store.Checkpoint{Cause: b.step.Cause, Source: b.step.Source}, b.step
	if done.Undone, done.Reached = true, 0; !b.redo {
		kept.Undone, kept.Reached = true, b.step.Number
	}
	if err := errors.Join(u.mendAncestry(b.step.Source, state), u.PutCheckpoint(done)); err != nil {
		return "", err
	}
	return u.checkpoint(before, kept)
}
