package vfscore

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// pathReader is what Instant and Edit share: one tree in one transaction, by path.
type pathReader struct {
	in   side
	id   []byte // what the workspace hashes names with
	ref  store.Ref
	mark Mark
	last int64 // the tree's last change before this transaction; 0 until needed

	identity []byte // the workspace's

	folders map[string]*folder // by path
	spots   map[int64]spot     // of folders, by number
	links   map[int64]uint64   // for nodes with several paths, the sum of their hashes
}

// read starts reading the tree through r.
func (t *tree) read(r store.Reader) (pathReader, error) {
	ref, found, err := r.Ref(t.ref.key())
	if err != nil {
		return pathReader{}, err
	}
	if !found || ref.Born != t.born {
		return pathReader{}, &refined{t.ref.String() + " was deleted", ErrStale}
	}
	view, err := r.View(ref.Layer)
	if err != nil {
		return pathReader{}, err
	}
	epoch, rev, err := r.Present()
	reader := newPathReader(side{r, view}, t.w.id)
	reader.ref, reader.mark, reader.identity = ref, Mark{uint64(epoch), uint64(rev)}, t.w.identity
	return *reader, err
}

func newPathReader(in side, id []byte) *pathReader {
	return &pathReader{in: in, id: id, folders: map[string]*folder{}, spots: map[int64]spot{}, links: map[int64]uint64{}}
}

// end makes later reads fail, since the connection goes on to other work.
func (r *pathReader) end() {
	r.in.Reader, r.last = store.Reader{}, 0
	clear(r.folders)
}

// revision converts one that a peer may have made up.
func revision(rev uint64) int64 { return int64(min(rev, store.End)) }

// ChangedSince says whether this tree has a change above a revision. An Edit's own do
// not count. It is also true wherever [Instant.Changes] would list everything.
func (r *pathReader) ChangedSince(rev uint64) (bool, error) {
	if r.last == 0 {
		last, err := r.in.LastChange(r.in.view)
		if err != nil {
			return false, err
		}
		r.last = max(last, r.ref.Horizon)
	}
	return r.last > revision(rev), nil
}

// State returns what a path holds: the zero State if that is nothing, also when
// something on the way is missing or is no folder.
func (r *pathReader) State(path string) (State, error) {
	n, err := r.find(path)
	if n == nil {
		return State{}, err
	}
	return r.state(n)
}

func (r *pathReader) state(n *store.Node) (s State, err error) {
	if isAttached(n) {
		return standIn(n)
	}
	s = State{Kind: Kind(n.Kind), Perm: uint32(n.Perm), Atime: n.Atime, Mtime: n.Mtime, Target: n.Target, Rdev: uint64(n.Rdev)}
	if s.Kind == KindFile {
		s.Size = n.Size
		if s.Chunks, err = r.chunks(n); err != nil {
			return State{}, err
		}
	}
	if s.Xattrs, err = r.xattrs(n); err != nil {
		return State{}, err
	}
	s.Link, err = r.link(n)
	return s, err
}

// chunks makes sure that a lost row does not pass for a hole.
func (r *pathReader) chunks(n *store.Node) (chunks []Chunk, err error) {
	if n.Used == 0 {
		return nil, nil
	}
	used := int64(0)
	err = r.in.HashedChunks(r.in.view.From(n.Layer), n.Ino, func(c store.Chunk, sha []byte) bool {
		if len(sha) == len(Hash{}) {
			chunks, used = append(chunks, Chunk{c.Index, c.Blob.Size, Hash(sha)}), used+c.Blob.Size
		}
		return true
	})
	if err == nil && used != n.Used {
		err = lostChunk(n.Ino)
	}
	return chunks, err
}

func (r *pathReader) xattrs(n *store.Node) (xattrs []Xattr, err error) {
	if n.Xattrs == 0 {
		return nil, nil
	}
	rows, err := r.in.Xattrs(r.in.view, n.Ino)
	for _, x := range rows {
		xattrs = append(xattrs, Xattr{x.Name, x.Value})
	}
	if err == nil && int64(len(rows)) != n.Xattrs {
		err = lostXattr(n.Ino)
	}
	return xattrs, err
}

// List returns a folder's entries, in order of cookie, or none if it is no folder.
func (r *pathReader) List(path string) ([]Entry, error) {
	n, err := r.find(path)
	if !isFolder(n) || isAttached(n) {
		return nil, err
	}
	rows, err := r.entries(n)
	var entries []Entry
	for _, d := range rows {
		entries = append(entries, Entry{d.Name, Ino(d.Ino), Kind(d.Kind), uint64(d.Cookie)})
	}
	return entries, err
}

// entries makes sure that a lost row does not pass for a removal.
func (r *pathReader) entries(dir *store.Node) ([]store.Dirent, error) {
	if dir.Size == 0 {
		return nil, nil
	}
	rows, err := r.in.AllDirents(r.in.view, dir.Ino)
	if err == nil && int64(len(rows)) != dir.Size {
		return nil, fmt.Errorf("%w: an entry of folder %d is missing: run durafs check", ErrDamaged, dir.Ino)
	}
	return rows, err
}

// Chunk returns verified bytes, or an error that matches fs.ErrNotExist.
func (r *pathReader) Chunk(h Hash) ([]byte, error) {
	blob, found, err := r.in.FindBlob(h)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, noChunk(h)
	}
	return r.in.Blob(blob)
}

func noChunk(h Hash) error {
	return &refined{fmt.Sprintf("the workspace has no chunk %x", h[:]), fs.ErrNotExist}
}

// Note returns one of the tree's notes, or nil. Notes are keys and values (any bytes)
// kept beside a tree, in its transactions. Forks and snapshots start with none.
func (r *pathReader) Note(key string) ([]byte, error) { return r.in.Note(r.ref.Born, key) }

// Notes calls each, in byte order, for the notes whose keys start with prefix. It reads
// in pages, so each may read, and in an Edit write, anything, and may keep the value.
func (r *pathReader) Notes(prefix string, each func(key string, value []byte) error) error {
	for from := prefix; ; {
		page, more, err := r.in.Notes(r.ref.Born, prefix, from)
		for i := 0; i < len(page) && err == nil; i++ {
			err = each(page[i].Key, page[i].Value)
		}
		if err != nil || !more {
			return err
		}
		from = page[len(page)-1].Key + "\x00"
	}
}

// Shared returns the last revision that the past of m has in common with this
// workspace's: m.Rev if m is in its past, and 0 if m's epoch is unknown.
func (r *pathReader) Shared(m Mark) (uint64, error) {
	end, err := r.in.EpochEnd(int64(m.Epoch))
	return min(m.Rev, uint64(end)), err
}

// Identity tells this workspace from any other that has had its name. All its trees have the
// same, and so has a backup or a replica. It is not 0.
func (r *pathReader) Identity() uint64 {
	sum := sha256.Sum256(r.identity)
	return binary.BigEndian.Uint64(sum[:]) | 1<<63
}
