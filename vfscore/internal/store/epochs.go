package store

import "math/rand/v2"

// Tracked says whether the workspace keeps epochs and tombstones.
func (r Reader) Tracked() (bool, error) {
	some, err := r.c.number(`SELECT EXISTS (SELECT 1 FROM vfs_epochs)`)
	return some != 0, err
}

// Track begins the first epoch. No removal up to rev has a tombstone.
func (tx *Tx) Track(rev int64) error {
	if err := tx.c.exec(`UPDATE vfs_refs SET horizon = ?`, rev); err != nil {
		return err
	}
	return tx.BeginEpoch(rev)
}

// BeginEpoch gives the revisions after rev a new random id, which is not 0. No epoch is ever dropped:
// without its own, a mirror could not tell the deletions that it has missed from a backup that was put back.
func (tx *Tx) BeginEpoch(rev int64) error {
	return tx.c.exec(`INSERT INTO vfs_epochs (id, start) VALUES (?, ?)`, 1+rand.Int64N(End), rev)
}

// Present returns the newest epoch, and the last committed revision.
func (r Reader) Present() (epoch, rev int64, err error) {
	_, err = r.c.first(`SELECT coalesce((SELECT id FROM vfs_epochs ORDER BY seq DESC LIMIT 1), 0), (SELECT value FROM vfs_meta WHERE key = 'rev')`,
		nil, &epoch, &rev)
	return epoch, rev, err
}

// EpochEnd returns the last revision of an epoch so far, or 0 if it is unknown.
func (r Reader) EpochEnd(epoch int64) (int64, error) {
	return r.c.number(`SELECT coalesce((SELECT start FROM vfs_epochs WHERE seq > e.seq ORDER BY seq LIMIT 1),
		(SELECT value FROM vfs_meta WHERE key = 'rev')) FROM vfs_epochs e WHERE id = ?`, epoch)
}

// EpochOf returns the epoch in which a revision was made, or the first if it is older than all.
func (r Reader) EpochOf(rev int64) (int64, error) {
	return r.c.number(`SELECT coalesce((SELECT id FROM vfs_epochs WHERE start < ? ORDER BY seq DESC LIMIT 1),
		(SELECT id FROM vfs_epochs ORDER BY seq LIMIT 1), 0)`, rev)
}
