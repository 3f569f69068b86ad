package vfscore

import "github.com/durafs/durafs/vfscore/internal/store"

// MinQuota is the smallest quota, which leaves room for the empty tables and a few chunks.
const MinQuota = 4 << 20

// Quota returns the most that the workspace may take, in bytes, or 0 if only its disk limits it.
func (w *Workspace) Quota() int64 { return w.quota.Load() }

// SetQuota limits [Usage.Used]: the content and the attributes of all branches and
// snapshots, after deduplication. It is at least MinQuota, or 0 for none, and is kept in the
// workspace. What would pass it fails with [ErrQuota]. One below the present use removes
// nothing.
//
// A delete that frees space always works. What else it takes to clean up (snapshots, forks,
// restores, merges, cutting part of a chunk, and deleting or changing a file that another tree
// has too) may pass the quota by a margin: an eighth, or 4 MiB if that is more.
// Notes are taken while they come to less than that margin and 16 MiB.
func (w *Workspace) SetQuota(bytes int64) error {
	if bytes != 0 && bytes < MinQuota {
		return invalid("a quota is at least 4 MiB")
	}
	return w.withWriter(func() error {
		if err := w.refusal(); err != nil {
			return err
		}
		if err := w.update(0, func(tx *store.Tx) error { return tx.SetQuota(bytes) }); err != nil {
			return err
		}
		w.quota.Store(bytes)
		w.store.Touch()
		w.measure()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.report(w.failure) // the log has grown
		return nil
	})
}

// quotaMargin is how far cleaning up may pass the quota.
func (w *Workspace) quotaMargin() int64 { return max(MinQuota, w.Quota()/8) }

// keptTombstones is how many a tree keeps: under a quota, so few that even those of long
// names leave it the room that deleting has freed.
func (w *Workspace) keptTombstones() int64 {
	if w.Quota() == 0 {
		return w.limits.tombstones
	}
	return min(w.limits.tombstones, w.Quota()/(16<<10))
}

// quotaLeft is what the quota has room for beside the stored pages. The caller has the lock.
func (w *Workspace) quotaLeft() int64 { return w.Quota() - (w.space.Size - w.space.Free) }

// nearQuota says whether an operation must wait for a recount. Changes in memory count for
// more than they will take, so only a commit can tell. The caller has the lock.
func (w *Workspace) nearQuota(cost int64, recounted bool) bool {
	switch {
	case w.Quota() == 0:
		return false
	case cost == frees:
		manyChunks := w.dirty.data > 0 && w.dirty.data-w.quotaLeft() > w.quotaMargin()/2
		manyRows := w.dirty.rows > max(minBatch, w.quotaLeft()+w.quotaMargin())
		return !recounted && w.failure == nil && (manyChunks || manyRows && !w.pastQuotaMargin())
	}
	// A long name, which is also in two indexes, takes more than its row counts for.
	return w.dirty.data+3*(w.dirty.rows+w.dirty.frozenRows)+cost > w.quotaLeft()
}

// recount says whether the quota has room for an operation, once all garbage is gone. It
// is called with the lock held, and gives it up meanwhile.
func (w *Workspace) recount(cost int64) error {
	for {
		err := w.unlocked(w.dropGarbage)
		switch {
		case cost == frees:
			return nil
		case err != nil, w.Quota() == 0, cost <= w.quotaLeft():
			return err
		}
		err = w.unlocked(func() error {
			if cost > w.Quota() || !w.giveWay() {
				return ErrQuota
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}
