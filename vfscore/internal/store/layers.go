package store

import (
	"bytes"
	"fmt"
)

// A LayerID holds the number of the layer's branch above its place in that
// branch. A fork gets a higher number than any branch before it, so along any
// chain the newer layer has the higher id.
type LayerID int64

const branchShift = 32

// FirstLayer is the bottom of every chain.
const FirstLayer LayerID = 1

func (l LayerID) branch() int64 { return int64(l) >> branchShift }

// A View is a chain of layers, given as the newest visible layer of each
// branch that it passes through, newest first. Its size follows the depth of
// forks, not the number of snapshots.
type View []LayerID

// Top returns the layer that takes the view's writes.
func (v View) Top() LayerID { return v[0] }

// flat says that no layer can lie under the top, so a delete needs no whiteout.
func (v View) flat() bool { return v[0] == FirstLayer }

// floor returns the highest id at or below l that the view covers, or 0.
func (v View) floor(l LayerID) LayerID {
	for _, top := range v {
		if top.branch() <= l.branch() {
			return min(top, l)
		}
	}
	return 0
}

func (v View) sees(l LayerID) bool { return v.floor(l) == l }

// under returns the view without its top layer.
func (v View) under() View { return append(View{v[0] - 1}, v[1:]...) }

// From leaves out the branches newer than l's. Every change to a node's
// entries, chunks or xattrs also writes the node's row, so the branches above
// that row need no search.
func (v View) From(l LayerID) View {
	for len(v) > 1 && v[0].branch() > l.branch() {
		v = v[1:]
	}
	return v
}

// newest finds the newest row of one key that the view sees. The query takes
// the key and then a highest layer, and yields rows newest first; dest must
// include layer. It seeks once, and again only past another branch's rows.
func (r Reader) newest(v View, query string, key []any, layer *LayerID, dest ...any) (bool, error) {
	for bound := v.Top(); bound > 0; bound = v.floor(*layer) {
		found, err := r.c.first(query, append(key, int64(bound)), dest...)
		if err != nil || !found {
			return false, err
		}
		if *layer > bound {
			return false, fmt.Errorf("%w: rows are out of order", ErrDamaged)
		}
		if v.sees(*layer) {
			return true, nil
		}
	}
	return false, nil
}

// Totals describe the tree that a layer tops.
type Totals struct {
	Nodes int64
	Bytes int64 // the sum of the sizes of regular files
}

// Layer is a row of vfs_layers.
type Layer struct {
	ID, Parent LayerID
	// Line is the revision at which the layer's line of ancestry began, and Frozen
	// the one at which the layer stopped taking writes, or 0.
	Line, Frozen int64
	Ancestry     Ancestry
	Totals
}

const layerColumns = `id, iif(parent = twin, parent), line, frozen, ancestry, nodes, bytes`

func (l *Layer) fields() []any {
	return []any{(*int64)(&l.ID), (*int64)(&l.Parent), &l.Line, &l.Frozen, &l.Ancestry, &l.Nodes, &l.Bytes}
}

// Layer reads one layer.
func (r Reader) Layer(id LayerID) (l Layer, err error) {
	found, err := r.c.first(`SELECT `+layerColumns+` FROM vfs_layers WHERE id = ?`, []any{int64(id)}, l.fields()...)
	if err == nil && !found {
		err = missingLayer(id)
	}
	return l, err
}

// View returns the chain that ends at top.
func (r Reader) View(top LayerID) (View, error) {
	v := View{top}
	for top.branch() > 0 {
		base, err := r.c.number(`SELECT iif(parent = twin, parent) FROM vfs_layers WHERE id >= ? ORDER BY id LIMIT 1`, top.branch()<<branchShift)
		if err != nil {
			return nil, err
		}
		if LayerID(base).branch() >= top.branch() {
			return nil, fmt.Errorf("%w: layer %d lies over a newer one", ErrDamaged, top)
		}
		top = LayerID(base)
		v = append(v, top)
	}
	return v, nil
}

