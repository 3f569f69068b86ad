package vfscore

import (
	"maps"
	"slices"
	"time"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// rewriting changes a paused branch straight in the store, at one revision. A
// restore, a merge and an Edit all write through it.
type rewriting struct {
	*history
	tree   *Tree
	target side

	rev      int64 // of its rows
	now      int64
	totals   store.Totals
	unlinked map[int64]bool // nodes that have lost their last name
	orphans  []Ino          // those of them that stay, because they are held
	emptied  map[int64]bool // folders that have lost all their entries, with their name
	removed  []Change       // names that were removed
	changes  []Change
	events   []Event
	// overlaid counts the rows that it has added over those of older layers.
	overlaid int64
	// The numbers from firstNew on are for new nodes, which no cache can have.
	firstNew, lastNew int64
	// bulk is set inside an attachment, whose names need no tombstones, and may be too many to list as changes.
	bulk bool
	// keepsAttachments refuses to remove one with its folder. It is set for an Edit, which cannot see what one holds.
	keepsAttachments bool
}

func (h *history) rewriting(t *Tree) (*rewriting, error) {
	target, top, err := h.side(t.ref)
	if err != nil {
		return nil, err
	}
	return h.rewritingAt(t, target, top.Totals), nil
}

func (h *history) rewritingAt(t *Tree, target side, totals store.Totals) *rewriting {
	r := &rewriting{
		history: h, tree: t, target: target, rev: h.rev, now: time.Now().UnixNano(),
		totals: totals, unlinked: map[int64]bool{}, emptied: map[int64]bool{},
	}
	if h.draft != nil {
		r.rev = h.draft.rev
	}
	h.w.mu.Lock()
	defer h.w.mu.Unlock()
	r.firstNew = h.w.nextIno
	return r
}

// endSteps does what can still be done in steps, and then begins the last.
func (r *rewriting) endSteps() error {
	if err := r.endUnlinked(); err != nil {
		return err
	}
	return r.lastStep()
}

// finish comes after the last change.
func (r *rewriting) finish() error {
	if err := r.endSteps(); err != nil {
		return err
	}
	r.effects = append(r.effects, r.inform)
	if err := r.ReserveIno(r.lastNew); err != nil {
		return err
	}
	if err := r.buryRemoved(); err != nil {
		return err
	}
	return r.SetTotals(r.target.view.Top(), r.totals)
}

// buryRemoved writes the tombstones. A folder that was emptied, or is new, needs none but its own.
func (r *rewriting) buryRemoved() error {
	if !r.w.tracking.on {
		return nil
	}
	for dir := range r.emptied {
		if err := r.DropTombstones(r.tree.born, dir); err != nil {
			return err
		}
	}
	for _, c := range r.removed {
		if dir := int64(c.Ino); !r.emptied[dir] && dir < r.firstNew {
			if err := r.tree.bury(r.Tx, dir, c.Name, r.rev); err != nil {
				return err
			}
		}
	}
	return r.tree.prune(r.Tx)
}

// inform brings the tree's memory and its watchers up to date.
func (r *rewriting) inform() {
	r.tree.totals = r.totals
	for _, ino := range r.orphans {
		r.tree.orphans[ino] = true
	}
	nobody := Tree{tree: r.tree.tree}
	for _, c := range r.changes {
		if n := r.tree.nodes[c.Ino]; n != nil {
			r.tree.forget(n)
		}
		nobody.tell(c)
	}
	for _, e := range r.events {
		nobody.report(e, nil)
	}
}

// matters says whether a cache may have what a change is to. None gains anything while the tree is paused.
func (r *rewriting) matters(c Change) bool {
	if int64(c.Ino) >= r.firstNew || !r.bulk {
		return int64(c.Ino) < r.firstNew
	}
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	return r.tree.held(c.Ino) || c.Name == "" && r.tree.nodes[c.Ino] != nil
}

func (r *rewriting) changed(c Change) {
	if r.matters(c) {
		r.changes = append(r.changes, c)
	}
}

func (r *rewriting) happened(e Event) {
	if r.matters(e.Change) {
		r.events = append(r.events, e)
	}
}

// setPerm has an event of its own, since put cannot tell a new mode from new content.
func (r *rewriting) setPerm(n *store.Node, perm int64) {
	if n.Perm != perm {
		n.Perm = perm
		r.happened(Event{Change: Change{Ino: Ino(n.Ino)}})
	}
}

func (r *rewriting) put(n *store.Node, content bool) error {
	if top := r.target.view.Top(); n.Layer != top {
		n.Layer = top
		r.overlaid++
	}
	n.Rev, n.Ctime = r.rev, r.now
	r.changed(Change{Ino: Ino(n.Ino), Content: content})
	if isNews(n, content) {
		r.happened(Event{Change: Change{Ino: Ino(n.Ino), Content: content}})
	}
	return r.PutNode(r.target.view, n, store.NoCut)
}

// dropName counts one name less for a node. A folder is emptied.
func (r *rewriting) dropName(ino int64) error {
	n, err := r.target.node(ino)
	if err != nil {
		return err
	}
	if r.unlinked[ino] {
		return errCycle
	}
	if r.keepsAttachments && isAttached(n) {
		return errAttached
	}
	n.Nlink--
	if isFolder(n) {
		n.Nlink, n.Size = 0, 0
	}
	if n.Nlink == 0 {
		r.unlinked[ino] = true
	} else if r.target.view.Top() != store.FirstLayer {
		r.overlaid++ // its name may need a whiteout, wherever the node is
	}
	if err := r.put(n, isFolder(n)); err != nil || !isFolder(n) {
		return err
	}
	r.emptied[ino] = true
	entries, err := r.AllDirents(r.target.view, ino)
	if err != nil {
		return err
	}
	for _, d := range entries {
		if err := r.makeWay(); err != nil {
			return err
		}
		if err := r.dropName(d.Ino); err != nil {
			return err
		}
		if err := r.putEntry(ino, d.Cookie, d.Name, &store.Node{Ino: d.Ino, Kind: d.Kind}, &store.Node{}); err != nil {
			return err
		}
	}
	return nil
}

// putEntry points a name at n, in place of old, which may be nil.
func (r *rewriting) putEntry(dir, cookie int64, name string, old, n *store.Node) error {
	if old == nil {
		old = &store.Node{}
	}
	r.changed(Change{Ino: Ino(dir), Name: name})
	r.happened(entryEvent(dir, name, old.Ino, old.Kind))
	if n.Ino == 0 && !r.emptied[dir] && !r.bulk {
		r.removed = append(r.removed, Change{Ino: Ino(dir), Name: name})
	}
	return r.PutDirent(r.target.view, store.Dirent{Parent: dir, Cookie: cookie, Name: name, Rev: r.rev, Ino: n.Ino, Kind: n.Kind})
}

func countChild(dir, child *store.Node, sign int64) {
	if inoOf(child) != 0 {
		dir.Size += sign
	}
	if isFolder(child) {
		dir.Nlink += sign
	}
}

func (r *rewriting) putChunk(n *store.Node, index int64, blob store.Blob) error {
	return r.PutChunk(r.target.view, n.Ino, store.Chunk{Index: index, Rev: r.rev, Blob: blob})
}

// putXattrs replaces all of a node's xattrs. The caller puts the node.
func (r *rewriting) putXattrs(n *store.Node, wanted []store.Xattr) error {
	rows := map[string]store.Xattr{}
	if n.Xattrs > 0 {
		old, err := r.Xattrs(r.target.view, n.Ino)
		if err != nil {
			return err
		}
		for _, x := range old {
			rows[x.Name] = store.Xattr{Name: x.Name}
		}
	}
	for _, x := range wanted {
		rows[x.Name] = x
	}
	for _, x := range rows {
		x.Rev = r.rev
		if err := r.PutXattr(r.target.view, n.Ino, x); err != nil {
			return err
		}
	}
	n.Xattrs = int64(len(wanted))
	return nil
}

func (r *rewriting) newIno() int64 {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	r.lastNew = r.w.nextIno
	r.w.nextIno++
	return r.lastNew
}

// endUnlinked deletes the nodes that are left with no name, but for those that are held.
func (r *rewriting) endUnlinked() error {
	for _, ino := range slices.Sorted(maps.Keys(r.unlinked)) {
		if err := r.makeWay(); err != nil {
			return err
		}
		if err := r.endNode(ino); err != nil {
			return err
		}
	}
	clear(r.unlinked)
	return nil
}

func (r *rewriting) endNode(ino int64) error {
	r.w.mu.Lock()
	held := r.tree.held(Ino(ino))
	r.w.mu.Unlock()
	if held {
		r.orphans = append(r.orphans, Ino(ino))
		return nil
	}
	n, err := r.target.node(ino)
	if err != nil {
		return err
	}
	r.totals.Nodes--
	if Kind(n.Kind) == KindFile {
		r.totals.Bytes -= n.Size
	}
	return r.DeleteNode(r.target.view, ino, r.rev)
}
