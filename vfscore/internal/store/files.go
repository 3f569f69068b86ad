package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// realPath follows symlinks, so that each workspace has one lock.
func realPath(path string, mayCreate bool) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if mayCreate && errors.Is(err, fs.ErrNotExist) {
		resolved, err = filepath.EvalSymlinks(filepath.Dir(path))
		resolved = filepath.Join(resolved, filepath.Base(path))
	}
	return resolved, err
}

// noteFiles remembers which files the connections have open.
func (s *Store) noteFiles() (err error) {
	if s.damage != nil {
		return nil //nolint:nilerr // nothing will be committed, and there may be no log
	}
	s.files = map[string]os.FileInfo{}
	for _, path := range []string{s.path, s.path + "-wal"} {
		if s.files[path], err = os.Stat(path); err != nil {
			return err
		}
	}
	return nil
}

// inPlace checks that those files still have their names. A commit to one that
// has not would be lost, and a new connection would open something else.
func (s *Store) inPlace() error {
	for path, opened := range s.files {
		if now, err := os.Stat(path); err != nil || !os.SameFile(now, opened) {
			return fmt.Errorf("%s was moved, removed or replaced while in use: put it back, or copy what you need out of a mount", path)
		}
	}
	return nil
}

// redial makes one more connection to the open workspace.
func (s *Store) redial(pragmas ...string) (*conn, error) {
	if err := s.inPlace(); err != nil {
		return nil, err
	}
	return s.dial(pragmas...)
}

// redialToRead is redial for a connection that only reads, and so needs no descriptor of its own for the log.
func (s *Store) redialToRead(pragmas ...string) (*conn, error) {
	if err := s.inPlace(); err != nil {
		return nil, err
	}
	return s.dialWith(s.loan, append(pragmas, "query_only(on)"))
}

// Remove deletes a workspace that nobody has open.
func Remove(path string) error {
	path, err := realPath(path, false)
	if err != nil {
		return err
	}
	held, err := lock(path)
	if err != nil {
		return err
	}
	_, err = identify(path)
	if info, statErr := os.Stat(path); errors.Is(err, ErrDamaged) || statErr == nil && info.Size() == 0 {
		err = nil
	}
	// The log goes first: left alone, it would stop a new workspace here.
	for _, suffix := range []string{"-wal", "-shm", rewriting + "-journal", rewriting, ""} {
		if err != nil {
			break
		}
		if err = os.Remove(path + suffix); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	return errors.Join(err, held.unlock(), syncPath(filepath.Dir(path)))
}
