package store

// Unshared is the layers of a view that no other tree can see: its top, and those right
// under it that wait to be folded, as after the delete of a snapshot. They are newest first.
//
// Removing what they hold frees space, as it does in the top layer, if the rows are dropped
// where they lie. A fold would come to the same rows, but on a full disk it takes long.
type Unshared []LayerID

// Unshared finds a view's unshared layers. It reads the whole history. Layers in held count as named.
func (r Reader) Unshared(v View, held ...LayerID) (Unshared, error) {
	own := Unshared{v.Top()}
	if v.flat() {
		return own, nil
	}
	g, err := r.Graph(held...)
	if err != nil || g.byID[v.Top()] == nil {
		return own, unlessDamaged(err)
	}
	free := g.freeSet()
	for l := g.under(g.byID[v.Top()]); l != nil && free[l.ID]; l = g.under(l) {
		own = append(own, l.ID)
	}
	return own, nil
}

// Unshared is [Reader.Unshared] with the layers that are held now.
func (tx *Tx) Unshared(v View) (Unshared, error) { return tx.Reader.Unshared(v, tx.s.folds.held...) }

// HasEntry says whether one of the layers has a row for a name.
func (r Reader) HasEntry(own Unshared, d Dirent) (bool, error) {
	return r.inAny(own, `SELECT 1 FROM vfs_dirents WHERE layer = ?1 AND branch = ?1 >> ?2 AND parent = ?3 AND cookie = ?4 AND name = ?5`,
		int64(branchShift), d.Parent, d.Cookie, []byte(d.Name))
}

// HasContent says whether one of the layers has bytes of a file, from the chunk at an index on.
func (r Reader) HasContent(own Unshared, ino, from int64) (bool, error) {
	return r.inAny(own, `SELECT 1 FROM vfs_chunks WHERE layer = ? AND inode = ? AND idx >= ? AND blob != 0 LIMIT 1`, ino, from)
}

// hasEntryRows says whether one of the layers has an entry of a folder, or the whiteout of one.
func (r Reader) hasEntryRows(own Unshared, ino int64) (bool, error) {
	return r.inAny(own, `SELECT 1 FROM vfs_dirents INDEXED BY vfs_dirents_changed WHERE layer = ? AND parent = ? LIMIT 1`, ino)
}

// inAny says whether a query, whose first parameter is a layer, finds a row in one of them.
func (r Reader) inAny(own Unshared, query string, args ...any) (bool, error) {
	for _, layer := range own {
		if found, err := r.c.first(query, append([]any{int64(layer)}, args...), new(int64)); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// DropEntry deletes a name's rows from the layers under the top. PutDirent must follow.
func (tx *Tx) DropEntry(own Unshared, d Dirent) error {
	for _, layer := range own[1:] {
		err := tx.c.exec(`DELETE FROM vfs_dirents WHERE parent = ? AND branch = ? AND cookie = ? AND name = ? AND layer = ?`,
			d.Parent, layer.branch(), d.Cookie, []byte(d.Name), int64(layer))
		if err != nil {
			return err
		}
	}
	return nil
}

// DropChunks deletes a file's chunks, from an index on, from the layers under the top.
// PutNode with that cut must follow, or DeleteNode.
func (tx *Tx) DropChunks(own Unshared, ino, from int64) error {
	for _, layer := range own[1:] {
		if err := tx.deleteChunks(layer, ino, from); err != nil {
			return err
		}
	}
	return nil
}

// DropCut is DropChunks for the top layer too, once the journal has that cut.
func (tx *Tx) DropCut(own Unshared, ino, from int64) error {
	if err := tx.deleteChunks(own[0], ino, from); err != nil {
		return err
	}
	return tx.DropChunks(own, ino, from)
}

// DropNode deletes a node's rows from the layers under the top. DeleteNode must follow.
// Only its chunks go if a shared layer has the node, since the other rows may hide some of
// that layer's, or if it is a folder whose entries have rows left.
func (tx *Tx) DropNode(v View, own Unshared, ino int64) error {
	if err := tx.DropChunks(own, ino, 0); err != nil || len(own) == 1 {
		return err
	}
	_, shared, err := tx.Node(v.below(own[len(own)-1]), ino)
	if shared, err = mayHide(shared, err); shared || err != nil {
		return err
	}
	entries, err := tx.hasEntryRows(own, ino)
	if entries || err != nil {
		return err
	}
	for _, layer := range own[1:] {
		if err := tx.deleteRows(layer, ino); err != nil {
			return err
		}
	}
	return nil
}

// below returns the part of the view that lies under one of its layers.
func (v View) below(l LayerID) View { return append(View{l - 1}, v.From(l)[1:]...) }
