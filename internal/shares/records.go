package shares

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

const (
	notePrefix = "share/"
	// maxLinks bounds the links of one tree.
	maxLinks = 1000
)

// A Record says what a link shares.
type Record struct {
	Claim
	// Workspace and Identity are those of the workspace that it was made in. A copy of that has its notes too.
	Workspace string `json:"workspace"`
	Identity  uint64 `json:"identity"`
	// Path is clean, and starts at Root, which is the issuer's folder if it has one.
	Root    rawtext.String `json:"root,omitempty"`
	Path    rawtext.String `json:"path"`
	Type    api.Type       `json:"type"`
	Created time.Time      `json:"created"`
}

// Records are the links of a tree, in the workspace of some name.
type Records struct {
	Workspace string
	Tree      *vfscore.Tree
}

// notes is an Edit or an Instant.
type notes interface {
	Note(key string) ([]byte, error)
	Notes(prefix string, each func(key string, value []byte) error) error
	Identity() uint64
}

// decode says whether a note is of a link that may still work.
func (s Records) decode(in notes, note []byte) (r Record, live bool) {
	live = json.Unmarshal(note, &r) == nil && r.Workspace == s.Workspace && r.Identity == in.Identity() && time.Now().Before(r.Expires)
	return r, live
}

// NewID returns the ID for a new link.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

// Add returns once a record is on disk. It drops those that have expired.
func (s Records) Add(r Record) error {
	r.Workspace = s.Workspace
	full := false
	err := s.Tree.Stage(func(e *vfscore.Edit) error {
		count := 0
		err := e.Notes(notePrefix, func(key string, note []byte) error {
			if _, live := s.decode(e, note); !live {
				return e.SetNote(key, nil)
			}
			count++
			return nil
		})
		if full = count >= maxLinks; full || err != nil {
			return err
		}
		r.Identity = e.Identity()
		note, err := json.Marshal(r)
		if err != nil {
			return err
		}
		return e.SetNote(notePrefix+r.ID, note)
	})
	if err == nil && full {
		err = fmt.Errorf("%w: a tree has up to %d share links: revoke some, or share a folder", fs.ErrInvalid, maxLinks)
	}
	return err
}

// Get returns the record with an ID, or [ErrNoLink].
func (s Records) Get(id string) (Record, error) {
	in, err := s.Tree.Instant()
	if err != nil {
		return Record{}, err
	}
	defer in.Close()
	note, err := in.Note(notePrefix + id)
	r, live := s.decode(in, note)
	if err == nil && !live {
		err = ErrNoLink()
	}
	return r, err
}

// List returns the records that have not expired.
func (s Records) List() (list []Record, _ error) {
	in, err := s.Tree.Instant()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	err = in.Notes(notePrefix, func(_ string, note []byte) error {
		if r, live := s.decode(in, note); live {
			list = append(list, r)
		}
		return nil
	})
	return list, err
}

// Remove returns once a record is gone from the disk.
func (s Records) Remove(id string) error {
	return s.Tree.Stage(func(e *vfscore.Edit) error { return e.SetNote(notePrefix+id, nil) })
}
