package vfscore

import (
	"errors"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// A workspace at its quota, or on a full disk, still takes the changes that add no data:
// deletes, renames, new modes. But where an older layer has the file, such a change stores
// rows and frees nothing. So it has a margin, and past that only what frees space goes ahead.
// Deleting a snapshot or a branch always does.

// diskFloor is the disk space that no change may take, since freeing space needs it for its log.
const diskFloor = 3 << 19

const sharedAdvice = "a snapshot or another branch has this file too, so changing it here takes space: " +
	"delete a snapshot or a branch first ('durafs log' lists them)"

var (
	errSharedPastQuota = &refined{"the workspace is past its quota, and " + sharedAdvice, ErrQuota}
	errSharedOnFull    = &refined{"the workspace's disk is full, and " + sharedAdvice, ErrNoSpace}

	// Inside a transaction these stand for ErrQuota and ErrNoSpace, which would pass for a
	// failure of the disk, and have the reserve spent.
	errPastQuota = errors.New("the transaction would pass the quota")
	errNoRoom    = errors.New("the disk is nearly full")
)

// pastQuotaMargin says that even cleaning up may store no more. The caller has the lock.
func (w *Workspace) pastQuotaMargin() bool { return w.Quota() != 0 && -w.quotaLeft() > w.quotaMargin() }

// marginSpent returns why a change that frees nothing is refused, or nil. The caller has the lock.
func (w *Workspace) marginSpent() error {
	switch {
	case w.pastQuotaMargin():
		return errSharedPastQuota
	case w.space.Disk < diskFloor, errors.Is(w.failure, ErrNoSpace):
		return errSharedOnFull
	}
	return nil
}

// marginIsSpent is for the writer, who does not have the lock.
func (w *Workspace) marginIsSpent() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.marginSpent() != nil
}

// changeInMargin is change, for an operation that adds no data. It is refused for want of
// margin only when no garbage and no checkpoint is left. It tries again after each step of freeing that, and
// others can use the writer in between.
func (t *Tree) changeInMargin(op func(stamp) error) error {
	more := true
	for {
		err := t.change(frees, op)
		if !more || !isAny(err, errSharedPastQuota, errSharedOnFull) {
			return err
		}
		more = false
		_ = t.w.withWriter(func() (err error) { // op says if that was not enough
			_ = t.w.commitChanges()
			t.w.checkpoint(true)
			more, err = t.w.reclaim(nil)
			if err == nil && !more && !t.w.roomy(0) {
				more, err = t.w.shrink()
			}
			more = more || err == nil && t.w.dropPast(t.w.marginIsSpent)
			t.w.checkpoint(true)
			return err
		})
	}
}

// mayAlter checks that nodes can be changed: while there is margin, or if that only replaces rows.
func (t *tree) mayAlter(nodes ...*node) error {
	spent := t.w.marginSpent()
	if spent == nil {
		return nil
	}
	for _, n := range nodes {
		if n == nil || t.changed[n.ino()] != nil {
			continue
		}
		row, _, err := t.w.store.Node(t.view, n.Ino)
		if err != nil {
			return err
		}
		if row.Layer != t.view.Top() {
			return spent
		}
	}
	return nil
}

// mayTruncate is mayAlter, but also allows a cut that frees chunks.
func (t *tree) mayTruncate(n *node, size int64) error {
	refusal := t.mayAlter(n)
	if !isAny(refusal, errSharedPastQuota, errSharedOnFull) || size < 0 || size >= n.Size {
		return refusal
	}
	own, err := t.w.store.Unshared(t.view)
	if err != nil {
		return err
	}
	if freed, err := t.w.store.HasContent(own, n.Ino, chunksIn(size)); freed || err != nil {
		return err
	}
	return refusal
}

// mayMove checks that a name can be taken from its place: while there is margin, or if the
// top layer has the name, or content that goes with it.
func (t *tree) mayMove(p place) error { return t.mayRemoveFrom(store.Unshared{t.view.Top()}, p) }

// mayRemove is mayMove, but counts every layer that only this tree sees. See dropRemoved.
func (t *tree) mayRemove(p place) error {
	if err := t.mayMove(p); !isAny(err, errSharedPastQuota, errSharedOnFull) {
		return err
	}
	own, err := t.w.store.Unshared(t.view)
	if err != nil {
		return err
	}
	return t.mayRemoveFrom(own, p)
}

func (t *tree) mayRemoveFrom(own store.Unshared, p place) error {
	spent := t.w.marginSpent()
	if spent == nil || !p.entry.stored {
		return nil
	}
	if p.node.Nlink == 1 && len(p.node.chunks) > 0 {
		return nil
	}
	freed, err := t.w.store.HasEntry(own, p.entry.Dirent)
	if err == nil && !freed && p.node.Nlink == 1 {
		freed, err = t.w.store.HasContent(own, p.node.Ino, 0)
	}
	if err == nil && !freed {
		return spent
	}
	return err
}

// checkMargin fails a transaction that ends past the margin of the quota or of the disk.
func (w *Workspace) checkMargin(tx *store.Tx) error {
	if w.Quota() != 0 {
		used, err := tx.Used()
		if err != nil {
			return err
		}
		if used-w.Quota() > w.quotaMargin() {
			return errPastQuota
		}
	}
	return checkDiskFloor(tx)
}

func checkDiskFloor(tx *store.Tx) error {
	left, err := tx.DiskLeft()
	if err == nil && left < diskFloor {
		return errNoRoom
	}
	return err
}

// withinLimits runs a transaction, and again if only garbage, checkpoints or deleted branches
// may have kept it from fitting the quota or the disk. The caller is the writer.
func (w *Workspace) withinLimits(try func() error) error {
	err := try()
	for tried := false; isAny(err, errNoRoom, errPastQuota) && (!tried || w.giveWay()); tried = true {
		if errors.Is(err, errNoRoom) {
			if err = w.makeRoom(store.End); err == nil {
				err = try()
			}
		}
		if errors.Is(err, errPastQuota) {
			if err = w.dropGarbage(); err == nil {
				err = try()
			}
		}
	}
	switch {
	case errors.Is(err, errPastQuota):
		return ErrQuota
	case errors.Is(err, errNoRoom):
		return ErrNoSpace
	}
	return err
}
