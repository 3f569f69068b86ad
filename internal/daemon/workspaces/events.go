package workspaces

import (
	"errors"
	"io/fs"
	"os"

	"github.com/durafs/durafs/internal/events"
)

// EventsOf returns what tells of the workspace at a real path. Only one that has a name in the home is told of.
func (r *Registry) EventsOf(path string) events.Source {
	name := r.home.NameOf(path)
	return events.Source{Log: r.Events, Workspace: name, Private: name != "" && r.home.ProjectOf(name).Name != ""}
}

// tellIfComesOrGoes runs do, and tells if that has made or removed the workspace, by whatever means. The caller is at the door.
func (r *Registry) tellIfComesOrGoes(s *slot, do func(*slot) error) error {
	existed := s.exists()
	err := do(s)
	switch exists := s.exists(); {
	case exists && !existed:
		r.EventsOf(s.path).Created()
	case existed && !exists:
		r.EventsOf(s.path).Deleted()
	}
	return err
}

func (s *slot) exists() bool {
	if s.ws != nil {
		return true
	}
	_, err := os.Lstat(s.path)
	return !errors.Is(err, fs.ErrNotExist)
}
