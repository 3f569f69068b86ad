package git

import (
	"fmt"
	"iter"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// An entry is what a tree, the index or the work tree has at a path. The zero entry is nothing.
type entry struct {
	mode filemode.FileMode
	id   hash
}

func (e entry) exists() bool { return e.mode != 0 }
func (e entry) isTree() bool { return e.mode == filemode.Dir }

// kind tells files, symlinks and submodules apart.
func (e entry) kind() filemode.FileMode { return e.mode &^ 0o7777 }
func (e entry) octal() string           { return fmt.Sprintf("%06o", uint32(e.mode)) }

// A snapshot has an entry for the whole path of each file, and none for folders.
type snapshot map[string]entry

// put sets an entry, or removes it.
func (s snapshot) put(name string, e entry) {
	if s[name] = e; !e.exists() {
		delete(s, name)
	}
}

// parents yields the folders above a path, from the top down.
func parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(name) {
			if name[i] == '/' && !yield(name[:i]) {
				return
			}
		}
	}
}

// split cuts a path at its last slash. The top folder is "".
func split(name string) (dir, base string) {
	dir, base = path.Split(name)
	return strings.TrimSuffix(dir, "/"), base
}

func join(dir, base string) string {
	if dir == "" {
		return base
	}
	return dir + "/" + base
}

// folder reads one tree. The zero hash is an empty one.
func (o *objects) folder(id hash) (map[string]entry, error) {
	entries := map[string]entry{}
	if id.IsZero() || id.String() == emptyTree {
		return entries, nil
	}
	tree, err := object.GetTree(o, id)
	if err != nil {
		return nil, err
	}
	for _, e := range tree.Entries {
		if entries[e.Name].exists() || e.Name == "" || strings.Contains(e.Name, "/") {
			return nil, fmt.Errorf("tree %s is malformed at %q", id, e.Name)
		}
		entries[e.Name] = entry{choose(e.Mode == filemode.Deprecated, filemode.Regular, e.Mode), e.Hash}
	}
	return entries, nil
}

// emptyTree is an object that every repository has, stored or not.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// treeOf gives the tree of a commit, a tag or a tree. The zero hash, which is HEAD's before the first commit, stays.
func (o *objects) treeOf(id hash) (hash, error) {
	if id.IsZero() || id.String() == emptyTree {
		return id, nil
	}
	return o.peel(id, plumbing.TreeObject)
}

// entryAt finds a path in what has a tree.
func (o *objects) entryAt(id hash, name string) (entry, error) {
	tree, err := o.treeOf(id)
	e := entry{filemode.Dir, tree}
	if err != nil || name == "" {
		return e, err
	}
	for part := range strings.SplitSeq(name, "/") {
		if !e.isTree() {
			return entry{}, nil
		}
		entries, err := o.folder(e.id)
		if err != nil {
			return entry{}, err
		}
		e = entries[part]
	}
	return e, nil
}

func (o *objects) snapshot(id hash) (snapshot, error) {
	_, all, err := o.differing(hash{}, id, nil)
	return all, err
}

// differing returns the entries in which two trees differ, without reading the folders that they share.
func (o *objects) differing(from, to hash, paths *pathspec) (before, after snapshot, err error) {
	before, after = snapshot{}, snapshot{}
	var walk func(name string, a, b entry) error
	walk = func(name string, a, b entry) error {
		if a == b {
			return nil
		}
		if !a.isTree() && paths.matches(name) {
			before.put(name, a)
		}
		if !b.isTree() && paths.matches(name) {
			after.put(name, b)
		}
		if !a.isTree() && !b.isTree() || !paths.mayMatchIn(name) {
			return nil
		}
		inA, err := o.folder(choose(a.isTree(), a.id, hash{}))
		if err != nil {
			return err
		}
		inB, err := o.folder(choose(b.isTree(), b.id, hash{}))
		if err != nil {
			return err
		}
		for _, base := range sortedKeys(inA, inB) {
			if err := walk(join(name, base), inA[base], inB[base]); err != nil {
				return err
			}
		}
		return nil
	}
	if from, err = o.treeOf(from); err != nil {
		return nil, nil, err
	}
	if to, err = o.treeOf(to); err != nil {
		return nil, nil, err
	}
	return before, after, walk("", entry{filemode.Dir, from}, entry{filemode.Dir, to})
}

// checkShape fails if a path is both a file and a folder.
func (s snapshot) checkShape() error {
	for name := range s {
		for dir := range parents(name) {
			if s[dir].exists() {
				return fatal("'%s' would be both a file and a folder: commit or unstage one of them first", dir)
			}
		}
	}
	return nil
}

func (o *objects) writeTree(files snapshot) (hash, error) {
	if err := files.checkShape(); err != nil {
		return hash{}, err
	}
	return o.writeFolder(files, "", sortedKeys(files))
}

// writeFolder is given the paths under a prefix in order, which is the order that a tree wants too.
func (o *objects) writeFolder(files snapshot, prefix string, names []string) (id hash, err error) {
	var data []byte
	for len(names) > 0 {
		base, _, isFolder := strings.Cut(names[0][len(prefix):], "/")
		e, count := files[names[0]], 1
		if isFolder {
			inner := prefix + base + "/"
			for count < len(names) && strings.HasPrefix(names[count], inner) {
				count++
			}
			e.mode = filemode.Dir
			if e.id, err = o.writeFolder(files, inner, names[:count]); err != nil {
				return id, err
			}
		}
		data = fmt.Appendf(data, "%o %s\x00%s", uint32(e.mode), base, e.id[:])
		names = names[count:]
	}
	return o.write(plumbing.TreeObject, data)
}
