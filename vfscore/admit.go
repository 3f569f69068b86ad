package vfscore

import (
	"errors"
	"io/fs"
	"time"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// What changes count for in the budget of dirty bytes.
const (
	nodeCost  = 1024
	entryCost = 512
	// frees is the cost of an operation that a full disk must still allow.
	frees = 0
)

// minBatch is the dirty bytes, of a dozen deletes, that diskMargin has room for.
const minBatch = 32 << 10

// rowSpread is how many times its cost a row can take in the log: scattered
// changes each rewrite whole pages, of a table and of its indexes.
const rowSpread = 48

// Revisions and inode numbers are reserved on disk before they are used, so
// that none is used twice after a crash.
const reservedNumbers = 1 << 20

// dirtiness describes the changes that are not in the tables.
type dirtiness struct {
	data       int64 // bytes of content in memory
	rows       int64 // the cost of rows changed since the last freeze
	frozenRows int64 // and of those that the running commit has
	rev        int64 // of the last change; an operation that fails makes none
	frozenRev  int64 // the last revision that a commit has taken on
	since      time.Time
	whole      []*content // whole chunks to store ahead
	wrote      bool       // a commit has finished since Open
	awaited    bool       // a writer waits for room
	share      share
}

func (d *dirtiness) bytes() int64 { return d.data + d.rows + d.frozenRows }

// addRows counts changed rows, and starts the committer's clock.
func (w *Workspace) addRows(cost int64) {
	w.dirty.rows += cost
	if w.dirty.since.IsZero() {
		w.dirty.since = time.Now()
		w.wakeCommitter()
	}
}

// admit waits until an operation of some cost may go ahead, or says why it may
// not. It is called with the lock held, and gives it up while it waits.
func (w *Workspace) admit(cost int64) error {
	madeRoom, recounted := false, false
	for {
		err := w.refusal()
		if err != nil {
			return err
		}
		switch dirty := w.dirty.bytes(); {
		case w.closed:
			return fs.ErrClosed
		case w.outOfNumbers():
			err = w.unlocked(w.reserveNumbers)
		case w.failure != nil && (cost != frees || dirty >= 2*w.limits.dirtyBytes):
			err = w.unlocked(w.commitChanges)
		case w.failure == nil && dirty >= w.dirtyLimit():
			w.awaitProgress()
		case w.nearQuota(cost, recounted):
			recounted = true
			err = w.recount(cost)
		case !madeRoom && w.mustCommit():
			// Deletes take space too, until they are committed and swept.
			madeRoom = true
			err = w.unlocked(func() error { return w.makeRoom(cost) })
			if cost == frees {
				err = nil
			}
		case cost == frees, dirty+cost <= w.room():
			return nil
		case madeRoom && cost > w.room():
			err = w.unlocked(func() error { return w.giveWayFor(cost) })
		default:
			madeRoom = true
			err = w.unlocked(func() error { return w.makeRoom(cost) })
		}
		if err != nil {
			return err
		}
	}
}

// mustCommit says that more changes could make a commit too large for the disk. While
// commits fail, deletes are the cure and go ahead.
func (w *Workspace) mustCommit() bool {
	rewritten := min(w.space.Size, rowSpread*(w.dirty.rows+w.dirty.frozenRows))
	return w.failure == nil && w.dirty.bytes() > max(w.room()-rewritten/2, minBatch)
}

// unlocked runs work as the writer, for a caller that holds the lock.
func (w *Workspace) unlocked(work func() error) error {
	w.mu.Unlock()
	defer w.mu.Lock()
	return w.withWriter(work)
}

func (w *Workspace) awaitProgress() {
	progress := w.progress
	w.dirty.awaited = true
	w.wakeCommitter()
	w.mu.Unlock()
	defer w.mu.Lock()
	select {
	case <-progress:
	case <-w.stop:
	}
}

// outOfNumbers says whether the next revision or inode number is past the
// reservation. The caller has the lock.
func (w *Workspace) outOfNumbers() bool {
	return w.rev+1 >= w.committed.NextRev || w.nextIno >= w.committed.NextIno
}

// reserveNumbers commits, which renews the reservation, unless another
// operation did that while this one waited.
func (w *Workspace) reserveNumbers() error {
	w.mu.Lock()
	short := w.outOfNumbers()
	w.mu.Unlock()
	if !short {
		return nil
	}
	err := w.commit(nil)
	if !errors.Is(err, ErrNoSpace) || w.journal.end.Len() == 0 {
		return err
	}
	// Deletes need numbers, and may be what lets the journal's changes fit.
	w.mu.Lock()
	counters := w.reservation(w.committed.Rev)
	w.mu.Unlock()
	if err := w.update(0, func(tx *store.Tx) error { return tx.SetCounters(counters) }); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.committed = counters
	return nil
}

// reservation returns the counters for tables that are at a revision. The caller has the lock.
func (w *Workspace) reservation(rev int64) store.Counters {
	return store.Counters{Rev: rev, NextRev: w.rev + reservedNumbers, NextIno: w.nextIno + reservedNumbers}
}
