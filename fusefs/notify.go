//go:build linux

package fusefs

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/durafs/durafs/vfscore"
)

// settleLimit bounds a wait for a kernel that makes no progress, as when a
// stopped program holds a folder's lock.
const settleLimit = 5 * time.Second

// noticePause bounds a round's wait for a replay. A daemon that is killed while a notification waits for
// the lock of a replayed call cannot exit, so they take turns. But a stuck replay must not hold up changes.
const noticePause = 20 * time.Millisecond

// notifier has the kernel drop what it cached of changes made by other means. A
// notification waits for the requests in flight on its inode, so one goroutine
// sends them all, and no request ever waits for that.
type notifier struct {
	h *handler
	// shared says that something else has changed what this mount caches.
	shared atomic.Bool
	sent   atomic.Int64
	wake   chan struct{}

	mu      sync.Mutex
	next    *round // collects changes; nil if there are none
	current *round // is being sent
	stopped bool
}

// round is a set of changes that are sent together.
type round struct {
	changes map[vfscore.Change]struct{}
	done    chan struct{}
}

func newNotifier(h *handler) *notifier { return &notifier{h: h, wake: make(chan struct{}, 1)} }

// Changed implements vfscore.Watcher.
func (n *notifier) Changed(c vfscore.Change) {
	n.shared.Store(true)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.stopped {
		return
	}
	if n.next == nil {
		n.next = &round{map[vfscore.Change]struct{}{}, make(chan struct{})}
		n.wake <- struct{}{}
	}
	n.next.changes[c] = struct{}{}
}

// Settle implements vfscore.Watcher.
func (n *notifier) Settle() {
	n.mu.Lock()
	last := n.next
	if last == nil {
		last = n.current
	}
	n.mu.Unlock()
	for sent := int64(-1); last != nil; {
		if sent == n.sent.Load() {
			n.h.log.Warn("the kernel is slow to drop its cache: the mount may show old data for now")
			return
		}
		sent = n.sent.Load()
		select {
		case <-last.done:
			return
		case <-time.After(settleLimit):
		}
	}
}

// kernel is the part of a FUSE server that sends notifications.
type kernel interface {
	InodeNotify(node uint64, off, length int64) fuse.Status
	EntryNotify(parent uint64, name string) fuse.Status
}

func (n *notifier) run(k kernel, unmounted <-chan struct{}) {
	for stop := false; !stop; {
		select {
		case <-n.wake:
		case <-unmounted:
			stop = true
		}
		n.mu.Lock()
		r := n.next
		n.current, n.next, n.stopped = r, nil, stop
		n.mu.Unlock()
		if r != nil {
			if !stop {
				resume := n.h.replayer.pause(noticePause)
				n.send(k, r.changes)
				resume()
			}
			close(r.done)
		}
	}
}

// send notifies the kernel. It may not know an inode that it holds: either the
// reply that gives it, or the FORGET, is on its way. The reply has the old
// attributes, so such a change is sent again until one of them has arrived.
func (n *notifier) send(k kernel, changes map[vfscore.Change]struct{}) {
	for delay := 50 * time.Microsecond; delay < settleLimit; delay *= 2 {
		for c := range changes {
			if n.notify(k, c) != fuse.ENOENT || c.Name != "" || !n.h.inodes.Holds(c.Ino) {
				delete(changes, c)
				n.sent.Add(1)
			}
		}
		if len(changes) == 0 {
			return
		}
		time.Sleep(delay)
	}
}

func (n *notifier) notify(k kernel, c vfscore.Change) fuse.Status {
	switch node := n.h.nodeID(c.Ino); {
	case c.Name != "":
		return k.EntryNotify(node, c.Name)
	case c.Content:
		status := k.InodeNotify(node, 0, 0)
		for _, at := range n.h.places.of(c.Ino) {
			k.EntryNotify(n.h.nodeID(at.dir), at.name) // the kernel may have dropped it already
		}
		return status
	default:
		return k.InodeNotify(node, -1, 0) // a negative offset spares the pages
	}
}
