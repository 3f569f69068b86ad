package vfscore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Delete removes a snapshot, or a branch other than main with its checkpoints. No other changes, not
// even those made from it. Its space comes back in the background. From then on
// its Tree fails with [ErrStale].
func (w *Workspace) Delete(ref Ref) error { return w.withDoomed(ref, w.deleteRef) }

// Discard is Delete, but a branch can be brought back with [Workspace.Undelete]: for seven days, or
// until GC is run or a change needs its space. A workspace that has no space left, or is
// [Workspace.Outdated], deletes it for good.
func (w *Workspace) Discard(ref Ref) error {
	return w.withDoomed(ref, func(row store.Ref) error {
		if row.Kind != store.KindBranch {
			return w.deleteRef(row)
		}
		kept, err := w.ifRoom(func(h *history) error {
			h.effects = append(h.effects, func() { w.closeTree(ref) })
			h.noticeLater(TreeDeleted, row)
			return h.RenameRef(row, store.KindDeleted, fmt.Sprint(row.Name, "/", w.limits.now().UnixNano()))
		})
		if err != nil || kept {
			return err
		}
		return w.deleteRef(row)
	})
}

// withDoomed runs remove as the writer, with the tree paused.
func (w *Workspace) withDoomed(ref Ref, remove func(store.Ref) error) error {
	if ref.normal() == (Ref{Branch: MainBranch}) {
		return invalid("the main branch cannot be deleted: delete the whole workspace, or restore a snapshot")
	}
	return w.withBranches([]Ref{ref}, func() error {
		w.mu.Lock()
		row, err := find(w.store.Reader, ref)
		w.mu.Unlock()
		if err = cmp.Or(w.refusal(), err); err != nil {
			return err
		}
		if row.Kind == store.KindCheckpoint {
			return invalid("a checkpoint expires by itself: 'durafs gc --checkpoints' deletes them all now")
		}
		defer w.pause(refOf(row.Kind, row.Name))()
		if err = remove(row); err == nil {
			w.store.Touch()
		}
		return err
	})
}

// deleteRef commits nothing else: it may be what makes room for that. The caller is the writer.
func (w *Workspace) deleteRef(row store.Ref) (err error) {
	var points []store.Checkpoint
	if w.store.KeepsPast() {
		w.mu.Lock()
		points, err = w.store.Checkpoints(row.Born, store.End)
		w.mu.Unlock()
	}
	if err != nil {
		return err
	}
	err = w.deleteTrees(points, row)
	if errors.Is(err, ErrNoSpace) && w.shedTombstones(row) == nil {
		err = w.deleteTrees(points, row)
	}
	return err
}

// deleteTrees deletes checkpoints and other refs in one transaction, and closes their trees.
func (w *Workspace) deleteTrees(points []store.Checkpoint, rows ...store.Ref) error {
	err := w.update(0, func(tx *store.Tx) error {
		err := w.refusal()
		for i := 0; i < len(points) && err == nil; i++ {
			err = tx.DeleteCheckpoint(points[i])
		}
		for i := 0; i < len(rows) && err == nil; i++ {
			err = tx.DeleteRef(rows[i])
		}
		return err
	})
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range points {
		w.closeTree(Ref{Snapshot: s.Name()})
	}
	for _, row := range rows {
		w.closeTree(refOf(row.Kind, row.Name))
		if row.Kind == store.KindBranch || row.Kind == store.KindSnapshot {
			w.notice(TreeDeleted, row)
		}
	}
	w.foldDue, w.smallPast = true, 0 // what a snapshot held may now be the past's alone
	w.report(w.failure)
	return nil
}

// shedTombstones deletes a tree's tombstones in steps that a full disk has room for.
func (w *Workspace) shedTombstones(row store.Ref) (err error) {
	found := true
	for found && err == nil {
		err = w.update(0, func(tx *store.Tx) (err error) {
			found, err = tx.Shed(row.Born, 4*w.affordableRows())
			return err
		})
		w.checkpoint(true)
	}
	return err
}

// closeTree closes a tree whose ref is gone, if it is open, and drops its changes. The caller has the lock.
func (w *Workspace) closeTree(ref Ref) {
	t := w.trees[ref.normal()]
	if t == nil {
		return
	}
	t.deleted = true
	for _, n := range t.nodes {
		t.dropChunks(n, 0)
		t.forget(n)
	}
	clear(t.changed)
	clear(t.orphans)
	delete(w.trees, t.ref)
}

// DeletedBranch is one that [Workspace.Undelete] can bring back.
type DeletedBranch struct {
	Name    string
	Deleted time.Time
}

// deletedOf takes apart the name of a deleted branch's ref.
func deletedOf(row store.Ref) DeletedBranch {
	name, when, _ := strings.Cut(row.Name, "/")
	nanos, _ := strconv.ParseInt(when, 10, 64)
	return DeletedBranch{name, time.Unix(0, nanos)}
}

// Deleted lists the branches that can be brought back, by name and then oldest first.
func (w *Workspace) Deleted() (list []DeletedBranch, err error) {
	err = w.readStore(func(r store.Reader) error {
		rows, err := r.DeletedRefs()
		for _, row := range rows {
			list = append(list, deletedOf(row))
		}
		return err
	})
	return list, err
}

// Undelete brings back the last branch of a name that [Workspace.Discard] removed, with its
// checkpoints. It is then called as, which may be the same name.
func (w *Workspace) Undelete(branch, as string) error {
	return w.withWriter(func() error {
		if err := w.refusal(); err != nil {
			return err
		}
		var back store.Ref
		// Making room for it would delete it, and it takes none.
		err := w.update(0, func(tx *store.Tx) error {
			rows, err := tx.DeletedRefs()
			if err != nil {
				return err
			}
			rows = slices.DeleteFunc(rows, func(row store.Ref) bool { return deletedOf(row).Name != branch })
			if len(rows) == 0 {
				return &absent{"branch", "no deleted branch " + branch + " is kept: 'durafs log --deleted' lists those that are"}
			}
			if err := checkFree(tx.Reader, store.KindBranch, as); err != nil {
				return err
			}
			back = rows[len(rows)-1]
			return tx.RenameRef(back, store.KindBranch, as)
		})
		if err == nil {
			w.store.Touch()
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		if err == nil {
			w.notice(TreeMade, renamed(back, store.KindBranch, as))
		}
		w.report(w.failure) // the log has grown
		return err
	})
}
