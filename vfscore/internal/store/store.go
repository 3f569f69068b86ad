package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/durafs/durafs/vfscore/internal/store/sqlite"
)

// Options say how to open a store.
type Options struct {
	// Seed fills a new workspace. With none, a missing file is an error.
	Seed func(*Tx) error
	// Fault, if set, is asked before each labelled step of I/O ("begin",
	// "blob", "rows", "commit", "checkpoint", "read", and those of rewrite), so that a test can
	// fail or delay exactly that step.
	Fault func(step string) error
	// Wrote, if set, gets the pages of each transaction, or nil if they are unknown.
	Wrote func(pages []uint32)
	// KeepFormat leaves a file of format 1 as it is.
	KeepFormat bool
	// Upgrading, if set, hears how far the rewriting of such a file has got.
	Upgrading func(done, total int64)
}

// Store is an open workspace file.
type Store struct {
	// Reader reads the committed rows, for one goroutine at a time.
	Reader

	path  string
	fault func(string) error
	lock  *lockFile
	files map[string]os.FileInfo
	tail  logTail
	// damage, once set, lets the file be read but not changed.
	damage error

	created  bool
	modified atomic.Int64 // in nanoseconds
	written  time.Time    // when the file had last been, as it was opened

	format   int
	stamped  bool  // its pages have checksums, as from format 2 on
	outdated error // why it has an older format
	backup   bool  // it is one of format 1 that had never been changed
	faults   pageFaults

	writer   *conn
	folds    planner
	stuck    map[int64]bool // damaged blobs that cannot be deleted
	busy     map[int64]bool // blobs that replaced another in their chunk; false if one proved damaged
	logEnd   int64          // where the next commit will start in the log, as last measured
	pages    int64          // the size of the database, as committed
	nextBlob int64          // never reused while open, so an id can key a cache
	slot     [slotSize]byte // the row of the journal that is being written

	readersMu     sync.Mutex
	readers       []*conn // guarded by readersMu: that of rows, and then those of blobs
	mayAddReaders bool    // guarded by readersMu

	loan     sqlite.Loan // the writer's descriptor of the log, which all readers share
	idle     chan *conn
	writes   atomic.Int32 // see standing
	longRead atomic.Int32 // read transactions that a checkpoint must not wait for

	spare chan *conn // of long reads that have ended

	checkpointing sync.Mutex
	// draining is held by a checkpoint that waits for readers. No long read starts then.
	draining sync.Mutex
}

// Open locks the file at path and opens it.
func Open(path string, opts Options) (*Store, error) {
	path, err := realPath(path, opts.Seed != nil)
	if err != nil {
		return nil, err
	}
	held, err := lock(path)
	if err != nil {
		return nil, err
	}
	s := &Store{path: path, lock: held, idle: make(chan *conn, blobReaders), spare: make(chan *conn, spareReaders), stuck: map[int64]bool{}, busy: map[int64]bool{}}
	s.tail.wrote = opts.Wrote
	s.written = lastWritten(path)
	s.modified.Store(s.written.UnixNano())
	err = s.connect(opts)
	if errors.Is(err, ErrNoSpace) && s.ReleaseReserve() || s.CondemnPage(err) {
		_ = s.disconnect() // the first error is the one that matters
		err = s.connect(opts)
	}
	if err != nil {
		_, _ = s.disconnect(), s.lock.unlock()
		return nil, err
	}
	s.idle <- s.readers[1]
	s.fault, s.mayAddReaders = opts.Fault, true
	return s, nil
}

