package workspaces

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/vfscore"
)

// Hold keeps a workspace open until it is released, which may be done more than once.
type Hold = server.Hold

// Key is the one way in which mounts, NFS exports and mirrors name a tree: its
// workspace's real path, and then its selector.
func Key(path string, tree vfscore.Ref) rawtext.String {
	return rawtext.String(path + api.ShortSelector(tree))
}

// RefOf undoes Key.
func RefOf(key rawtext.String) (ref api.Ref) {
	ref.Path, ref.Tree = api.SplitRef(string(key))
	return ref
}

// FileOf returns the real path of a workspace's file, which need not exist.
func (r *Registry) FileOf(ref api.Ref) (string, error) {
	return r.host.Outside(cmp.Or(ref.Path, r.home.File(ref.Name)))
}

// Open opens a workspace, or shares the open one. With create, it makes one that is missing.
func (r *Registry) Open(ctx context.Context, ref api.Ref, create bool) (Hold, error) {
	return r.open(ctx, ref, create, 0)
}

// open also sets some extra descriptors aside, for as long as the hold lasts.
func (r *Registry) open(ctx context.Context, ref api.Ref, create bool, extra int64) (Hold, error) {
	path, err := r.FileOf(ref)
	if err != nil {
		return Hold{}, err
	}
	// A new workspace would have no other tree.
	create = create && api.ShortSelector(ref.Tree) == ""
	hold, err := r.acquireWith(ctx, path, create, extra)
	if errors.Is(err, fs.ErrNotExist) && create {
		return Hold{}, api.Errorf(api.CodeNoWorkspace, "cannot create %s: make the folder %s first", path, filepath.Dir(path))
	}
	if err != nil {
		return Hold{}, nameMissing(ref, err)
	}
	tree, err := hold.Workspace.Tree(ref.Tree)
	if err != nil {
		defer hold.Abandon()
		if errors.Is(err, fs.ErrNotExist) {
			err = api.Missing(api.MissingOf(err), "%v in %s: %s", err, ref.Name+ref.Path, wayToTree(hold.Workspace, ref.Tree))
		}
		return Hold{}, err
	}
	if hold.Folder = r.home.ProjectOf(r.home.NameOf(path)).Folder; hold.Folder != "" && api.ShortSelector(ref.Tree) == "" {
		tree = tree.Sealed() // what is written there would reach the folder unreviewed
	}
	hold.Ref, hold.Tree, hold.View = ref, tree, billyfs.New(tree, billyfs.Options{})
	return hold, nil
}

// wayToTree says what to do about a tree that is missing.
func wayToTree(ws *vfscore.Workspace, tree vfscore.Ref) string {
	deleted, _ := ws.Deleted() // without it, there is only less to say
	if tree.Snapshot == "" && slices.ContainsFunc(deleted, func(b vfscore.DeletedBranch) bool { return b.Name == tree.Branch }) {
		return "it was deleted, and 'durafs undelete' brings it back"
	}
	return "'durafs log' shows what there is"
}

// Reopen is Open, but allows for a daemon that died, and has not let go of all its files yet.
func (r *Registry) Reopen(ctx context.Context, ref api.Ref, create bool) (Hold, error) {
	hold, err := r.Open(ctx, ref, create)
	for deadline := time.Now().Add(time.Second); errors.Is(err, vfscore.ErrLocked) && time.Now().Before(deadline); {
		time.Sleep(pollEvery)
		hold, err = r.Open(ctx, ref, create)
	}
	return hold, err
}

func nameMissing(ref api.Ref, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return api.Errorf(api.CodeNoWorkspace, "workspace %s does not exist: 'durafs list' shows those that do", ref.Name+ref.Path)
	}
	return err
}

// acquire returns a hold that has no tree yet.
func (r *Registry) acquire(ctx context.Context, path string, create bool) (Hold, error) {
	return r.acquireWith(ctx, path, create, 0)
}

