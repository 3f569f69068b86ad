package vfscore

import (
	"encoding/hex"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// PageSize is the size of the pages of a workspace's file. The first is number 1.
const PageSize = store.PageSize

// A Follower keeps a copy of a workspace's file elsewhere, page by page. Its methods
// are called with locks held: they must be quick, and must not use the workspace.
type Follower interface {
	// Wrote gets the pages of each transaction, before anyone hears that it is
	// committed. Nil means that it may have been any.
	Wrote(pages []uint32)
	// Refusal is nil while the workspace may be changed. Otherwise changes, and
	// [Tree.Sync], fail with it. Those already accepted are still committed.
	Refusal() error
}

func (w *Workspace) refusal() error {
	if err := w.store.Damage(); err != nil || w.follower == nil {
		return err
	}
	return w.follower.Refusal()
}

// Edition tells which workspace a file has, and how far that had got.
type Edition struct {
	// ID is the same in a workspace's backups.
	ID  string
	Rev uint64
}

// Edition waits for the transaction that is under way, and returns what is on disk.
// It fails if the workspace is too damaged to take changes.
func (w *Workspace) Edition() (e Edition, err error) {
	err = w.withWriter(func() error {
		_ = w.commitJournal() // so that, unless this fails, closing has no more to write
		e = w.edition()
		return w.store.Damage()
	})
	return e, err
}

func (w *Workspace) edition() Edition {
	w.mu.Lock()
	defer w.mu.Unlock()
	return Edition{hex.EncodeToString(w.identity), uint64(w.durable())}
}

// Pages is a workspace's file at one committed instant.
type Pages struct {
	Edition Edition
	// Count is the size of the file.
	Count uint32
	// Blank lists the pages whose bytes do not matter. One that comes into use again is written.
	Blank []uint32

	w      *Workspace
	reader store.Reader
}

// ReadPages calls begun between two transactions, with the file's size, and then read with
// the file as it was then. Commits go on meanwhile, but the log grows until read returns.
func (w *Workspace) ReadPages(begun func(count uint32), read func(*Pages) error) error {
	return w.readLong(func() error {
		p, end := &Pages{w: w}, func() {}
		defer func() { end() }()
		err := w.withWriter(func() error {
			// Reads that follow each other closely would leave the committer no turn for this.
			if w.measured().Log >= store.LogLimit {
				w.checkpoint(false)
			}
			reader, done, err := w.store.BeginRead()
			if err != nil {
				return err
			}
			p.reader, p.Edition, end = reader, w.edition(), done
			if p.Count, err = reader.PageCount(); err == nil {
				begun(p.Count)
			}
			return err
		})
		if err == nil {
			p.Blank, err = p.reader.BlankPages(p.Count)
		}
		if err != nil {
			return err
		}
		return read(p)
	})
}

// Read calls use with a page's bytes, which last until it returns.
func (p *Pages) Read(number uint32, use func([]byte)) error { return p.reader.Page(number, use) }

// Overdue says that the log has grown so long that the read should end.
func (p *Pages) Overdue() bool { return p.w.measured().Log >= 2*store.LogLimit }
