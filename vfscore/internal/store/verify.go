package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
)

// VerifyFile reports faults of the SQLite file, and rows that belong to nothing.
func (r Reader) VerifyFile(ctx context.Context, report func(detail string)) error {
	for _, query := range []string{
		`SELECT 'SQLite: ' || integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'`,
		`SELECT 'bytes of blob ' || id || ' belong to no blob' FROM vfs_blob_bytes WHERE id NOT IN (SELECT id FROM vfs_blobs)`,
		`SELECT 'blob ' || id || ' is unused but will not be collected' FROM vfs_blobs
			WHERE NOT loose AND NOT EXISTS (SELECT 1 FROM vfs_chunks WHERE blob = id) AND id NOT IN (SELECT blob FROM vfs_kept)`,
		`SELECT 'blob ' || blob || ' is kept, but missing' FROM vfs_kept WHERE blob NOT IN (SELECT id FROM vfs_blobs)`,
		`SELECT 'tombstones, notes or kept chunks belong to the missing tree ' || tree
			FROM (SELECT tree FROM vfs_tombstones UNION SELECT tree FROM vfs_notes UNION SELECT tree FROM vfs_kept)
			WHERE tree NOT IN (SELECT born FROM vfs_refs)`,
		`SELECT 'a chunk of inode ' || inode || ' has no node in its layer' FROM vfs_chunks c
			WHERE NOT EXISTS (SELECT 1 FROM vfs_nodes n WHERE n.inode = c.inode AND n.layer = c.layer)`,
		`SELECT 'an xattr of inode ' || inode || ' has no node in its layer' FROM vfs_xattrs x
			WHERE NOT EXISTS (SELECT 1 FROM vfs_nodes n WHERE n.inode = x.inode AND n.layer = x.layer)`,
		`SELECT 'an entry of folder ' || parent || ' has no node in its layer' FROM vfs_dirents d
			WHERE NOT EXISTS (SELECT 1 FROM vfs_nodes n WHERE n.inode = d.parent AND n.layer = d.layer)`,
		`SELECT 'inode ' || inode || ' lies in a missing layer' FROM vfs_nodes WHERE layer NOT IN (SELECT id FROM vfs_layers)`,
		// An open layer that no ref names is a draft, whose revision is yet to be reached.
		`SELECT 'inode ' || inode || ' is ahead of the counters' FROM vfs_nodes
			WHERE inode >= (SELECT value FROM vfs_meta WHERE key = 'next_inode') OR rev > (SELECT value FROM vfs_meta WHERE key = 'rev')
			AND layer IN (SELECT id FROM vfs_layers WHERE frozen != 0 UNION SELECT layer FROM vfs_refs)`,
		`SELECT 'layer ' || id || ' lies over a missing layer' FROM vfs_layers WHERE parent != 0 AND parent NOT IN (SELECT id FROM vfs_layers)`,
	} {
		if err := ctx.Err(); err != nil {
			return err
		}
		var detail string
		err := r.c.scan(query+` LIMIT 100`, nil, []any{&detail}, func() error {
			report(detail)
			return nil
		})
		if errors.Is(err, ErrDamaged) {
			report(err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}

// VerifyBlobs reads every blob, and compares it with both its hashes. It
// gives each one to visit, with what is wrong with it, if anything.
func (r Reader) VerifyBlobs(ctx context.Context, visit func(b Blob, fault error)) error {
	var b Blob
	var sha []byte
	return r.c.scan(`SELECT id, size, xxh, sha256 FROM vfs_blobs`, nil, []any{&b.ID, &b.Size, &b.XXH, &sha}, func() error {
		data, fault := r.verifiedBytes(b, nil)
		if sum := sha256.Sum256(data); fault == nil && !bytes.Equal(sum[:], sha) {
			fault = errors.New("its bytes do not match their hash")
		}
		visit(b, fault)
		return ctx.Err()
	})
}

// VerifyReference checks that a chunk's blob exists, and is the one it means.
func (r Reader) VerifyReference(b Blob) error {
	stored := Blob{ID: b.ID}
	found, err := r.c.first(`SELECT size, xxh FROM vfs_blobs WHERE id = ?`, []any{b.ID}, &stored.Size, &stored.XXH)
	if err == nil && (!found || stored != b) {
		return fmt.Errorf("blob %d is missing, or holds other bytes", b.ID)
	}
	return err
}

// CountNodes counts the nodes that the view sees, and adds up their inode numbers.
func (r Reader) CountNodes(v View) (count, inodes int64, err error) {
	var ino, kind, decided int64
	var layer LayerID
	err = r.c.scan(`SELECT inode, layer, kind FROM vfs_nodes WHERE layer <= ? ORDER BY inode DESC, layer DESC`,
		[]any{int64(v.Top())}, []any{&ino, (*int64)(&layer), &kind}, func() error {
			if ino != decided && v.sees(layer) {
				decided = ino
				if kind != 0 {
					count, inodes = count+1, inodes+ino
				}
			}
			return nil
		})
	return count, inodes, err
}

// CountInodes counts the nodes that any layer has. One that several have counts once.
func (r Reader) CountInodes() (int64, error) {
	return r.c.number(`SELECT count(DISTINCT inode) FROM vfs_nodes WHERE kind != 0`)
}

// VerifyLayer compares the rows of a layer's nodes and entries with their checksums, whether
// or not a tree sees them. It calls parts for each node.
func (r Reader) VerifyLayer(id LayerID, parts func(ino int64) error) error {
	var ino int64
	err := r.c.scan(`SELECT inode FROM vfs_nodes WHERE layer = ?`, []any{int64(id)}, []any{&ino}, func() error {
		if _, _, err := r.Node(View{id}, ino); err != nil {
			return err
		}
		return parts(ino)
	})
	if err != nil {
		return err
	}
	var d Dirent
	var sum int64
	return r.c.scan(`SELECT parent, cookie, name, rev, inode, kind, sum FROM vfs_dirents WHERE layer = ?`, []any{int64(id)},
		[]any{&d.Parent, &d.Cookie, &d.Name, &d.Rev, &d.Ino, &d.Kind, &sum}, func() error { return d.verify(id, sum) })
}