func (s *Store) connect(opts Options) error {
	h, err := identify(s.path)
	if errors.Is(err, fs.ErrNotExist) && opts.Seed != nil {
		h, err = header{stamped: true}, create(s.path, opts.Seed)
		s.created = err == nil
	}
	if err == nil {
		err = s.lock.lockInode(s.path)
	}
	if err != nil {
		return err
	}
	if s.stamped = h.stamped; cutShort(s.path, h) {
		_ = s.Condemn(fmt.Errorf("%w: its file is cut short", ErrDamaged))
	}
	if !s.stamped {
		if err := s.leaveFormat1(h, opts); err != nil {
			return err
		}
	}
	// The cache holds a whole transaction of chunks that are stored ahead. A page
	// that spills and changes again makes SQLite rewrite the log's checksums.
	s.writer, err = s.dial("synchronous(full)", "checkpoint_fullfsync(on)", "wal_autocheckpoint(0)",
		"cache_size(-18432)", "temp_store(memory)", fmt.Sprintf("journal_size_limit(%d)", 2*LogLimit))
	if err != nil {
		return err
	}
	if err := s.upgrade(migrations()); err != nil {
		return err
	}
	if s.damage == nil {
		if err := s.writer.script(context.Background(), `PRAGMA journal_mode = wal`); err != nil {
			return err
		}
	}
	if s.nextBlob, err = s.writer.number(`SELECT coalesce(max(id), 0) + 1 FROM vfs_blob_bytes`); s.Condemn(err) != nil {
		return err
	}
	if s.pages, err = s.writer.number(`PRAGMA page_count`); s.Condemn(err) != nil {
		return err
	}
	if err := s.dialReaders(); err != nil {
		return err
	}
	return s.noteFiles()
}

// Created says that Open made the file.
func (s *Store) Created() bool { return s.created }

// Path returns the file's real path.
func (s *Store) Path() string { return s.path }

// Close waits for blob reads, closes the file and gives up the lock.
func (s *Store) Close() error {
	s.awaitBlobReads()
	var err error
	if s.inPlace() != nil {
		// SQLite would leave the log behind, under the file's old name.
		err = s.Checkpoint(true)
	} else if s.backup && s.damage == nil {
		err = s.stayBackup()
	}
	err = errors.Join(err, s.disconnect())
	s.stampModified()
	return errors.Join(err, s.lock.unlock())
}

// disconnect closes the writer last, which moves the log into the file.
func (s *Store) disconnect() error {
	var errs []error
	for len(s.spare) > 0 {
		errs = append(errs, (<-s.spare).close())
	}
	for _, c := range append(s.readers, s.writer) {
		if c != nil {
			errs = append(errs, c.close())
		}
	}
	s.readersMu.Lock()
	defer s.readersMu.Unlock()
	s.readers, s.c, s.writer, s.loan = nil, nil, nil, sqlite.Loan{}
	return errors.Join(errs...)
}

// Step asks Options.Fault about a step of the caller's own.
func (s *Store) Step(name string) error { return s.step(name) }

func (s *Store) step(name string) error {
	if s.fault == nil {
		return nil
	}
	return s.fault(name)
}

// Reader reads rows through one connection. With the zero Reader, each read fails.
type Reader struct{ c *conn }

// Tx is the write transaction. Its reads see its writes.
type Tx struct {
	Reader
	s              *Store
	blobBytesAdded int
	firstBlob      int64   // ids from this one on are not committed yet
	patched        []int64 // nor are the bytes of these
	swept          []int64 // the blobs that it has deleted
}

// Pages returns how many pages the blobs that it has added take.
func (tx *Tx) Pages() int64 { return int64(tx.blobBytesAdded) / PageSize }

// Writes returns a number that grows with each row that is written or deleted.
func (tx *Tx) Writes() (int64, error) { return tx.c.number(`SELECT total_changes()`) }

// Update runs change in a transaction. When it returns nil, the transaction
// is on disk; otherwise it changed nothing. change may run more than once.
func (s *Store) Update(change func(*Tx) error) error {
	defer s.reportPages()
	defer s.excludeStanding()()
	for {
		if err := s.tryUpdate(change); !errors.Is(err, errStuckBlob) {
			return err
		}
	}
}

func (s *Store) tryUpdate(change func(*Tx) error) error {
	if err := errors.Join(s.damage, s.step("begin"), s.inPlace()); err != nil {
		return err
	}
	if err := s.writer.exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	tx := &Tx{Reader: Reader{s.writer}, s: s, firstBlob: s.nextBlob}
	s.writer.writing = true
	err := change(tx)
	if err == nil {
		err = s.step("commit")
	}
	if err == nil {
		err = tx.commit()
	}
	s.writer.writing, s.writer.doomed = false, nil
	if err != nil {
		// After some errors SQLite has rolled back already, and this fails.
		_ = s.writer.exec(`ROLLBACK`)
	}
	return tx.blameSwept(err)
}
