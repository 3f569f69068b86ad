package gitrepo

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash"
	"slices"
	"strings"

	gitbinary "github.com/go-git/go-git/v5/utils/binary"

	"github.com/durafs/durafs/vfscore"
)

// The layout is that of gitformat-index(5).
const (
	indexHeader = 12
	entryMode   = 24 // the offset of an entry's mode
	entryID     = 40

	flagExtended = 0x4000
	flagStage    = 0x3000
	flagLength   = 0x0fff
)

// Index is the list of the paths that git tracks, with what is staged for each.
type Index struct {
	hash    hash.Hash
	entries []indexEntry // by name
	// shared has the rest of a split index. That one cannot be changed, and nor can a sparse one.
	shared  *Index
	partial bool
}

type indexEntry struct {
	fields string // all that comes before the name
	name   string
}

// Index reads the repository's index. One that is missing is empty.
func (r *Repo) Index() (index *Index, err error) {
	if r.index == nil {
		r.index, err = r.readIndex("index")
	}
	return r.index, err
}

func (r *Repo) readIndex(name string) (*Index, error) {
	hash, err := r.hash()
	if err != nil {
		return nil, err
	}
	x := &Index{hash: hash}
	data, err := r.Read(name)
	if data == nil {
		return x, err
	}
	extensions, ok := x.parseEntries(string(data))
	for ok && len(extensions) > hash.Size() {
		var signature, body string
		if signature, body, extensions, ok = cutExtension(extensions); !ok {
			break
		}
		x.partial = x.partial || signature[0] < 'A' || signature[0] > 'Z' // such a one must be understood
		if signature == "link" && name == "index" && len(body) >= hash.Size() {
			if x.shared, err = r.readIndex("sharedindex." + hex.EncodeToString([]byte(body[:hash.Size()]))); err != nil {
				return nil, err
			}
		}
	}
	if !ok || len(extensions) != hash.Size() {
		return nil, unreadable(name)
	}
	return x, nil
}

func number32(field string) uint32 { return binary.BigEndian.Uint32([]byte(field[:4])) }

func cutExtension(data string) (signature, body, rest string, ok bool) {
	if len(data) < 8 || int(number32(data[4:])) > len(data)-8 {
		return "", "", "", false
	}
	end := 8 + int(number32(data[4:]))
	return data[:4], data[8:end], data[end:], true
}

// parseEntries returns what follows them.
func (x *Index) parseEntries(data string) (rest string, ok bool) {
	if len(data) < indexHeader || data[:4] != "DIRC" || number32(data[4:]) < 2 || number32(data[4:]) > 4 {
		return "", false
	}
	compressed, count := number32(data[4:]) == 4, int(number32(data[8:]))
	x.entries = make([]indexEntry, 0, min(count, len(data)/entryID))
	rest, last := data[indexHeader:], ""
	for range count {
		size := entryID + x.hash.Size() + 2
		if len(rest) < size+2 {
			return "", false
		}
		if x.flags(indexEntry{fields: rest})&flagExtended != 0 {
			size += 2
		}
		e, tail := indexEntry{fields: rest[:size]}, rest[size:]
		if compressed {
			in := strings.NewReader(tail)
			drop, err := gitbinary.ReadVariableWidthInt(in)
			if err != nil || drop < 0 || int(drop) > len(last) {
				return "", false
			}
			e.name, tail = last[:len(last)-int(drop)], tail[len(tail)-in.Len():]
		}
		own, tail, ended := strings.Cut(tail, "\x00")
		e.name += own
		padding := 0
		if !compressed {
			padding = e.padding() - 1
		}
		if !ended || padding > len(tail) || len(e.name) > maxPath {
			return "", false
		}
		x.entries, rest, last = append(x.entries, e), tail[padding:], e.name
	}
	return rest, true
}

// padding returns how many NULs follow the name.
func (e indexEntry) padding() int { return 8 - (len(e.fields)+len(e.name))%8 }

func (x *Index) flags(e indexEntry) uint16 {
	at := entryID + x.hash.Size()
	return uint16(e.fields[at])<<8 | uint16(e.fields[at+1])
}

