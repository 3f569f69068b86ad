package vfscore

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Sync returns when every change made so far is on disk. Callers that wait
// together share one flush. If it fails, the changes stay in memory and are
// tried again; until then, operations that add data fail too.
func (w *Workspace) Sync() error {
	return w.reach(w.durable, func() error {
		if w.record() {
			return nil
		}
		return w.commit(nil)
	})
}

// catchUp is Sync for whoever goes on to read the tables: the journal will not do.
func (w *Workspace) catchUp() error {
	return w.reach(func() int64 { return w.committed.Rev }, func() error { return w.commit(nil) })
}

// reach returns when a revision, which the lock guards, has come to that of the last change
// so far. It runs write as the writer, unless another's transaction gets there first.
func (w *Workspace) reach(rev func() int64, write func() error) error {
	w.mu.Lock()
	goal := w.dirty.rev
	reached := func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return rev() >= goal
	}
	for rev() < goal {
		progress := w.progress
		w.mu.Unlock()
		writer, err := w.lockWriterBefore(progress)
		if err != nil {
			return nil //nolint:nilerr // closing put everything on disk
		}
		if writer {
			defer w.unlockWriter()
			if reached() {
				return nil
			}
			if err := write(); !reached() { // a commit that fails may still leave a record
				return err
			}
			return nil
		}
		w.mu.Lock()
	}
	defer w.mu.Unlock()
	if w.closed {
		return fs.ErrClosed
	}
	return nil
}

// Failure returns the error of the last commit, or nil if that succeeded.
func (w *Workspace) Failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failure
}

// commitJournal commits, as the writer, if the tables lack what Sync has acknowledged.
func (w *Workspace) commitJournal() error {
	if w.journal.end.Len() == 0 {
		return nil
	}
	return w.commit(nil)
}

// commitChanges commits, as the writer, if anything has changed.
func (w *Workspace) commitChanges() error {
	w.mu.Lock()
	needed := w.dirty.rev > w.committed.Rev
	if !needed {
		w.failure = nil // nothing waits on whatever failed
	}
	w.mu.Unlock()
	if !needed {
		return nil
	}
	return w.commit(nil)
}

// A rider is more work for a commit's transaction, after the changes. The
// function that it returns runs under the lock once that is on disk.
type rider func(*store.Tx) (apply func(), err error)

// commit writes all changes in one transaction. The caller is the writer.
func (w *Workspace) commit(ride rider) error {
	err := w.tryCommit(ride)
	for tried := false; errors.Is(err, ErrNoSpace) && (!tried || w.giveWay()); tried = true {
		_ = w.freeAhead() // the commit's error stands for both
		if freed, _ := w.giveBack(w.limits.dirtyBytes); freed {
			err = w.tryCommit(ride)
		}
	}
	return err
}

// tryCommit lets operations go on meanwhile. Everything stays in memory until the
// store has it, so a failure needs no undoing.
func (w *Workspace) tryCommit(ride rider) error {
	w.mu.Lock()
	b := w.freeze()
	w.mu.Unlock()

	var apply func()
	var riderErr error
	pages := b.pages()
	err := w.update(pages, func(tx *store.Tx) error {
		sweep := func() error {
			_, err := tx.Sweep(w.affordableRows(), sweepPages+2*(max(pages, tx.Pages())+int64(len(b.unstored))), w.pins.has)
			return err
		}
		if ride == nil {
			// What earlier commits superseded goes first, and its pages are reused. A commit
			// that only reserves numbers has no use for them, and the first change waits for it.
			if len(b.trees) > 0 {
				if err := sweep(); err != nil {
					return err
				}
			}
			b.pinned = w.pins.has
			return b.write(tx)
		}
		if err := b.write(tx); err != nil {
			return err
		}
		// An Edit may name such a blob. Were that gone, the Edit would fail, undo the sweep, and find it again.
		if apply, riderErr = ride(tx); riderErr != nil {
			return riderErr
		}
		return sweep()
	})

	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		w.thaw(b)
		if riderErr != nil {
			w.report(w.failure)
			return riderErr
		}
		w.report(fmt.Errorf("commit to %s: %w", w.Path(), err))
		return w.failure
	}
	w.retire(b)
	b.noticeChanges()
	if apply != nil {
		apply()
	}
	w.report(nil)
	return nil
}

// report records how a transaction ended, and wakes those who wait for one.
func (w *Workspace) report(failure error) {
	switch {
	case failure != nil && w.failure == nil:
		w.log.Error("changes are kept in memory for another try", "error", failure)
	case failure == nil && w.failure != nil:
		w.log.Info("commits work again", "path", w.Path())
	}
	w.failure, w.dirty.awaited = failure, false
	w.announce()
	w.wakeCommitter()
}

// announce wakes those who wait for a transaction.
func (w *Workspace) announce() {
	if rev := w.durable(); rev > w.announced {
		w.announced = rev
		w.store.Touch()
	}
	close(w.progress)
	w.progress = make(chan struct{})
}
