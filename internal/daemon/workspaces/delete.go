package workspaces

import (
	"context"
	"errors"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/vfscore"
)

// Doomed is what a delete is about to remove: a tree, or for the zero Tree a whole workspace.
type Doomed struct {
	// Ref is as it was asked for, and Path is the real path of its workspace.
	Ref  api.Ref
	Path string
	// Alias is the other key of a snapshot that can be named with its branch or without.
	Alias rawtext.String
}

// Includes says whether the tree with a key would go.
func (d Doomed) Includes(key rawtext.String) bool {
	return key == Key(d.Path, d.Ref.Tree) || d.Alias != "" && key == d.Alias || d.isWorkspace() && RefOf(key).Path == d.Path
}

func (d Doomed) isWorkspace() bool { return d.Ref.Tree == vfscore.Ref{} }

// Occupant has things that last on trees: runs, mounts or mirrors.
type Occupant interface {
	// Vacate ends those that can go unasked, and fails if any other is on what is doomed.
	Vacate(ctx context.Context, doomed Doomed) error
}

// Delete removes a workspace for good, or a branch or a snapshot.
func (r *Registry) Delete(ctx context.Context, ref api.Ref, occupants ...Occupant) error {
	return r.Discard(ctx, ref, 0, occupants...)
}

// Discard is Delete, but keeps a workspace of the home in the trash for some time.
func (r *Registry) Discard(ctx context.Context, ref api.Ref, keep api.Lifetime, occupants ...Occupant) error {
	return r.deleteWith(ctx, ref, occupants, func(s *slot) error {
		if keep == 0 || r.home.NameOf(s.path) == "" {
			r.giveUpChanges(ctx, s)
			return r.remove(ctx, s)
		}
		// What a crash has left unsent belongs in the trash too. If that copy cannot be opened, it is set aside.
		if r.bucket != nil && r.bucket.store.LeftOpen(s.path) {
			_ = r.ensureOpen(ctx, s, false)
		}
		if err := r.closeUnheld(ctx, s); err != nil {
			return err
		}
		return r.toTrash(ctx, s, keep, 0)
	})
}

// deleteWith waits for all that is starting on the workspace, holds off more, and then asks each
// occupant in turn. For a whole workspace, it then calls remove at the door.
func (r *Registry) deleteWith(ctx context.Context, ref api.Ref, occupants []Occupant, remove func(*slot) error) error {
	path, err := r.FileOf(ref)
	if err != nil {
		return err
	}
	release, err := r.gates.take(ctx, path, alone)
	if err != nil {
		return err
	}
	defer release()
	doomed := Doomed{Ref: ref, Path: path, Alias: r.aliasOf(ctx, ref)}
	for _, occupant := range occupants {
		if err := occupant.Vacate(ctx, doomed); err != nil {
			return err
		}
	}
	if !doomed.isWorkspace() {
		return r.removeTree(ctx, ref)
	}
	err = r.atDoor(ctx, path, func(s *slot) error {
		onlyInBucket := s.identity() == nil
		if err := remove(s); err != nil {
			return err
		}
		if onlyInBucket { // so the door sees no file go
			r.EventsOf(path).Deleted()
		}
		r.forget(ctx, path)
		return nil
	})
	if err != nil {
		return nameMissing(ref, err)
	}
	r.log.Info("deleted", "workspace", path)
	return nil
}

// aliasOf leaves it to the delete to report what cannot be opened.
func (r *Registry) aliasOf(ctx context.Context, ref api.Ref) rawtext.String {
	if ref.Tree.Snapshot == "" {
		return ""
	}
	hold, err := r.Open(ctx, ref, false)
	if err != nil {
		return ""
	}
	defer hold.Release()
	short, _ := hold.Workspace.Resolve(ref.Tree)
	if short != ref.Tree {
		return Key(hold.Workspace.Path(), short)
	}
	long := short
	long.Branch, _ = hold.Workspace.Origin(short)
	if same, _ := hold.Workspace.Resolve(long); same != short {
		return ""
	}
	return Key(hold.Workspace.Path(), long)
}

func (r *Registry) removeTree(ctx context.Context, ref api.Ref) error {
	hold, err := r.Open(ctx, ref, false)
	if err != nil {
		return err
	}
	defer hold.Release()
	return r.atDoor(ctx, hold.Workspace.Path(), func(s *slot) error {
		s.dismiss(hold.Tree)
		return hold.Workspace.Discard(ref.Tree)
	})
}

// Remove deletes a workspace that is not held, for good and without asking any occupant.
func (r *Registry) Remove(ctx context.Context, path string) error {
	return r.atDoor(ctx, path, func(s *slot) error { return r.remove(ctx, s) })
}

func (r *Registry) remove(ctx context.Context, s *slot) error {
	if err := r.closeUnheld(ctx, s); err != nil {
		return err
	}
	if name := r.replicaName(s.path); name != "" {
		return r.bucket.store.Delete(context.WithoutCancel(ctx), name, s.path)
	}
	if err := replica.RefuseCopy(s.path); err != nil {
		return err
	}
	return vfscore.Remove(s.path)
}

func (r *Registry) closeUnheld(ctx context.Context, s *slot) error {
	if r.isHeld(s) {
		return api.Errorf(api.CodeBusy, "%s is in use by another command or a detached mount: wait for that, and try again", s.path)
	}
	if err := r.close(ctx, s); s.ws != nil {
		return err
	}
	return nil
}

// giveUpChanges lets a workspace close whose last changes a full disk refuses, since it is to go for good.
func (r *Registry) giveUpChanges(ctx context.Context, s *slot) {
	if s.ws != nil && s.replica == nil && errors.Is(r.closeUnheld(ctx, s), vfscore.ErrNoSpace) {
		s.ws.Abandon()
	}
}

// forget removes what is kept about a workspace that has gone. The caller is at the door.
func (r *Registry) forget(ctx context.Context, path string) {
	r.life.images.drop(imagePrefix(path))
	name := r.home.NameOf(path)
	if name == "" {
		return
	}
	r.life.catalog.drop(name)
	r.life.schedule.set(name, time.Time{})
	if r.bucket == nil {
		return
	}
	if err := r.postCard(context.WithoutCancel(ctx), name, nil, true); err != nil {
		r.log.Warn("cannot remove a deleted workspace's labels from the bucket", "workspace", name, "error", err)
	}
}
