package git

import (
	"bytes"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// A side is what one of two compared trees has at a path.
type side struct {
	entry
	name   string
	onDisk bool // its content is in the work tree, and perhaps not among the objects
}

// A change is a path in which two trees differ, or a rename.
type change struct {
	from, to   side
	similarity int // in percent, for a rename
}

func (c change) isRename() bool { return c.from.name != c.to.name }

func (c change) letter() string {
	switch {
	case c.isRename():
		return "R"
	case !c.from.exists():
		return "A"
	case !c.to.exists():
		return "D"
	case c.from.kind() != c.to.kind():
		return "T"
	}
	return "M"
}

// compareFiles lists the chosen paths in which two snapshots differ, in order.
func compareFiles(before, after snapshot, afterOnDisk bool, paths *pathspec) (changes []change) {
	for _, name := range sortedKeys(before, after) {
		if before[name] != after[name] && paths.matches(name) {
			changes = append(changes, change{from: side{before[name], name, false}, to: side{after[name], name, afterOnDisk}})
		}
	}
	return changes
}

func (r *repo) compareTrees(from, to hash, paths *pathspec) ([]change, error) {
	before, after, err := r.objects.differing(from, to, paths)
	return compareFiles(before, after, false, nil), err
}

// stagedChanges compares a commit with the index.
func (w *workTree) stagedChanges(base hash, paths *pathspec) ([]change, error) {
	_, before, err := w.r.objects.differing(hash{}, base, paths)
	return compareFiles(before, w.staged(), false, paths), err
}

// changesSince compares a snapshot with the tracked files.
func (w *workTree) changesSince(before snapshot, paths *pathspec) ([]change, error) {
	after, err := w.tracked(paths)
	return compareFiles(before, after, true, paths), err
}

func (r *repo) contentOf(s side) ([]byte, error) {
	switch {
	case !s.exists():
		return nil, nil
	case s.mode == filemode.Submodule:
		return fmt.Appendf(nil, "Subproject commit %s\n", s.id), nil
	case s.onDisk:
		return r.work.content(s.name)
	}
	return r.objects.blob(s.id)
}

// looksBinary looks as far as git does.
func looksBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 }
