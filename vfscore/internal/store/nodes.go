package store

import (
	"database/sql"
	"errors"
	"math"
)

// Node is a row of vfs_nodes. Kind 0 is a whiteout.
type Node struct {
	Ino                        int64
	Layer                      LayerID
	Rev                        int64
	Kind                       int64
	Perm, Nlink, UID, GID      int64
	Rdev, Size, Used           int64
	Atime, Mtime, Ctime, Btime int64
	Parent                     int64 // of a folder
	Xattrs                     int64 // how many it has
	Target                     string
}

// NoCut is the cut of a file that was not truncated.
const NoCut = math.MaxInt64

// Node reads the node that the view sees.
func (r Reader) Node(v View, ino int64) (n Node, found bool, err error) {
	r.c.enter()
	defer r.c.leave()
	var target []byte
	var sum int64
	n.Ino = ino
	found, err = r.newest(v, `SELECT layer, rev, kind, perm, nlink, uid, gid, rdev, size, used,
			atime, mtime, ctime, btime, parent, xattrs, target, iif(cut IS twin, sum)
		FROM vfs_nodes WHERE inode = ? AND layer <= ? ORDER BY layer DESC LIMIT 1`, []any{ino}, &n.Layer,
		(*int64)(&n.Layer), &n.Rev, &n.Kind, &n.Perm, &n.Nlink, &n.UID, &n.GID, &n.Rdev, &n.Size, &n.Used,
		&n.Atime, &n.Mtime, &n.Ctime, &n.Btime, &n.Parent, &n.Xattrs, &target, &sum)
	n.Target = string(target)
	if found {
		if err := verify(sum, n.sum(n.Layer), "the row", ino); err != nil {
			return Node{}, false, err
		}
	}
	return n, found && n.Kind != 0, err
}

func unlessDamaged(err error) error {
	if errors.Is(err, ErrDamaged) {
		return nil
	}
	return err
}

// mayHide takes the outcome of a search for an older row. One that is damaged needs
// a whiteout like any other, and must not hold up the commit.
func mayHide(found bool, err error) (bool, error) {
	return found || errors.Is(err, ErrDamaged), unlessDamaged(err)
}

// Unlinked returns the nodes that have no name: those that were still open
// when their last owner stopped.
func (r Reader) Unlinked(v View) (nodes []Node, err error) {
	var ino int64
	err = r.c.scan(`SELECT DISTINCT inode FROM vfs_nodes INDEXED BY vfs_nodes_unlinked WHERE nlink = 0 AND kind != 0`,
		nil, []any{&ino}, func() error {
			n, found, err := r.Node(v, ino)
			if found && n.Nlink == 0 {
				nodes = append(nodes, n)
			}
			return unlessDamaged(err)
		})
	return nodes, unlessDamaged(err) // those that it hides only take up space
}

// MarkedFolders returns the folders that have a target of more than one byte. It reads the whole table.
func (r Reader) MarkedFolders(v View) (nodes []Node, err error) {
	var ino int64
	err = r.c.scan(`SELECT DISTINCT inode FROM vfs_nodes WHERE kind = 2 AND length(target) > 1`, nil, []any{&ino}, func() error {
		n, found, err := r.Node(v, ino)
		if found && len(n.Target) > 1 {
			nodes = append(nodes, n)
		}
		return err
	})
	return nodes, err
}

// PutNode writes a node into the view's top layer. Unless cut is NoCut, it
// also drops the file's chunks from that index on: the top layer's are
// deleted, and the row's cut hides all older ones at once.
func (tx *Tx) PutNode(v View, n *Node, cut int64) error {
	if err := tx.s.step("rows"); err != nil {
		return err
	}
	if cut != NoCut {
		if err := tx.deleteChunks(v.Top(), n.Ino, cut); err != nil {
			return err
		}
	}
	var target any
	if n.Target != "" {
		target = []byte(n.Target)
	}
	return tx.c.exec(`INSERT INTO vfs_nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET rev = excluded.rev, kind = excluded.kind, perm = excluded.perm,
			nlink = excluded.nlink, uid = excluded.uid, gid = excluded.gid, rdev = excluded.rdev,
			size = excluded.size, used = excluded.used, atime = excluded.atime, mtime = excluded.mtime,
			ctime = excluded.ctime, btime = excluded.btime, parent = excluded.parent, xattrs = excluded.xattrs,
			target = excluded.target, sum = excluded.sum, cut = coalesce(min(cut, excluded.cut), cut, excluded.cut)`,
		n.Ino, int64(v.Top()), n.Rev, n.Kind, n.Perm, n.Nlink, n.UID, n.GID, n.Rdev, n.Size, n.Used,
		n.Atime, n.Mtime, n.Ctime, n.Btime, n.Parent, n.Xattrs, target,
		sql.NullInt64{Int64: cut, Valid: cut != NoCut && !v.flat()}, n.sum(v.Top()))
}

// DeleteNode removes a node with its chunks and xattrs. A folder's entries
// must be deleted one by one.
func (tx *Tx) DeleteNode(v View, ino, rev int64) error {
	if !v.flat() {
		_, older, err := tx.Node(v.under(), ino)
		if older, err = mayHide(older, err); err != nil {
			return err
		}
		if older {
			return tx.whiteOut(v, ino, rev)
		}
	}
	// A fold that stopped halfway can leave a removed folder's entries and their whiteouts in
	// different layers. Later folds find those rows only by the folder's own.
	listed, err := tx.hasEntryRows(Unshared{v.Top()}, ino)
	if err != nil {
		return err
	}
	if listed {
		return tx.whiteOut(v, ino, rev)
	}
	return tx.deleteRows(v.Top(), ino)
}

// deleteRows deletes a node with its xattrs and chunks from one layer.
func (tx *Tx) deleteRows(layer LayerID, ino int64) error {
	if err := tx.c.exec(`DELETE FROM vfs_xattrs WHERE inode = ? AND layer = ?`, ino, int64(layer)); err != nil {
		return err
	}
	if err := tx.deleteChunks(layer, ino, 0); err != nil {
		return err
	}
	return tx.c.exec(`DELETE FROM vfs_nodes WHERE inode = ? AND layer = ?`, ino, int64(layer))
}

// whiteOut hides a node and all its parts, since a restore can bring its number back.
func (tx *Tx) whiteOut(v View, ino, rev int64) error {
	xattrs, err := tx.Xattrs(v, ino)
	err = unlessDamaged(err)
	for i := 0; i < len(xattrs) && err == nil; i++ {
		err = tx.PutXattr(v, ino, Xattr{Name: xattrs[i].Name, Rev: rev})
	}
	if err != nil {
		return err
	}
	return tx.PutNode(v, &Node{Ino: ino, Rev: rev}, 0)
}
