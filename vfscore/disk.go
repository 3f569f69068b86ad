package vfscore

import (
	"errors"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// diskMargin is the space that operations which add data leave on the disk, for the
// commits of those which delete it. Deleting a file rewrites a row for each of its
// chunks in one transaction, so a large workspace needs more.
func diskMargin(space store.Space) int64 { return 2<<20 + space.Size/2048 }

func hasRoomForReserve(space store.Space) bool { return space.Disk > 4*diskMargin(space) }

// room returns how many dirty bytes the disk can take. Each is written twice:
// to the log, and from there to the database. The caller has the lock.
func (w *Workspace) room() int64 { return (w.space.Disk - diskMargin(w.space)) / 2 }

// available returns how many more bytes the workspace can hold, in the end.
func (w *Workspace) available() int64 {
	left := w.space.Disk + w.space.Free + w.space.Log - diskMargin(w.space)
	if w.Quota() != 0 {
		left = min(left, w.quotaLeft())
	}
	return max(0, left-w.dirty.bytes())
}

func (w *Workspace) measured() store.Space {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.space
}

// measure refreshes what is known of the disk. The caller is the writer.
func (w *Workspace) measure() {
	w.unmeasured = 0
	space, err := w.store.Space()
	if err != nil {
		w.log.Warn("cannot measure the disk", "path", w.Path(), "error", err)
		return
	}
	if hasRoomForReserve(space) {
		// Without a reserve, only a disk that others fill can stop a delete.
		taken := w.store.TakeReserve()
		space.Disk, space.Spare = space.Disk-taken, space.Spare-taken
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.space = space
}

// checkpoint moves the log into the database. A failure loses nothing, since
// the log stays. The caller is the writer.
func (w *Workspace) checkpoint(truncate bool) {
	if w.measure(); w.measured().Disk < 0 {
		if err := w.store.CutLog(); err != nil {
			w.log.Warn("cannot cut the log", "path", w.Path(), "error", err)
		}
		w.measure()
		truncate = true // which gives back as much as the move takes
	}
	if disk := w.measured().Disk; disk < 0 {
		if disk+w.store.Reserve() < 0 {
			return // it would fail, and use up the space that deletes need
		}
		w.store.ReleaseReserve()
	}
	if err := w.store.Checkpoint(truncate); err != nil {
		w.log.Warn("cannot move the log into the database", "path", w.Path(), "error", err)
	}
	w.measure()
}

// moveLog is a checkpoint that keeps the emptied log for the next commits, unless the disk is short of
// room: other workspaces could then be refused for space that holds nothing. The caller is the writer.
func (w *Workspace) moveLog() { w.checkpoint(!w.roomy(0)) }

// makeRoom commits, and then frees disk space for cost more bytes. The caller is
// the writer.
func (w *Workspace) makeRoom(cost int64) error {
	if err := w.commitChanges(); err != nil {
		return err
	}
	_, err := w.giveBack(cost)
	return err
}

// giveWayFor is makeRoom at the price of some of the past, and fails if none is left. The caller is the writer.
func (w *Workspace) giveWayFor(cost int64) error {
	if space := w.measured(); cost > space.Disk+space.Size || !w.giveWay() {
		return ErrNoSpace
	}
	return w.makeRoom(cost)
}

// giveBack gives the disk what the workspace does not need, until there is room
// for cost more bytes, and says whether it freed any. The caller is the writer.
func (w *Workspace) giveBack(cost int64) (freed bool, err error) {
	before := w.measured().Size
	w.checkpoint(true)
	for !w.roomy(cost) {
		step := w.sweep
		if w.needsFolds(cost) {
			step = w.reclaim
		}
		more, err := step(nil)
		if err == nil && !more {
			more, err = w.shrink()
		}
		if err != nil && !errors.Is(err, ErrNoSpace) {
			return false, err
		}
		w.checkpoint(true)
		if !more {
			break
		}
	}
	return w.measured().Size < before, nil
}

// foldBelow is how much room, beyond its own cost, spares an operation the wait for folds.
const foldBelow = 4 << 20

// needsFolds says whether an operation must wait for layers to be folded, which can take
// minutes on a full disk. One that frees space never does.
func (w *Workspace) needsFolds(cost int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return cost != frees && w.room()-foldBelow < cost
}

// roomy says that the disk has room for cost more bytes, and for the largest commit.
func (w *Workspace) roomy(cost int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.room() >= max(cost, w.limits.dirtyBytes)
}

// Usage describes a tree and the space that it has, as df shows it.
type Usage struct {
	// Nodes and LogicalBytes count the tree's nodes and the sizes of its files.
	Nodes, LogicalBytes int64
	// Used is what the whole workspace takes on the disk, in bytes.
	Used int64
	// Available is how many more bytes its disk and its quota have room for.
	Available int64
}

// Usage measures the tree and its disk.
func (t *Tree) Usage() (Usage, error) {
	select {
	case t.w.writing <- struct{}{}:
		if t.w.Quota() != 0 && t.w.store.Damage() == nil && t.w.commitJournal() == nil {
			t.w.sweepAWhile() // a change that needed the room would get it
		}
		t.w.measure()
		t.w.unlockWriter()
	default: // the writer keeps the figures fresh as it goes
	}
	return inspect(t, RootIno, func(*node) (Usage, error) {
		return Usage{t.totals.Nodes, t.totals.Bytes, t.w.space.Size - t.w.space.Free + t.w.dirty.bytes(), t.w.available()}, nil
	})
}
