package workspaces

import (
	"cmp"
	"context"
	"math"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/server"
)

const (
	// maxUnused bounds the memory of the workspaces that are kept open without a user.
	maxUnused = 256
	// usualPatience is how long a caller waits for room.
	usualPatience = 10 * time.Second
	// sparedFor is how long a workspace that would not close is passed over.
	sparedFor = time.Second
)

// Room says what a registry may use.
type Room struct {
	// Descriptors is for open workspaces, and for what their holders need beside them.
	Descriptors int64
	// Keep leaves the home's workspaces open until their room is needed.
	Keep bool
	// Patience, unless it is 0, is how long a caller waits for room.
	Patience time.Duration
}

// room hands out descriptors, first come, first served.
type room struct {
	Room
	free *semaphore.Weighted
	// wanted, which Registry.mu guards, counts those that are taken and those that are waited for.
	wanted int64
}

func newRoom(of Room) *room { return &room{Room: of, free: semaphore.NewWeighted(of.Descriptors)} }

func unlimitedRoom() *room { return newRoom(Room{Descriptors: math.MaxInt32}) }

// Limit is for a registry that has not been used yet.
func (r *Registry) Limit(to Room) { r.room = newRoom(to) }

// costOf returns the descriptors that the workspace at path holds while it is open.
func (r *Registry) costOf(path string) int64 {
	cost := int64(9) // its file, log and index, two locks, and the file again for each of four readers
	if r.replicaName(path) != "" {
		cost += 2 // connections to the bucket
	}
	return cost
}

// reserve takes descriptors, and has unused workspaces closed for them.
func (r *Registry) reserve(ctx context.Context, count int64) error {
	if count == 0 {
		return nil
	}
	r.want(count)
	waiting, cancel := context.WithTimeout(ctx, cmp.Or(r.room.Patience, usualPatience))
	defer cancel()
	if take(waiting, r.room.free, count) == nil {
		return nil
	}
	r.want(-count)
	if err := ctx.Err(); err != nil {
		return err
	}
	return server.NoRoom{}
}

func (r *Registry) unreserve(count int64) {
	if count > 0 {
		r.room.free.Release(count)
		r.want(-count)
	}
}

func (r *Registry) want(count int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.room.wanted += count
	r.makeRoom()
}

// isCrowded leaves some room free, so that the next open need not wait for a close. The caller holds mu.
func (r *Registry) isCrowded() bool {
	return r.room.wanted-r.leaving > r.room.Descriptors-r.room.Descriptors/16
}

// makeRoom starts to close the least used workspaces, while there are too many. The caller holds mu.
func (r *Registry) makeRoom() {
	for !r.refusing && (r.isCrowded() || len(r.slots) > maxUnused) {
		s, unused := r.leastUsed()
		if s == nil || !r.isCrowded() && unused <= maxUnused {
			return
		}
		s.leaving = s.cost
		r.leaving += s.leaving
		go r.evict(s)
	}
}

// offerRoom follows the end of a use, which someone may be waiting for. The caller holds mu.
func (r *Registry) offerRoom(s *slot) {
	if s.isUnused() && r.isCrowded() {
		r.makeRoom()
	}
}

// isUnused is for a caller who holds Registry.mu.
func (s *slot) isUnused() bool { return s.ws != nil && s.holders+s.visitors+s.waiters == 0 }

// leastUsed also counts those that could be closed. The caller holds mu.
func (r *Registry) leastUsed() (least *slot, unused int) {
	now := time.Now()
	for _, s := range r.slots {
		if !s.isUnused() || s.leaving > 0 || now.Before(s.spared) {
			continue
		}
		if unused++; least == nil || s.lastUse.Before(least.lastUse) {
			least = s
		}
	}
	return least, unused
}

func (r *Registry) evict(s *slot) {
	// One whose commits fail is retrying by itself, and has logged why.
	if ws := r.peek(s.path); ws != nil && ws.Failure() == nil {
		if err := r.CloseIfUnused(context.Background(), s.path, 0); err != nil {
			r.log.Error("cannot close a workspace to make room", "error", err)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.leaving > 0 && s.holders == 0 {
		s.spared = time.Now().Add(sparedFor)
	}
	r.stopLeaving(s)
	r.makeRoom()
}

// stopLeaving is for a caller who holds mu.
func (r *Registry) stopLeaving(s *slot) {
	r.leaving -= s.leaving
	s.leaving = 0
}

// Costly is a registry for holders that need descriptors of their own, such as runs and mounts.
type Costly struct {
	*Registry
	// Descriptors is what each hold sets aside until it is released.
	Descriptors int64
}

// Open is the registry's.
func (c Costly) Open(ctx context.Context, ref api.Ref, create bool) (Hold, error) {
	return c.open(ctx, ref, create, c.Descriptors)
}
