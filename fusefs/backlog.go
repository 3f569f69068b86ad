//go:build linux

package fusefs

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/durafs/durafs/vfscore"
)

// maxBacklog is as many events as inotify queues for a watcher by default. It bounds
// the notes about what the kernel does not hold. The others are bounded by what it does.
const maxBacklog = 16384

// listener hears of a mount's changes, for its cache and for its watchers.
type listener struct {
	*notifier
	*backlog
}

// backlog collects the events that are yet to be replayed. Those of one entry, or of one node, become one note.
type backlog struct {
	wake chan struct{}

	mu    sync.Mutex
	notes map[place]*note // a node's own has no name
	count uint64          // of all events so far
	// lost says that an event of a node was dropped, whose folder is not known.
	lost   bool
	closed bool
}

// A note is what has happened to an entry, or to the node at.dir if at has no name.
type note struct {
	at    place
	order uint64 // of its last event, which puts a folder's removal after those of its entries

	// For an entry: what watchers may have seen there, or zero.
	was     vfscore.Ino
	wasKind vfscore.Kind
	// fresh says that the name was free at first, whatever it has led to since.
	fresh bool

	// For a node.
	content, attrs bool
}

func newBacklog() *backlog { return &backlog{wake: make(chan struct{}, 1), notes: map[place]*note{}} }

// Happened implements vfscore.Listener.
func (b *backlog) Happened(e vfscore.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return
	}
	b.count++
	select {
	case b.wake <- struct{}{}:
	default:
	}
	if !e.Held && len(b.notes) >= maxBacklog && b.notes[place{e.Ino, e.Name}] == nil {
		if e.Name == "" {
			b.lost = true
			return
		}
		e = vfscore.Event{Change: vfscore.Change{Ino: e.Ino}} // the folder's own event must do
	}
	at := place{e.Ino, e.Name}
	n := b.notes[at]
	if n == nil {
		n = &note{at: at, was: e.Was, wasKind: e.WasKind, fresh: e.Was == 0}
		b.notes[at] = n
	}
	n.order = b.count
	switch {
	case e.Name == "":
		n.content, n.attrs = n.content || e.Content, n.attrs || !e.Content
	case n.was == 0 && e.Held: // it came and went, but a program has seen it
		n.was, n.wasKind = e.Was, e.WasKind
	}
}

// close drops all events, now and later.
func (b *backlog) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notes, b.closed = nil, true
}

func (b *backlog) events() uint64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.count
}

// awaitLull lets the steps of one edit arrive together, so that watchers do not read it half done.
func (b *backlog) awaitLull() {
	const lull, atMost = 5 * time.Millisecond, 200 * time.Millisecond
	for start := time.Now(); time.Since(start) < atMost; {
		before := b.events()
		time.Sleep(lull)
		if b.events() == before {
			return
		}
	}
}

// take empties the backlog. For events that were lost, it adds one of the root.
func (b *backlog) take(root vfscore.Ino) []*note {
	b.mu.Lock()
	notes, lost := b.notes, b.lost
	b.notes, b.lost = map[place]*note{}, false
	b.mu.Unlock()
	list := slices.SortedFunc(maps.Values(notes), func(a, b *note) int { return cmp.Compare(a.order, b.order) })
	if lost {
		list = append(list, &note{at: place{dir: root}, attrs: true})
	}
	return list
}
