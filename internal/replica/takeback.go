package replica

import (
	"context"
	"errors"
)

// TakeBack closes and deletes a workspace that Open has just created. It keeps the lease until the head says
// that it is deleted, so it can never remove what another daemon has written. It can fail and still have closed.
func (w *Workspace) TakeBack(ctx context.Context) (closed bool, err error) {
	w.closing.Store(true)
	if err := w.Workspace.Close(); err != nil {
		w.closing.Store(false)
		return false, err
	}
	w.halt()
	err = w.s.briefly(ctx, func() error {
		return w.lease.put(ctx, func(h *head) {
			*h = head{Format: h.Format, ID: h.ID, Term: h.Term, Claim: h.Claim, RetainMS: h.RetainMS, Deleted: true}
		})
	})
	// The copy goes even so, since it has nothing that anyone was told of.
	if err = errors.Join(err, removeCopy(w.path)); err != nil {
		return true, err
	}
	return true, w.s.dispose(ctx, w.name, w.lease.current().ID)
}
