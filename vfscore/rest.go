package vfscore

import (
	"time"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Created says that Open made the workspace.
func (w *Workspace) Created() bool { return w.store.Created() }

// Modified returns when the workspace was last changed, to the millisecond.
// Reading it, upkeep and closing do not count. Close makes that the modification time of its file, from where the next Open takes it.
func (w *Workspace) Modified() time.Time { return w.store.Modified() }

// Rest is for a workspace that stays open with no use in sight. It writes what Close would, so that the file
// is whole by itself, and frees SQLite's caches. If that fails nothing is lost, and Close tries again.
// It must not run beside a change.
func (w *Workspace) Rest() {
	_ = w.withWriter(func() error {
		if w.store.Damage() == nil && w.draft == nil && w.commitChanges() == nil {
			w.settle()
			if w.store.HasLog() {
				w.checkpoint(true)
			}
			w.rested = !w.dirty.wrote
		}
		w.restPageCache()
		w.store.RestReaders()
		return nil
	})
}

// settle gives back what writing has set aside. Only room and numbers are at stake. The caller is the writer.
func (w *Workspace) settle() {
	_ = w.dropJournal(0)
	if w.dirty.wrote {
		w.sweepAWhile()
		w.returnNumbers()
	}
	_ = w.store.Mend() // reads go on mending what this cannot store
}

// returnNumbers ends the reservation of revisions and inode numbers. The next change makes another.
func (w *Workspace) returnNumbers() {
	w.mu.Lock()
	exact := store.Counters{Rev: w.committed.Rev, NextRev: w.rev + 1, NextIno: w.nextIno}
	w.committed = exact // even after a failure, the disk may have it
	w.mu.Unlock()
	err := w.store.Update(func(tx *store.Tx) error { return tx.SetCounters(exact) })
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dirty.wrote = err != nil
}

// sweepAWhile frees unused blobs, such as those of an upload that failed, for a caller who cannot
// wait for a tidy-up. It leaves to that what is past a few hundred MiB. The caller is the writer.
func (w *Workspace) sweepAWhile() {
	const steps = 8
	for range steps {
		if more, _ := w.sweep(nil); !more {
			return
		}
	}
}
