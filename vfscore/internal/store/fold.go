package store

import (
	"database/sql"
	"errors"
)

// folding is one transaction's share of a Fold.
type folding struct {
	*Tx
	from   int64
	to     View // nil to delete
	up     bool
	budget int64
}

// Fold moves about limit rows, and says whether that freed the layer. Views
// must then be read again.
func (tx *Tx) Fold(f Fold, limit int64) (done bool, err error) {
	if err := tx.s.step("fold"); err != nil {
		return false, err
	}
	return tx.fold(f, limit)
}

func (tx *Tx) fold(f Fold, limit int64) (done bool, err error) {
	m := folding{Tx: tx, from: int64(f.from.ID), up: f.to.ID > f.from.ID, budget: limit}
	if f.to.ID != 0 {
		if m.to, err = tx.View(f.to.ID); err != nil {
			return false, err
		}
	}
	for {
		var ino int64
		found, err := tx.c.first(`SELECT inode FROM vfs_nodes WHERE layer = ? LIMIT 1`, []any{m.from}, &ino)
		if err != nil {
			return false, err
		}
		if !found {
			return true, m.finish(f)
		}
		if m.budget <= 0 {
			return false, nil
		}
		if err := m.node(ino); err != nil {
			return false, err
		}
	}
}

// finish takes the emptied layer out of the chain.
func (m *folding) finish(f Fold) error {
	if err := m.c.exec(`DELETE FROM vfs_layers WHERE id = ?`, m.from); err != nil || m.to == nil {
		return err
	}
	if m.up {
		f.to.Parent = f.from.Parent
		return m.PutLayer(f.to)
	}
	// The lower layer is now the upper one, in all but its place.
	f.from.ID, f.from.Parent = f.to.ID, f.to.Parent
	return errors.Join(m.PutLayer(f.from),
		m.c.exec(`UPDATE vfs_layers SET parent = ? WHERE parent = ?`, int64(f.to.ID), m.from),
		m.c.exec(`UPDATE vfs_refs SET layer = ? WHERE layer = ?`, int64(f.to.ID), m.from))
}

// exact reads a node's row in one layer, whiteout or not.
func (m *folding) exact(layer LayerID, ino int64) (n Node, cut int64, found bool, err error) {
	var stored sql.NullInt64
	found, err = m.c.first(`SELECT cut FROM vfs_nodes WHERE inode = ? AND layer = ?`, []any{ino, int64(layer)}, &stored)
	cut = NoCut
	if stored.Valid {
		cut = stored.Int64
	}
	if found {
		n, _, err = m.Node(View{layer}, ino)
	}
	return n, cut, found, err
}

// node moves a node's rows, as far as the budget goes. Its own row arrives first
// and leaves last, so that both layers have one while either has other rows.
func (m *folding) node(ino int64) error {
	m.budget--
	row, cut, _, err := m.exact(LayerID(m.from), ino)
	if err != nil {
		return err
	}
	switch {
	case m.up:
		row, err = m.beginUp(row)
	case m.to != nil && row.Kind != 0:
		// The cut goes down now, or it would hide the chunks that follow it.
		err = errors.Join(m.PutNode(m.to, &row, cut), m.setCut(m.from, ino, NoCut))
	case m.to != nil:
		err = m.beginRemoval(row)
	}
	if err != nil {
		return err
	}
	for _, move := range []func(Node) error{m.chunks, m.dirents, m.xattrs} {
		if err := move(row); err != nil {
			return err
		}
		if m.budget < 0 {
			return nil
		}
	}
	if err := m.c.exec(`DELETE FROM vfs_nodes WHERE inode = ? AND layer = ?`, ino, m.from); err != nil {
		return err
	}
	switch {
	case m.to != nil && row.Kind == 0:
		return m.DeleteNode(m.to, ino, row.Rev)
	case m.up && cut != NoCut:
		return m.c.exec(`UPDATE vfs_nodes SET cut = min(coalesce(cut, ?1), ?1) WHERE inode = ?2 AND layer = ?3`, cut, ino, int64(m.to.Top()))
	}
	return nil
}

func (m *folding) setCut(layer, ino, cut int64) error {
	return m.c.exec(`UPDATE vfs_nodes SET cut = ? WHERE inode = ? AND layer = ?`, sql.NullInt64{Int64: cut, Valid: cut != NoCut}, ino, layer)
}

// beginRemoval sends a node's whiteout down ahead of those of its entries, if the lower layer has no row for them
// to go with. One that it has must stay for as long as its entries do.
func (m *folding) beginRemoval(whiteout Node) error {
	found, err := m.c.first(`SELECT 1 FROM vfs_nodes WHERE inode = ? AND layer = ?`, []any{whiteout.Ino, int64(m.to.Top())}, new(int64))
	if found || err != nil {
		return err
	}
	return m.DeleteNode(m.to, whiteout.Ino, whiteout.Rev)
}

// beginUp returns the row that counts, which is the upper one if there is one,
// and deletes the chunks that its cut hides.
func (m *folding) beginUp(lower Node) (Node, error) {
	upper, cut, found, err := m.exact(m.to.Top(), lower.Ino)
	switch {
	case err != nil:
		return upper, err
	case !found:
		return lower, m.PutNode(m.to, &lower, NoCut)
	}
	return upper, m.deleteChunks(LayerID(m.from), lower.Ino, cut)
}

