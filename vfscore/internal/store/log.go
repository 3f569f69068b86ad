package store

import (
	"cmp"
	"errors"
	"os"

	"github.com/durafs/durafs/vfscore/internal/store/sqlite"
)

// LogLimit is the size at which writes wait for the write-ahead log to be moved
// into the database.
const LogLimit = 96 << 20

// Checkpoint moves the log into the database, so that the next transaction
// reuses it; with truncate, it also gives the log's space to the disk. While a
// check or a backup reads, it moves what it can and waits for nothing.
func (s *Store) Checkpoint(truncate bool) error {
	if err := s.step("checkpoint"); err != nil {
		return err
	}
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	s.draining.Lock()
	defer s.draining.Unlock()
	defer s.excludeStanding()()
	switch {
	case s.longRead.Load() > 0:
		return s.writer.exec(`PRAGMA wal_checkpoint(passive)`)
	case truncate:
		return s.writer.exec(`PRAGMA wal_checkpoint(truncate)`)
	}
	return s.writer.exec(`PRAGMA wal_checkpoint(restart)`)
}

// HasLog says whether the log takes any room.
func (s *Store) HasLog() bool { return fileSize(s.path+"-wal") > 0 }

// CutLog gives the disk what lies after the log's last commit, such as the pages of a transaction
// that failed. SQLite only ever does that once it has moved the log, for which it may need that room.
func (s *Store) CutLog() error {
	space, err := s.Space()
	path, end := s.path+"-wal", sqlite.LogSize(space.Log/PageSize)
	if err = cmp.Or(err, s.inPlace()); err != nil || fileSize(path) <= end {
		return err
	}
	return os.Truncate(path, end)
}

// CheckpointBeside moves what it can of the log without being the writer, so
// that it delays no commit.
func (s *Store) CheckpointBeside() error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	c, err := s.redial("synchronous(full)", "checkpoint_fullfsync(on)")
	if err != nil {
		return err
	}
	return errors.Join(c.exec(`PRAGMA wal_checkpoint(passive)`), c.close())
}

// commit ends the transaction.
func (tx *Tx) commit() error {
	pages, err := tx.c.number(`PRAGMA page_count`)
	if err != nil {
		return err
	}
	// A delete can split a few pages, and must work where the log cannot be moved already.
	if pages > tx.s.pages+8 {
		if left, err := tx.DiskLeft(); err != nil || left < 0 {
			return cmp.Or(err, ErrNoSpace)
		}
	}
	if added := int64(tx.blobBytesAdded); added >= 1<<20 {
		defer hastenLog(tx.s.path+"-wal", tx.s.logEnd+added+added/32, min(4*added, 18<<20))()
	}
	if err := tx.c.exec(`COMMIT`); err != nil {
		return err
	}
	tx.s.pages = pages
	return nil
}

// CacheBytes returns the size of the writer's page cache. It counts as a use of the writer.
func (s *Store) CacheBytes() int64 { return s.writer.db.CacheBytes() }

// Rest gives back the memory of the writer's page cache.
func (s *Store) Rest() error { return s.writer.exec(`PRAGMA shrink_memory`) }
