package sync

import (
	"path"
	"time"

	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// writer puts records into a tree, for a push and for a pull.
type writer struct {
	*vfscore.Edit
	// linked has the first path that each file with several names was given.
	linked map[treepath.Version]string
}

func newWriter(e *vfscore.Edit) writer { return writer{Edit: e, linked: map[treepath.Version]string{}} }

// place gives a path a state, as another name if its file has been placed already.
func (w writer) place(name string, s vfscore.State) error {
	if s.Link == 0 {
		return w.Put(name, s)
	}
	file := treepath.VersionOf(s)
	file.Atime, file.Mtime = 0, 0
	if first, placed := w.linked[file]; placed {
		return w.Link(first, name)
	}
	w.linked[file] = name
	return w.Put(name, s)
}

// vacant says whether removing a path would take nothing with it but what is expendable.
func (w writer) vacant(name string, held vfscore.State, expendable func(string, vfscore.Kind) bool) (bool, error) {
	if held.Kind != vfscore.KindDir {
		return true, nil
	}
	entries, err := w.List(name)
	for _, entry := range entries {
		if !expendable(path.Join(name, entry.Name), entry.Kind) {
			return false, err
		}
	}
	return true, err
}

// touch sets the time of a path, if that is a folder or an attachment.
func (w writer) touch(name string) error {
	s, err := w.State(name)
	if err != nil || s.Kind != vfscore.KindDir && !s.Attached {
		return err
	}
	s.Mtime = max(time.Now().UnixNano(), s.Mtime+1)
	return w.Put(name, s)
}
