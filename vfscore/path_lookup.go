package vfscore

import (
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// maxFolders bounds a pathReader's cache of folders.
const maxFolders = 8192

// folder is a folder that a pathReader has found by its path.
type folder struct {
	store.Node
	// dirty says that an Edit has yet to write the row.
	dirty bool
	// If bounded, no name in it sorts after highest. So an Edit that fills a new
	// folder in order looks nothing up.
	bounded bool
	highest string
}

func splitPath(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

func joinPath(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// find returns the node at a path, or nil.
func (r *pathReader) find(path string) (*store.Node, error) {
	if err := checkPath(path); err != nil {
		return nil, atPath(path, err)
	}
	if len(r.folders) > maxFolders {
		for path, f := range r.folders {
			if !f.dirty {
				delete(r.folders, path)
			}
		}
	}
	return r.lookup(path)
}

// lookup is find for a sound path. It leaves each folder on the way in the cache.
func (r *pathReader) lookup(path string) (n *store.Node, err error) {
	if f := r.folders[path]; f != nil {
		return &f.Node, nil
	}
	if path == "" {
		n, err = r.in.node(int64(RootIno))
	} else {
		n, err = r.lookupEntry(splitPath(path))
	}
	if err != nil {
		return nil, err
	}
	if isFolder(n) {
		return &r.cacheFolder(path, n).Node, nil
	}
	return n, nil
}

func (r *pathReader) lookupEntry(dirPath, name string) (*store.Node, error) {
	dir, err := r.folder(dirPath)
	if dir == nil || isAttached(&dir.Node) || dir.bounded && name > dir.highest {
		return nil, err
	}
	return r.in.child(&dir.Node, cookie(r.id, name), name)
}

// folder returns the folder at a sound path, or nil.
func (r *pathReader) folder(path string) (*folder, error) {
	_, err := r.lookup(path)
	return r.folders[path], err
}

func (r *pathReader) cacheFolder(path string, n *store.Node) *folder {
	f := &folder{Node: *n, bounded: n.Size == 0}
	r.folders[strings.Clone(path)] = f
	return f
}

// spot is a path, and the revision since which it has led to the same node.
type spot struct {
	path   string
	placed int64
}

func (s spot) child(d store.Dirent) spot { return spot{joinPath(s.path, d.Name), max(s.placed, d.Rev)} }

// spotOf traces a folder, which has a name, to the root.
func (r *pathReader) spotOf(dir int64) (spot, error) {
	if dir == int64(RootIno) {
		return spot{"", r.ref.Horizon}, nil
	}
	if s, known := r.spots[dir]; known {
		if s.path == "" {
			return s, errCycle
		}
		return s, nil
	}
	r.spots[dir] = spot{} // being traced
	spots, err := r.spotsOf(dir, 1)
	if err != nil {
		delete(r.spots, dir)
		return spot{}, err
	}
	r.spots[dir] = spots[0]
	return spots[0], nil
}

// spotsOf returns all paths of a node that has a known number of names.
func (r *pathReader) spotsOf(ino, count int64) ([]spot, error) {
	names, err := r.in.DirentsOf(r.in.view, ino)
	if err != nil {
		return nil, err
	}
	if int64(len(names)) != count {
		return nil, fmt.Errorf("%w: inode %d has %d names, not %d: run durafs check", ErrDamaged, ino, len(names), count)
	}
	spots := make([]spot, len(names))
	for i, d := range names {
		dir, err := r.spotOf(d.Parent)
		if err != nil {
			return nil, err
		}
		spots[i] = dir.child(d)
	}
	return spots, nil
}

// link returns a node's State.Link.
func (r *pathReader) link(n *store.Node) (uint64, error) {
	if isFolder(n) || n.Nlink < 2 {
		return 0, nil
	}
	sum, known := r.links[n.Ino]
	if !known {
		spots, err := r.spotsOf(n.Ino, n.Nlink)
		if err != nil {
			return 0, err
		}
		for _, s := range spots {
			sum += xxhash.Sum64String(s.path)
		}
		r.links[n.Ino] = sum
	}
	return max(sum, 1), nil
}

// relink follows a node that gains or loses a path, so that one with thousands is
// traced only once.
func (r *pathReader) relink(ino int64, path string, sign int64) {
	if _, known := r.links[ino]; known {
		r.links[ino] += uint64(sign) * xxhash.Sum64String(path)
	}
}
