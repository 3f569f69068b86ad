package workspaces

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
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
	path, err := r.FileOf(ref)
	if err != nil {
		return Hold{}, err
	}
	// A new workspace would have no other tree.
	create = create && api.ShortSelector(ref.Tree) == ""
	hold, err := r.acquire(ctx, path, create)
	if errors.Is(err, fs.ErrNotExist) && create {
		return Hold{}, api.Errorf(api.CodeNoWorkspace, "cannot create %s: make the folder %s first", path, filepath.Dir(path))
	}
	if err != nil {
		return Hold{}, nameMissing(ref, err)
	}
	tree, err := hold.Workspace.Tree(ref.Tree)
	if err != nil {
		defer hold.Release()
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
func (r *Registry) acquire(ctx context.Context, path string, create bool) (hold Hold, err error) {
	err = r.atDoor(ctx, path, func(s *slot) error {
		if err := r.Refusal(); err != nil {
			return err
		}
		if err := r.ensureOpen(ctx, s, create); err != nil {
			return err
		}
		r.addHolders(s, +1)
		hold = Hold{Workspace: s.ws, Replica: s.replica, Release: sync.OnceFunc(func() { r.addHolders(s, -1) })}
		return nil
	})
	return hold, err
}

// ensureOpen is for a caller at the door.
func (r *Registry) ensureOpen(ctx context.Context, s *slot, create bool) error {
	if err := r.closeIfLost(ctx, s); err != nil {
		return err
	}
	if s.ws != nil {
		if now, err := os.Stat(s.path); err == nil && os.SameFile(now, s.file) {
			return nil
		}
		// Writes to the open file would be lost with it.
		if r.isHeld(s) {
			return api.Errorf(api.CodeBusy, "%s was moved, removed or replaced while in use: copy what you need out of its mounts, and unmount them", s.path)
		}
		if err := r.close(ctx, s); err != nil {
			return err
		}
	}
	log, afterOpen := r.log.With("workspace", s.path), r.beforeOpen(ctx, s)
	ws, replicated, err := r.openFile(ctx, s.path, vfscore.Options{Create: create, Memory: &r.memory, Logger: log, Upgrading: func(done, total int64) {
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
	r.mu.Lock()
	s.ws, s.replica = ws, replicated
	r.mu.Unlock()
	if s.file, err = os.Stat(s.path); err != nil {
		return errors.Join(err, r.closeWith(ctx, s, true))
	}
	afterOpen()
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
