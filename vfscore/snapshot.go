package vfscore

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// maxForkDepth is how many forks of forks can lie under a branch.
const maxForkDepth = 64

// snapshot names a state that freeze has returned.
func (h *history) snapshot(frozen store.Ref, name string) error {
	err := checkFree(h.Reader, store.KindSnapshot, name)
	if errors.Is(err, fs.ErrExist) && frozen.Kind == store.KindBranch && h.w.store.KeepsPast() {
		name, err = h.ownName(frozen, name, err)
	}
	if err != nil {
		return err
	}
	return h.addRef(h.newRef(store.KindSnapshot, name, frozen))
}

// ownName returns how a branch stores a snapshot whose name is taken, or that error if it has taken it itself.
func (h *history) ownName(branch store.Ref, name string, taken error) (string, error) {
	own := Ref{Branch: branch.Name, Snapshot: name}
	_, stored := own.key()
	row, err := find(h.Reader, own)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return stored, nil
	case err != nil:
		return "", err
	case row.Born > branch.Born:
		return "", taken
	case row.Name != stored:
		return stored, nil
	}
	// An earlier branch of the same name has left this one, which gets the date in its name.
	aside, err := h.freeName(name, time.Unix(0, row.Created))
	if err != nil {
		return "", err
	}
	h.effects = append(h.effects, func() { h.w.closeTree(own) })
	h.noticeLater(TreeDeleted, row)
	h.noticeLater(TreeMade, renamed(row, store.KindSnapshot, aside))
	return stored, h.RenameRef(row, store.KindSnapshot, aside)
}

// Snapshot keeps a tree as it is now, with every change made so far, under a name that is
// new in the workspace, or at least to the branch: see [Ref]. It copies nothing, and is on disk when it
// returns.
func (w *Workspace) Snapshot(of Ref, name string) error {
	return w.withBranches([]Ref{of}, func() error {
		return w.changeHistory(func(h *history) error {
			frozen, err := h.freeze(of, true)
			if err != nil {
				return err
			}
			return h.snapshot(frozen, name)
		})
	})
}

// Fork starts a new branch from a tree as it is now. It copies nothing, and is
// on disk when it returns.
func (w *Workspace) Fork(from Ref, branch string) error {
	return w.withBranches([]Ref{from}, func() error {
		return w.changeHistory(func(h *history) error { return h.fork(from, branch) })
	})
}

func (h *history) fork(from Ref, branch string) error {
	frozen, err := h.freeze(from, true)
	if err != nil {
		return err
	}
	if err := checkFree(h.Reader, store.KindBranch, branch); err != nil {
		return err
	}
	row := h.newRef(store.KindBranch, branch, frozen)
	if view, err := h.View(frozen.Layer); err != nil {
		return err
	} else if len(view) > maxForkDepth {
		return &refined{fmt.Sprintf("%s lies %d forks deep, which is the limit: merge it into an older branch and fork that, "+
			"or delete the branches under it and run gc", from, maxForkDepth), fs.ErrInvalid}
	}
	base, err := h.Layer(frozen.Layer)
	if err != nil {
		return err
	}
	if row.Layer, err = h.NewBranch(); err != nil {
		return err
	}
	first := store.Layer{ID: row.Layer, Parent: base.ID, Line: h.rev, Totals: base.Totals}
	if first.Ancestry, err = h.Inherit(first, base); err != nil {
		return err
	}
	if err := h.PutLayer(first); err != nil {
		return err
	}
	return h.addRef(row)
}

// keep gives a frozen state a new name that starts with stem.
func (h *history) keep(frozen store.Ref, stem string) (string, error) {
	name, err := h.freeName(stem, time.Now())
	if err != nil {
		return "", err
	}
	return name, h.snapshot(frozen, name)
}

// freeName makes a snapshot's name that is not in use from a stem and a time.
func (h *history) freeName(stem string, at time.Time) (name string, err error) {
	stem += at.UTC().Format("-20060102-150405")
	for try := 1; ; try++ {
		name = stem
		if try > 1 {
			name = fmt.Sprint(stem, "-", try)
		}
		if _, taken, err := h.Ref(store.KindSnapshot, name); !taken {
			return name, err
		}
	}
}
