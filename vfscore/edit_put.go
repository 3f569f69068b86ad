package vfscore

import (
	"cmp"
	"fmt"
	"io/fs"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Put gives a path a state. Its folder must exist, and the workspace must have its chunks
// (with those sizes). The zero State removes. A folder that is removed or replaced goes with
// all that it holds, unless that is an [Attachment]. No folder's Mtime changes, other than by a Put of that folder. A Put
// that would change nothing writes nothing.
//
// A node of the same kind is kept, with its number and owner, if it is a folder or has one
// path. One with several is kept if this Edit has not Put it yet, and either its Link
// equals s.Link or it differs from s in nothing but times and Link. Otherwise the path gets
// a new node, which belongs to the owner of its folder.
func (e *Edit) Put(path string, s State) error {
	if err := s.Validate(path); err != nil {
		return err
	}
	old, err := e.findToChange(path)
	switch {
	case err != nil, old == nil && s.Kind == 0:
		return err
	case isAttached(old):
		return e.putOverAttachment(path, old, s)
	case s.Kind == 0:
		return e.alter(frees, func() error { return e.setEntry(path, old, &store.Node{}) })
	case old == nil || Kind(old.Kind) != s.Kind:
		return e.putNew(path, old, s)
	}
	has, err := e.state(old)
	if err != nil {
		return err
	}
	alike := has.Like(s)
	same := alike && has.Atime == s.Atime && has.Mtime == s.Mtime
	given := e.given[old.Ino] || old.Ino >= e.out.firstNew
	sameLinks := has.Link == s.Link
	keep := has.Link == 0 || (!given && (alike || sameLinks)) || (same && sameLinks)
	if !keep {
		return e.putNew(path, old, s)
	}
	if !same {
		err = e.putOver(path, old, has, s)
	}
	e.given[old.Ino] = given || err == nil
	return err
}

// putNew gives a path a new node, in place of old, if there is one.
func (e *Edit) putNew(path string, old *store.Node, s State) error {
	dir, err := e.folderOf(path)
	if err != nil {
		return err
	}
	blobs, err := e.blobsFor(path, nil, s.Chunks)
	if err != nil {
		return err
	}
	return e.alter(entryCost, func() error {
		n := &store.Node{
			Ino: e.out.newIno(), Layer: e.in.view.Top(), Kind: int64(s.Kind), Nlink: 1, UID: dir.UID, GID: dir.GID, Btime: e.out.now,
		}
		e.out.totals.Nodes++
		if s.Kind == KindDir {
			n.Nlink, n.Parent = 2, dir.Ino
		}
		if err := e.setEntry(path, old, n); err != nil {
			return err
		}
		if s.Kind == KindDir {
			n = &e.cacheFolder(path, n).Node
		}
		return e.fill(path, n, State{}, s, blobs)
	})
}

// putOver changes the node at a path, which has a state.
func (e *Edit) putOver(path string, n *store.Node, has, s State) error {
	blobs, err := e.blobsFor(path, has.Chunks, s.Chunks)
	if err != nil {
		return err
	}
	return e.alter(growth(has, s), func() error { return e.fill(path, n, has, s, blobs) })
}

// blobsFor returns the rows that turn a file's chunks into those wanted.
func (e *Edit) blobsFor(path string, has, wanted []Chunk) (rows []store.Chunk, err error) {
	for len(has)+len(wanted) > 0 {
		if len(wanted) == 0 || len(has) > 0 && has[0].Index < wanted[0].Index {
			rows, has = append(rows, store.Chunk{Index: has[0].Index}), has[1:]
			continue
		}
		var old Chunk
		c := wanted[0]
		wanted = wanted[1:]
		if len(has) > 0 && has[0].Index == c.Index {
			old, has = has[0], has[1:]
		}
		if old == c {
			continue
		}
		blob, found, err := e.in.FindBlob(c.Hash)
		switch {
		case err != nil:
			return nil, err
		case !found:
			return nil, atPath(path, noChunk(c.Hash))
		case blob.Size != c.Size:
			return nil, atPath(path, invalid(fmt.Sprintf("its chunk %d has %d bytes, not %d", c.Index, blob.Size, c.Size)))
		}
		rows = append(rows, store.Chunk{Index: c.Index, Blob: blob})
	}
	return rows, nil
}

// fill takes the node at a path from the state that it has to s.
func (e *Edit) fill(path string, n *store.Node, has, s State, blobs []store.Chunk) error {
	if !sameXattrs(has.Xattrs, s.Xattrs) {
		rows := make([]store.Xattr, len(s.Xattrs))
		for i, x := range s.Xattrs {
			rows[i] = store.Xattr{Name: x.Name, Present: true, Value: x.Value}
		}
		if err := e.out.putXattrs(n, rows); err != nil {
			return err
		}
	}
	e.out.setPerm(n, int64(s.Perm))
	n.Atime, n.Mtime, n.Rdev, n.Target = s.Atime, s.Mtime, int64(s.Rdev), s.Target
	if s.Kind == KindDir {
		e.folders[path].dirty = true
		return nil
	}
	for _, c := range blobs {
		if err := e.out.putChunk(n, c.Index, c.Blob); err != nil {
			return err
		}
	}
	e.out.totals.Bytes += s.Size - has.Size
	n.Size, n.Used = s.Size+int64(len(s.Target)), 0
	for _, c := range s.Chunks {
		n.Used += c.Size
	}
	return e.out.put(n, len(blobs) > 0 || s.Size != has.Size || s.Target != has.Target)
}

// Link makes path another name of the node at existing, in place of what it held.
func (e *Edit) Link(existing, path string) error {
	n, err := e.findToChange(existing)
	switch {
	case err != nil:
		return err
	case n == nil:
		return atPath(existing, fs.ErrNotExist)
	case isFolder(n):
		return atPath(existing, invalid("a folder has one name"))
	case path == "":
		return invalid("the root must be a folder")
	}
	old, err := e.find(path)
	if err != nil || inoOf(old) == n.Ino {
		return err
	}
	if isAttached(old) {
		return atPath(path, errAttached)
	}
	if _, err := e.folderOf(path); err != nil {
		return err
	}
	return e.alter(entryCost, func() error {
		n.Nlink++ // first, since old may be a folder that holds its only name
		if err := e.out.put(n, false); err != nil {
			return err
		}
		return e.setEntry(path, old, n)
	})
}

// findToChange is find, for the start of a change to the tree.
func (e *Edit) findToChange(path string) (*store.Node, error) {
	switch {
	case e.failure != nil:
		return nil, e.failure
	case e.out == nil:
		return nil, invalid("a Stage cannot change the tree")
	case len(e.folders) > maxFolders/2:
		if err := e.write(frees, e.flushFolders); err != nil {
			return nil, err
		}
	case e.out.overdue():
		if err := cmp.Or(e.write(frees, e.flushFolders), e.write(frees, e.out.makeWay)); err != nil {
			return nil, err
		}
	}
	if _, err := e.ChangedSince(0); err != nil { // it remembers, before rows are overwritten
		return nil, err
	}
	return e.find(path)
}

// alter is write, for a change to the tree.
func (e *Edit) alter(cost int64, step func() error) error {
	e.touched = true
	return e.write(cost, step)
}

// folderOf returns the folder that must hold a path.
func (e *Edit) folderOf(path string) (*folder, error) {
	dirPath, _ := splitPath(path)
	dir, err := e.folder(dirPath)
	if err == nil && dir == nil {
		err = atPath(path, &refined{"its folder does not exist", fs.ErrNotExist})
	} else if err == nil && isAttached(&dir.Node) {
		err = atPath(path, errAttached)
	}
	return dir, err
}

// setEntry points a path at n, or at nothing if that is zero, in place of old.
func (e *Edit) setEntry(path string, old, n *store.Node) error {
	if isFolder(old) {
		// What is remembered of anything under it ends here.
		if err := e.flushFolders(); err != nil {
			return err
		}
		clear(e.links)
	}
	dir, err := e.folderOf(path)
	if err != nil {
		return err
	}
	if old != nil {
		if err := e.out.dropName(old.Ino); err != nil {
			return err
		}
	}
	e.relink(inoOf(old), path, -1)
	e.relink(n.Ino, path, +1)
	countChild(&dir.Node, old, -1)
	countChild(&dir.Node, n, +1)
	_, name := splitPath(path)
	dir.dirty, dir.highest = true, max(dir.highest, name)
	return e.out.putEntry(dir.Ino, cookie(e.id, name), name, old, n)
}

// flushFolders writes the folders that have changed, and forgets them all.
func (e *Edit) flushFolders() error {
	for _, f := range e.folders {
		if f.dirty {
			if err := e.out.put(&f.Node, true); err != nil {
				return err
			}
		}
	}
	e.folders = map[string]*folder{}
	return nil
}
