package replica

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/durafs/durafs/internal/durable"
	"github.com/durafs/durafs/vfscore"
)

// Workspace is an open workspace with its lease. Its commits go to the bucket until Close.
type Workspace struct {
	*vfscore.Workspace

	s          *Store
	name, path string
	file       os.FileInfo // that was opened
	restored   bool
	term       uint32
	tag        tag
	lease      *lease
	backlog    *backlog
	sweeper    *sweeper
	hurry      chan struct{}

	// resent is the damage for which Open sent the copy whole, until a verdict has told of it.
	resent atomic.Pointer[damagedError]

	closing atomic.Bool
	cancel  context.CancelFunc
	ended   <-chan struct{} // closed when nothing more will be sent
	running sync.WaitGroup

	naming sync.Once
	aside  string
}

// follower is a Workspace as vfscore sees it.
type follower struct {
	*backlog
	w *Workspace
}

// Refusal implements vfscore.Follower.
func (f follower) Refusal() error {
	if f.w.closing.Load() {
		return fs.ErrClosed
	}
	return f.w.lease.refusal()
}

// The states of a workspace.
const (
	// StateOwned takes changes.
	StateOwned = "owned"
	// StateLapsed takes none until its lease is renewed.
	StateLapsed = "lapsed"
	// StateLost takes none, for good.
	StateLost = "lost"
)

// Status is how a workspace stands with the bucket.
type Status struct {
	State string
	// Term grows each time that any daemon opens the workspace.
	Term uint32
	// Lag is the age of the oldest commit that the bucket lacks, or 0.
	Lag time.Duration
	// Failure is why the last request failed, or the lease was lost.
	Failure error
}

// Status asks the bucket nothing.
func (w *Workspace) Status() Status {
	at := w.backlog.position()
	status := Status{State: StateOwned, Term: w.term, Lag: at.lag, Failure: at.failure}
	if err := w.lease.lastFailure(); err != nil {
		status.Failure = err
	}
	if w.lease.loss() != nil {
		status.State, status.Failure = StateLost, w.lost(at.lag > 0)
	} else if w.lease.refusal() != nil {
		status.State = StateLapsed
	}
	return status
}

// lost explains the loss of the lease, and where the changes go that were not sent.
func (w *Workspace) lost(unsent bool) error {
	if to := w.asidePath(); unsent && to != "" {
		return fmt.Errorf("%w; what it had not sent is kept, in %s once it is closed", w.lease.loss(), to)
	}
	return w.lease.loss()
}

// asidePath is for a workspace that is lost. If the bucket has nothing in its place, the copy stays to be sent again.
func (w *Workspace) asidePath() string {
	w.naming.Do(func() {
		if lost, ok := errors.AsType[*lostError](w.lease.loss()); ok && lost.to.etag != ifAbsent {
			w.aside = w.s.asidePath(w.name)
		}
	})
	return w.aside
}

// Flush returns when every change made so far is in the bucket. It waits for a slow
// bucket, but fails with ErrUnsent when that has been failing for a third of a lease.
func (w *Workspace) Flush(ctx context.Context) error {
	if err := w.Sync(); err != nil {
		return err
	}
	goal, began := w.backlog.position().wrote, time.Now()
	for {
		at := w.backlog.position()
		switch {
		case at.sent >= goal:
			return nil
		case w.lease.loss() != nil:
			return fmt.Errorf("%w: %w", ErrUnsent, w.lost(true))
		case at.failure != nil && min(time.Since(began), time.Since(at.failingSince)) >= w.s.patience():
			return fmt.Errorf("%w: %w", ErrUnsent, at.failure)
		}
		signal(w.hurry)
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ErrUnsent, context.Cause(ctx))
		case <-w.ended:
			if w.backlog.position().sent < goal && w.lease.loss() == nil {
				return fmt.Errorf("%w: the workspace was closed first", ErrUnsent)
			}
		case <-at.progress:
		case <-time.After(firstPause):
		}
	}
}

// Close sends the last changes, closes the workspace and gives up its lease. If they cannot
// be sent it fails with ErrUnsent, and stays open unless it is forced or lost. The changes
// are then kept on this machine: for the next Open, or else set aside.
func (w *Workspace) Close(ctx context.Context, force bool) (closed bool, err error) {
	w.closing.Store(true)
	_, _ = w.Edition() // only to wait for a transaction that began before that
	unsent := w.Flush(ctx)
	if unsent != nil && (!errors.Is(unsent, ErrUnsent) || !force && w.lease.loss() == nil) {
		w.closing.Store(false)
		return false, unsent
	}
	if err := w.Workspace.Close(); err != nil {
		w.closing.Store(false)
		return false, err
	}
	w.halt()
	if unsent == nil {
		w.noteClosed()
	}
	w.lease.release(ctx)
	if w.lease.loss() == nil && unsent == nil {
		ctx, cancel := context.WithTimeout(ctx, w.s.patience())
		defer cancel()
		w.sweeper.sweep(ctx)
	} else if w.lease.loss() != nil && unsent != nil && w.asidePath() != "" {
		return true, errors.Join(unsent, w.s.setAside(w.path, w.asidePath()))
	}
	return true, unsent
}

func (w *Workspace) halt() {
	w.cancel()
	w.running.Wait()
}

// noteClosed tells the next Open that the bucket has all of the copy, and spares it a comparison of every page.
func (w *Workspace) noteClosed() {
	w.tag.Closed = &closedTag{Size: -1}
	pages, known := w.backlog.unsent()
	if info, err := os.Stat(w.path); known && err == nil && os.SameFile(info, w.file) {
		w.tag.Closed = &closedTag{info.Size(), info.ModTime().UnixNano(), w.lease.current().State.Stamp, slices.Collect(pages.all())}
	}
	if err := durable.SaveJSON(w.path+tagSuffix, w.tag); err != nil {
		w.s.log.Warn("cannot note that the bucket has all of this copy", "workspace", w.name, "error", err)
	}
}
