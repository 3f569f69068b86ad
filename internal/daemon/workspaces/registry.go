package workspaces

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/events"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/vfscore"
)

const pollEvery = 5 * time.Millisecond

// Registry has the open workspaces.
type Registry struct {
	// Events, if it is set before the first use, is told what happens to them.
	Events *events.Log
	// ReadObject reads attached files. Set it before the first workspace is opened.
	ReadObject func(vfscore.Object, []byte, int64) error

	home   home.Dir
	host   Host
	bucket *Bucket // nil without one
	log    *slog.Logger
	memory vfscore.Memory
	gates  gates
	room   *room
	life   *lifecycle
	// leftovers runs what SendLeftovers starts.
	leftovers sync.WaitGroup

	mu       sync.Mutex       // never held across I/O
	slots    map[string]*slot // guarded by mu; by the real paths of their files
	refusing bool             // guarded by mu
	leaving  int64            // guarded by mu: the descriptors of those that are being closed to make room
}

// Host is the host's file system, as far as the daemon may look into it.
type Host interface {
	// Outside returns a file's real path, and fails if that is in one of the daemon's mounts.
	Outside(path string) (string, error)
}

// slot is the place of one workspace, open or about to be.
type slot struct {
	path    string
	upgrade atomic.Pointer[api.Upgrade] // set while its file is being rewritten
	// provisional says that the workspace is new, and that each of its holders so far has abandoned it.
	provisional atomic.Bool

	// door is held to open, close or remove the workspace, and is taken before Registry.mu.
	door       *semaphore.Weighted
	file       os.FileInfo                  // guarded by door: the file that was opened
	rested     os.FileInfo                  // guarded by door: the file as Rest left it, if it has had no holder since
	receptions map[*vfscore.Tree]*reception // guarded by door

	// Guarded by Registry.mu; ws and replica change under door too.
	ws       *vfscore.Workspace
	replica  *replica.Workspace
	cost     int64 // the descriptors that it has reserved
	leaving  int64 // the same, while it is being closed to make room
	holders  int
	visitors int
	waiters  int // at the door, so the slot must stay in the map
	lastUse  time.Time
	spared   time.Time // until when it is not closed to make room
	lookedAt time.Time // by restLater
}

// New returns a registry with nothing open. The bucket may be nil.
func New(h home.Dir, host Host, bucket *Bucket, log *slog.Logger) *Registry {
	return &Registry{home: h, host: host, bucket: bucket, log: log, room: unlimitedRoom(), life: newLifecycle(h, bucket), slots: map[string]*slot{}}
}

// atDoor runs do with the door of path's slot held.
func (r *Registry) atDoor(ctx context.Context, path string, do func(*slot) error) error {
	r.mu.Lock()
	s := r.slots[path]
	if s == nil {
		s = &slot{path: path, door: semaphore.NewWeighted(1), receptions: map[*vfscore.Tree]*reception{}}
		r.slots[path] = s
	}
	s.waiters++
	r.mu.Unlock()

	err := take(ctx, s.door, 1)
	if err == nil {
		defer s.door.Release(1)
	}
	defer r.leaveDoor(s)
	if err != nil {
		return err
	}
	return r.tellIfComesOrGoes(s, do)
}

// take lets ctx bound only a wait: a lock that is free is taken even when ctx has ended.
func take(ctx context.Context, lock *semaphore.Weighted, weight int64) error {
	if lock.TryAcquire(weight) {
		return nil
	}
	return lock.Acquire(ctx, weight)
}

func (r *Registry) leaveDoor(s *slot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.waiters--
	if s.waiters == 0 && s.ws == nil {
		delete(r.slots, s.path)
	}
	r.offerRoom(s)
}

func (r *Registry) addHolders(s *slot, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.holders += n
	s.lastUse = time.Now()
	r.offerRoom(s)
}

func (r *Registry) isHeld(s *slot) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return s.holders > 0
}

func (r *Registry) isInUse(path string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.slots[path]
	return s != nil && s.holders+s.visitors > 0
}

// paths lists the open workspaces, in order.
func (r *Registry) paths() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var paths []string
	for path, s := range r.slots {
		if s.ws != nil {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// peek returns the workspace at path if it is open, without keeping it so.
func (r *Registry) peek(path string) *vfscore.Workspace {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.slots[path]; s != nil {
		return s.ws
	}
	return nil
}

// replicaAt is peek for a workspace that is replicated.
func (r *Registry) replicaAt(path string) *replica.Workspace {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.slots[path]; s != nil {
		return s.replica
	}
	return nil
}
