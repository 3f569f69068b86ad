package replica

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/durafs/durafs/vfscore"
)

const (
	// format 2 has the layout of 1. It says that the pages may be of a file in format 2, so
	// that a daemon which could not open that file refuses the head before it takes the lease.
	format      = 2
	headsFolder = "heads/"
	// minHead is the size to which a head is padded, unless it is of a deleted workspace.
	// So a listing tells the two apart.
	minHead = 512
)

// Owner is a daemon, as the others know it.
type Owner struct {
	Name string `json:"name"`
	// Home is the same for a daemon that takes the place of one that died.
	Home string `json:"home"`
	// URL is where it serves, if it says.
	URL string `json:"url,omitempty"`
}

// head is a workspace's lease, and the way to its pages.
type head struct {
	Format int `json:"format"`
	// ID is new when a workspace is made, and names the folder of its objects.
	ID string `json:"id"`
	// Term counts the times that it has been claimed, and Claim is new each time.
	Term  uint32 `json:"term"`
	Claim string `json:"claim"`
	// Nonce is new at each PUT, and so is the ETag.
	Nonce   string `json:"nonce"`
	Owner   *Owner `json:"owner,omitempty"`
	LeaseMS int64  `json:"lease_ms,omitempty"`
	// RetainMS is how long its earlier states are kept as points. It is nil if they never were.
	RetainMS *int64 `json:"retain_ms,omitempty"`
	// Encrypted says that all else is in the body.
	Encrypted bool `json:"encrypted,omitempty"`
	// A head outlives its workspace, since a DELETE could arrive late and take a new one's.
	Deleted bool  `json:"deleted,omitempty"`
	State   state `json:"state,omitzero"`
}

// state is a workspace at one instant. It is zero until the first copy is whole.
type state struct {
	// Author and Term are the claim under which it was written, and Stamp is its own.
	Author string `json:"author"`
	Term   uint32 `json:"term"`
	Stamp  string `json:"stamp"`
	// Workspace and Rev are its vfscore.Edition.
	Workspace string `json:"workspace"`
	Rev       uint64 `json:"rev"`
	// TimeMS is when that revision was read, since 1970.
	TimeMS int64 `json:"time_ms,omitempty"`
	// Index is an object with a whole table, if there is one, and IndexSum its SHA-256.
	Index    string `json:"index,omitempty"`
	IndexSum string `json:"index_sha256,omitempty"`
	// body has DeltaBytes of what has changed in the table since, and then a pack.
	DeltaBytes int `json:"delta_bytes"`
	body       []byte
}

func (h head) empty() bool { return h.State.Stamp == "" }

func (h head) folder(name string) string { return "data/" + name + "/" + h.ID + "/" }

func token() string { return strings.ToLower(rand.Text()[:20]) }

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// encode returns a line with the checksum of the rest, a line of JSON, and the body.
func (h head) encode() []byte {
	line, _ := json.Marshal(h) // it has only strings and numbers
	if !h.Deleted {
		line = append(line, bytes.Repeat([]byte{' '}, max(0, minHead-len(line)))...)
	}
	rest := append(append(line, '\n'), h.State.body...)
	return append([]byte(checksum(rest)+"\n"), rest...)
}

// sighting is a head as it was read. If there was none, its etag is ifAbsent.
type sighting struct {
	head
	etag     string
	age      time.Duration
	modified time.Time
}

func (s *Store) readHead(ctx context.Context, name string) (sighting, error) {
	ctx, cancel := context.WithTimeout(ctx, s.patience())
	defer cancel()
	url := s.bucket.of(headsFolder + name)
	found, err := s.bucket.get(ctx, headsFolder+name, maxHead)
	switch {
	case errors.Is(err, errMissing):
		return sighting{etag: ifAbsent}, nil
	case errors.Is(err, errOversized):
		return sighting{}, &damagedError{url, err.Error()}
	case err != nil:
		return sighting{}, err
	}
	h, err := parseHead(found.data, url)
	if err != nil {
		return sighting{}, err
	} else if found.etag == "" {
		return sighting{}, &damagedError{url, "it is not a head"}
	}
	return sighting{h, found.etag, found.age, found.modified}, nil
}

// parseHead undoes encode, for the object at url.
func parseHead(data []byte, url string) (h head, err error) {
	sum, rest, _ := bytes.Cut(data, []byte{'\n'})
	if string(sum) != checksum(rest) {
		return head{}, &damagedError{url, "its checksum is wrong"}
	}
	line, body, whole := bytes.Cut(rest, []byte{'\n'})
	err = json.Unmarshal(line, &h)
	switch h.State.body = body; {
	case h.Format > format:
		return head{}, fmt.Errorf("%s: %w (%d, and this durafs reads up to %d): upgrade durafs", url, vfscore.ErrNewerFormat, h.Format, format)
	case err == nil && h.Encrypted:
		return h, fmt.Errorf("%s %w", url, errEncrypted)
	case err != nil, !whole, h.ID == "", h.State.DeltaBytes < 0, h.State.DeltaBytes > len(body):
		return head{}, &damagedError{url, "it is not a head"}
	}
	return h, nil
}

// rival returns the owner, if that is another daemon and its lease may not have run out.
func (s *Store) rival(name string, seen sighting) error {
	lease := time.Duration(seen.LeaseMS) * time.Millisecond
	if seen.Owner == nil || seen.Owner.Home == s.opts.Self.Home || seen.age >= lease+time.Second {
		return nil
	}
	return &OwnedError{name, *seen.Owner}
}
