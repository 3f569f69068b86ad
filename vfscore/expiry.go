package vfscore

import (
	"slices"
	"time"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// How long checkpoints and deleted branches are kept.
const (
	keptFor = 7 * 24 * time.Hour
	// keptCheckpoints is how many of a branch's newest checkpoints are all kept.
	keptCheckpoints = 100
	// A disk with less than lowDisk left keeps them for keptOnLowDisk.
	lowDisk       = 1 << 30
	keptOnLowDisk = time.Hour
)

// The committer looks for what has expired after so many new checkpoints, and in a pause after so long.
const (
	expireAfter = 50
	expireEvery = 10 * time.Minute
)

// countCheckpoint notes a new one. The caller has the lock.
func (w *Workspace) countCheckpoint() { w.newPoints++ }

// past is some checkpoints and deleted branches.
type past struct {
	points  []store.Checkpoint
	deleted []store.Ref
}

// expire deletes what has been kept long enough. The caller is the writer.
func (w *Workspace) expire() error {
	points, deleted, err := w.store.Past()
	if err != nil {
		return err
	}
	oldest := w.limits.now().Add(-keptFor)
	if space := w.measured(); space.Disk+space.Free < lowDisk {
		oldest = w.limits.now().Add(-keptOnLowDisk)
	}
	deleted = slices.DeleteFunc(deleted, func(ref store.Ref) bool { return deletedOf(ref).Deleted.After(oldest) })
	return w.forget(past{w.unused(expired(points, oldest)), deleted})
}

// expired takes the checkpoints of all branches, oldest first.
func expired(points []store.Checkpoint, oldest time.Time) (gone []store.Checkpoint) {
	newer, lastHour := map[int64]int{}, map[int64]int64{}
	for _, s := range points {
		newer[s.Tree]++
	}
	for _, s := range points {
		newer[s.Tree]--
		hour := s.Created / int64(time.Hour)
		if s.Created < oldest.UnixNano() || newer[s.Tree] >= keptCheckpoints && hour == lastHour[s.Tree] {
			gone = append(gone, s)
			continue
		}
		lastHour[s.Tree] = hour
	}
	return gone
}

// unused leaves out the checkpoints that are attached, as by a mount.
func (w *Workspace) unused(points []store.Checkpoint) []store.Checkpoint {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(points, func(s store.Checkpoint) bool {
		t := w.trees[Ref{Snapshot: s.Name()}]
		return t != nil && len(t.users) > 1
	})
}

// giveWay is dropPast for a change that adds data. A past that holds less than a chunk would not help it, and stays.
func (w *Workspace) giveWay() bool {
	return w.dropPast(func() bool {
		w.mu.Lock()
		rev := w.committed.Rev
		w.mu.Unlock()
		if w.smallPast == rev {
			return false // a refused program tries again and again
		}
		if size, err := w.store.PastBytes(); err != nil || size >= ChunkSize {
			return true
		}
		w.smallPast = rev
		return false
	})
}

// dropPast deletes some of the past for a change that has no room, if that is worth it, and says whether it did: the
// deleted branches, or else the older half of the checkpoints. Their space is still to be reclaimed.
// The caller is the writer.
func (w *Workspace) dropPast(worthIt func() bool) bool {
	points, deleted, err := w.store.Past()
	points = w.unused(points)
	doomed := past{deleted: deleted}
	if len(deleted) == 0 {
		doomed.points = points[:(len(points)+1)/2]
	}
	if err != nil || len(doomed.points)+len(doomed.deleted) == 0 || !worthIt() || w.forget(doomed) != nil {
		return false // the caller reports its own lack of room
	}
	w.log.Info("made room", "path", w.Path(), "checkpoints", len(doomed.points), "deleted_branches", len(doomed.deleted))
	return true
}

// ForgetPast deletes all checkpoints that are not in use, and all deleted branches, for good.
func (w *Workspace) ForgetPast() error {
	return w.withWriter(func() error {
		points, deleted, err := w.store.Past()
		if err != nil {
			return err
		}
		return w.forget(past{w.unused(points), deleted})
	})
}

// emptyTrash deletes the deleted branches for good, and the checkpoints that have expired. The caller is the writer.
func (w *Workspace) emptyTrash() error {
	_, deleted, err := w.store.Past()
	if err == nil {
		err = w.forget(past{deleted: deleted})
	}
	if err != nil {
		return err
	}
	return w.expire()
}

// forget commits nothing else: it may be what makes room for that. The caller is the writer.
func (w *Workspace) forget(p past) error {
	for points := range slices.Chunk(p.points, int(min(w.affordableRows(), w.limits.foldRows))) {
		if err := w.deleteTrees(points); err != nil {
			return err
		}
	}
	for _, row := range p.deleted {
		if err := w.deleteRef(row); err != nil {
			return err
		}
	}
	return nil
}
