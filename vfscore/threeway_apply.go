package vfscore

import (
	"context"
	"errors"
	"slices"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// A Plan says how a branch takes the changes that [ThreeWay.FromChanges] has listed.
type Plan struct {
	// Change writes them, as in [Tree.Edit]. It can name any chunk of the three trees that was read from them.
	Change func(*Edit) error
	// LeftOut lists those that do not count as taken. Nor do the skipped ones. A later ThreeWay lists them again.
	LeftOut []string
	// Cause is for the checkpoint.
	Cause string
}

// ErrMoved means that a branch changed where a Plan was made for it.
var ErrMoved = errors.New("it keeps changing while the changes are worked out")

// applyTries is how many plans Apply makes before it gives up.
const applyTries = 5

// Apply is a merge that the caller works out. It runs plan as [Workspace.Compare] does, so that all other
// work goes on meanwhile, and stops there if that returns no Plan. Otherwise it takes a checkpoint of the
// branch, whose name it returns, and carries the Plan out. All of that happens, or none.
//
// If the branch has meanwhile changed in anything that plan read from Into, it asks for
// a new Plan, and after a few tries fails with [ErrMoved]. Later changes of from are not included.
//
// What was taken becomes the base of the two trees, for later merges too.
func (w *Workspace) Apply(ctx context.Context, from Ref, into string, plan func(*ThreeWay) (*Plan, error)) (checkpoint string, err error) {
	target := Ref{Branch: into}
	if from.normal() == target.normal() {
		return "", errOneTree
	}
	if err := w.track(); err != nil {
		return "", err
	}
	source, release, err := w.holdStill(from)
	if err != nil {
		return "", err
	}
	defer release()
	for try := 1; ; try++ {
		a := application{source: source}
		if err := w.catchUp(); err != nil {
			return "", err
		}
		err := w.readStore(func(r store.Reader) (err error) {
			a.ThreeWay, err = w.threeWay(r, source, target, func(c *ThreeWay) (err error) {
				a.Plan, err = plan(c)
				return err
			})
			return err
		})
		if err != nil || a.Plan == nil {
			return "", err
		}
		if checkpoint, err = a.carryOut(ctx, w, target); !errors.Is(err, ErrMoved) || try == applyTries {
			return checkpoint, err
		}
	}
}

// holdStill freezes a tree as it is now, and keeps that state until release.
func (w *Workspace) holdStill(ref Ref) (frozen store.Ref, release func(), err error) {
	var letGo func()
	err = w.withBranches([]Ref{ref}, func() error {
		err := w.changeHistory(func(h *history) (err error) {
			frozen, err = h.freeze(ref, true)
			return err
		})
		if err == nil {
			letGo = w.store.HoldLayer(frozen.Layer)
		}
		return err
	})
	return frozen, func() {
		_ = w.withWriter(func() error { // or else the workspace is closed
			letGo()
			w.mu.Lock()
			defer w.mu.Unlock()
			w.foldDue = true
			w.wakeCommitter()
			return nil
		})
	}, err
}

// application is one try of an Apply.
type application struct {
	*ThreeWay
	*Plan
	source store.Ref // on a frozen layer
	// taken is the part of the source's changes that becomes the new base, or nil if that is all of them.
	taken    *delta
	takenRev int64
}

func (a *application) carryOut(ctx context.Context, w *Workspace, target Ref) (checkpoint string, err error) {
	if a.theirs == nil {
		return "", invalid("a Plan must follow FromChanges")
	}
	leftOut := map[string]bool{}
	for _, path := range a.LeftOut {
		leftOut[path] = true
	}
	if taken, partial := a.theirs.without("", leftOut); partial {
		a.taken = taken
		w.mu.Lock()
		// Its rows need a revision of their own, which is below that of the transaction.
		a.takenRev = w.stamp().rev
		w.mu.Unlock()
	}
	err = w.rewrite(target.Branch, refOf(a.source.Kind, a.source.Name), func(h *history, t *Tree) (err error) {
		checkpoint, err = a.write(ctx, h, t)
		return err
	})
	return checkpoint, rethrow(err)
}

func (a *application) write(ctx context.Context, h *history, t *Tree) (checkpoint string, err error) {
	source, sourceTop, err := h.sideAt(a.source.Layer)
	if err != nil {
		return "", err
	}
	bases, err := a.verify(h, t, sourceTop)
	if err != nil {
		return "", err
	}
	shared := sourceTop
	if a.taken != nil {
		if shared, err = h.layOver(ctx, bases, source, a.taken, a.takenRev); err != nil {
			return "", err
		}
	}
	before, err := h.freeze(t.ref, true)
	if err != nil {
		return "", err
	}
	if _, err := h.edit(t, a.Change); err != nil {
		return "", err
	}
	if err := h.lastStep(); err != nil {
		return "", err
	}
	if err := a.share(h, t, sourceTop, shared); err != nil {
		return "", err
	}
	return h.checkpoint(before, store.Checkpoint{Cause: a.Cause, Source: a.source.Born})
}

// verify checks that the plan still holds, and returns the bases as they are stored now.
func (a *application) verify(h *history, t *Tree, source store.Layer) ([]store.Layer, error) {
	target, top, err := h.side(t.ref)
	if err != nil {
		return nil, err
	}
	bases, err := h.MergeBases(source, top)
	if err != nil {
		return nil, err
	}
	if !sameLayers(bases, a.bases) || t.born != a.into.born {
		return nil, atPath("", ErrMoved)
	}
	return bases, a.verifyInto(target)
}

// sameLayers compares frozen layers by their states, since a fold changes their ids.
func sameLayers(a, b []store.Layer) bool {
	return slices.EqualFunc(a, b, func(x, y store.Layer) bool { return x.Line == y.Line && x.Frozen == y.Frozen })
}

// share makes a state the base of the target and the source, in the last step.
func (a *application) share(h *history, t *Tree, source, shared store.Layer) error {
	if shared.ID != source.ID {
		shared.Frozen = a.takenRev
		if err := h.PutLayer(shared); err != nil {
			return err
		}
		// A snapshot takes no new ancestor, and nor does a branch that has dropped what was taken from it.
		now, found, err := h.Ref(store.KindBranch, a.source.Name)
		if err != nil {
			return err
		}
		if found && now.Born == a.source.Born {
			if err := h.adopt(now.Layer, source, shared); err != nil {
				return err
			}
		}
	}
	_, top, err := h.side(t.ref)
	if err != nil {
		return err
	}
	return h.descend(top, shared)
}

// adopt gives a branch's top layer an ancestor that is a part of another one.
func (h *history) adopt(id store.LayerID, whole, part store.Layer) error {
	top, err := h.Layer(id)
	if err != nil || !top.DescendsFrom(whole) {
		return err
	}
	return h.descend(top, part)
}

// openBase starts a tree that no ref names, on a line of its own. It has the files of the first of some
// layers, and descends from them all. The caller freezes it, so that one which is left half done is never a base.
func (h *history) openBase(over []store.Layer, line int64) (l store.Layer, err error) {
	l = store.Layer{Parent: over[0].ID, Line: line, Totals: over[0].Totals}
	l.ID, err = h.NewLayerOver(over[0].ID)
	for i := 0; i < len(over) && err == nil; i++ {
		l.Ancestry, err = h.Inherit(l, over[i])
	}
	if err != nil {
		return l, err
	}
	return l, h.PutLayer(l)
}

// layOver is openBase, with some changes of a source.
func (h *history) layOver(ctx context.Context, bases []store.Layer, source side, changes *delta, rev int64) (store.Layer, error) {
	l, err := h.openBase(bases, rev)
	if err != nil {
		return l, err
	}
	target, _, err := h.sideAt(l.ID)
	if err != nil {
		return l, err
	}
	r := h.rewritingAt(&Tree{tree: &tree{}}, target, l.Totals) // which nobody has open
	r.rev = rev
	if err := r.take(ctx, source, changes, true); err != nil {
		return l, err
	}
	if err := r.endUnlinked(); err != nil {
		return l, err
	}
	l.Totals = r.totals
	return l, errors.Join(h.SetTotals(l.ID, l.Totals), h.ReserveIno(r.lastNew))
}

// without returns the delta at a path less those that are skipped or left out, and says whether there were any.
// It returns nil if nothing remains, except for the root.
func (d *delta) without(path string, leftOut map[string]bool) (rest *delta, partial bool) {
	if d.skipped || d.before == nil && d.after == nil {
		return nil, d.skipped
	}
	rest = &delta{name: d.name, cookie: d.cookie, before: d.before, after: d.after}
	for _, child := range d.children {
		kept, less := child.without(joinPath(path, child.name), leftOut)
		if partial = partial || less; kept != nil {
			rest.children = append(rest.children, kept)
		}
	}
	stays := leftOut[path] || partial && d.after == nil
	switch {
	case stays && isFolder(d.before):
		rest.after = d.before
		if len(rest.children) == 0 && path != "" {
			rest = nil
		}
	case len(rest.children) == 0 && (stays || partial && d.before == nil):
		rest = nil
	}
	return rest, partial || stays
}
