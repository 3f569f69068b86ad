package vfscore

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"time"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Edit is one transaction on a tree, which sees its own changes. A call that is
// refused changes nothing. After one that fails while it writes, the Edit fails.
type Edit struct {
	pathReader
	tx *store.Tx
	// out, which is nil in a Stage, changes the tree.
	out *rewriting
	// given has the older nodes that Put has given a state.
	given map[int64]bool
	// touched says that the tree has changed, and marked that the revision is known outside.
	touched, marked bool

	room, cost int64 // how many bytes the disk can take, and how many this adds
	failure    error
}

// errUnchanged rolls back a transaction that need not be flushed.
var errUnchanged = errors.New("nothing has changed")

// panicked carries a panic out of a transaction, which must be rolled back first.
type panicked string

func (p panicked) Error() string { return string(p) }

// Edit runs change while all other operations on the tree wait, after committing theirs.
// All of it happens, or none; when it returns it is on disk, and mounts show it. change
// may run again, so it must start afresh. It must not call the Tree.
//
// A long Edit lets other branches commit meanwhile, up to its first change to a note or
// to the kept chunks. So make those last.
func (t *Tree) Edit(change func(*Edit) error) error {
	if t.ReadOnly() {
		return ErrReadOnly
	}
	w := t.w
	if err := w.track(); err != nil {
		return err
	}
	return rethrow(w.changeBranch(branchChange{
		branch: t.ref, source: t.ref, readsNotes: true,
		open: func() (*Tree, error) { return t, nil },
		whole: func(_ *Tree, after time.Duration) error {
			return w.withinLimits(func() error { return t.editWhole(after, change) })
		},
		steps: func(_ *Tree, h *history) error {
			_, err := h.edit(t, change)
			return err
		},
	}))
}

// editWhole runs an Edit in one transaction, which is flushed only if there is something to flush.
func (t *Tree) editWhole(after time.Duration, change func(*Edit) error) error {
	w := t.w
	if err := w.refusal(); err != nil {
		return err
	}
	w.mu.Lock()
	rev, waiting := w.stamp().rev, w.dirty.rev > w.committed.Rev
	w.mu.Unlock()
	err := w.commit(func(tx *store.Tx) (func(), error) {
		h := &history{Tx: tx, w: w, rev: rev}
		h.allow(after)
		wrote, err := h.edit(t, change)
		if err == nil && !wrote && !waiting {
			err = errUnchanged
		}
		return h.takeEffect, err
	})
	if errors.Is(err, errUnchanged) {
		return nil
	}
	return err
}

// edit runs an Edit at the history's revision, which it uses only if it writes.
func (h *history) edit(t *Tree, change func(*Edit) error) (wrote bool, err error) {
	e := h.w.newEdit(h.Tx)
	if e.pathReader, err = t.read(h.Reader); err != nil {
		return false, err
	}
	if e.out, err = h.rewriting(t); err != nil {
		return false, err
	}
	e.out.keepsAttachments = true
	e.in.view, e.mark.Rev = e.out.target.view, uint64(e.out.rev)
	before, err := h.Writes()
	if err != nil {
		return false, err
	}
	if err := h.w.runMetered(e, change); err != nil {
		return false, err
	}
	if after, err := h.Writes(); err != nil || after == before && !e.marked {
		return false, err
	}
	h.effects = append(h.effects, func() { h.w.committed.Rev = max(h.w.committed.Rev, h.rev) })
	return true, h.ReachRev(h.rev)
}

// Stage is Edit for notes and chunks only. Nothing waits for it, it takes no revision, and
// it sees of other changes only those that are on disk. It works on snapshots too.
func (t *Tree) Stage(change func(*Edit) error) error {
	w := t.w
	if err := w.track(); err != nil {
		return err
	}
	if err := w.lockWriterBeside(func(d *draft) bool { return d.branch == t.ref && d.readsNotes }); err != nil {
		return err
	}
	defer w.unlockWriter()
	if err := w.refusal(); err != nil {
		return err
	}
	_ = w.commitJournal() // on a full disk, dropping what was staged may be the cure
	return rethrow(w.withinLimits(func() error {
		defer func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.report(w.failure) // the log has grown, and blobs may be free
		}()
		return w.update(0, func(tx *store.Tx) (err error) {
			e := w.newEdit(tx)
			if e.pathReader, err = t.read(tx.Reader); err != nil {
				return err
			}
			return w.runMetered(e, change)
		})
	}))
}

func (w *Workspace) newEdit(tx *store.Tx) *Edit {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &Edit{tx: tx, room: w.room() - w.dirty.bytes(), given: map[int64]bool{}}
}

// rethrow goes on with a panic, once its transaction is rolled back.
func rethrow(err error) error {
	if p, ok := errors.AsType[panicked](err); ok {
		panic(p)
	}
	return err
}

func (e *Edit) run(change func(*Edit) error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = panicked(fmt.Sprintf("%v\n\n%s", p, debug.Stack()))
		}
		e.end()
		e.failure = fs.ErrClosed
	}()
	err = change(e)
	if isAny(e.failure, errNoRoom, errMakeWay, errStartOver) {
		return e.failure // however change has put it
	}
	if err = cmp.Or(err, e.failure); err != nil || !e.touched {
		return err
	}
	if err := e.flushFolders(); err != nil {
		return err
	}
	return e.out.finish()
}

// write runs a step that adds about cost bytes, and must not be left half done.
func (e *Edit) write(cost int64, step func() error) error {
	e.cost += cost
	if e.failure == nil && cost > 0 && e.cost > e.room {
		e.failure = errNoRoom
	}
	if e.failure == nil {
		e.failure = step()
	}
	return e.failure
}

// writeBeside is write, for a note or a kept chunk. Those lie in no layer.
func (e *Edit) writeBeside(cost int64, step func() error) error {
	return e.write(cost, func() error {
		if e.out != nil && !e.out.stepEnds.IsZero() {
			if err := e.flushFolders(); err != nil {
				return err
			}
			if err := e.out.endSteps(); err != nil {
				return err
			}
			e.tx = e.out.Tx
		}
		return step()
	})
}

// Mark returns the revision that is being written. An Edit that asks for it takes that
// revision, even if it writes nothing. In a Stage it is the last one committed.
func (e *Edit) Mark() Mark {
	e.marked = true
	return e.mark
}

// SetNote writes a note. A nil value deletes it.
func (e *Edit) SetNote(key string, value []byte) error {
	return e.writeBeside(frees, func() error { return e.tx.PutNote(e.ref.Born, key, value) })
}

// DropNotes deletes the notes whose keys start with prefix.
func (e *Edit) DropNotes(prefix string) error {
	return e.writeBeside(frees, func() error { return e.tx.DropNotes(e.ref.Born, prefix) })
}

// Hold is [Tree.Hold] for the node at a path, which this Edit may go on to remove. holder is a
// handle on the Edit's tree, and keeps the hold even if the Edit fails. It returns 0 if the path has no node.
func (e *Edit) Hold(holder *Tree, path string) (Ino, error) {
	n, err := e.find(path)
	if n == nil {
		return 0, err
	}
	holder.w.mu.Lock()
	defer holder.w.mu.Unlock()
	holder.user.holds[Ino(n.Ino)]++
	return Ino(n.Ino), nil
}
