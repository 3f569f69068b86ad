package workspaces

import (
	"context"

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

// Delete removes a workspace, a branch or a snapshot. It waits for all that is starting on the
// workspace, holds off more, and then asks each occupant in turn.
func (r *Registry) Delete(ctx context.Context, ref api.Ref, occupants ...Occupant) error {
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
	if err := r.Remove(ctx, path); err != nil {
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

// Remove deletes a workspace that is not held, without asking any occupant.
func (r *Registry) Remove(ctx context.Context, path string) error {
	return r.atDoor(ctx, path, func(s *slot) error {
		if r.isHeld(s) {
			return api.Errorf(api.CodeBusy, "%s is in use by another command or a detached mount: wait for that, and try again", path)
		}
		if err := r.close(ctx, s); s.ws != nil {
			return err
		}
		if name := r.replicaName(path); name != "" {
			return r.bucket.store.Delete(context.WithoutCancel(ctx), name, path)
		}
		if err := replica.RefuseCopy(path); err != nil {
			return err
		}
		return vfscore.Remove(path)
	})
}
