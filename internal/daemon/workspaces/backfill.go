package workspaces

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/replica"
)

// backfillWorkers is how many workspaces are sent at once. Each takes up to 24 MiB.
const backfillWorkers = 3

// backfill is one pass over the workspaces that the bucket has never had. It keeps no record of its own:
// what a crash cuts short was left open, and what it had not reached is still new.
type backfill struct {
	halt  context.CancelFunc
	total int

	mu       sync.Mutex // guards the rest
	sent     int
	over     bool
	failures map[string]error // by name
}

// SendLeftovers starts to send what nobody may ask for again on this machine: first what
// the last daemon left unsent, and then the workspaces from before there was a replica.
func (r *Registry) SendLeftovers(ctx context.Context) {
	if r.bucket == nil {
		return
	}
	wanted, halt := context.WithCancel(ctx)
	leftOpen, unsent := r.findUnsent()
	pass := &backfill{halt: halt, total: len(unsent), failures: map[string]error{}}
	r.bucket.backfill.Store(pass)
	r.leftovers.Go(func() {
		defer pass.end()
		r.sendLeftOpen(ctx, leftOpen)
		var workers errgroup.Group
		workers.SetLimit(backfillWorkers)
		for _, path := range unsent {
			workers.Go(func() error {
				r.sendFirstCopy(wanted, pass, path)
				return nil
			})
		}
		_ = workers.Wait() // the pass has the failures
	})
}

// HaltBackfill begins no further workspace, for a stop.
func (r *Registry) HaltBackfill() {
	if pass := r.backfill(); pass != nil {
		pass.halt()
	}
}

// ResumeBackfill follows a stop that has failed.
func (r *Registry) ResumeBackfill(ctx context.Context) {
	if progress := r.backfill().describe(); progress != nil && progress.Sent < progress.Total {
		r.SendLeftovers(ctx)
	}
}

func (r *Registry) backfill() *backfill {
	if r.bucket == nil {
		return nil
	}
	return r.bucket.backfill.Load()
}

func (r *Registry) findUnsent() (leftOpen, unsent []string) {
	entries, _ := os.ReadDir(string(r.home)) // it has just been written to
	for _, entry := range entries {
		switch path := filepath.Join(string(r.home), entry.Name()); {
		case r.replicaName(path) == "", entry.Type() != 0:
		case r.bucket.store.LeftOpen(path):
			leftOpen = append(leftOpen, path)
		case !r.bucket.store.HasCopy(path):
			unsent = append(unsent, path)
		}
	}
	return leftOpen, unsent
}

// sendLeftOpen takes one workspace at a time, since each is read whole.
func (r *Registry) sendLeftOpen(ctx context.Context, paths []string) {
	for _, path := range paths {
		if r.Refusal() != nil {
			return
		}
		err := r.send(ctx, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			r.log.Warn("cannot send what the last daemon may have left unsent, until the workspace is used", "workspace", path, "error", err)
		}
		if errors.Is(err, replica.ErrUnavailable) {
			return // a stop may be waiting
		}
	}
}

// sendFirstCopy waits for a bucket that is down, until ctx ends.
func (r *Registry) sendFirstCopy(ctx context.Context, pass *backfill, path string) {
	for ctx.Err() == nil {
		err := r.atDoor(ctx, path, func(s *slot) error {
			if s.ws != nil || r.bucket.store.HasCopy(path) { // somebody has opened it meanwhile
				return nil
			}
			return replica.Adoptable(path)
		})
		if err == nil {
			err = r.send(ctx, path)
		}
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		if pass.note(r.replicaName(path), err) {
			r.log.Warn("cannot send a workspace to the bucket", "workspace", path, "error", err)
		}
		if !errors.Is(err, replica.ErrUnavailable) {
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(r.bucket.store.Lease() / 3):
		}
	}
}

func (r *Registry) send(ctx context.Context, path string) error {
	leave, err := r.Enter(ctx, path) // so that a delete waits, and does not fail for a user that nobody knows of
	if err != nil {
		return err
	}
	defer leave()
	hold, err := r.acquire(ctx, path, false)
	if err != nil {
		return err
	}
	err = hold.Replica.Flush(ctx)
	hold.Release()
	if err != nil {
		return err
	}
	return r.CloseIfUnused(ctx, path, 0)
}

func (b *backfill) end() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.over = true
}

// note records how a try has ended, and says whether that is a workspace's first failure.
func (b *backfill) note(name string, err error) (first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	first = err != nil && b.failures[name] == nil
	if b.failures[name] = err; err == nil {
		delete(b.failures, name)
		b.sent++
	}
	return first
}

func (b *backfill) isRunning() bool {
	if b == nil {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.over
}

// describe returns nil if there was nothing to send.
func (b *backfill) describe() *api.Backfill {
	if b == nil || b.total == 0 {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	progress := &api.Backfill{Total: b.total, Sent: b.sent, Running: !b.over, Failures: []api.BackfillFailure{}}
	for _, name := range slices.Sorted(maps.Keys(b.failures)) {
		progress.Failures = append(progress.Failures, api.BackfillFailure{Name: name, Error: rawtext.String(b.failures[name].Error())})
	}
	return progress
}
