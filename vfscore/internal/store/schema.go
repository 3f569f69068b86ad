package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/durafs/durafs/vfscore/internal/store/sqlite"
)

const (
	// applicationID ("dura") marks a SQLite file as a workspace.
	applicationID = 0x64757261
	// PageSize balances large blobs against the cost of a small commit.
	PageSize = sqlite.PageSize
)

// A migration takes a workspace from one format to the next, inside a
// transaction. A released one is never edited.
type migration func(*Tx) error

// migrations lists every step: the one at index i makes format i+1. A new
// workspace runs them all, so that it equals a migrated one.
func migrations() []migration {
	return []migration{createTables, format2}
}

// format2 adds the journal and checkpoints. It is also the first whose pages have stamps, which create and rewrite see to.
func format2(tx *Tx) error {
	return tx.c.script(context.Background(), journalSchema+";"+checkpointSchema)
}

func createTables(tx *Tx) error {
	id := make([]byte, 16)
	rand.Read(id)
	if err := tx.c.script(context.Background(), schema1); err != nil {
		return err
	}
	return tx.c.exec(`INSERT INTO vfs_meta VALUES
		('format', 0), ('id', ?), ('rev', 0), ('next_rev', 1), ('next_inode', 1)`, id)
}

const schema1 = `
CREATE TABLE vfs_meta (key TEXT PRIMARY KEY, value NOT NULL, twin AS (value) STORED) WITHOUT ROWID;

CREATE TABLE vfs_layers (
	id INTEGER PRIMARY KEY,
	parent INTEGER NOT NULL,
	line INTEGER NOT NULL,
	frozen INTEGER NOT NULL,
	ancestry BLOB NOT NULL,
	nodes INTEGER NOT NULL,
	bytes INTEGER NOT NULL,
	twin AS (parent) STORED
);
CREATE INDEX vfs_layers_state ON vfs_layers (line, frozen);

CREATE TABLE vfs_refs (
	kind TEXT NOT NULL,
	name TEXT NOT NULL,
	layer INTEGER NOT NULL,
	created INTEGER NOT NULL,
	origin TEXT NOT NULL,
	born INTEGER NOT NULL,
	horizon INTEGER NOT NULL,
	twin AS (layer) STORED,
	PRIMARY KEY (kind, name)
) WITHOUT ROWID;

CREATE TABLE vfs_nodes (
	inode INTEGER NOT NULL,
	layer INTEGER NOT NULL,
	rev INTEGER NOT NULL,
	kind INTEGER NOT NULL,
	perm INTEGER NOT NULL,
	nlink INTEGER NOT NULL,
	uid INTEGER NOT NULL,
	gid INTEGER NOT NULL,
	rdev INTEGER NOT NULL,
	size INTEGER NOT NULL,
	used INTEGER NOT NULL,
	atime INTEGER NOT NULL,
	mtime INTEGER NOT NULL,
	ctime INTEGER NOT NULL,
	btime INTEGER NOT NULL,
	parent INTEGER NOT NULL,
	xattrs INTEGER NOT NULL,
	target BLOB,
	cut INTEGER,
	sum INTEGER NOT NULL,
	twin AS (cut) STORED,
	PRIMARY KEY (inode, layer)
) WITHOUT ROWID;
CREATE INDEX vfs_nodes_changed ON vfs_nodes (layer, rev);
CREATE INDEX vfs_nodes_unlinked ON vfs_nodes (inode) WHERE nlink = 0 AND kind != 0;

CREATE TABLE vfs_dirents (
	parent INTEGER NOT NULL,
	branch INTEGER NOT NULL,
	cookie INTEGER NOT NULL,
	name BLOB NOT NULL,
	layer INTEGER NOT NULL,
	rev INTEGER NOT NULL,
	inode INTEGER NOT NULL,
	kind INTEGER NOT NULL,
	sum INTEGER NOT NULL,
	PRIMARY KEY (parent, branch, cookie, name, layer DESC)
) WITHOUT ROWID;
CREATE INDEX vfs_dirents_changed ON vfs_dirents (layer, parent, rev);
CREATE INDEX vfs_dirents_inode ON vfs_dirents (inode);

CREATE TABLE vfs_chunks (
	inode INTEGER NOT NULL,
	idx INTEGER NOT NULL,
	layer INTEGER NOT NULL,
	rev INTEGER NOT NULL,
	blob INTEGER NOT NULL,
	size INTEGER NOT NULL,
	xxh INTEGER NOT NULL,
	sum INTEGER NOT NULL,
	PRIMARY KEY (inode, idx, layer DESC)
) WITHOUT ROWID;
CREATE INDEX vfs_chunks_blob ON vfs_chunks (blob);

CREATE TABLE vfs_xattrs (
	inode INTEGER NOT NULL,
	name BLOB NOT NULL,
	layer INTEGER NOT NULL,
	rev INTEGER NOT NULL,
	present INTEGER NOT NULL,
	value BLOB,
	sum INTEGER NOT NULL,
	PRIMARY KEY (inode, name, layer DESC)
) WITHOUT ROWID;

CREATE TABLE vfs_blobs (
	id INTEGER PRIMARY KEY,
	sha256 BLOB NOT NULL UNIQUE,
	size INTEGER NOT NULL,
	xxh INTEGER NOT NULL,
	loose INTEGER NOT NULL
);
CREATE INDEX vfs_blobs_loose ON vfs_blobs (id) WHERE loose = 1;

CREATE TABLE vfs_blob_bytes (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);

CREATE TABLE vfs_epochs (seq INTEGER PRIMARY KEY, id INTEGER NOT NULL UNIQUE, start INTEGER NOT NULL);

CREATE TABLE vfs_tombstones (
	tree INTEGER NOT NULL,
	parent INTEGER NOT NULL,
	name BLOB NOT NULL,
	rev INTEGER NOT NULL,
	PRIMARY KEY (tree, parent, name)
) WITHOUT ROWID;
CREATE INDEX vfs_tombstones_changed ON vfs_tombstones (tree, rev);

CREATE TABLE vfs_notes (
	tree INTEGER NOT NULL,
	key BLOB NOT NULL,
	value BLOB NOT NULL,
	PRIMARY KEY (tree, key)
) WITHOUT ROWID;

CREATE TABLE vfs_kept (
	tree INTEGER NOT NULL,
	holder BLOB NOT NULL,
	blob INTEGER NOT NULL,
	PRIMARY KEY (tree, holder, blob)
) WITHOUT ROWID;
CREATE INDEX vfs_kept_blob ON vfs_kept (blob);

CREATE TRIGGER vfs_kept_released AFTER DELETE ON vfs_kept WHEN NOT EXISTS (SELECT 1 FROM vfs_chunks WHERE blob = old.blob)
BEGIN UPDATE vfs_blobs SET loose = 1 WHERE id = old.blob; END;
CREATE TRIGGER vfs_chunk_deleted AFTER DELETE ON vfs_chunks
BEGIN UPDATE vfs_blobs SET loose = 1 WHERE id = old.blob; END;
CREATE TRIGGER vfs_chunk_replaced AFTER UPDATE OF blob ON vfs_chunks WHEN old.blob != new.blob
BEGIN UPDATE vfs_blobs SET loose = 1 WHERE id = old.blob; END;
`

