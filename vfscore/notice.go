package vfscore

import "github.com/durafs/durafs/vfscore/internal/store"

// A Notice tells [Options.Notify] what a commit did to a branch or a snapshot. Checkpoints get none.
type Notice struct {
	Kind NoticeKind
	// Ref has a snapshot's branch too, if it was taken of one.
	Ref Ref
	// Origin is what the tree was made from. It is zero with TreeChanged.
	Origin Ref
	// Mark is the workspace's after the commit. Its Epoch is 0 until the first [Tree.Instant].
	Mark Mark
	// Nodes and LogicalBytes count the tree's nodes and the sizes of its files. They are 0 with TreeDeleted.
	Nodes, LogicalBytes int64
}

// NoticeKind says what became of a tree.
type NoticeKind int

// The kinds of Notice. A tree that is renamed is deleted, and made.
const (
	TreeChanged NoticeKind = iota
	TreeMade
	TreeDeleted
)

// notice reports on a ref. The caller is the writer, and has the lock. A figure that
// cannot be read is left out, since the commit has happened all the same.
func (w *Workspace) notice(kind NoticeKind, row store.Ref) {
	if w.notify == nil {
		return
	}
	n := Notice{Kind: kind, Ref: refOf(row.Kind, row.Name), Origin: originOf(row), Mark: Mark{Rev: uint64(w.committed.Rev)}}
	if n.Ref.Branch == "" && n.Origin.Snapshot == "" {
		n.Ref.Branch = n.Origin.Branch
	}
	if w.tracking.on {
		epoch, _, _ := w.store.Present()
		n.Mark.Epoch = uint64(epoch)
	}
	if kind != TreeDeleted {
		totals, _ := w.store.Totals(row.Layer)
		n.Nodes, n.LogicalBytes = totals.Nodes, totals.Bytes
	}
	w.notify(n)
}

func (t *tree) noticeChange() {
	kind, name := t.ref.key()
	t.w.notice(TreeChanged, store.Ref{Kind: kind, Name: name, Layer: t.view.Top()})
}

// noticeChanges is for a batch that is on disk.
func (b *batch) noticeChanges() {
	for _, t := range b.trees {
		if len(t.nodes) > 0 && !t.tree.deleted {
			t.tree.noticeChange()
		}
	}
}

// noticeRewrite runs work, which may write to a paused tree straight in the store. The caller is the writer.
func (t *tree) noticeRewrite(work func() error) error {
	if t.w.notify == nil {
		return work()
	}
	t.w.mu.Lock()
	before, _ := t.w.store.LastChange(t.view) // with 0, any success counts as a change
	t.w.mu.Unlock()
	if err := work(); err != nil {
		return err
	}
	t.w.mu.Lock()
	defer t.w.mu.Unlock()
	if after, err := t.w.store.LastChange(t.view); err != nil || after != before {
		t.noticeChange()
	}
	return nil
}

// noticeLater reports on a ref once the transaction is on disk.
func (h *history) noticeLater(kind NoticeKind, row store.Ref) {
	h.effects = append(h.effects, func() { h.w.notice(kind, row) })
}

// addRef stores a new branch or snapshot.
func (h *history) addRef(row store.Ref) error {
	h.noticeLater(TreeMade, row)
	return h.PutRef(row)
}

func renamed(row store.Ref, kind, name string) store.Ref {
	row.Kind, row.Name = kind, name
	return row
}
