package sync

import (
	"path"
	"slices"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// records yields records in the byte order of their paths. It may be run twice.
type records func(each func(*record) error) error

type outcome struct {
	conflicts []Conflict
	exact     bool // every path now holds what its record does
}

// reconciler is the compare-and-swap of a push.
type reconciler struct {
	writer
	outcome
	sender string
	ignore *gitignore.Rules
	// diverted maps a folder that could not have its path to its copy.
	diverted map[string]string
	// unwanted has the folders that the sender has not changed, and the tree no longer
	// has. One comes back, as a copy, only if the sender changed something in it.
	unwanted map[string]vfscore.State
	// explained has the folders above a conflict.
	explained map[string]bool
}

// reconcile applies records wherever the tree still has their base. Elsewhere the tree's
// version stays, and the record's goes beside it as NAME.conflict-SENDER. A deleted folder needs a
// tombstone for each path in it, and takes only an ignored node_modules along. Live records with the
// same non-zero state.Link become one node, so all names of a linked file must come together.
func reconcile(e *vfscore.Edit, incoming records, sender string, ignore *gitignore.Rules) (outcome, error) {
	rc := &reconciler{
		writer: newWriter(e), outcome: outcome{exact: true}, sender: sender, ignore: ignore,
		diverted: map[string]string{}, unwanted: map[string]vfscore.State{}, explained: map[string]bool{},
	}
	if err := rc.removeAll(incoming); err != nil {
		return outcome{}, err
	}
	err := incoming(func(r *record) error {
		if r.state.Kind == 0 {
			return nil
		}
		return rc.write(r)
	})
	return rc.outcome, err
}

// removeAll applies the tombstones: those of folders last, from the bottom up.
func (rc *reconciler) removeAll(incoming records) error {
	var folders []record
	err := incoming(func(r *record) error {
		switch {
		case r.state.Kind != 0:
			return nil
		case r.base.IsFolder():
			folders = append(folders, *r)
			return nil
		}
		return rc.remove(r)
	})
	for i := range slices.Backward(folders) {
		if err == nil {
			err = rc.remove(&folders[i])
		}
	}
	return err
}

func (rc *reconciler) remove(r *record) error {
	held, err := rc.State(r.path)
	if err != nil || held.Kind == 0 {
		return err
	}
	if !r.base.Exists() { // the sender made and removed a path of its own
		rc.exact = false
		return nil
	}
	free := treepath.VersionOf(held).UntouchedSince(r.base) && !held.Attached
	if free {
		if free, err = rc.vacant(r.path, held, rc.disposable); err != nil {
			return err
		}
	}
	if free {
		return rc.Put(r.path, vfscore.State{})
	}
	if !rc.explained[r.path] {
		rc.conflict(r.path, "")
	}
	return rc.touch(r.path) // so that a folder is fed to the sender again
}

// disposable says whether a path may go with its folder, although the sender never saw it.
// Whatever else the sender ignores may be the only copy.
func (rc *reconciler) disposable(name string, kind vfscore.Kind) bool {
	return path.Base(name) == gitignore.Default && rc.ignore.Skips(name, kind)
}

// write applies a live record.
func (rc *reconciler) write(r *record) error {
	held, err := rc.State(r.path)
	if err != nil {
		return err
	}
	ours, theirs := treepath.VersionOf(held), treepath.VersionOf(r.state)
	switch {
	case ours.Like(theirs):
		return rc.retime(r, held)
	case theirs.Like(r.base) && (ours.Exists() || theirs.UntouchedSince(r.base)):
		// The sender changed nothing that could be lost.
		if rc.exact = false; theirs.IsFolder() && !ours.IsFolder() {
			rc.unwanted[r.path] = r.state
		}
		return nil
	case !ours.Exists():
		return rc.create(r)
	case ours.Like(r.base):
		return rc.replace(r, held)
	case r.path == "": // nothing can stand beside the root
		rc.exact = false
		return nil
	}
	return rc.keepBeside(r, ours)
}

// retime applies a record that differs from the tree at most in times and links.
func (rc *reconciler) retime(r *record, held vfscore.State) error {
	s := r.state
	if held.Mtime != r.base.Mtime && (held.Mtime > s.Mtime || s.Mtime == r.base.Mtime) {
		rc.exact, s.Atime, s.Mtime = false, held.Atime, held.Mtime
	}
	return rc.place(r.path, s)
}

// create applies a record to a path that holds nothing, and whose folder may be gone.
func (rc *reconciler) create(r *record) error {
	folder, err := rc.home(treepath.Parent(r.path))
	switch {
	case err != nil:
		return err
	case folder != treepath.Parent(r.path):
		return rc.divert(r, treepath.Under(folder)+path.Base(r.path))
	case r.base.Exists():
		return rc.keepBeside(r, treepath.Version{})
	}
	return rc.place(r.path, r.state)
}

// replace applies a record to a path that the tree has not changed, though it may have added to a folder.
func (rc *reconciler) replace(r *record, held vfscore.State) (err error) {
	free := r.state.Kind == vfscore.KindDir && !held.Attached
	if !free && !held.Attached {
		if free, err = rc.vacant(r.path, held, rc.disposable); err != nil {
			return err
		}
	}
	if free {
		return rc.place(r.path, r.state)
	}
	if err := rc.touch(r.path); err != nil {
		return err
	}
	return rc.keepBeside(r, treepath.VersionOf(held))
}
