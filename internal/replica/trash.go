package replica

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/durafs/durafs/vfscore"
)

const trashFolder = "trash/"

// trashPrefix is followed by TERM@NOTE in the key of a record.
func trashPrefix(name, id string) string { return trashFolder + name + "@" + id + "@" }

// ErrUsedSince refuses to delete a workspace that has been opened since the decision to.
var ErrUsedSince = errors.New("another daemon has opened it meanwhile")

// Trash has the deleted workspaces whose objects the bucket still keeps.
//
// A delete takes the lease, copies the head to a record, and then marks the head as deleted. That last step is the one that
// counts: a record means nothing while the head is alive under the same id. No id comes alive again.
type Trash struct {
	s    *Store
	dead sync.Map // the ids that a head was seen to have left
}

// NewTrash returns a store's trash.
func NewTrash(s *Store) *Trash { return &Trash{s: s} }

// Trashed is a workspace in the trash.
type Trashed struct {
	Name, ID string
	// Note is the deleter's own. It is part of a key, so that a listing has it.
	Note string
	// keys are those of its records, oldest first. There are several if a delete was cut short.
	keys []string
}

// Put deletes a workspace and the copy at path, but keeps its objects. A copy that has more than those is set aside.
// Unless term is 0, it must be the workspace's last. Put fails with fs.ErrNotExist if there is nothing to delete.
func (t *Trash) Put(ctx context.Context, name, path, note string, term uint32) error {
	s := t.s
	return s.contend(ctx, name, path, func(seen sighting, local localCopy) (err error) {
		stored := seen.etag != ifAbsent && !seen.Deleted
		switch {
		case term != 0 && seen.Term != term:
			return ErrUsedSince
		case !seen.empty():
			seen.head, err = t.bury(ctx, name, seen, note)
		case stored: // its first upload never ended, so there is nothing to keep
			if _, err = s.replace(ctx, name, seen, head{ID: seen.ID, Deleted: true}); err == nil {
				_ = s.dispose(ctx, name, seen.ID) // the next workspace of the name tries again
			}
		case !local.exists:
			return fs.ErrNotExist
		}
		if err != nil {
			return err
		}
		_ = os.Remove(path + partialSuffix) // if a daemon died while it restored
		return s.discard(name, local, seen.head)
	})
}

// bury returns the head that it has left.
func (t *Trash) bury(ctx context.Context, name string, seen sighting, note string) (head, error) {
	s, held := t.s, seen.dated()
	if err := s.retainDeleted(ctx, name, seen); err != nil {
		return head{}, err
	}
	held.Owner, held.LeaseMS = &s.opts.Self, s.opts.Lease.Milliseconds()
	l, err := s.replace(ctx, name, seen, held)
	if err != nil {
		return head{}, err
	}
	held = l.current()
	err = s.briefly(ctx, func() error {
		_, err := s.bucket.put(ctx, fmt.Sprintf("%s%010d@%s", trashPrefix(name, held.ID), held.Term, note), held.encode(), always)
		return err
	})
	if err != nil {
		l.release(ctx)
		return head{}, err
	}
	deleted := head{Format: held.Format, ID: held.ID, Term: held.Term, Claim: held.Claim, Deleted: true}
	return deleted, s.briefly(ctx, func() error { return l.put(ctx, func(h *head) { *h = deleted }) })
}

// List returns the workspaces in the trash that wanted agrees to.
func (t *Trash) List(ctx context.Context, wanted func(Trashed) bool) ([]Trashed, error) {
	all, err := t.records(ctx)
	if all = slices.DeleteFunc(all, func(w Trashed) bool { return !wanted(w) }); err != nil || len(all) == 0 {
		return nil, err
	}
	heads, err := t.s.List(ctx)
	if err != nil {
		return nil, err
	}
	alive := map[string]bool{}
	for _, h := range heads {
		alive[h.Name] = !h.Deleted
	}
	var list []Trashed
	for _, w := range all {
		if _, dead := t.dead.Load(w.ID); !dead && alive[w.Name] {
			seen, err := t.s.patientHead(ctx, w.Name)
			if err != nil && !errors.Is(err, vfscore.ErrDamaged) {
				return nil, err
			} else if err != nil || seen.ID == w.ID && !seen.Deleted {
				continue
			}
			t.dead.Store(w.ID, true)
		}
		list = append(list, w)
	}
	return list, nil
}

func (t *Trash) records(ctx context.Context) (list []Trashed, err error) {
	objects, err := t.s.etags(ctx, trashFolder)
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		parts := strings.Split(key, "@")
		if len(parts) != 4 {
			continue
		}
		if len(list) == 0 || list[len(list)-1].ID != parts[1] {
			list = append(list, Trashed{Name: parts[0], ID: parts[1]})
		}
		last := &list[len(list)-1]
		last.Note, last.keys = parts[3], append(last.keys, key)
	}
	return list, err
}

// Restore writes the file of a workspace that List has returned. That stays in the trash.
func (t *Trash) Restore(ctx context.Context, w Trashed, path string) error {
	s, key := t.s, trashFolder+w.keys[len(w.keys)-1]
	data, err := s.fetch(ctx, key, maxHead)
	if err != nil {
		return err
	}
	h, err := parseHead(data, s.bucket.of(key))
	if err != nil {
		return err
	}
	table, err := s.loadTable(ctx, w.Name, h)
	if err != nil {
		return err
	}
	return s.restore(ctx, w.Name, h, table, "", path)
}

// Purge removes the objects of a workspace that List has returned. Its records go last, so that it can be tried again.
func (t *Trash) Purge(ctx context.Context, w Trashed) error {
	if err := t.s.disposeUnretained(ctx, w.Name, w.ID); err != nil {
		return err
	}
	t.dead.Delete(w.ID)
	return t.s.briefly(ctx, func() error { return t.s.bucket.remove(ctx, trashFolder, w.keys) })
}

// Vacant fails with fs.ErrExist if the bucket has a workspace of some name, or another daemon is making one.
// If that workspace was deleted, it gets this machine's copy at path out of the way.
func (s *Store) Vacant(ctx context.Context, name, path string) error {
	err := s.contend(ctx, name, path, func(seen sighting, local localCopy) error {
		if !seen.empty() {
			return fs.ErrExist
		}
		if seen.Deleted && local.tag.Location == s.String() {
			return s.discard(name, local, seen.head)
		}
		return nil
	})
	if errors.As(err, new(*OwnedError)) {
		return fs.ErrExist
	}
	return err
}

// Unclaimed fails if a file that was never replicated shares its name with a workspace in the bucket.
func (s *Store) Unclaimed(ctx context.Context, name, path string) error {
	return s.contend(ctx, name, path, func(sighting, localCopy) error { return nil })
}

// ForgetCopy removes the tag of a copy that is gone, so that the next file at its path is not taken for it.
func ForgetCopy(path string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Remove(path + tagSuffix); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *Store) patientHead(ctx context.Context, name string) (seen sighting, err error) {
	err = s.briefly(ctx, func() error {
		seen, err = s.readHead(ctx, name)
		return err
	})
	return seen, err
}

// etags returns the ETag of each object in a folder.
func (s *Store) etags(ctx context.Context, folder string) (map[string]string, error) {
	etags := map[string]string{}
	return etags, s.briefly(ctx, func() error {
		found, err := s.bucket.list(ctx, folder)
		for _, info := range found {
			etags[info.Key] = strings.Trim(info.ETag, `"`)
		}
		return err
	})
}
