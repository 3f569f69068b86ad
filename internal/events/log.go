// Package events keeps a daemon's recent events in memory, for any number of readers.
//
//   - log.go: the Log, which is bounded and never waits for a reader, and the ids of places in it.
//   - source.go: what one workspace puts in it.
package events

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
)

const (
	// Kept is how many events a Log has at most. Of a tree's changes, only the last counts.
	Kept = 20_000
	// maxRead bounds what a reader holds, and how long it keeps a commit from the lock.
	maxRead = 256
)

// Place is the number of the last event that a reader has had. The first is 1.
type Place uint64

// Entry is an event in a Log. Nobody changes it.
type Entry struct {
	api.Event
	Place Place
	// Private says that no token may see it.
	Private bool
}

// Log has the last events of one daemon's life. A reader needs nothing in it but its own Place.
type Log struct {
	ids   cipher.AEAD
	ended <-chan struct{}

	mu        sync.Mutex        // guards the rest, and is never held across I/O
	entries   []*Entry          // by place
	changes   map[api.Ref]Place // of each tree's entry of the type api.EventTreeChanged
	last      Place
	forgotten Place         // the last that was dropped for room
	grown     chan struct{} // closed at the next entry; nil while nobody waits
}

// NewLog returns an empty one. ended is closed when the last event has been added.
func NewLog(ended <-chan struct{}) *Log {
	key := make([]byte, 16)
	rand.Read(key)
	block, _ := aes.NewCipher(key)                // which fails only for a key of another size
	ids, _ := cipher.NewGCMWithRandomNonce(block) // or for another cipher
	return &Log{ids: ids, ended: ended, changes: map[api.Ref]Place{}}
}

// ID names a place. It is sealed, so that it does not count the events which its
// holder may not see, and so that no other Log takes it for one of its own.
func (l *Log) ID(at Place) string {
	return base64.RawURLEncoding.EncodeToString(l.ids.Seal(nil, nil, binary.BigEndian.AppendUint64(nil, uint64(at)), nil))
}

// Find undoes ID, if this Log gave it.
func (l *Log) Find(id string) (at Place, found bool) {
	sealed, err := base64.RawURLEncoding.DecodeString(id)
	if err != nil {
		return 0, false
	}
	plain, err := l.ids.Open(nil, nil, sealed, nil)
	if err != nil {
		return 0, false
	}
	return Place(binary.BigEndian.Uint64(plain)), true
}

// Ended is closed when no more events will come.
func (l *Log) Ended() <-chan struct{} { return l.ended }

// Last returns the place of the newest event.
func (l *Log) Last() Place {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last
}

// After returns some of the entries that follow a place, and none only if there are none. It fails if any has been dropped.
func (l *Log) After(at Place) (entries []*Entry, kept bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at < l.forgotten {
		return nil, false
	}
	rest := l.entries[l.index(at+1):]
	return slices.Clone(rest[:min(len(rest), maxRead)]), true
}

// Grown returns a channel that is closed once an entry follows a place.
func (l *Log) Grown(at Place) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at < l.last {
		already := make(chan struct{})
		close(already)
		return already
	}
	if l.grown == nil {
		l.grown = make(chan struct{})
	}
	return l.grown
}

// index finds the first entry that is not before a place.
func (l *Log) index(at Place) int {
	i, _ := slices.BinarySearchFunc(l.entries, at, func(e *Entry, at Place) int { return cmp.Compare(e.Place, at) })
	return i
}

// add puts an event at the end. A tree's change replaces its last one, which says nothing that this does not.
func (l *Log) add(e *Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last++
	e.Place, e.Time = l.last, time.Now().UTC()
	if e.Type == api.EventTreeChanged {
		if old, has := l.changes[e.Ref()]; has {
			i := l.index(old)
			l.entries = slices.Delete(l.entries, i, i+1)
		}
		l.changes[e.Ref()] = e.Place
	}
	if l.entries = append(l.entries, e); len(l.entries) > Kept {
		l.forgetOldest()
	}
	if l.grown != nil {
		close(l.grown)
		l.grown = nil
	}
}

func (l *Log) forgetOldest() {
	oldest := l.entries[0]
	if oldest.Type == api.EventTreeChanged {
		delete(l.changes, oldest.Ref())
	}
	l.entries[0] = nil
	l.entries, l.forgotten = l.entries[1:], oldest.Place
}
