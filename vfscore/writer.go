package vfscore

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// lockWriter waits for the writer, unless the workspace closes first.
func (w *Workspace) lockWriter() error {
	_, err := w.lockWriterBefore(nil)
	return err
}

// lockWriterBefore is lockWriter, but gives up when a channel is closed.
func (w *Workspace) lockWriterBefore(enough <-chan struct{}) (locked bool, err error) {
	w.queued.Add(1)
	defer w.queued.Add(-1)
	select {
	case w.writing <- struct{}{}:
		return true, nil
	case <-enough:
		return false, nil
	case <-w.stop:
		return false, fs.ErrClosed
	}
}

func (w *Workspace) unlockWriter() { <-w.writing }

// withWriter runs work as the one writer.
func (w *Workspace) withWriter(work func() error) error {
	if err := w.lockWriter(); err != nil {
		return err
	}
	defer w.unlockWriter()
	return work()
}

// lockWriterBeside takes the writer at a moment when no draft is in the way.
func (w *Workspace) lockWriterBeside(inTheWay func(*draft) bool) error {
	for {
		if err := w.lockWriter(); err != nil {
			return err
		}
		d := w.draft
		if d == nil || !inTheWay(d) {
			return nil
		}
		w.unlockWriter()
		<-d.done
	}
}

// anyBranch stands, for withBranches, for a branch that is not known yet.
func anyBranch() Ref { return Ref{Branch: "*"} }

// withBranches is withWriter, for work that freezes, changes or deletes some refs.
func (w *Workspace) withBranches(refs []Ref, work func() error) error {
	err := w.lockWriterBeside(func(d *draft) bool {
		return slices.ContainsFunc(refs, func(ref Ref) bool { return ref.normal() == d.branch || ref == anyBranch() })
	})
	if err != nil {
		return err
	}
	defer w.unlockWriter()
	return work()
}

// shortLog is the length at which a log of small commits is moved and reused.
const shortLog = 3 << 20

// update runs a transaction as the writer. On a full disk it frees what it
// can, and runs it once more. The reserve is not spent on one that adds many
// pages of data.
func (w *Workspace) update(pages int64, write func(*store.Tx) error) error {
	change := func(tx *store.Tx) error {
		defer func() { pages = max(pages, tx.Pages()) }() // an Edit cannot tell beforehand
		return write(tx)
	}
	// The committer sees to a long log between transactions, if it gets a turn.
	// Small commits keep it short: they rewrite the same few pages, so moving it is
	// cheap, and flushing a part that is reused takes half as long as growing it.
	space := w.measured()
	tooLong := space.Log >= 2*store.LogLimit
	cheapToMove := pages == 0 && space.Backlog >= shortLog && space.Backlog < 3*shortLog
	// A longer log could take the room that the database needs to grow, and could then never be moved.
	crowded := space.Disk < space.Spare && !hasRoomForReserve(space)
	if crowded {
		w.checkpoint(false)
	} else if tooLong || cheapToMove {
		w.moveLog()
	}
	w.rested = false
	err := w.store.Update(change)
	if errors.Is(err, ErrNoSpace) {
		w.checkpoint(false)
		if pages <= 16 {
			w.store.ReleaseReserve()
		}
		if err = w.store.Update(change); errors.Is(err, ErrNoSpace) {
			w.checkpoint(true) // the failed try leaves a long log
		}
	}
	// Measuring would be a fifth of a small commit's work, and a few of those
	// make no difference to a disk that has plenty of room.
	w.unmeasured += 1 + pages
	if err != nil || w.Quota() != 0 || w.unmeasured > 32 || w.measured().Disk < 16*w.limits.dirtyBytes {
		w.measure()
	}
	w.limitPageCache()
	return err
}
