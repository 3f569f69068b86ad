package vfscore

import (
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"strings"

	"github.com/google/btree"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Entry is one name in a folder.
type Entry struct {
	Name string
	Ino  Ino
	Kind Kind
	// Cookie is the entry's place in a listing. It depends on the name alone,
	// so it outlives other changes and restarts. It is at least FirstCookie,
	// and below 1<<63.
	Cookie uint64
}

// FirstCookie is the lowest cookie. Those below it are free for "." and "..".
const FirstCookie = 16

// entry is a name in memory. Ino 0 means that the name was removed.
type entry struct {
	store.Dirent
	stored bool // the store has this name, or a commit is writing it
}

// cookie hashes a name with the workspace's random id, so that nobody can
// prepare two names that share a place in a listing.
func cookie(id []byte, name string) int64 {
	var buf [16 + MaxNameLen]byte
	sum := sha256.Sum256(append(append(buf[:0], id...), name...))
	return FirstCookie + int64(binary.BigEndian.Uint64(sum[:])>>2)
}

func checkName(name string) error {
	switch {
	case len(name) > MaxNameLen:
		return ErrNameTooLong
	case name == "":
		return fs.ErrNotExist
	case name == "." || name == ".." || strings.ContainsAny(name, "/\x00"):
		return fs.ErrInvalid
	}
	return nil
}

// entry returns what a folder has under a name. If that is nothing, the
// result has Ino 0 and is ready for setEntry.
func (t *tree) entry(dir *node, name string) (*entry, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	e := &entry{Dirent: store.Dirent{Parent: dir.Ino, Cookie: cookie(t.w.id, name), Name: name}}
	if dir.entries != nil {
		if known, ok := dir.entries.Get(e); ok {
			return known, nil
		}
	}
	if dir.known == dir.Size {
		return e, nil
	}
	row, found, err := t.w.store.Dirent(t.viewOf(dir), dir.Ino, e.Cookie, name)
	if found {
		e.Dirent, e.stored = row, true
		t.rememberEntry(dir, e)
	}
	return e, err
}

// child returns an entry that must exist, and its node.
func (t *tree) child(dir *node, name string) (*entry, *node, error) {
	e, err := t.entry(dir, name)
	if err != nil {
		return nil, nil, err
	}
	if e.Ino == 0 {
		return nil, nil, fs.ErrNotExist
	}
	n, err := t.node(Ino(e.Ino))
	if err != nil {
		return nil, nil, damagedIfMissing(err, Ino(e.Ino))
	}
	n.home = e
	return e, n, nil
}

// rememberEntry adds e to what is known of dir, if it is not there yet.
func (t *tree) rememberEntry(dir *node, e *entry) {
	if dir.entries == nil {
		dir.entries = btree.NewWithFreeListG(16, func(a, b *entry) bool { return a.Compare(b.Dirent) < 0 }, t.spare)
	}
	if _, was := dir.entries.ReplaceOrInsert(e); !was {
		t.w.cache.rows++
		if e.Ino != 0 {
			dir.known++
		}
	}
}

func (t *tree) forgetRemovedEntry(dir *node, e *entry) {
	dir.entries.Delete(e)
	delete(dir.changedEntries, e)
	t.w.cache.rows--
}

// setEntry points a name at target, or removes it if target is nil. It keeps
// the folder's counts, and the parent of a folder that is the target.
func (t *Tree) setEntry(dir *node, e *entry, target *node, at stamp) {
	event := entryEvent(dir.Ino, e.Name, e.Ino, e.Kind)
	t.rememberEntry(dir, e)
	dir.countEntry(e, -1)
	e.Ino, e.Kind, e.Rev = 0, 0, at.rev
	if target != nil {
		e.Ino, e.Kind, target.home = target.Ino, target.Kind, e
		if target.kind() == KindDir {
			target.Parent = dir.Ino
		}
	}
	dir.countEntry(e, +1)

	t.entryChanged(dir, e)
	if target == nil && !e.stored {
		t.forgetRemovedEntry(dir, e)
	}
	t.tell(event.Change)
	t.modify(dir, at)
	t.report(event, nil)
}

func (t *tree) entryChanged(dir *node, e *entry) {
	if dir.changedEntries == nil {
		dir.changedEntries = map[*entry]struct{}{}
	}
	dir.changedEntries[e] = struct{}{}
	t.mark(dir, mark{kind: markEntry, entry: e})
	t.w.addRows(entryCost)
}

func (n *node) countEntry(e *entry, sign int64) {
	if e.Ino != 0 {
		n.Size += sign
		n.known += sign
	}
	if Kind(e.Kind) == KindDir {
		n.Nlink += sign
	}
}

// Lookup returns the node that a folder has under a name, "." or "..".
func (t *Tree) Lookup(dir Ino, name string) (Attr, error) {
	return inspect(t, dir, func(d *node) (Attr, error) {
		n, err := d, error(nil)
		switch {
		case d.kind() != KindDir:
			err = ErrNotDir
		case name == "..":
			n, err = t.node(Ino(d.Parent))
		case name != ".":
			_, n, err = t.child(d, name)
		}
		if err != nil {
			return Attr{}, err
		}
		return n.attr(), nil
	})
}

// maxPage bounds the time for which one ReadDir holds the lock.
const maxPage = 1024

// ReadDir returns some of the entries whose cookie is above after, in order of
// cookie: at most limit, and none only at the end. A name that exists during a
// whole listing appears in it exactly once. "." and ".." are not included.
func (t *Tree) ReadDir(dir Ino, after uint64, limit int) ([]Entry, error) {
	limit = min(max(limit, 1), maxPage)
	return inspect(t, dir, func(d *node) (page []Entry, err error) {
		if d.kind() != KindDir {
			return nil, ErrNotDir
		}
		for from := int64(min(after, store.End)); from < store.End && len(page) == 0; {
			through, err := t.loadEntries(d, from, limit)
			if err != nil || d.entries == nil && through == store.End {
				return nil, err
			}
			if d.entries != nil {
				d.entries.AscendGreaterOrEqual(&entry{Dirent: store.Dirent{Cookie: from + 1}}, func(e *entry) bool {
					if e.Ino != 0 && e.Cookie <= through {
						page = append(page, Entry{e.Name, Ino(e.Ino), Kind(e.Kind), uint64(e.Cookie)})
					}
					return e.Cookie <= through && len(page) < limit
				})
			}
			from = through
		}
		return page, nil
	})
}

// loadEntries makes sure that memory has all of a folder's entries whose
// cookie is above after and at most through.
func (t *tree) loadEntries(dir *node, after int64, limit int) (through int64, err error) {
	if dir.known == dir.Size {
		return store.End, nil
	}
	rows, through, err := t.w.store.Dirents(t.viewOf(dir), dir.Ino, after, limit)
	for _, row := range rows {
		if e := (&entry{Dirent: row, stored: true}); dir.entries == nil || !dir.entries.Has(e) {
			t.rememberEntry(dir, e)
		}
	}
	return through, err
}
