package gitrepo

import (
	"bytes"
	"context"
	"encoding/hex"
	"strconv"
	"strings"
)

// Entry is what a tree or an index has at a path. The zero Entry is nothing.
type Entry struct {
	Mode uint32
	ID   ID
}

const (
	modeTree      = 0o40000
	modeSubmodule = 0o160000
)

// Change is a file, symlink or submodule in which two commits differ.
type Change struct {
	Path          string
	Before, After Entry
}

// Trees can name one subtree many times over, so a small repository can stand for any number of paths.
const (
	maxTreeEntries = 16 << 20
	maxPath        = 4096
)

// Changes lists how the files of two commits differ. before may be empty, for no commit.
func (o Objects) Changes(ctx context.Context, before, after ID) ([]Change, error) {
	var roots [2]ID
	for i, id := range []ID{before, after} {
		if id != "" {
			c, err := o.Commit(id)
			if err != nil {
				return nil, err
			}
			roots[i] = c.Tree
		}
	}
	d := treeDiff{Objects: o, ended: ctx.Err}
	err := d.compare("", roots)
	return d.changes, err
}

// CheckCommit fails with ErrUnreadable unless a commit is there, with all that it adds to its first parent.
func (o Objects) CheckCommit(ctx context.Context, c Commit) error {
	var parent ID
	if len(c.Parents) > 0 {
		parent = c.Parents[0]
	}
	changes, err := o.Changes(ctx, parent, c.ID)
	for i := 0; i < len(changes) && err == nil; i++ {
		if file, has := changes[i].After, false; file.ID != "" && file.Mode != modeSubmodule {
			if has, err = o.Has(file.ID); !has && err == nil {
				err = unreadable(changes[i].Path)
			}
		}
	}
	return err
}

type treeDiff struct {
	Objects
	ended   func() error
	entries int
	changes []Change
}

func (d *treeDiff) compare(prefix string, trees [2]ID) error {
	if trees[0] == trees[1] {
		return d.ended()
	}
	if len(prefix) > maxPath || d.entries > maxTreeEntries {
		return unreadable("a tree of that size")
	}
	names := map[string][2]Entry{}
	for i, tree := range trees {
		err := d.eachEntry(tree, func(name string, e Entry) {
			pair := names[name]
			pair[i] = e
			names[name] = pair
		})
		if err != nil {
			return err
		}
	}
	d.entries += len(names)
	for name, pair := range names {
		var below [2]ID
		for i, e := range pair {
			if e.Mode == modeTree {
				below[i], pair[i] = e.ID, Entry{}
			}
		}
		if pair[0] != pair[1] {
			d.changes = append(d.changes, Change{prefix + name, pair[0], pair[1]})
		}
		if err := d.compare(prefix+name+"/", below); err != nil {
			return err
		}
	}
	return nil
}

func (o Objects) eachEntry(tree ID, each func(name string, e Entry)) error {
	if tree == "" {
		return nil
	}
	data, err := o.read(tree, "tree")
	for size := len(tree) / 2; len(data) > 0 && err == nil; data = data[size:] {
		var header []byte
		header, data, _ = bytes.Cut(data, []byte{0})
		digits, name, _ := strings.Cut(string(header), " ")
		mode, badMode := strconv.ParseUint(digits, 8, 32)
		// Git checks none of these out, and trusts an index not to have them.
		badName := name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") || strings.Contains(name, "/")
		if badMode != nil || badName || len(data) < size {
			return unreadable("tree " + string(tree))
		}
		each(name, Entry{uint32(mode), ID(hex.EncodeToString(data[:size]))})
	}
	return err
}
