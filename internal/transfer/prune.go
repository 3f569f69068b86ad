package transfer

import (
	"cmp"
	"strings"

	"github.com/durafs/durafs/vfscore"
)

// pruneBatch is how many names of a folder are read at once.
const pruneBatch = 1024

// named is what a source has at a path, and under it.
type named struct {
	below map[string]*named
	// unseen says that it has left out what is there.
	unseen bool
}

func (n *named) add(names []string) *named {
	for _, name := range names {
		if n.below[name] == nil {
			if n.below == nil {
				n.below = map[string]*named{}
			}
			n.below[strings.Clone(name)] = &named{}
		}
		n = n.below[name]
	}
	return n
}

// prune removes from a folder all that the source does not have.
func (s *workspaceSink) prune(dir vfscore.Ino, source *named) error {
	inodes := s.view.Inodes()
	for after := uint64(0); ; {
		entries, err := inodes.ReadDir(dir, after, pruneBatch)
		if err != nil || len(entries) == 0 {
			return err
		}
		for _, e := range entries {
			if err := s.pruneEntry(dir, e, source.below[e.Name]); err != nil {
				return err
			}
			after = e.Cookie
		}
	}
}

func (s *workspaceSink) pruneEntry(dir vfscore.Ino, e vfscore.Entry, source *named) error {
	remove := s.view.Inodes().Unlink
	if e.Kind == vfscore.KindDir && (source == nil || !source.unseen) {
		if err := s.prune(e.Ino, cmp.Or(source, &named{})); err != nil {
			return err
		}
		remove = s.view.Inodes().Rmdir
	}
	if source != nil {
		return nil
	}
	s.result.Deleted++
	return remove(dir, e.Name)
}
