package vfscore

import (
	"errors"
	"strings"
	"time"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Checkpoint is a state of a branch that is kept for a while, so that what came next can be undone.
type Checkpoint struct {
	// Name selects its files, as the Snapshot of a [Ref] does. It is an underscore and a number.
	Name    string
	Created time.Time
	// Cause says what was about to happen.
	Cause string
	// Undone says that [Workspace.Undo] has gone back past it.
	Undone bool
}

// maxCause is the length to which a checkpoint's cause is cut.
const maxCause = 200

func shortCause(cause string) string {
	if len(cause) <= maxCause {
		return cause
	}
	return strings.ToValidUTF8(cause[:maxCause], "") + "…"
}

func checkpointOf(s store.Checkpoint) Checkpoint {
	return Checkpoint{Name: s.Name(), Created: time.Unix(0, s.Created), Cause: s.Cause, Undone: s.Undone}
}

// Checkpoint keeps a branch as it is now, for [Workspace.Undo]. If the branch has not changed
// since its last checkpoint, that one gets the new cause instead.
//
// A branch keeps its newest 100 checkpoints, and of the older ones the first of each hour. None
// is kept for more than seven days, and the oldest go sooner if a change needs their space.
// A workspace that has no space left, or is [Workspace.Outdated], takes none.
func (w *Workspace) Checkpoint(branch, cause string) error {
	_, err := w.checkpointWith(Ref{Branch: branch}, func(*history) (store.Checkpoint, error) { return store.Checkpoint{Cause: cause}, nil })
	return err
}

// CheckpointForMerge is Checkpoint before a [Workspace.Merge] from a tree. After an Undo, that tree can be merged again.
func (w *Workspace) CheckpointForMerge(branch, cause string, from Ref) error {
	_, err := w.checkpointWith(Ref{Branch: branch}, func(h *history) (store.Checkpoint, error) {
		source, err := find(h.Reader, from)
		return store.Checkpoint{Cause: cause, Source: source.Born}, err
	})
	return err
}

// StageAtCheckpoint is [Tree.Stage] and [Workspace.Checkpoint] for the price of one transaction.
// change returns the cause.
func (t *Tree) StageAtCheckpoint(branch string, change func(*Edit) (cause string, err error)) error {
	var cause string
	stage := func(e *Edit) (err error) {
		cause, err = change(e)
		return err
	}
	if err := t.w.track(); err != nil {
		return err
	}
	taken, err := t.w.checkpointWith(Ref{Branch: branch}, func(h *history) (point store.Checkpoint, err error) {
		if d := t.w.draft; d != nil && d.branch == t.ref && d.readsNotes {
			return point, errNotesInUse
		}
		e := t.w.newEdit(h.Tx)
		if e.pathReader, err = t.read(h.Reader); err != nil {
			return point, err
		}
		err = t.w.runMetered(e, stage)
		return store.Checkpoint{Cause: cause}, err
	})
	switch {
	case errors.Is(err, errNotesInUse):
		if err := t.Stage(stage); err != nil {
			return err
		}
		return t.w.Checkpoint(branch, cause)
	case err == nil && !taken:
		return t.Stage(stage)
	}
	return rethrow(err)
}

var errNotesInUse = errors.New("a draft reads the notes")

// checkpointWith takes a checkpoint after other work in the same transaction, or else does neither.
func (w *Workspace) checkpointWith(branch Ref, first func(*history) (store.Checkpoint, error)) (taken bool, err error) {
	err = w.withBranches([]Ref{branch}, func() error {
		taken, err = w.ifRoom(func(h *history) error {
			point, err := first(h)
			if err != nil {
				return err
			}
			frozen, err := h.freeze(branch, true)
			if err != nil {
				return err
			}
			_, err = h.checkpoint(frozen, point)
			return err
		})
		return err
	})
	return taken, err
}

// ifRoom is changeHistory for a change that keeps something of the past. That is not
// worth making room for, so it says whether it was done.
func (w *Workspace) ifRoom(change func(*history) error) (done bool, err error) {
	w.mu.Lock()
	short := w.marginSpent() != nil || w.failure != nil
	w.mu.Unlock()
	if err := w.refusal(); err != nil || short || !w.store.KeepsPast() {
		return false, err
	}
	err = w.commitHistory(change)
	if isAny(err, errPastQuota, errNoRoom, ErrNoSpace) {
		return false, nil
	}
	return err == nil, err
}

// checkpoint keeps a state of a branch that freeze has returned, and returns its name. In a
// format without checkpoints, that is a snapshot's.
func (h *history) checkpoint(frozen store.Ref, point store.Checkpoint) (name string, err error) {
	if !h.w.store.KeepsPast() {
		return h.keep(frozen, "before-change")
	}
	point.Tree, point.Created, point.Cause = frozen.Born, h.w.limits.now().UnixNano(), shortCause(point.Cause)
	if point.Number, err = h.sameCheckpoint(frozen); err != nil {
		return "", err
	}
	if point.Number == 0 {
		if point.Number, err = h.NewCheckpoint(); err != nil {
			return "", err
		}
		h.effects = append(h.effects, h.w.countCheckpoint)
	}
	ref := point.Ref(frozen.Layer, frozen.Kind+" "+frozen.Name)
	ref.Horizon = h.rev
	return point.Name(), errors.Join(h.PutCheckpoint(point), h.PutRef(ref))
}

// sameCheckpoint returns the number of a branch's last checkpoint if no row has been written since, or else 0.
// An apply may have given the branch a new ancestor meanwhile, so that checkpoint is to move to the frozen layer.
func (h *history) sameCheckpoint(frozen store.Ref) (number int64, err error) {
	points, err := h.Checkpoints(frozen.Born, 1)
	if err != nil || len(points) == 0 {
		return 0, err
	}
	ref := Ref{Snapshot: points[0].Name()}
	old, err := findView(h.Reader, ref)
	if err != nil {
		return 0, err
	}
	now, err := h.View(frozen.Layer)
	if err != nil {
		return 0, err
	}
	if changed, err := h.MayDiffer(old, now); changed || err != nil {
		return 0, err
	}
	if old.Top() != now.Top() {
		h.w.store.OutdateFoldPlan()
		h.effects = append(h.effects, func() {
			if t := h.w.trees[ref]; t != nil {
				t.view = now
			}
		})
	}
	return points[0].Number, nil
}

// Checkpoints lists those of a branch, newest first.
func (w *Workspace) Checkpoints(branch string) (list []Checkpoint, err error) {
	err = w.readStore(func(r store.Reader) error {
		row, err := find(r, Ref{Branch: branch})
		if err != nil || !w.store.KeepsPast() {
			return err
		}
		points, err := r.Checkpoints(row.Born, store.End)
		for _, s := range points {
			list = append(list, checkpointOf(s))
		}
		return err
	})
	return list, err
}

// CountCheckpoints counts those of all branches.
func (w *Workspace) CountCheckpoints() (count int, err error) {
	err = w.withWriter(func() error {
		points, _, err := w.store.Past()
		count = len(points)
		return err
	})
	return count, err
}
