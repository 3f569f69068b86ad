package hostdir

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/codec"
	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

const (
	headNote   = "dir/head"
	entryNotes = "dir/path/"
)

// Entry says that a path of the folder stood for a version in the tree, while it looked so.
type Entry struct {
	Base treepath.Version
	Look
	// Names hashes the paths that share the inode, or is 0 if there is one.
	Names uint64
	// Unset lists the base's xattrs that the host does not have, each before a NUL.
	Unset string
	// Racy says that an edit in the same tick of the clock may have left the stamp as it is.
	Racy bool
}

// Fields states the stored layout.
func (e *Entry) Fields(c *codec.Codec) {
	e.Base.Fields(c)
	codec.Number(c, &e.Ino)
	codec.Number(c, &e.Size)
	codec.Number(c, &e.Mtime)
	codec.Number(c, &e.Ctime)
	codec.Number(c, &e.Mode)
	c.Flag(&e.Mount)
	codec.Number(c, &e.ContentSum)
	codec.Number(c, &e.XattrSum)
	codec.Number(c, &e.Names)
	c.Text(&e.Unset)
	c.Flag(&e.Racy)
}

func (e *Entry) isFolder() bool { return e != nil && e.Kind() == vfscore.KindDir }
func (e *Entry) hasBase() bool  { return e != nil && e.Base.Exists() }

// shows says that writing a version to the path would change nothing.
func (e *Entry) shows(v treepath.Version) bool {
	return e != nil && e.Base.Like(v) && e.Base.Mtime == v.Mtime && e.Base.Link == v.Link
}

// Head is what the index knows of the folder as a whole.
type Head struct {
	Root     Identity
	Patterns []string // no entry is ignored by these
	Cursor   uint64   // the tree's changes up to here are in the folder
	// Busy says that a checkout may have written what the index does not have.
	Busy bool
	// Collided says that a name could not be made because the host takes it for another.
	Collided bool
}

// Fields states the stored layout.
func (h *Head) Fields(c *codec.Codec) {
	codec.Number(c, &h.Root.Ino)
	codec.Number(c, &h.Root.Born)
	codec.List(c, &h.Patterns, codec.Unlimited, c.Text)
	codec.Number(c, &h.Cursor)
	c.Flag(&h.Busy)
	c.Flag(&h.Collided)
}

// Index is kept in the tree's notes, and whole in memory, since every scan needs all of it.
type Index struct {
	Head
	top     *Entry
	entries map[string]map[string]*Entry // by folder, then by name
	unsaved map[string]bool
	// urgent says that a crash must not lose what is unsaved. The rest only spares work.
	urgent bool
}

// LoadIndex reads the index that is stored in a tree, which is empty if there is none.
func LoadIndex(tree *vfscore.Tree) (*Index, error) {
	in, err := tree.Instant()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	x := &Index{entries: map[string]map[string]*Entry{}, unsaved: map[string]bool{}}
	if x.Head, err = codec.ReadNote[Head](in, headNote); err != nil {
		return nil, err
	}
	return x, codec.EachNote(in, entryNotes, func(name string, e *Entry) error {
		x.remember(name, e)
		return nil
	})
}

// IsEmpty says that it has no entry but the root's.
func (x *Index) IsEmpty() bool { return len(x.entries) == 0 }

// Get returns nil for a path that has no entry.
func (x *Index) Get(name string) *Entry {
	if name == "" {
		return x.top
	}
	return x.entries[treepath.Parent(name)][path.Base(name)]
}

// remember changes the memory only. A nil entry removes.
func (x *Index) remember(name string, e *Entry) {
	dir := treepath.Parent(name)
	switch {
	case name == "":
		x.top = e
	case e == nil:
		if delete(x.entries[dir], path.Base(name)); len(x.entries[dir]) == 0 {
			delete(x.entries, dir)
		}
	default:
		if x.entries[dir] == nil {
			x.entries[dir] = map[string]*Entry{}
		}
		x.entries[dir][strings.Clone(path.Base(name))] = e
	}
}

// refresh records a new look of the same version.
func (x *Index) refresh(name string, e *Entry) {
	x.remember(name, e)
	x.unsaved[name] = true
}

// Set changes an entry, or with nil removes it, until the next Save.
func (x *Index) Set(name string, e *Entry) {
	x.refresh(name, e)
	x.urgent = true
}

// Within visits what is under a path, and then the path. visit may remove its entry.
func (x *Index) Within(name string, visit func(string, *Entry)) {
	for child := range x.entries[name] {
		x.Within(treepath.Under(name)+child, visit)
	}
	if e := x.Get(name); e != nil {
		visit(name, e)
	}
}

// forget removes a path, and all under it.
func (x *Index) forget(name string) {
	x.Within(name, func(name string, _ *Entry) { x.Set(name, nil) })
}

func (x *Index) dropIgnored(dir string, ignore *gitignore.Rules) {
	for child, e := range x.entries[dir] {
		if name := treepath.Under(dir) + child; ignore.Skips(name, e.Kind()) {
			x.forget(name)
		} else if e.isFolder() {
			x.dropIgnored(name, ignore)
		}
	}
}

// compareAll makes the next checkout look at every path.
func (x *Index) compareAll() { x.Cursor, x.urgent = 0, true }

// write puts what is unsaved in a transaction. Call saved once that has succeeded.
func (x *Index) write(e *vfscore.Edit, head Head) error {
	for _, name := range slices.Sorted(maps.Keys(x.unsaved)) {
		if err := noteEntry(e, name, x.Get(name)); err != nil {
			return err
		}
	}
	return e.SetNote(headNote, codec.Encode(head.Fields))
}

func (x *Index) saved() { x.unsaved, x.urgent = map[string]bool{}, false }

// Save stores the changes, unless all that they do is spare work.
func (x *Index) Save(tree *vfscore.Tree) error {
	if !x.urgent {
		return nil
	}
	err := tree.Stage(func(e *vfscore.Edit) error { return x.write(e, x.Head) })
	if err == nil {
		x.saved()
	}
	return err
}

func noteEntry(e *vfscore.Edit, name string, entry *Entry) error {
	if entry == nil {
		return e.SetNote(entryNotes+name, nil)
	}
	return e.SetNote(entryNotes+name, codec.Encode(entry.Fields))
}
