package vfscore

import (
	"time"

	"github.com/durafs/durafs/vfscore/internal/store"
)

func (w *Workspace) wakeCommitter() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// committer is the goroutine that writes what nobody is waiting for.
type committer struct {
	*Workspace
	// A tidy-up is due some time after the last transaction.
	seen   chan struct{}
	tidyAt time.Time
	// A long log is moved after a shorter pause.
	drainAt time.Time
	// After a failed checkpoint, the next is not due before this.
	checkpointAt time.Time
	// A tidy-up looks for what has expired from this time on.
	expireAt time.Time
}

// runCommitter does one short job at a time, so that a commit never waits long
// for the writer. With nothing to do, it sleeps without a timer.
func (w *Workspace) runCommitter() {
	c := committer{Workspace: w}
	for {
		job, next := c.plan(time.Now())
		if job != nil {
			if w.lockWriter() != nil {
				return
			}
			job()
			w.unlockWriter()
			continue
		}
		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-w.stop:
			return
		case <-w.wake:
		case <-due:
		}
	}
}

// plan returns the most urgent job, or else the time at which one is due.
func (c *committer) plan(now time.Time) (job func(), next time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trimCache()
	if c.seen != c.progress {
		c.seen, c.tidyAt = c.progress, now.Add(c.limits.tidyAfter)
		c.drainAt = now.Add(c.limits.tidyAfter / 100)
	}
	healthy, waiting := c.failure == nil, !c.dirty.since.IsZero()
	pressed := (c.dirty.bytes() >= c.dirtyLimit()/2 || c.dirty.awaited) && healthy
	commitAt := c.dirty.since.Add(c.limits.commitAfter)
	switch {
	case waiting && !now.Before(commitAt):
		return c.commitWaiting, now
	case c.space.Log >= store.LogLimit && c.space.Backlog > 0 && !now.Before(c.checkpointAt):
		return c.trimLog, now
	case healthy && len(c.dirty.whole) >= minAhead, pressed && len(c.dirty.whole) > 0:
		return c.writeAhead, now
	case waiting && pressed:
		return c.commitWaiting, now
	case healthy && c.newPoints >= expireAfter:
		c.newPoints = 0
		return c.expireSome, now
	case healthy && c.foldDue:
		c.foldDue = false
		return c.foldSome, now
	case waiting:
		return nil, commitAt
	case c.space.Backlog >= store.LogLimit/8 && c.space.Disk > 0 && !c.drainAt.IsZero():
		if now.Before(c.drainAt) {
			return nil, c.drainAt
		}
		return c.drainLog, now
	case !c.tidyAt.IsZero() && !now.Before(c.tidyAt):
		return c.tidy, now
	}
	return nil, c.tidyAt
}

// commitWaiting commits, unless a caller did while this waited for the writer.
// A failure is logged, kept for callers and tried again.
func (c *committer) commitWaiting() {
	c.mu.Lock()
	waiting := !c.dirty.since.IsZero()
	c.mu.Unlock()
	if waiting {
		_ = c.commit(nil)
	}
}

// foldSome leaves a fold that fails to the next tidy-up.
func (c *committer) foldSome() {
	if more, _ := c.foldInBackground(); more {
		c.tidyAt = time.Now().Add(c.limits.tidyAfter)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.foldDue = true
	}
}

// expireSome leaves a failure to the next time.
func (c *committer) expireSome() {
	c.expireAt = c.limits.now().Add(expireEvery)
	if err := c.expire(); err != nil {
		c.log.Warn("cannot delete old checkpoints", "path", c.Path(), "error", err)
	}
}

func (c *committer) trimLog() {
	c.moveLog()
	if c.measured().Backlog > 0 {
		c.checkpointAt = time.Now().Add(time.Second) // a long read is in the way
	}
}

// drainLog uses a pause after large writes to move the log, so that the next
// ones need not wait for that.
func (c *committer) drainLog() {
	c.drainAt = time.Time{}
	w := c.Workspace
	w.working.Go(func() {
		_ = w.store.CheckpointBeside() // the writer's own checkpoint reports a lasting failure
		if w.lockWriter() == nil {
			if w.measure(); !w.roomy(0) {
				w.checkpoint(true) // as in moveLog
			}
			w.unlockWriter()
		}
	})
}

// tidy takes one step towards a file with no garbage and no log.
func (c *committer) tidy() {
	if c.limits.now().After(c.expireAt) {
		c.expireSome()
	}
	more, err := c.reclaim(nil)
	if err != nil {
		c.log.Warn("cannot free unused space", "path", c.Path(), "error", err)
	}
	if more {
		return
	}
	c.tidyAt = time.Time{}
	c.measure()
	if c.measured().Log > 0 {
		c.checkpoint(true)
	}
	c.restPageCache()
}
