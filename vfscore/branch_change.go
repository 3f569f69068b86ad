package vfscore

import (
	"errors"
	"time"
)

// A branchChange is a change that is written straight to the store, with its branch paused.
type branchChange struct {
	branch, source Ref
	readsNotes     bool
	// open returns the branch's tree, as the writer.
	open func() (*Tree, error)
	// whole writes it in one transaction, which may make way after a time.
	whole func(t *Tree, after time.Duration) error
	// steps writes it as a draft.
	steps func(t *Tree, h *history) error
}

// changeBranch makes a change, and waits until the branch's mounts show it.
func (w *Workspace) changeBranch(c branchChange) error {
	var t *Tree
	paused := func(work func() error) error {
		return w.withBranches([]Ref{c.branch, c.source}, func() (err error) {
			if t, err = c.open(); err != nil {
				return err
			}
			defer w.pause(t.ref)()
			return t.noticeRewrite(work)
		})
	}
	err := paused(func() error { return c.whole(t, w.limits.step) })
	if errors.Is(err, errMakeWay) {
		w.drafting.Lock()
		err = paused(func() error { return w.writeDraft(t, c) })
		w.drafting.Unlock()
		if isAny(err, errStartOver, errPastQuota, errNoRoom, ErrNoSpace) {
			err = paused(func() error { return c.whole(t, 0) })
		}
	}
	if err == nil {
		t.Settle()
	}
	return err
}

// rewrite runs a restore or a merge, from a source into a branch.
func (w *Workspace) rewrite(branch string, source Ref, change func(*history, *Tree) error) error {
	run := func(t *Tree, h *history) error {
		if err := change(h, t); err != nil {
			return err
		}
		h.effects = append(h.effects, func() { w.foldDue = true }) // an old merge base may be free
		return nil
	}
	return w.changeBranch(branchChange{
		branch: Ref{Branch: branch}, source: source,
		open: func() (*Tree, error) { return w.treeAsWriter(Ref{Branch: branch}) },
		whole: func(t *Tree, after time.Duration) error {
			return w.changeHistory(func(h *history) error {
				h.allow(after)
				return run(t, h)
			})
		},
		steps: func(t *Tree, h *history) error {
			if err := run(t, h); err != nil {
				return err
			}
			return w.checkMargin(h.Tx)
		},
	})
}

// pause holds back all operations on a tree, if it is open, until resume. So the
// next commit leaves it with no changes in memory. The caller is the writer.
func (w *Workspace) pause(ref Ref) (resume func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	t := w.trees[ref.normal()]
	if t == nil {
		return func() {}
	}
	t.resumed = make(chan struct{})
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		close(t.resumed)
		t.resumed = nil
		t.dropOrphans()
	}
}