// acquireWith reserves for a closed workspace and for the extra descriptors in one step,
// or callers who each had a part could keep each other waiting.
func (r *Registry) acquireWith(ctx context.Context, path string, create bool, extra int64) (hold Hold, err error) {
	unreserved := extra
	err = r.atDoor(ctx, path, func(s *slot) error {
		if err := r.Refusal(); err != nil {
			return err
		}
		if err := r.closeIfUnfit(ctx, s); err != nil {
			return err
		}
		if s.ws == nil {
			if err := r.openInRoom(ctx, s, create, extra); err != nil {
				return err
			}
			unreserved = 0
		}
		hold = r.holdOn(ctx, s)
		return nil
	})
	if err != nil || extra == 0 {
		return hold, err
	}
	if err := r.reserve(ctx, unreserved); err != nil {
		hold.Abandon()
		return Hold{}, err
	}
	return r.withExtra(hold, extra), nil
}

// ensureOpen is for a caller at the door.
func (r *Registry) ensureOpen(ctx context.Context, s *slot, create bool) error {
	if err := r.closeIfUnfit(ctx, s); err != nil || s.ws != nil {
		return err
	}
	return r.openInRoom(ctx, s, create, 0)
}

// closeIfUnfit closes a workspace that must not be shared as it is. The caller is at the door.
func (r *Registry) closeIfUnfit(ctx context.Context, s *slot) error {
	if err := r.closeIfLost(ctx, s); err != nil || s.ws == nil || s.isAsLeft() {
		return err
	}
	// Writes to the open file would be lost with it.
	if r.isHeld(s) {
		return api.Errorf(api.CodeBusy, "%s was moved, removed or replaced while in use: copy what you need out of its mounts, and unmount them", s.path)
	}
	return r.close(ctx, s)
}

// openInRoom leaves the extra descriptors reserved, unless it fails. The caller is at the door.
func (r *Registry) openInRoom(ctx context.Context, s *slot, create bool, extra int64) error {
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) && !create && r.replicaName(s.path) == "" {
		return err // which needs no room
	}
	cost := r.costOf(s.path)
	if err := r.reserve(ctx, cost+extra); err != nil {
		return err
	}
	afterOpen := r.beforeOpen(ctx, s)
	err := r.Refusal() // a stop may be waiting at the door by now
	if err == nil {
		err = r.openSlot(ctx, s, create, cost)
	}
	if err != nil {
		r.unreserve(cost + extra)
		return err
	}
	if s.file, err = os.Stat(s.path); err != nil {
		r.unreserve(extra)
		return errors.Join(err, r.closeWith(ctx, s, true))
	}
	afterOpen()
	return nil
}

func (r *Registry) openSlot(ctx context.Context, s *slot, create bool, cost int64) error {
	log := r.log.With("workspace", s.path)
	ws, replicated, err := r.openFile(ctx, s.path, vfscore.Options{Create: create, Memory: &r.memory, ReadObject: r.ReadObject, Logger: log, Upgrading: func(done, total int64) {
		if s.upgrade.Swap(&api.Upgrade{DoneBytes: done, TotalBytes: total}) == nil {
			log.Info("upgrading", "bytes", total)
		}
	}})
	if s.upgrade.Store(nil); err != nil {
		return err
	}
	if why := ws.Outdated(); why != nil {
		log.Warn("not upgraded", "error", why)
	}
	s.rested = nil
	s.provisional.Store(ws.Created())
	r.mu.Lock()
	defer r.mu.Unlock()
	s.ws, s.replica, s.cost = ws, replicated, cost
	return nil
}

// openFile opens a workspace, with its lease if it is replicated.
func (r *Registry) openFile(ctx context.Context, path string, opts vfscore.Options) (*vfscore.Workspace, *replica.Workspace, error) {
	opts.Notify = r.EventsOf(path).Notify
	if name := r.replicaName(path); name != "" {
		w, err := r.bucket.store.Open(context.WithoutCancel(ctx), name, path, opts)
		if err != nil {
			return nil, nil, err
		}
		return w.Workspace, w, nil
	}
	if err := replica.RefuseCopy(path); err != nil {
		return nil, nil, err
	}
	ws, err := vfscore.Open(path, opts)
	return ws, nil, err
}
