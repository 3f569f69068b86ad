package hostdir

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/codec"
	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// pendingChange is a Change, encoded to be small, with the entry that results from it.
type pendingChange struct {
	path    string
	encoded []byte
	entry   *Entry // nil for a deletion
}

// movedNode is what a rename leaves as it is.
type movedNode struct {
	ino   uint64
	mtime int64
}

// scan turns the findings of a walk into changes.
type scan struct {
	*walk
	stager  stager
	changes []pendingChange
	// moved has the paths that are gone, and may turn up under another name.
	moved map[movedNode]string
	// unsaved has the new folders that could not be read, and the paths that moved to such a node.
	unsaved map[string]bool
	// vanished is a path that went between the walk and its read, and of which the tree keeps an older version.
	vanished string
}

// scanTries bounds the scans of a folder whose files keep vanishing.
const scanTries = 3

// Scan brings what changed in the folder into the tree, through the policy.
// It returns the topmost paths that it met and does not save. A path that
// cannot be read is an error, but the rest is saved all the same.
func (f *Folder) Scan(ctx context.Context, ignore *gitignore.Rules) (ignored []string, err error) {
	var vanished string
	for range scanTries {
		if ignored, vanished, err = f.scanOnce(ctx, ignore); err != nil || vanished == "" {
			return ignored, err
		}
	}
	var failures pathErrors
	failures.add("read", f.dir, vanished, ErrMoving)
	return ignored, failures.err()
}

func (f *Folder) scanOnce(ctx context.Context, ignore *gitignore.Rules) (ignored []string, vanished string, err error) {
	w, err := f.survey(ctx, ignore)
	if err != nil {
		return nil, "", err
	}
	defer w.host.Close()
	s := &scan{
		walk: w, stager: stager{tree: f.tree, read: f.read, blind: f.leads && f.index.IsEmpty()},
		moved: map[movedNode]string{}, unsaved: map[string]bool{},
	}
	if err := cmp.Or(s.gather(ctx), s.stager.wait()); err != nil {
		return w.ignored, "", err
	}
	found := len(s.changes) > 0 || f.index.urgent
	if err = s.commit(); err != nil {
		return w.ignored, "", err
	}
	// A file that was refused is replaced at once, before more edits are refused too.
	if found && f.behind && !f.leads {
		err = f.Checkout(ctx, ignore)
	}
	return w.ignored, s.vanished, errors.Join(w.failures.err(), err)
}

func (s *scan) gather(ctx context.Context) error {
	defer s.stager.close()
	for _, top := range s.gone {
		s.index.Within(top, func(name string, e *Entry) { s.moved[movedNode{e.Ino, e.Mtime}] = name })
	}
	for _, node := range s.shut {
		s.spare(node)
	}
	for _, folders := range []bool{true, false} {
		for i, suspect := range s.suspects {
			if suspect == nil || suspect.isFolder() != folders {
				continue
			}
			if err := errors.Join(s.try(ctx, suspect), ctx.Err()); err != nil {
				return err
			}
			s.suspects[i] = nil
		}
	}
	for _, top := range s.gone {
		s.bury(top)
	}
	slices.SortFunc(s.changes, func(a, b pendingChange) int { return strings.Compare(a.path, b.path) })
	return nil
}

// try examines a suspect, and returns only an error that ends the scan.
func (s *scan) try(ctx context.Context, suspect *suspectNode) error {
	names := suspect.names
	suspect.names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.unsaved[treepath.Parent(name)] })
	if len(suspect.names) > 0 {
		err := ErrMoving
		for tries := 0; tries < 3 && errors.Is(err, ErrMoving); tries++ {
			err = s.examine(ctx, suspect)
		}
		if err == nil || isStoreError(err) {
			return err
		}
		if s.fail(suspect.names[0], err); isAbsent(err) && s.index.Get(suspect.names[0]).hasBase() {
			s.vanished = suspect.names[0]
		}
	}
	if suspect.isFolder() && !s.index.Get(names[0]).isFolder() {
		s.unsaved[names[0]] = true
	}
	s.spare(movedNode{suspect.Ino, suspect.Mtime})
	return nil
}

// spare keeps the old path of a node that could not be saved under its new one.
func (s *scan) spare(node movedNode) {
	if old, moved := s.moved[node]; moved {
		s.unsaved[old] = true
	}
}

// bury makes tombstones, unless that would save half of a rename.
func (s *scan) bury(top string) {
	half := false
	s.index.Within(top, func(name string, _ *Entry) { half = half || s.unsaved[name] })
	if half {
		return
	}
	s.index.Within(top, func(name string, e *Entry) { s.change(name, vfscore.State{}, e.Base, nil) })
	if s.index.Collided { // the name may be free now
		s.index.compareAll()
		s.behind = true
	}
}

func (s *scan) change(name string, state vfscore.State, base treepath.Version, e *Entry) {
	c := Change{State: state, Base: base}
	s.changes = append(s.changes, pendingChange{name, slices.Clone(codec.Encode(c.Fields)), e})
}

func (s *scan) each(yield func(*Change) error) error {
	for _, pending := range s.changes {
		c := Change{Path: pending.path}
		if err := codec.Decode(pending.encoded, c.Fields); err != nil {
			return err
		}
		if err := yield(&c); err != nil {
			return err
		}
	}
	return nil
}

// commit changes the tree and the index in one transaction.
func (s *scan) commit() error {
	if len(s.changes) == 0 && !s.stager.holds {
		return s.index.Save(s.tree)
	}
	var result Applied
	var head Head
	err := s.tree.Edit(func(e *vfscore.Edit) (err error) {
		if err = addChunks(e, s.stager.blobs); err != nil {
			return err
		}
		if result, err = s.policy.Apply(e, s.each, s.ignore); err != nil {
			return err
		}
		if head = s.index.Head; result.Refused {
			head.Cursor = 0 // what stayed in the tree need not be in its feed
		}
		return errors.Join(s.index.write(e, head), s.noteChanges(e), e.ReleaseChunks(chunkHolder))
	})
	if err != nil {
		return err
	}
	for _, c := range s.changes {
		s.index.remember(c.path, c.entry)
	}
	s.index.saved()
	s.index.Head, s.behind = head, s.behind || !result.Exact
	return nil
}

func (s *scan) noteChanges(e *vfscore.Edit) error {
	for _, c := range s.changes {
		if c.entry != nil && c.entry.Names != 0 { // the tree has its own sums for links
			held, err := e.State(c.path)
			if err != nil {
				return err
			}
			c.entry.Base.Link = held.Link
		}
		if err := noteEntry(e, c.path, c.entry); err != nil {
			return err
		}
	}
	return nil
}