// seek returns the first entry from a name on, or the zero one.
func (x *Index) seek(name string) indexEntry {
	i, _ := slices.BinarySearchFunc(x.entries, name, func(e indexEntry, name string) int { return strings.Compare(e.name, name) })
	if i == len(x.entries) {
		return indexEntry{}
	}
	return x.entries[i]
}

// Tracks says whether the index has a path, or anything under it.
func (x *Index) Tracks(path string) bool {
	return x.seek(path).name == path || strings.HasPrefix(x.seek(path+"/").name, path+"/") || x.shared != nil && x.shared.Tracks(path)
}

// Entry returns what is staged at a path.
func (x *Index) Entry(path string) Entry {
	e := x.seek(path)
	if e.name != path {
		return Entry{}
	}
	return Entry{number32(e.fields[entryMode:]), ID(hex.EncodeToString([]byte(e.fields[entryID:][:x.hash.Size()])))}
}

// SameIndex says whether a path is that of an index which stages the same in two trees. Even git status writes the file anew.
func SameIndex(path string, a, b vfscore.Paths) (bool, error) {
	dir, isIndex := strings.CutSuffix(path, "/index")
	if !isIndex || !strings.Contains("/"+path, "/.git/") {
		return false, nil
	}
	x, xErr := (&Repo{Tree: a, Dir: dir}).Index()
	y, err := (&Repo{Tree: b, Dir: dir}).Index()
	if err = cmp.Or(xErr, err); errors.Is(err, ErrUnreadable) {
		return false, nil
	}
	return err == nil && slices.EqualFunc(x.entries, y.entries, func(e, f indexEntry) bool {
		return e.name == f.name && e.fields[entryID:] == f.fields[entryID:] && e.fields[entryMode:][:4] == f.fields[entryMode:][:4]
	}), err
}

// Plain is false for an index that is split, sparse or in the middle of a merge.
func (x *Index) Plain() bool {
	return !x.partial && !slices.ContainsFunc(x.entries, func(e indexEntry) bool { return x.flags(e)&flagStage != 0 })
}

// With returns the file of a Plain index after some changes. It returns false if that would have
// a file under a file. New entries describe no file on disk, so git will read theirs.
// It has none of the caches that an index may have, which git makes again.
func (x *Index) With(changes []Change) (file []byte, ok bool) {
	next, changed := &Index{hash: x.hash}, map[string]bool{}
	for _, c := range changes {
		if changed[c.Path] = true; c.After.ID == "" {
			continue
		}
		if len(c.After.ID) != 2*x.hash.Size() {
			return nil, false
		}
		fields := make([]byte, entryID)
		binary.BigEndian.PutUint32(fields[entryMode:], c.After.Mode)
		fields = binary.BigEndian.AppendUint16(append(fields, c.After.ID.bytes()...), uint16(min(len(c.Path), flagLength)))
		next.entries = append(next.entries, indexEntry{string(fields), c.Path})
	}
	for _, e := range x.entries {
		if !changed[e.name] {
			next.entries = append(next.entries, e)
		}
	}
	slices.SortFunc(next.entries, func(a, b indexEntry) int { return cmp.Compare(a.name, b.name) })
	if slices.ContainsFunc(changes, func(c Change) bool { return c.After.ID != "" && next.clashes(c.Path) }) {
		return nil, false
	}
	return next.encode(), true
}

// clashes says whether the index has a file under a path, or above it.
func (x *Index) clashes(path string) bool {
	for i := range len(path) {
		if path[i] == '/' && x.seek(path[:i]).name == path[:i] {
			return true
		}
	}
	return strings.HasPrefix(x.seek(path+"/").name, path+"/")
}

func (x *Index) encode() []byte {
	version := uint32(2)
	if slices.ContainsFunc(x.entries, func(e indexEntry) bool { return x.flags(e)&flagExtended != 0 }) {
		version = 3
	}
	file := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte("DIRC"), version), uint32(len(x.entries)))
	for _, e := range x.entries {
		file = append(append(append(file, e.fields...), e.name...), make([]byte, e.padding())...)
	}
	x.hash.Reset()
	x.hash.Write(file)
	return x.hash.Sum(file)
}
