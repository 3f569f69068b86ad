package workspaces

import (
	"os"

	"github.com/durafs/durafs/internal/events"
)

// EventsOf returns what tells of the workspace at a real path. Only one that has a name in the home is told of.
func (r *Registry) EventsOf(path string) events.Source {
	name := r.home.NameOf(path)
	return events.Source{Log: r.Events, Workspace: name, Private: name != "" && r.home.ProjectOf(name).Name != ""}
}

// tellIfComesOrGoes runs do, and tells if that has made, removed or replaced the workspace, by whatever means. The caller is at the door.
func (r *Registry) tellIfComesOrGoes(s *slot, do func(*slot) error) error {
	before, opened := s.identity(), s.replica
	err := do(s)
	after := s.identity()
	restored := s.replica != nil && s.replica != opened && s.replica.Restored()
	switch {
	case restored, before != nil && after != nil && !os.SameFile(before, after):
		r.EventsOf(s.path).Replaced()
	case before == nil && after != nil:
		r.EventsOf(s.path).Created()
	case before != nil && after == nil:
		r.EventsOf(s.path).Deleted()
	}
	return err
}

// identity returns the workspace's file, or nil if there is none.
func (s *slot) identity() os.FileInfo {
	if s.ws != nil && s.file != nil {
		return s.file
	}
	file, _ := os.Stat(s.path) // whatever the error, do meets it too
	return file
}
