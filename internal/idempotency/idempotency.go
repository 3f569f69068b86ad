// Package idempotency remembers the outcome of requests that came with a key, so that a retry gets that
// outcome and does no work. Each tenant has a folder, with one small file for each key.
package idempotency

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/durable"
)

const (
	// Life is how long a key is kept, unless its tenant has maxKeys newer ones.
	Life    = 24 * time.Hour
	maxKeys = 10_000
	// pruneAfter is how many keys a tenant may add before its folder is pruned.
	pruneAfter = 1000
	sweepEvery = time.Hour
)

// Store is the folder of all keys. One process uses it.
type Store struct {
	dir     string
	maxKeys int

	mu      sync.Mutex               // guards the rest
	claimed map[string]chan struct{} // by file; closed at the release
	added   map[string]int           // by folder, since it was pruned
}

// New returns the store in a folder, which need not exist.
func New(dir string) *Store {
	return &Store{dir: dir, maxKeys: maxKeys, claimed: map[string]chan struct{}{}, added: map[string]int{}}
}

// Digest names some texts, and does not tell what they are.
func Digest(texts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return hex.EncodeToString(sum[:16])
}

// Claim is the sole use of a key.
type Claim struct {
	store *Store
	path  string
}

// Claim waits until no other request has a key. The caller must release it.
func (s *Store) Claim(ctx context.Context, tenant, key string) (*Claim, error) {
	path := filepath.Join(s.dir, Digest(tenant), Digest(key))
	for {
		s.mu.Lock()
		released, taken := s.claimed[path]
		if !taken {
			s.claimed[path] = make(chan struct{})
		}
		s.mu.Unlock()
		if !taken {
			return &Claim{s, path}, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Release lets the next request with the key go on.
func (c *Claim) Release() {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	close(c.store.claimed[c.path])
	delete(c.store.claimed, c.path)
}

// Load reads what was saved for the key, and says whether anything was.
func (c *Claim) Load(outcome any) (found bool, _ error) {
	info, err := os.Stat(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil && time.Since(info.ModTime()) > Life {
		return false, os.Remove(c.path)
	}
	data, err := os.ReadFile(c.path)
	if err != nil {
		return false, err
	}
	return true, json.Unmarshal(data, outcome)
}

// Save returns once the outcome is on disk.
func (c *Claim) Save(outcome any) error {
	if err := durable.SaveJSON(c.path, outcome); err != nil {
		return err
	}
	s, dir := c.store, filepath.Dir(c.path)
	s.mu.Lock()
	s.added[dir]++
	due := s.added[dir] >= min(pruneAfter, s.maxKeys)
	s.mu.Unlock()
	if due {
		_ = s.prune(dir) // the next sweep reports a failure
	}
	return nil
}

// prune removes a tenant's keys that are too old or too many.
func (s *Store) prune(dir string) error {
	s.mu.Lock()
	delete(s.added, dir)
	s.mu.Unlock()
	entries, err := os.ReadDir(dir)
	var keys []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			keys = append(keys, info)
		}
	}
	slices.SortFunc(keys, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, key := range keys {
		if i >= s.maxKeys || time.Since(key.ModTime()) > Life {
			err = errors.Join(err, s.removeUnclaimed(filepath.Join(dir, key.Name()), key))
		}
	}
	if len(keys) == 0 {
		s.removeIdle(dir)
	}
	return err
}

// removeUnclaimed leaves a key that is in use, or has been used anew.
func (s *Store) removeUnclaimed(path string, seen fs.FileInfo) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now, err := os.Stat(path); err != nil || s.claimed[path] != nil || !now.ModTime().Equal(seen.ModTime()) {
		return nil //nolint:nilerr // it has gone
	}
	return os.Remove(path)
}

// removeIdle removes a tenant's folder if that is empty, and no key is about to be saved in it.
func (s *Store) removeIdle(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path := range s.claimed {
		if filepath.Dir(path) == dir {
			return
		}
	}
	_ = os.Remove(dir)
}

func (s *Store) sweep() error {
	tenants, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, tenant := range tenants {
		err = errors.Join(err, s.prune(filepath.Join(s.dir, tenant.Name())))
	}
	return err
}

// Tend clears old keys away, until stop is closed.
func (s *Store) Tend(stop <-chan struct{}, report func(error)) {
	for tick := time.Tick(sweepEvery); ; {
		if err := s.sweep(); err != nil {
			report(err)
		}
		select {
		case <-stop:
			return
		case <-tick:
		}
	}
}