// create builds a workspace under another name and then renames it, so that a
// file at path is always whole. The caller holds the lock.
func create(path string, seed func(*Tx) error) error {
	if info, err := os.Stat(path + "-wal"); err == nil && info.Size() > 0 {
		return errStrayLog(path + "-wal")
	}
	building := path + "-new"
	defer os.Remove(building)
	if err := os.WriteFile(building, nil, 0o600); err != nil {
		return hostError(err)
	}
	// The page size must come first: the other pragmas fix it.
	err := build(building, fmt.Sprintf(`PRAGMA page_size = %d; PRAGMA auto_vacuum = incremental; PRAGMA application_id = %d`, PageSize, applicationID),
		func(tx *Tx) error {
			if err := tx.migrate(migrations(), 0); err != nil {
				return err
			}
			return seed(tx)
		})
	if err != nil {
		return err
	}
	return publish(building, path)
}

// build changes a stamped file that has yet to get its name, and so needs no care for crashes.
func build(path, pragmas string, change func(*Tx) error) error {
	c, err := dial(path, sqlite.Options{Stamped: true}, "journal_mode(memory)", "synchronous(off)")
	if err != nil {
		return err
	}
	c.db.ReserveStamps()
	if err = c.script(context.Background(), pragmas); err == nil {
		// It has no log, so its growth needs no watching.
		err = (&Store{writer: c, pages: math.MaxUint32}).Update(change)
	}
	return errors.Join(err, c.close())
}

// publish gives a finished file its name, durably. It replaces nothing.
func publish(from, to string) error {
	if err := syncPath(from); err != nil {
		return err
	}
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	if err := os.Rename(from, to); err != nil {
		return hostError(err)
	}
	return syncPath(filepath.Dir(to))
}

func syncPath(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return hostError(errors.Join(f.Sync(), f.Close()))
}
