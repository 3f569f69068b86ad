package vfscore

import "github.com/durafs/durafs/vfscore/internal/store"

// Salvage opens the tree a second time, as it is on disk now, to rescue what a damaged
// page hides. Reads of the result take such a page as it is, and go by the checksum of
// each row and blob: so a row can be missing, or an older one show in its place.
// It takes no changes. Until end is called, the log cannot be trimmed, and
// Workspace.Close waits.
func (t *Tree) Salvage() (salvaged *Tree, end func(), err error) {
	w := t.w
	if err := w.beginWork(); err != nil {
		return nil, nil, err
	}
	var s *store.Store
	var endRead func()
	if err := w.withWriter(func() (err error) { s, endRead, err = w.store.Salvage(); return err }); err != nil {
		w.working.Done()
		return nil, nil, err
	}
	other := newWorkspace(s, Options{Memory: w.memory, limits: w.limits, ReadObject: w.readObject})
	other.id = w.id
	end = func() {
		other.mu.Lock()
		other.closed = true
		other.mu.Unlock()
		other.leaveMemory()
		endRead()
		w.working.Done()
	}
	ref, found, err := s.Ref(t.ref.key())
	if err == nil && (!found || ref.Born != t.born) {
		err = ErrStale
	}
	if err == nil {
		salvaged, err = other.loadTree(ref)
	}
	if err == nil {
		err = other.replay()
	}
	if err != nil {
		end()
		return nil, nil, err
	}
	return salvaged, end, nil
}

// Salvaged says whether reads of the tree have taken a damaged page as it is. Beside those of
// [Tree.Salvage], they do so only in a workspace that could not be opened otherwise. It is
// also true if damage to the journal may hide the last changes.
func (t *Tree) Salvaged() bool { return t.w.store.Salvaged() || t.w.journal.cutShort }