// Layers reads all layers, each after its parent.
func (r Reader) Layers() (layers []Layer, err error) {
	var l Layer
	var ancestry, last []byte
	dest := []any{(*int64)(&l.ID), (*int64)(&l.Parent), &l.Line, &l.Frozen, &ancestry, &l.Nodes, &l.Bytes}
	err = r.c.scan(`SELECT `+layerColumns+` FROM vfs_layers ORDER BY id`, nil, dest, func() error {
		// Between two merges, a branch's layers all have the same ancestry.
		if !bytes.Equal(ancestry, last) {
			if err := l.Ancestry.Scan(ancestry); err != nil {
				return err
			}
			last = append(last[:0], ancestry...)
		}
		layers = append(layers, l)
		return nil
	})
	return layers, err
}

// Totals reads only the totals of a layer.
func (r Reader) Totals(id LayerID) (t Totals, err error) {
	found, err := r.c.first(`SELECT nodes, bytes FROM vfs_layers WHERE id = ?`, []any{int64(id)}, &t.Nodes, &t.Bytes)
	if err == nil && !found {
		err = missingLayer(id)
	}
	return t, err
}

func missingLayer(id LayerID) error { return fmt.Errorf("%w: layer %d is missing", ErrDamaged, id) }

// children returns up to two of the layers that lie directly over one. Only the
// next of its own branch can, and those of later branches.
func (r Reader) children(id LayerID) (children []LayerID, err error) {
	var child LayerID
	err = r.c.scan(`SELECT id FROM vfs_layers WHERE parent = ?1 AND id = (SELECT min(id) FROM vfs_layers WHERE id > ?1 AND id < ?2)
		UNION ALL SELECT id FROM vfs_layers WHERE parent = ?1 AND id >= ?2 LIMIT 2`,
		[]any{int64(id), (id.branch() + 1) << branchShift}, []any{(*int64)(&child)}, func() error {
			children = append(children, child)
			return nil
		})
	return children, err
}

// SameAsParent says whether the layer under a branch's top can stand for the branch:
// it has the same tree, and the same past for later merges.
func (r Reader) SameAsParent(top Layer) (bool, error) {
	if rows, err := r.layerRows(top.ID, 1); err != nil || rows > 0 {
		return false, err
	}
	parent, err := r.Layer(top.Parent)
	if err != nil || !top.DescendsFrom(parent) || len(top.Ancestry.beyond(parent)) > 0 {
		return false, err
	}
	// Newer rows in the parent are the branch's own, half folded.
	newer, err := r.c.number(`SELECT EXISTS (SELECT 1 FROM vfs_nodes WHERE layer = ? AND rev > ?)`, int64(parent.ID), parent.Frozen)
	return newer == 0, err
}

// layerRows counts a layer's nodes, up to a limit. It has no other row without one.
func (r Reader) layerRows(id LayerID, limit int64) (int64, error) {
	return r.c.number(`SELECT count(*) FROM (SELECT 1 FROM vfs_nodes WHERE layer = ? LIMIT ?)`, int64(id), limit)
}

// NewBranch returns the id for the first layer of a new branch.
func (r Reader) NewBranch() (LayerID, error) {
	last, err := r.c.number(`SELECT max(id) FROM vfs_layers`)
	return LayerID((LayerID(last).branch()+1)<<branchShift) + 1, err
}

// NewLayerOver returns the id for a layer over a frozen one. If that is the last of its branch,
// the branch goes on, so that a run of such layers does not deepen their views.
func (r Reader) NewLayerOver(id LayerID) (LayerID, error) {
	later, err := r.c.first(`SELECT 1 FROM vfs_layers WHERE id > ? AND id < ? LIMIT 1`, []any{int64(id), (id.branch() + 1) << branchShift}, new(int64))
	if later {
		return r.NewBranch()
	}
	return id + 1, err
}

// PutLayer writes a layer's own row.
func (tx *Tx) PutLayer(l Layer) error {
	tx.s.folds.touch(l.ID)
	return tx.c.exec(`INSERT OR REPLACE INTO vfs_layers VALUES (?, ?, ?, ?, ?, ?, ?)`,
		l.ID, l.Parent, l.Line, l.Frozen, l.Ancestry.encode(), l.Nodes, l.Bytes)
}

// SetTotals records a layer's totals.
func (tx *Tx) SetTotals(id LayerID, t Totals) error {
	return tx.c.exec(`UPDATE vfs_layers SET nodes = ?, bytes = ? WHERE id = ?`, t.Nodes, t.Bytes, int64(id))
}
