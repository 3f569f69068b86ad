package vfscore

import (
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// An attachment's files and folders are nodes like any others, so history needs few rules for them.
// They have no chunks. What marks them is a target, which otherwise only a symlink has:
//
//	its top folder   "OBJECTS BYTES DIGEST SOURCE"
//	another folder   innerFolder
//	a file           "ETAG\x00SOURCE/NAME"
const innerFolder = "/"

// An Attachment is a read-only folder whose files are the objects of a store elsewhere. The workspace keeps
// their names and sizes, and reads their bytes with [Options.ReadObject].
type Attachment struct {
	// Path is in a [State]'s terms.
	Path string
	// Source, followed by the name of a file in it, is that object's address.
	Source         string
	Objects, Bytes int64

	digest uint64 // of its listing, so that two can be compared without a walk
}

// An Object is one version of a file of an [Attachment].
type Object struct {
	// Name is its path in the attachment. One that ends in a slash is a folder's.
	Name     string
	Size     int64
	ETag     string
	Modified time.Time
}

var (
	errAttached     = &refined{"read-only file system: an attached bucket takes no changes: work on a copy, or detach it", ErrReadOnly}
	errNoAttachment = &absent{"attachment", "nothing is attached there"}
)

func isAttached(n *store.Node) bool { return n != nil && n.Target != "" && Kind(n.Kind) != KindSymlink }

// isAttachment says whether a node is the top folder of one.
func isAttachment(n *store.Node) bool { return isFolder(n) && isAttached(n) && n.Target != innerFolder }

// refuseAttached fails if one of the nodes, which may be nil, is in an attachment.
func refuseAttached(nodes ...*node) error {
	if slices.ContainsFunc(nodes, func(n *node) bool { return n != nil && isAttached(&n.Node) }) {
		return errAttached
	}
	return nil
}

func (a Attachment) target() string {
	return fmt.Sprintf("%d %d %x %s", a.Objects, a.Bytes, a.digest, a.Source)
}

func attachmentOf(path string, top *store.Node) (Attachment, error) {
	a, fields := Attachment{Path: path}, strings.SplitN(top.Target, " ", 4)
	if _, err := fmt.Sscanf(top.Target, "%d %d %x", &a.Objects, &a.Bytes, &a.digest); err != nil || len(fields) < 4 {
		return a, fmt.Errorf("%w: the attachment at inode %d makes no sense", ErrDamaged, top.Ino)
	}
	a.Source = fields[3]
	return a, nil
}

// standIn is the State of an attachment's top folder.
func standIn(top *store.Node) (State, error) {
	a, err := attachmentOf("", top)
	return State{Kind: KindSymlink, Perm: 0o777, Atime: top.Atime, Mtime: top.Mtime, Target: a.Source, Attached: true}, err
}

// Attachments lists a tree's, in order of path. It reads the rows of all nodes.
func (t *Tree) Attachments() (list []Attachment, err error) {
	err = t.readPaths(func(r *pathReader) error {
		tops, err := r.in.MarkedFolders(r.in.view)
		if err != nil {
			return err
		}
		for _, top := range tops {
			if !isAttachment(&top) || top.Nlink == 0 {
				continue
			}
			at, err := r.spotOf(top.Ino)
			if err != nil {
				return err
			}
			a, err := attachmentOf(at.path, &top)
			if err != nil {
				return err
			}
			list = append(list, a)
		}
		return nil
	})
	slices.SortFunc(list, func(a, b Attachment) int { return strings.Compare(a.Path, b.Path) })
	return list, err
}

// readPaths commits, and reads the tree by path.
func (t *Tree) readPaths(read func(*pathReader) error) error {
	if err := t.w.catchUp(); err != nil {
		return err
	}
	return t.w.readStore(func(in store.Reader) error {
		r, err := t.read(in)
		if err != nil {
			return err
		}
		return read(&r)
	})
}

// AddAttachment makes a folder of some objects at a path that is free, or has an empty folder. It makes the
// folders above that too. It is one [Tree.Edit], and goes through objects more than once.
// No name among them may be both a file's and a folder's. An [Workspace.Outdated] workspace takes none.
func (t *Tree) AddAttachment(path, source string, objects iter.Seq2[Object, error]) (Attachment, error) {
	if !t.w.store.KeepsPast() {
		return Attachment{}, fmt.Errorf("%w: a workspace of format 1 takes no attachment: %v", fs.ErrInvalid, t.w.Outdated()) //nolint:errorlint // its cause is not this call's
	}
	a, err := describe(path, source, objects)
	if err != nil {
		return a, err
	}
	return a, t.Edit(func(e *Edit) error {
		if err := e.makeEmptyFolder(path); err != nil {
			return err
		}
		top, err := e.find(path)
		if err != nil {
			return err
		}
		return e.relist(*top, a.target(), a.Source, objects)
	})
}

// RefreshAttachment is AddAttachment, over the attachment of the same source at a path. The file
// of an object that has changed is a new node, so whoever has the old one open never reads parts of both.
func (t *Tree) RefreshAttachment(path, source string, objects iter.Seq2[Object, error]) (Attachment, error) {
	a, err := describe(path, source, objects)
	if err != nil {
		return a, err
	}
	return a, t.Edit(func(e *Edit) error {
		top, old, err := e.findAttachment(path)
		switch {
		case err != nil, old == a:
			return err
		case old.Source != source:
			return atPath(path, errNoAttachment)
		}
		return e.relist(top, a.target(), a.Source, objects)
	})
}

// RemoveAttachment removes the one at a path, with its folder.
func (t *Tree) RemoveAttachment(path string) error {
	return t.Edit(func(e *Edit) error {
		top, _, err := e.findAttachment(path)
		if err != nil {
			return err
		}
		if err := e.relist(top, "", "", func(func(Object, error) bool) {}); err != nil {
			return err
		}
		return e.Put(path, State{})
	})
}

// describe checks a listing, and sums it up.
func describe(path, source string, objects iter.Seq2[Object, error]) (Attachment, error) {
	a := Attachment{Path: path, Source: source}
	if path == "" {
		return a, invalid("the root cannot be an attachment: name a folder")
	}
	if !strings.HasSuffix(source, "/") || strings.Contains(source, "\x00") || len(source) > MaxTargetLen {
		return a, invalid("a source ends in a slash, and is fit to be a symlink's target")
	}
	for o, err := range objects {
		if err != nil {
			return a, err
		}
		name, folder := strings.CutSuffix(o.Name, "/")
		if name == "" || checkPath(path+"/"+name) != nil || o.Size < 0 || o.Size > MaxFileSize || strings.Contains(o.ETag, "\x00") {
			return a, atPath(o.Name, invalid("no file can have this object's name, size or ETag"))
		}
		a.digest += xxhash.Sum64(fmt.Appendf(nil, "%s\x00%s\x00%d", o.Name, o.ETag, o.Size))
		if !folder {
			a.Objects, a.Bytes = a.Objects+1, a.Bytes+o.Size
		}
	}
	return a, nil
}

func (e *Edit) findAttachment(path string) (store.Node, Attachment, error) {
	top, err := e.findToChange(path)
	switch {
	case err != nil:
		return store.Node{}, Attachment{}, err
	case !isAttachment(top):
		return store.Node{}, Attachment{}, atPath(path, errNoAttachment)
	}
	a, err := attachmentOf(path, top)
	return *top, a, err
}

// makeEmptyFolder gives a path a new folder, with those above it.
func (e *Edit) makeEmptyFolder(path string) error {
	fresh := State{Kind: KindDir, Perm: 0o755, Atime: e.out.now, Mtime: e.out.now}
	at := ""
	for name := range strings.SplitSeq(path, "/") {
		at = joinPath(at, name)
		n, err := e.findToChange(at)
		switch {
		case err != nil:
		case n == nil:
			err = e.putNew(at, nil, fresh)
		case isAttached(n):
			err = atPath(at, &refined{"a bucket is attached there already: refresh it, or detach it first", fs.ErrExist})
		case !isFolder(n):
			err = atPath(at, ErrNotDir)
		case at == path && n.Size > 0:
			err = atPath(at, ErrNotEmpty)
		case at == path:
			err = e.putNew(at, n, fresh)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// putOverAttachment takes a Put that leaves an attachment as it is, but for its times.
func (e *Edit) putOverAttachment(path string, top *store.Node, s State) error {
	has, err := standIn(top)
	switch {
	case err != nil:
		return err
	case !has.Like(s):
		return atPath(path, errAttached)
	case has.Atime == s.Atime && has.Mtime == s.Mtime:
		return nil
	}
	return e.alter(frees, func() error {
		top.Atime, top.Mtime, e.folders[path].dirty = s.Atime, s.Mtime, true
		return nil
	})
}
