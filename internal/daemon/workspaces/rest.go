package workspaces

import (
	"context"
	"os"
	"time"
)

// keeps says whether a workspace stays open without a user. One that is named by its path never does,
// since another program may be waiting for it.
func (r *Registry) keeps(s *slot) bool { return r.room.Keep && r.home.NameOf(s.path) != "" }

// restLater starts to make the file of an unused workspace whole, or to close it if the file has been moved or replaced.
func (r *Registry) restLater(ctx context.Context, s *slot, unusedFor time.Duration) {
	if !r.unheldFor(s, unusedFor) || !r.isDueForALook(s, unusedFor) {
		return
	}
	go func() {
		err := r.atDoor(ctx, s.path, func(s *slot) error {
			switch {
			case s.ws == nil, r.isVisited(s), !r.unheldFor(s, unusedFor):
			case !s.inPlace():
				return r.close(ctx, s)
			case s.rested == nil:
				s.ws.Rest()
				s.rested, _ = os.Stat(s.path) // without it, this is done again
			}
			return nil
		})
		if err != nil {
			r.log.Error("cannot close an idle workspace", "error", err)
		}
	}()
}

func (r *Registry) isDueForALook(s *slot, every time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	due := time.Since(s.lookedAt) >= every
	if due {
		s.lookedAt = time.Now()
	}
	return due
}

// inPlace says whether the open file still has its name. The caller is at the door.
func (s *slot) inPlace() bool {
	now, err := os.Stat(s.path)
	return err == nil && os.SameFile(now, s.file)
}

// isAsLeft also says that nothing has been copied over the file while it rested. The caller is at the door.
func (s *slot) isAsLeft() bool {
	now, err := os.Stat(s.path)
	return err == nil && os.SameFile(now, s.file) &&
		(s.rested == nil || now.Size() == s.rested.Size() && now.ModTime().Equal(s.rested.ModTime()))
}