// take reads the rows that the budget allows. It leaves the budget below zero
// if there may be more. The query's last column is the checksum: a damaged row
// must not get a new one.
func take[T any](m *folding, row *T, verify func(sum int64) error, query string, args, dest []any) (rows []T, err error) {
	var sum int64
	err = m.c.scan(query, args, append(dest, &sum), func() error {
		if err := verify(sum); err != nil && m.to != nil {
			return err
		}
		rows = append(rows, *row)
		m.budget--
		if m.budget < 0 {
			return errStop
		}
		return nil
	})
	return rows, err
}

// yield reads the row that the upper layer has under the same key, if it has one.
func (m *folding) yield(verify func(sum int64) error, query string, args []any, dest ...any) error {
	var sum int64
	found, err := m.c.first(query, args, append(dest, &sum)...)
	if found {
		return verify(sum)
	}
	return err
}

// Each kind of row leaves its layer, and is put into the other as a new write
// would be, which drops a whiteout that no longer hides anything. A row that
// moves up yields to the row that it finds there.

func (m *folding) chunks(n Node) error {
	var c Chunk
	rows, err := take(m, &c, func(sum int64) error { return c.verify(n.Ino, LayerID(m.from), sum) },
		`SELECT idx, rev, blob, size, xxh, sum FROM vfs_chunks WHERE inode = ? AND layer = ?`,
		[]any{n.Ino, m.from}, []any{&c.Index, &c.Rev, &c.Blob.ID, &c.Blob.Size, &c.Blob.XXH})
	for i := 0; i < len(rows) && err == nil; i++ {
		c = rows[i]
		err = m.c.exec(`DELETE FROM vfs_chunks WHERE inode = ? AND idx = ? AND layer = ?`, n.Ino, c.Index, m.from)
		if err == nil && m.up {
			err = m.yield(func(sum int64) error { return c.verify(n.Ino, m.to.Top(), sum) },
				`SELECT rev, blob, size, xxh, sum FROM vfs_chunks WHERE inode = ? AND idx = ? AND layer = ?`,
				[]any{n.Ino, c.Index, int64(m.to.Top())}, &c.Rev, &c.Blob.ID, &c.Blob.Size, &c.Blob.XXH)
		}
		if err == nil && m.to != nil && n.Kind != 0 {
			err = m.PutChunk(m.to, n.Ino, c)
		}
	}
	return err
}

func (m *folding) dirents(n Node) error {
	d, branch := Dirent{Parent: n.Ino}, LayerID(m.from).branch()
	rows, err := take(m, &d, func(sum int64) error { return d.verify(LayerID(m.from), sum) },
		`SELECT cookie, name, rev, inode, kind, sum FROM vfs_dirents INDEXED BY vfs_dirents_changed WHERE layer = ? AND parent = ?`,
		[]any{m.from, n.Ino}, []any{&d.Cookie, &d.Name, &d.Rev, &d.Ino, &d.Kind})
	for i := 0; i < len(rows) && err == nil; i++ {
		d = rows[i]
		err = m.c.exec(`DELETE FROM vfs_dirents WHERE parent = ? AND branch = ? AND cookie = ? AND name = ? AND layer = ?`,
			d.Parent, branch, d.Cookie, []byte(d.Name), m.from)
		if err == nil && m.up {
			err = m.yield(func(sum int64) error { return d.verify(m.to.Top(), sum) },
				`SELECT rev, inode, kind, sum FROM vfs_dirents WHERE parent = ? AND branch = ? AND cookie = ? AND name = ? AND layer = ?`,
				[]any{d.Parent, m.to.Top().branch(), d.Cookie, []byte(d.Name), int64(m.to.Top())}, &d.Rev, &d.Ino, &d.Kind)
		}
		if err == nil && m.to != nil {
			err = m.PutDirent(m.to, d)
		}
	}
	return err
}

func (m *folding) xattrs(n Node) error {
	var x Xattr
	rows, err := take(m, &x, func(sum int64) error { return x.verify(n.Ino, LayerID(m.from), sum) },
		`SELECT name, rev, present, value, sum FROM vfs_xattrs WHERE inode = ? AND layer = ?`,
		[]any{n.Ino, m.from}, []any{&x.Name, &x.Rev, &x.Present, &x.Value})
	for i := 0; i < len(rows) && err == nil; i++ {
		x = rows[i]
		err = m.c.exec(`DELETE FROM vfs_xattrs WHERE inode = ? AND name = ? AND layer = ?`, n.Ino, []byte(x.Name), m.from)
		if err == nil && m.up {
			err = m.yield(func(sum int64) error { return x.verify(n.Ino, m.to.Top(), sum) },
				`SELECT rev, present, value, sum FROM vfs_xattrs WHERE inode = ? AND name = ? AND layer = ?`,
				[]any{n.Ino, []byte(x.Name), int64(m.to.Top())}, &x.Rev, &x.Present, &x.Value)
		}
		if err == nil && m.to != nil {
			err = m.PutXattr(m.to, n.Ino, x)
		}
	}
	return err
}
