package vfscore

import (
	"context"
	"errors"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// sweepPages is how many pages of blobs one transaction frees, beyond those that
// it needs for itself.
const sweepPages = 2048

// affordableRows returns how many rows a transaction of upkeep may change. Each
// can put pages of its own into the log, so a fuller disk means a smaller step.
func (w *Workspace) affordableRows() int64 { return max(16, w.measured().Spare/store.PageSize/8) }

// Collected is the outcome of GC.
type Collected struct {
	// Blobs counts the unused blobs that were deleted.
	Blobs int64
	// The size of the workspace's file with its log, before and after.
	FileBytesBefore, FileBytesAfter int64
}

// GC frees all unused layers and blobs now, and shrinks the file by the space that is free
// in it. Without GC, the blobs go within seconds and the space is reused. Other
// work goes on meanwhile. It also stores the pages in which reads have mended a bit.
//
// Deleted branches can then no longer be brought back. Checkpoints stay until they expire.
func (w *Workspace) GC(ctx context.Context) (Collected, error) {
	result := Collected{FileBytesBefore: w.store.FileBytes()}
	// On a full disk, collecting may be what lets the commit fit.
	if err := w.catchUp(); err != nil && !errors.Is(err, ErrNoSpace) {
		return result, err
	}
	if err := w.withWriter(func() error { return w.dropJournal(0) }); err != nil {
		return result, err
	}
	if err := w.withWriter(w.emptyTrash); err != nil {
		return result, err
	}
	if err := w.collect(ctx, func() (bool, error) { return w.reclaim(&result.Blobs) }); err != nil {
		return result, err
	}
	if err := w.collect(ctx, w.shrink); err != nil {
		return result, err
	}
	if err := w.collect(ctx, func() (bool, error) { return false, w.store.Mend() }); err != nil {
		return result, err
	}
	result.FileBytesAfter = w.store.FileBytes()
	return result, w.catchUp()
}

// collect repeats a step as the writer until it has no more to do. Others get a turn in between.
func (w *Workspace) collect(ctx context.Context, step func() (more bool, err error)) error {
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := w.lockWriter(); err != nil {
			return err
		}
		more, err := step()
		w.checkpoint(true)
		w.unlockWriter()
		if err != nil || !more {
			return err
		}
	}
}

// worthShrinking is the free space in the file that makes a fold's steps on a full disk longer.
const worthShrinking = 2 << 20

// reclaim takes a step of sweeping, or else of folding, which leaves more to sweep. On a
// full disk it shrinks the file first, since a fold's steps are as long as the disk allows.
func (w *Workspace) reclaim(blobs *int64) (more bool, err error) {
	if more, err = w.sweep(blobs); more || err != nil {
		return more, err
	}
	if err := w.dropJournal(1); err != nil { // the first slot lies in a page that stays
		return false, err
	}
	if space := w.measured(); w.affordableRows() < w.limits.foldRows && space.Free >= worthShrinking {
		if _, err := w.shrink(); err == nil && w.measured().Free < space.Free {
			return true, nil
		}
	}
	return w.fold()
}

// sweep frees some unused blobs, adds their number to count, and says whether
// there may be more. The caller is the writer.
func (w *Workspace) sweep(count *int64) (more bool, err error) {
	if found, err := w.store.HasLoose(w.pins.has); err != nil || !found {
		return false, err
	}
	var swept store.Swept
	err = w.update(0, func(tx *store.Tx) (err error) {
		swept, err = tx.Sweep(w.affordableRows(), sweepPages, w.pins.has)
		return err
	})
	if err != nil {
		return false, err
	}
	if count != nil {
		*count += swept.Blobs
	}
	return swept.More, nil
}

// shrink cuts some free pages off the file, and says whether there are more.
// The pages that it moves pass through the log, so a fuller disk means a
// smaller step. The caller is the writer.
func (w *Workspace) shrink() (more bool, err error) {
	w.measure()
	before := w.measured()
	if before.Free == 0 {
		return false, nil
	}
	err = w.update(0, func(tx *store.Tx) error { return tx.Shrink(min(max(before.Spare/2, 128<<10), 16<<20)) })
	if errors.Is(err, ErrDamaged) {
		// The free pages are still used again.
		w.log.Warn("cannot shrink the file past a damaged page", "path", w.Path(), "error", err)
		return false, nil
	}
	w.measure()
	after := w.measured()
	return err == nil && after.Free > 0 && after.Free < before.Free, err
}

// dropGarbage commits, and frees all that nothing needs. The caller is the writer.
func (w *Workspace) dropGarbage() error {
	err := w.commitChanges()
	for more := true; more && err == nil; {
		if w.measured().Log >= store.LogLimit {
			w.checkpoint(false)
		}
		more, err = w.reclaim(nil)
	}
	return err
}
