// Package gitrepo reads a git repository that lies in a tree, and lays out the few files of one that an apply writes.
//
// It reads only what it is asked for, so its cost does not follow the size of the repository, and it takes the
// files for an agent's untrusted bytes. go-git, by contrast, loads the index of each pack whole, sets no limit on an
// object, and reads either SHA-1 or SHA-256 in one build.
//
//	repo.go     a repository and its small files
//	refs.go     loose and packed refs
//	objects.go  loose objects
//	pack.go     packed objects
//	commits.go  commits, and walking their history
//	trees.go    how two commits' trees differ
//	index.go    the index
package gitrepo

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// ErrUnreadable means that something of git's is missing, malformed or too large. Other errors are the workspace's.
var ErrUnreadable = errors.New("it cannot be read")

func unreadable(what string) error { return fmt.Errorf("%s: %w", what, ErrUnreadable) }

// maxFile is the size of the largest index or list of refs that is read. That is room for four million paths.
const maxFile = 512 << 20

// Repo is a git folder in a tree, such as ".git". One that is missing reads as empty. It is for one goroutine.
type Repo struct {
	Tree vfscore.Paths
	Dir  string
	// Only, unless it is nil, has the names of the files that count. All others read as missing.
	Only map[string]bool

	packed map[string]ID
	packs  []*pack
	index  *Index
}

// State returns what the repository has under a name.
func (r *Repo) State(name string) (vfscore.State, error) {
	if r.Only != nil && !r.Only[name] {
		return vfscore.State{}, nil
	}
	return r.Tree.State(r.Dir + "/" + name)
}

// Has says whether it has anything under one of some names.
func (r *Repo) Has(names ...string) (bool, error) {
	for _, name := range names {
		if s, err := r.State(name); s.Kind != 0 || err != nil {
			return s.Kind != 0, err
		}
	}
	return false, nil
}

// Read returns one of its files, or nil if that is no regular file.
func (r *Repo) Read(name string) ([]byte, error) {
	s, err := r.State(name)
	switch {
	case err != nil, s.Kind != vfscore.KindFile:
		return nil, err
	case s.Size > maxFile:
		return nil, unreadable(name)
	}
	return treepath.ReadAll(r.Tree, s)
}

// Walk calls each for the regular files under one of its folders, with their names in the repository.
func (r *Repo) Walk(folder string, each func(name string) error) error {
	entries, err := r.Tree.List(r.Dir + "/" + folder)
	for i := 0; i < len(entries) && err == nil; i++ {
		switch name := folder + "/" + entries[i].Name; entries[i].Kind {
		case vfscore.KindDir:
			err = r.Walk(name, each)
		case vfscore.KindFile:
			err = each(name)
		}
	}
	return err
}

// Config reads its config file, without those that it includes.
func (r *Repo) Config() (*config.Config, error) {
	data, err := r.Read("config")
	if err != nil {
		return nil, err
	}
	c := config.New()
	if config.NewDecoder(bytes.NewReader(data)).Decode(c) != nil {
		return nil, unreadable("config")
	}
	return c, nil
}

// hash returns the one that names its objects.
func (r *Repo) hash() (hash.Hash, error) {
	c, err := r.Config()
	if err == nil && c.Section("extensions").Option("objectformat") == "sha256" {
		return sha256.New(), nil
	}
	if errors.Is(err, ErrUnreadable) {
		err = nil // git may take it all the same, and the wrong hash is soon noticed
	}
	return sha1.New(), err
}
