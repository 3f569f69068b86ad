package replica

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/agekeys"
)

// The lengths of a lease. S3 tells an object's age in whole seconds.
const (
	DefaultLease = 15 * time.Second
	MinLease     = 3 * time.Second
)

// Options say how a daemon uses a bucket.
type Options struct {
	Self  Owner
	Lease time.Duration
	// Unsent is the folder for copies that have lost their place. It is on the workspaces' disk.
	Unsent string
	// Retain is how long earlier states are kept as points. With nil, each workspace keeps the setting that it has.
	Retain *time.Duration
	// PointEvery is 0 for the default.
	PointEvery time.Duration
	// Ring, unless it is nil, encrypts the bucket.
	Ring   *agekeys.Ring
	Getenv func(string) string
	Logger *slog.Logger
}

// Store is a place in a bucket, as one daemon uses it. The caller opens or deletes a
// workspace only while it has it closed, and does one of those at a time.
type Store struct {
	bucket *bucket
	opts   Options
	log    *slog.Logger
}

// Connect checks that the bucket can be reached, honours conditional PUTs, and is encrypted as this daemon would.
func Connect(ctx context.Context, at Location, opts Options) (*Store, error) {
	b, err := dial(at, opts.Getenv, opts.Logger)
	if err != nil {
		return nil, err
	}
	b.ring = opts.Ring
	s := &Store{bucket: b, opts: opts, log: opts.Logger}
	if err := s.briefly(ctx, func() error { return s.probe(ctx) }); err != nil {
		return nil, err
	}
	if err := s.briefly(ctx, func() error { return s.agreeOnKeys(ctx) }); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Store) String() string { return s.bucket.String() }

// Lease returns the length of this daemon's leases.
func (s *Store) Lease() time.Duration { return s.opts.Lease }

// Traffic counts all that this daemon has asked of the bucket.
func (s *Store) Traffic() Traffic {
	b := s.bucket
	return Traffic{b.puts.Load(), b.gets.Load(), b.lists.Load(), b.deletes.Load(), b.sent.Load()}
}

// Unsent lists the copies that have been set aside.
func (s *Store) Unsent() (paths []string) {
	entries, _ := os.ReadDir(s.opts.Unsent) // it is made for the first
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".db") {
			paths = append(paths, filepath.Join(s.opts.Unsent, entry.Name()))
		}
	}
	return paths
}

// Entry is a workspace that the bucket has, or had.
type Entry struct {
	Name string
	// Used is when a daemon last had it open.
	Used    time.Time
	Deleted bool
}

// List costs a request for each thousand workspaces.
func (s *Store) List(ctx context.Context) (entries []Entry, err error) {
	err = s.briefly(ctx, func() error {
		found, err := s.bucket.list(ctx, headsFolder)
		for _, info := range found {
			entries = append(entries, Entry{info.Key, info.LastModified, info.Size < minHead})
		}
		if err != nil {
			entries = nil
		}
		return err
	})
	return entries, err
}

// Rival asks once, and returns an *OwnedError if another daemon has the lease.
func (s *Store) Rival(ctx context.Context, name string) error {
	seen, err := s.readHead(ctx, name)
	if err != nil {
		return err
	}
	return s.rival(name, seen)
}

// contend reads a head that no other daemon holds, and calls win to replace it. If one gets in between, it starts again.
func (s *Store) contend(ctx context.Context, name, path string, win func(sighting, localCopy) error) error {
	for {
		var seen sighting
		err := s.briefly(ctx, func() (err error) {
			seen, err = s.readHead(ctx, name)
			return err
		})
		if err == nil {
			err = s.rival(name, seen)
		}
		if err != nil {
			return err
		}
		local, err := inspect(path)
		if err != nil {
			return err
		}
		if local.exists && !seen.empty() && local.tag.ID != seen.ID && local.tag.Location != s.String() {
			return fmt.Errorf("%w: %s has another workspace named %s than this machine: rename %s to keep both, or move it out of its folder",
				fs.ErrExist, s, name, path)
		}
		if err := win(seen, local); !errors.Is(err, ErrLost) {
			return err
		}
	}
}

// Delete removes a workspace from the bucket, and the copy at path. It fails with
// fs.ErrNotExist if there is neither.
func (s *Store) Delete(ctx context.Context, name, path string) error {
	return s.contend(ctx, name, path, func(seen sighting, _ localCopy) error {
		stored := seen.etag != ifAbsent && !seen.Deleted
		if stored {
			if err := s.retainDeleted(ctx, name, seen); err != nil {
				return err
			}
			if _, err := s.replace(ctx, name, seen, head{ID: seen.ID, Deleted: true}); err != nil {
				return err
			}
		}
		_ = os.Remove(path + partialSuffix) // if a daemon died while it restored
		err := removeCopy(path)
		if stored && errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		if seen.etag != ifAbsent {
			if err := s.dispose(ctx, name, seen.ID); err != nil {
				return fmt.Errorf("workspace %s is deleted, but the bucket still has some of its data: delete it again: %w", name, err)
			}
		}
		return err
	})
}
