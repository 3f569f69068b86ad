package workspaces

import (
	"context"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/sync"
	"github.com/durafs/durafs/vfscore"
)

// Visit is a tree, as a visitor sees it.
type Visit = server.Visit

// reception is where the visitors of one tree meet it.
type reception struct {
	authority *sync.Authority
	closed    context.Context
	dismiss   context.CancelFunc
	visitors  int // guarded by Registry.mu
}

// Visit keeps a workspace open while use runs, but gives way to a delete or a stop, which end use's context.
func (r *Registry) Visit(ctx context.Context, ref api.Ref, use func(context.Context, Visit) error) error {
	hold, err := r.Open(ctx, ref, false)
	if err != nil {
		return err
	}
	at, leave, err := r.receive(ctx, hold)
	hold.Release()
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(at.closed, cancel)()
	err = use(ctx, Visit{Workspace: hold.Workspace, Tree: hold.Tree, Authority: at.authority})
	if err != nil && at.closed.Err() != nil {
		return errDismissed()
	}
	return err
}

func errDismissed() error {
	return api.Errorf(api.CodeStopping, "the workspace is being closed or deleted: try again")
}

// receive counts a holder as a visitor too, until leave is called.
func (r *Registry) receive(ctx context.Context, hold Hold) (at *reception, leave func(), err error) {
	err = r.atDoor(ctx, hold.Workspace.Path(), func(s *slot) error {
		if s.ws != hold.Workspace { // a stop has closed it
			return errDismissed()
		}
		if at = s.receptions[hold.Tree]; at == nil {
			at = &reception{authority: sync.NewAuthority(hold.Tree)}
			at.closed, at.dismiss = context.WithCancel(context.Background())
			s.receptions[hold.Tree] = at
		}
		r.addVisitors(s, at, +1)
		leave = func() { r.addVisitors(s, at, -1) }
		return nil
	})
	return at, leave, err
}

func (r *Registry) addVisitors(s *slot, at *reception, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at.visitors += n
	s.visitors += n
	s.lastUse = time.Now()
	r.offerRoom(s)
}

// isVisited also counts a pull that is between two calls. The caller is at the door.
func (r *Registry) isVisited(s *slot) bool {
	for _, at := range s.receptions {
		r.mu.Lock()
		visitors := at.visitors
		r.mu.Unlock()
		if visitors > 0 || !at.authority.Idle() {
			return true
		}
	}
	return false
}

// dismiss ends the visits to a tree. The caller is at the door.
func (s *slot) dismiss(tree *vfscore.Tree) {
	if at := s.receptions[tree]; at != nil {
		delete(s.receptions, tree)
		at.dismiss()
		at.authority.Close()
	}
}

func (s *slot) dismissAll() {
	for tree := range s.receptions {
		s.dismiss(tree)
	}
}
