package store

import (
	"sync"
	"sync/atomic"
)

// standing keeps a reader's transaction open from one statement to the next, since
// starting and ending one is a third of the cost of reading a row. That is sound because
// only this store writes the file, and it ends them all first: see [Store.excludeStanding].
type standing struct {
	writes *atomic.Int32 // the store's transactions and checkpoints that are under way
	depth  int           // of statements within statements; for the reader's goroutine
	brief  bool          // the transaction began during a write, and so ends with its read

	mu   sync.Mutex // held during each statement; guards open
	open bool
}

// enter precedes each statement that reads, and leave follows it. A read of several
// statements has a pair round them all, so that they see one state: a fold that
// committed between two would move rows past them.
func (c *conn) enter() {
	if c == nil || c.standing == nil {
		return
	}
	s := c.standing
	s.depth++
	if s.depth > 1 {
		return
	}
	s.mu.Lock()
	if !s.open {
		s.brief = s.writes.Load() > 0
		s.open = c.exec(`BEGIN`) == nil // without it, the statement has a transaction of its own
	}
}

func (c *conn) leave() {
	if c == nil || c.standing == nil {
		return
	}
	s := c.standing
	s.depth--
	if s.depth > 0 {
		return
	}
	if s.brief {
		c.endStanding()
	}
	s.mu.Unlock()
}

// endStanding ends the transaction, if there is one. The caller holds its mu.
func (c *conn) endStanding() {
	if c.standing.open {
		_ = c.exec(`ROLLBACK`) // which fails only if an error has ended it already
		c.standing.open = false
	}
}

// excludeStanding ends the standing transactions, and lets none start until done. One
// would hide a commit from its reader, and keep a checkpoint waiting.
func (s *Store) excludeStanding() (done func()) {
	s.writes.Add(1)
	for _, c := range s.allReaders() {
		c.standing.mu.Lock()
		c.endStanding()
		c.standing.mu.Unlock()
	}
	return func() { s.writes.Add(-1) }
}
