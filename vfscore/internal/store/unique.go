package store

import (
	"cmp"
	"context"
	"slices"
)

// viewers is a set of refs, as their count and the sum of their indexes. Sets
// nest, so they can be subtracted, and in a set of one the sum is that index.
// bases counts the merge bases, which stay whether or not a ref names them.
type viewers struct{ count, sum, bases int }

// subtree is a layer's place, and the refs that see it.
type subtree struct {
	place
	viewers
}

func (r Reader) subtrees(refs []Ref) (map[LayerID]subtree, error) {
	g, err := r.Graph()
	if err != nil {
		return nil, err
	}
	trees := make(map[LayerID]subtree, len(g.layers))
	add := func(id LayerID, v viewers) {
		t := trees[id]
		trees[id] = subtree{g.placeOf(id), viewers{t.count + v.count, t.sum + v.sum, t.bases + v.bases}}
	}
	for i, ref := range refs {
		add(ref.Layer, viewers{count: 1, sum: i})
	}
	for _, v := range slices.Backward(g.layers) {
		var own viewers
		if v.needed() {
			own.bases = 1
		}
		add(v.ID, own)
		add(v.Parent, trees[v.ID].viewers)
	}
	return trees, nil
}

// version is a chunk's row, or a cut that hides the rows under it.
type version struct {
	subtree
	index int64
	blob  Blob
}

// owner is the one ref that sees a blob, or several.
type owner struct {
	ref, size int32
	inBase    bool
}

const (
	several = -1
	nobody  = -2
)

// UniqueBytes returns, for each ref, the size of the blobs that no other
// shows.
// It reads each chunk row once, whatever the number of refs.
func (r Reader) UniqueBytes(ctx context.Context, refs []Ref) ([]int64, error) {
	owners, err := r.owners(ctx, refs)
	unique := make([]int64, len(refs))
	for _, o := range owners {
		// A branch's bases go with it, but deleting a snapshot leaves them.
		if o.ref >= 0 && int(o.ref) < len(refs) && (!o.inBase || refs[o.ref].Kind == KindBranch) {
			unique[o.ref] += int64(o.size)
		}
	}
	return unique, err
}

// nodeBytes is about what a node's rows take, with its name.
const nodeBytes = 256

// PastBytes returns no less than what deleting all checkpoints and deleted branches could free, in
// content and rows. It costs as much as UniqueBytes, and counts as a use of the writer.
func (s *Store) PastBytes() (int64, error) {
	r := Reader{s.writer}
	refs, err := r.Refs()
	if err != nil {
		return 0, err
	}
	owners, err := r.owners(context.Background(), refs)
	if err != nil {
		return 0, err
	}
	rows, err := r.c.number(`SELECT count(*) - (SELECT nodes FROM vfs_layers WHERE id = (SELECT layer FROM vfs_refs WHERE kind = 'branch' AND name = 'main')) FROM vfs_nodes`)
	size := rows * nodeBytes
	for _, o := range owners {
		if o.ref == nobody {
			size += int64(o.size)
		}
	}
	return size, err
}

// owners finds who sees each blob that a chunk has.
func (r Reader) owners(ctx context.Context, refs []Ref) (map[int64]owner, error) {
	trees, err := r.subtrees(refs)
	if err != nil {
		return nil, err
	}
	owners := map[int64]owner{}
	var cuts, versions []version
	var layer LayerID
	var ino, lastIno int64
	var row version
	err = r.c.scan(`SELECT inode, idx, layer, blob, size FROM vfs_chunks ORDER BY inode, idx`, nil,
		[]any{&ino, &row.index, (*int64)(&layer), &row.blob.ID, &row.blob.Size}, func() (err error) {
			if len(versions) > 0 && (ino != lastIno || row.index != versions[0].index) {
				credit(owners, versions, cuts)
				versions = versions[:0]
			}
			if ino != lastIno && len(trees) > 2 {
				cuts, err = r.allCuts(ino, trees)
			}
			row.subtree, lastIno = trees[layer], ino
			versions = append(versions, row)
			return cmp.Or(err, ctx.Err())
		})
	if len(versions) > 0 {
		credit(owners, versions, cuts)
	}
	return owners, err
}

func (r Reader) allCuts(ino int64, trees map[LayerID]subtree) (cuts []version, err error) {
	var layer LayerID
	var index int64
	err = r.c.scan(`SELECT layer, cut FROM vfs_nodes WHERE inode = ? AND cut NOT NULL`, []any{ino},
		[]any{(*int64)(&layer), &index}, func() error {
			cuts = append(cuts, version{subtree: trees[layer], index: index})
			return nil
		})
	return cuts, err
}

// credit finds who sees each version of one chunk: those who see its layer, but
// no version above it.
func credit(owners map[int64]owner, rows, cuts []version) {
	index := rows[0].index
	var all []version
	for _, cut := range cuts {
		if cut.index <= index {
			all = append(all, cut)
		}
	}
	// In one layer the cut sorts first, so the row lies above it.
	all = append(all, rows...)
	slices.SortStableFunc(all, func(a, b version) int { return cmp.Compare(a.first, b.first) })
	var below []*version
	for i := range all {
		v := &all[i]
		for len(below) > 0 && !below[len(below)-1].contains(v.place) {
			below = below[:len(below)-1]
		}
		if len(below) > 0 {
			hidden := below[len(below)-1]
			hidden.viewers = viewers{hidden.count - v.count, hidden.sum - v.sum, hidden.bases - v.bases}
		}
		below = append(below, v)
	}
	for _, v := range all {
		if v.blob.ID == 0 {
			continue
		}
		o, seen := owners[v.blob.ID]
		if !seen {
			o = owner{ref: nobody, size: int32(v.blob.Size)}
		}
		switch o.inBase = o.inBase || v.bases > 0; {
		case v.count == 1 && o.ref == nobody:
			o.ref = int32(v.sum)
		case v.count > 1, v.count == 1 && o.ref != int32(v.sum):
			o.ref = several
		}
		owners[v.blob.ID] = o
	}
}
