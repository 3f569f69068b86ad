package tokens

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/durafs/durafs/internal/api"
)

const (
	// syncGap is the least time between two syncs, so that wrong tokens cannot flood the bucket.
	syncGap = time.Second
	// While shared tokens are in use, their copies are synced after refreshAfter. None is believed after trustFor.
	refreshAfter = 3 * time.Second
	trustFor     = 10 * time.Second

	listWait = 5 * time.Second
	syncWait = time.Minute
	copiers  = 8
)

// Bucket holds the tokens that a fleet shares, by ID. An object never changes.
type Bucket interface {
	List(ctx context.Context) (ids []string, _ error)
	// Get fails with fs.ErrNotExist if there is no such object.
	Get(ctx context.Context, id string) ([]byte, error)
	// Put replaces no object.
	Put(ctx context.Context, id string, data []byte) error
	// Remove takes no offence at objects that are gone.
	Remove(ctx context.Context, ids []string) error
}

// fleet keeps a store's shared files in step with the bucket. It asks only while they are in use.
type fleet struct {
	store  Store
	bucket Bucket

	synced     atomic.Pointer[time.Time] // when the last sync that worked began
	refreshing atomic.Bool

	mu      sync.Mutex // is held for a sync, and guards the rest
	began   time.Time  // of the last one
	failure error
}

// errBucket does not name the bucket, of which a token is told nothing.
func errBucket(outcome string) error {
	return api.Errorf(api.CodeUnavailable, "the server cannot sync the tokens in its fleet's bucket: %s", outcome)
}

// trusted says whether the copies are recent enough to go by, and sees to it that they stay so.
func (f *fleet) trusted() bool {
	synced := f.synced.Load()
	if synced == nil || time.Since(*synced) > trustFor {
		return false
	}
	if time.Since(*synced) > refreshAfter && !f.refreshing.Swap(true) {
		go func() {
			defer f.refreshing.Store(false)
			_ = f.catchUp() // it is reported once the copies are too old
		}()
	}
	return true
}

// catchUp returns the outcome of a sync that begins after it is called. Callers that wait together share one.
func (f *fleet) catchUp() error {
	asked := time.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.began.After(asked) {
		return f.failure
	}
	time.Sleep(time.Until(f.began.Add(syncGap)))
	began := time.Now()
	f.began, f.failure = began, nil
	if f.sync() != nil {
		f.failure = errBucket("try again")
	} else {
		f.synced.Store(&began)
	}
	return f.failure
}

// sync looks at the folder first. So it neither drops a token that is made meanwhile, nor copies one that is revoked.
func (f *fleet) sync() error {
	ctx, cancel := context.WithTimeout(context.Background(), syncWait)
	defer cancel()
	copies, err := f.copies()
	if err != nil {
		return err
	}
	ids, err := f.tellAndList(ctx)
	if err != nil {
		return err
	}
	var work errgroup.Group
	work.SetLimit(copiers)
	for _, id := range ids {
		if isID(id) && !copies[id] {
			work.Go(func() error { return f.copy(ctx, id) })
		}
		delete(copies, id)
	}
	for id := range copies {
		work.Go(func() error { return ignoreMissing(os.Remove(f.store.path(id, sharedFile))) })
	}
	return work.Wait()
}

func (f *fleet) copies() (map[string]bool, error) {
	paths, err := f.store.files()
	ids := map[string]bool{}
	for _, path := range paths {
		if filepath.Ext(path) == sharedFile {
			ids[idOf(path)] = true
		}
	}
	return ids, err
}

func (f *fleet) copy(ctx context.Context, id string) error {
	data, err := f.bucket.Get(ctx, id)
	if err != nil {
		return ignoreMissing(err)
	}
	return publish(f.store.path(id, sharedFile), data)
}

func (f *fleet) hasRevoked() bool {
	entries, _ := os.ReadDir(f.store.revoked()) // it is made for the first
	return len(entries) > 0
}

// tellAndList deletes from the bucket the tokens that were revoked here, and lists the rest.
func (f *fleet) tellAndList(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	entries, err := os.ReadDir(f.store.revoked())
	if ignoreMissing(err) != nil {
		return nil, err
	}
	var revoked []string
	for _, entry := range entries {
		revoked = append(revoked, entry.Name())
	}
	if err := f.bucket.Remove(ctx, revoked); err != nil {
		return nil, err
	}
	for _, id := range revoked {
		if err := os.Remove(filepath.Join(f.store.revoked(), id)); err != nil {
			return nil, err
		}
	}
	return f.bucket.List(ctx)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
