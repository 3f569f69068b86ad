package vfscore

import (
	"context"
	"time"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// history is a transaction that changes refs and layers, after committing all
// other changes.
type history struct {
	*store.Tx
	w *Workspace
	// rev is a revision of its own, above all that were committed before it.
	rev int64
	// effects run under the lock, once the transaction is on disk.
	effects []func()

	// stepEnds, unless zero, is when the transaction should make way for others.
	stepEnds time.Time
	draft    *draft // nil if it is all one transaction
}

// changeHistory commits with a rider, and makes room for it if need be. The caller is the writer.
func (w *Workspace) changeHistory(change func(*history) error) error {
	if err := w.refusal(); err != nil {
		return err
	}
	return w.withinLimits(func() error { return w.commitHistory(change) })
}

func (w *Workspace) commitHistory(change func(*history) error) error {
	w.mu.Lock()
	rev := w.stamp().rev
	w.dirty.rev = rev
	w.mu.Unlock()
	return w.commit(func(tx *store.Tx) (func(), error) {
		h := &history{Tx: tx, w: w, rev: rev}
		if err := change(h); err != nil {
			return nil, err
		}
		return h.takeEffect, w.checkMargin(tx)
	})
}

func (h *history) takeEffect() {
	for _, effect := range h.effects {
		effect()
	}
}

// freeze returns a ref as it is now, on a layer that will never change. A branch
// goes on in a new layer above that. With share, a branch that has not changed
// since the last time gives the same layer again.
func (h *history) freeze(ref Ref, share bool) (store.Ref, error) {
	row, err := find(h.Reader, ref)
	if err != nil || row.Kind != store.KindBranch || h.drafts(ref) { // whose last step freezes it
		return row, err
	}
	top, err := h.Layer(row.Layer)
	if err != nil {
		return row, err
	}
	if share {
		if same, err := h.SameAsParent(top); err != nil || same {
			row.Layer = top.Parent
			return row, err
		}
	}
	if _, err := h.openOver(top); err != nil {
		return row, err
	}
	return row, h.moveUp(ref)
}

// openOver makes an empty layer over a branch's top.
func (h *history) openOver(top store.Layer) (store.LayerID, error) {
	if err := h.DropAbove(top.ID); err != nil {
		return 0, err
	}
	next := top
	next.ID, next.Parent = top.ID+1, top.ID
	return next.ID, h.PutLayer(next)
}

// moveUp freezes a branch's top layer, and puts the branch on the one that was opened over it.
func (h *history) moveUp(branch Ref) error {
	row, err := find(h.Reader, branch)
	if err != nil {
		return err
	}
	top, err := h.Layer(row.Layer)
	if err != nil {
		return err
	}
	top.Frozen, row.Layer = h.rev, top.ID+1
	if err := h.PutLayer(top); err != nil {
		return err
	}
	h.effects = append(h.effects, func() {
		if t := h.w.trees[branch.normal()]; t != nil {
			t.view = append(store.View{row.Layer}, t.view[1:]...)
		}
	})
	return h.PutRef(row)
}

// descend stores a branch's top layer, with source among its ancestors.
func (h *history) descend(l, source store.Layer) (err error) {
	h.w.store.OutdateFoldPlan() // an old merge base may be free
	if l.Ancestry, err = h.Inherit(l, source); err != nil {
		return err
	}
	return h.PutLayer(l)
}

// descendAlone is descend, on a new line that has no other past.
func (h *history) descendAlone(l, source store.Layer) error {
	l.Line, l.Ancestry = h.rev, nil
	return h.descend(l, source)
}

// side returns the tree that a ref names, and its top layer.
func (h *history) side(ref Ref) (side, store.Layer, error) {
	if h.drafts(ref) {
		return h.sideAt(h.draft.layer)
	}
	row, err := find(h.Reader, ref)
	if err != nil {
		return side{}, store.Layer{}, err
	}
	return h.sideAt(row.Layer)
}

func (h *history) sideAt(id store.LayerID) (side, store.Layer, error) {
	h.hold(id)
	return sideAt(h.Reader, id)
}

func sideAt(r store.Reader, id store.LayerID) (s side, top store.Layer, err error) {
	if s.view, err = r.View(id); err == nil {
		top, err = r.Layer(id)
	}
	s.Reader = r
	return s, top, err
}

// pacer returns what a long walk calls as it goes: it makes way, and ends with ctx.
func (h *history) pacer(ctx context.Context) func() error {
	return func() error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return h.makeWay()
	}
}
