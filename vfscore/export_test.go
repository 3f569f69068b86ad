package vfscore

import (
	"sync/atomic"
	"time"
)

const MaxForkDepth = maxForkDepth

// WithFault has fault asked before each labelled step of the store's I/O.
func (o Options) WithFault(fault func(step string) error) Options {
	o.fault = fault
	return o
}

// WithLimits shrinks the budget of dirty bytes, the cache and the steps of a fold.
func (o Options) WithLimits(dirtyBytes int64, cachedRows int) Options {
	o.limits = o.currentLimits()
	o.limits.dirtyBytes, o.limits.cachedRows, o.limits.foldRows = dirtyBytes, cachedRows, int64(cachedRows)
	return o
}

// WithPace sets the delays before a background commit and a tidy-up.
func (o Options) WithPace(commitAfter, tidyAfter time.Duration) Options {
	o.limits = o.currentLimits()
	o.limits.commitAfter, o.limits.tidyAfter = commitAfter, tidyAfter
	return o
}

// WithClockAhead has checkpoints and deleted branches age by a number of nanoseconds.
func (o Options) WithClockAhead(ahead *atomic.Int64) Options {
	o.limits = o.currentLimits()
	o.limits.ahead = ahead
	return o
}

// WithDrafts has every restore, merge and Edit written in as many steps as it can be.
func (o Options) WithDrafts() Options {
	o.limits = o.currentLimits()
	o.limits.step = -1
	return o
}

// WithTightCommits has every commit written as on a full disk.
func (o Options) WithTightCommits() Options {
	o.limits = o.currentLimits()
	o.limits.tight = true
	return o
}

// WithJournal says whether Sync may write a record in place of a commit.
func (o Options) WithJournal(on bool) Options {
	o.limits = o.currentLimits()
	o.limits.noRecords = !on
	return o
}

// CatchUp commits, where Sync might only write to the journal.
func (w *Workspace) CatchUp() error { return w.catchUp() }

// JournalBytes returns the size of the records that the tables lack.
func (w *Workspace) JournalBytes() (size int64) {
	w.AsWriter(func() { size = w.journal.end.Len() })
	return size
}

// Tidy takes a step of freeing blobs and layers, and commits nothing.
func (w *Workspace) Tidy() (more bool, err error) {
	w.AsWriter(func() { more, err = w.reclaim(nil) })
	return more, err
}

// WithTombstones sets how many tombstones a tree keeps.
func (o Options) WithTombstones(limit int64) Options {
	o.limits = o.currentLimits()
	o.limits.tombstones = limit
	return o
}

func (o Options) currentLimits() limits {
	if o.limits == (limits{}) {
		return defaultLimits()
	}
	return o.limits
}

// Footprint is what a workspace keeps in memory.
type Footprint struct {
	DirtyBytes             int64
	Pins                   int
	CachedRows, ActualRows int
}

// Footprint reports the accounts, beside a fresh count of the cached rows.
func (w *Workspace) Footprint() (m Footprint) {
	_ = w.withWriter(func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		m = Footprint{DirtyBytes: w.dirty.bytes(), Pins: len(w.pins.counts), CachedRows: w.cache.rows}
		for _, t := range w.trees {
			for _, n := range t.nodes {
				if m.ActualRows++; n.entries != nil {
					m.ActualRows += n.entries.Len()
				}
				for _, x := range n.xattrs {
					m.ActualRows += xattrRows(len(x.Value))
				}
			}
		}
		return nil
	})
	return m
}

// Format returns the version of the file's format.
func (w *Workspace) Format() int { return w.store.Format() }

// DirtyBytes reports the budget in use, without waiting for the writer.
func (w *Workspace) DirtyBytes() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.dirty.bytes()
}

// AsWriter runs work between two transactions.
func (w *Workspace) AsWriter(work func()) {
	_ = w.withWriter(func() error { work(); return nil })
}

// DropCachedChunks makes the next reads reach the store.
func (w *Workspace) DropCachedChunks() {
	c := &w.memory.blobs
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.order.Len() > 0 {
		c.remove(c.order.Back())
	}
}
