package git

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/index"

	"github.com/durafs/durafs/internal/patch"
	"github.com/durafs/durafs/internal/runner/shell/program"
)

// readIndex reads the index. The caches in its extensions are dropped, and git makes them again.
func (w *workTree) readIndex() error {
	name := w.r.own("index")
	info, err := w.r.p.Files.Stat(name)
	if err != nil {
		return choose(isMissing(err), nil, pathError(name, err))
	}
	if w.indexData, err = w.r.read(name); err != nil {
		return err
	}
	var decoded index.Index
	if err := index.NewDecoder(bytes.NewReader(w.indexData)).Decode(&decoded); errors.Is(err, index.ErrUnknownExtension) {
		return program.Unsupported("a split or sparse index")
	} else if err != nil {
		return pathError("index file corrupt", err)
	}
	rest := w.indexData
	for _, e := range decoded.Entries {
		// go-git does not keep the first of the flags, which follow the size and the hash.
		_, rest, _ = bytes.Cut(rest, append([]byte{byte(e.Size)}, e.Hash[:]...))
		switch {
		case e.Stage != 0:
			return program.Unsupported("git with unresolved conflicts (in %q)", e.Name)
		case e.SkipWorktree:
			return program.Unsupported("a sparse checkout, or skip-worktree (on %q)", e.Name)
		case len(rest) > 0 && rest[0]&0x80 != 0:
			return program.Unsupported("assume-unchanged (on %q)", e.Name)
		case !validPath(e.Name):
			return invalidPath(e.Name)
		}
		// A file that changed in the instant that the index was written may have changed again unseen.
		if !e.ModifiedAt.Before(info.ModTime()) || !e.CreatedAt.Before(info.ModTime()) {
			e.ModifiedAt, e.Size = time.Time{}, 0
		}
		w.index[e.Name] = e
	}
	return nil
}

// validPath says whether a path stays in the work tree, and out of any repository.
func validPath(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." {
			return false
		}
	}
	// HFS+ passes over these characters, and the workspace may be mirrored to it.
	visible := strings.Map(func(c rune) rune {
		return choose(c >= 0x200c && c <= 0x200f || c >= 0x202a && c <= 0x202e || c >= 0x206a && c <= 0x206f || c == 0xfeff, -1, c)
	}, name)
	return !patch.IsGits(visible)
}

func invalidPath(name string) error { return fail(128, "error: invalid path %q", name) }

// save writes the index, and gives up its lock.
func (w *workTree) save() error {
	if err := w.staged().checkShape(); err != nil {
		return err
	}
	encoded := index.Index{Version: 2}
	for _, e := range w.index {
		if encoded.Entries = append(encoded.Entries, e); e.IntentToAdd {
			encoded.Version = 3
		}
	}
	return w.lock.finish(w.r.own("index"), func(out io.Writer) error { return index.NewEncoder(out).Encode(&encoded) })
}

// keepRefreshed saves what a command that only reads has learned, so that the next need not read those files. It
// gives way to any other process, and may fail, as on a read-only backend.
func (w *workTree) keepRefreshed() {
	if !w.refreshed || w.r.noRefresh {
		return
	}
	var err error
	if w.lock, err = w.r.lock(w.r.own("index")); err != nil {
		return
	}
	defer w.lock.release()
	if now, err := w.r.read(w.r.own("index")); err == nil && bytes.Equal(now, w.indexData) {
		_ = w.save()
	}
}

// staged gives what a commit would have.
func (w *workTree) staged() snapshot {
	all := make(snapshot, len(w.index))
	for name, e := range w.index {
		if !e.IntentToAdd {
			all[name] = entry{e.Mode, e.Hash}
		}
	}
	return all
}

// stagedAt gives a path's entry, if the index has one.
func (w *workTree) stagedAt(name string) entry {
	if e := w.index[name]; e != nil {
		return entry{e.Mode, e.Hash}
	}
	return entry{}
}

// stage sets or removes a path's entry. info is of a file that was found to hold just that, or nil.
func (w *workTree) stage(name string, e entry, info fs.FileInfo) {
	switch old := w.index[name]; {
	case !e.exists():
		delete(w.index, name)
	case info != nil:
		w.index[name] = describe(name, e, info)
	case old == nil || old.IntentToAdd || w.stagedAt(name) != e:
		w.index[name] = &index.Entry{Name: name, Mode: e.mode, Hash: e.id}
	}
}

func describe(name string, e entry, info fs.FileInfo) *index.Entry {
	described := &index.Entry{Name: name, Mode: e.mode, Hash: e.id, Size: uint32(info.Size()), ModifiedAt: storable(info.ModTime())}
	if node, ok := info.(program.Node); ok {
		d := node.Details()
		described.CreatedAt, described.Inode, described.UID, described.GID = storable(d.Ctime), uint32(d.Ino), d.UID, d.GID
	}
	return described
}

// storable gives a time as the index would give it back.
func storable(t time.Time) time.Time {
	return time.Unix(int64(uint32(t.Unix())), int64(t.Nanosecond()))
}

// looksUnchanged says whether a file need not be read. Without a ctime, as in /tmp, cp -p could hide a change.
func looksUnchanged(e *index.Entry, info fs.FileInfo) bool {
	now := describe(e.Name, entry{}, info)
	emptied := e.Size == 0 && e.Hash.String() != emptyBlob // how git marks an entry that it does not trust
	return !e.IntentToAdd && !emptied && !now.CreatedAt.IsZero() && e.Size == now.Size && e.Inode == now.Inode &&
		e.ModifiedAt.Equal(now.ModifiedAt) && e.CreatedAt.Equal(now.CreatedAt)
}

const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
