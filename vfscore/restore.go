package vfscore

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Restore makes a branch hold exactly what a snapshot does, times included. It
// first keeps the branch's present state as a new snapshot, and returns that
// one's name: restoring it undoes this. All of it happens, or none; when it
// returns it is on disk, and mounts show it. If several snapshots have the name,
// the branch's own comes first, and ":BRANCH@NAME" means another's. The name may also be that of one of its checkpoints.
//
// It is a change like any other, with a new revision. Files that are open stay
// open. For later merges the branch descends from the snapshot alone, so what
// this undid can be merged in again.
func (w *Workspace) Restore(ctx context.Context, branch, snapshot string) (undo string, err error) {
	err = w.rewrite(branch, Ref{Snapshot: snapshot}, func(h *history, t *Tree) error {
		back, err := h.planRestore(ctx, t, snapshot, nil)
		if err != nil {
			return err
		}
		before, err := h.goBack(ctx, t, back)
		if err != nil {
			return err
		}
		_, top, err := h.side(t.ref)
		if err == nil {
			err = h.descendAlone(top, back.frozen)
		}
		if err != nil {
			return err
		}
		undo, err = h.keep(before, "before-restore")
		return err
	})
	return undo, err
}

// RestorePaths is Restore for some paths, each with all that lies under it. One that the snapshot lacks is
// removed. What it brings back gets the present time, and what it replaces is kept as a checkpoint.
func (w *Workspace) RestorePaths(ctx context.Context, branch, snapshot string, paths []string) (result Reverted, err error) {
	if len(paths) == 0 {
		return result, invalid("name the paths to restore")
	}
	err = w.rewrite(branch, Ref{Snapshot: snapshot}, func(h *history, t *Tree) error {
		back, err := h.planRestore(ctx, t, snapshot, paths)
		switch {
		case err != nil:
			return err
		case len(back.nowhere) > 0:
			return atPath(back.nowhere[0], &refined{"it is neither in the branch nor in " + snapshot, fs.ErrNotExist})
		case back.changes == 0:
			return errUnchanged
		}
		before, err := h.goBack(ctx, t, back)
		if err != nil {
			return err
		}
		result.Paths = back.changes
		result.Kept, err = h.checkpoint(before, store.Checkpoint{Cause: causeWith("restore "+snapshot, paths)})
		return err
	})
	if errors.Is(err, errUnchanged) {
		return Reverted{}, nil
	}
	return result, err
}

// wayBack is what takes a branch to an earlier state.
type wayBack struct {
	source, target side
	frozen         store.Layer // the source's
	root           *delta
	whole          bool // it is not just some paths
	// changes counts the paths that differ in more than their times, and nowhere lists those asked for that neither tree has.
	changes int
	nowhere []string
}

// planRestore compares a branch with one of its snapshots or checkpoints: all of it, or some paths.
func (h *history) planRestore(ctx context.Context, t *Tree, snapshot string, paths []string) (back wayBack, err error) {
	row, err := h.snapshotFor(t, snapshot)
	if err != nil {
		return back, err
	}
	if back.source, back.frozen, err = h.sideAt(row.Layer); err != nil {
		return back, err
	}
	if back.target, _, err = h.side(t.ref); err != nil {
		return back, err
	}
	c := newComparison(h.pacer(ctx), back.target, back.source)
	if back.whole = len(paths) == 0; back.whole {
		back.root, err = c.all()
	} else {
		back.root, back.nowhere, err = c.only(h.w.id, paths)
	}
	if err != nil {
		return back, err
	}
	back.changes, err = back.root.dropEqual(c.pace, back.target, back.source)
	return back, err
}

// snapshotFor finds what a name means to a branch: its own snapshot, or else the workspace's. A checkpoint must be its own.
func (h *history) snapshotFor(t *Tree, name string) (store.Ref, error) {
	if name == "" {
		return store.Ref{}, invalid("name the snapshot to restore")
	}
	own := Ref{Branch: t.ref.Branch, Snapshot: name}
	branch, snapshot, qualified := strings.Cut(strings.TrimPrefix(name, ":"), "@")
	if qualified {
		own = Ref{Branch: branch, Snapshot: snapshot}
	}
	row, err := find(h.Reader, own)
	if errors.Is(err, fs.ErrNotExist) && !qualified {
		row, err = find(h.Reader, Ref{Snapshot: name})
	}
	if err != nil || row.Kind != store.KindCheckpoint {
		return row, err
	}
	points, err := h.Checkpoints(t.born, store.End)
	for _, s := range points {
		if s.Name() == row.Name {
			return row, nil
		}
	}
	if err == nil {
		err = invalid(name + " is a checkpoint of another branch: 'durafs checkpoints' lists this one's")
	}
	return row, err
}

// goBack carries out a plan, and returns the branch's state before that, for the caller to keep.
func (h *history) goBack(ctx context.Context, t *Tree, back wayBack) (before store.Ref, err error) {
	if before, err = h.freeze(t.ref, true); err != nil {
		return before, err
	}
	return before, h.apply(ctx, t, back.source, back.root, back.whole)
}

// dropEqual removes the deltas under d that differ in nothing but their revision, as those of an
// earlier restore do. It counts the paths that differ in more than their times, d's own included.
func (d *delta) dropEqual(pace func() error, before, after side) (changes int, err error) {
	kept := d.children[:0]
	for _, child := range d.children {
		below, err := child.dropEqual(pace, before, after)
		if err != nil {
			return 0, err
		}
		if changes += below; below > 0 || !child.sameTimes() {
			kept = append(kept, child)
		}
	}
	d.children = kept
	// What cannot be compared is replaced, so a restore also mends damage.
	if same, err := sameState(before, d.before, after, d.after); !same || err != nil {
		changes++
	}
	return changes, pace()
}

// sameTimes says that a delta whose sides have the same state differs in nothing else either.
func (d *delta) sameTimes() bool {
	return len(d.children) == 0 && d.before.Ino == d.after.Ino && d.before.Mtime == d.after.Mtime && d.before.Atime == d.after.Atime
}
