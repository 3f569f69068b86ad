package server

import (
	"cmp"
	"context"
	"slices"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/transfer"
)

// Lifecycles makes whole workspaces, labels them, and has those that are deleted.
type Lifecycles interface {
	// Create makes all of a workspace or nothing, and fails with CodeExists if the name is taken.
	Create(ctx context.Context, ref api.Ref, spec api.Creation, content Content) error
	// Replicates says whether the workspaces that have names go to a bucket.
	Replicates() bool
	// ChangeProperties returns them once they are on disk, and in the bucket if there is one.
	ChangeProperties(ctx context.Context, hold Hold, change func(*api.Properties) error) (api.Properties, error)
	// Purge deletes a workspace without keeping it in the trash.
	Purge(ctx context.Context, ref api.Ref) error
	// Trash lists the deleted workspaces, the newest first: all, or those that had a name.
	Trash(ctx context.Context, name string) ([]api.DeletedWorkspace, error)
	// Undelete and PurgeDeleted take what Trash has listed.
	Undelete(ctx context.Context, w api.DeletedWorkspace, as string) error
	PurgeDeleted(ctx context.Context, w api.DeletedWorkspace) error
}

// Content has the files of a new workspace: a Template, an Archive, or none.
type Content struct {
	Template *Hold
	Archive  transfer.Source
	// Umask is for the folders that an archive implies.
	Umask uint32
}

// scopedLifecycles acts only on the workspaces that a token may create.
type scopedLifecycles struct{ *scope }

func (s scopedLifecycles) manage(ref api.Ref) error {
	return cmp.Or(s.allow(ref), s.token.MayCreate(ref))
}

func (s scopedLifecycles) Replicates() bool { return s.all.lifecycles.Replicates() }

func (s scopedLifecycles) Create(ctx context.Context, ref api.Ref, spec api.Creation, content Content) error {
	if err := s.manage(ref); err != nil {
		return err
	}
	return s.all.lifecycles.Create(ctx, ref, spec, content)
}

func (s scopedLifecycles) ChangeProperties(ctx context.Context, hold Hold, change func(*api.Properties) error) (api.Properties, error) {
	if err := s.manage(hold.Ref); err != nil {
		return api.Properties{}, err
	}
	return s.all.lifecycles.ChangeProperties(ctx, hold, change)
}

func (s scopedLifecycles) Purge(ctx context.Context, ref api.Ref) error {
	if err := s.manage(ref); err != nil {
		return err
	}
	return withoutUsers(ref, s.all.lifecycles.Purge(ctx, ref))
}

// withoutUsers keeps from a token where a workspace is mounted.
func withoutUsers(ref api.Ref, err error) error {
	if codeOf(err) == api.CodeBusy {
		return api.Errorf(api.CodeBusy, "%s is in use on the server: 'durafs status' there shows by what", ref)
	}
	return err
}

func (s scopedLifecycles) sees(w api.DeletedWorkspace) bool {
	return s.token.MaySeeDeleted(w.Deleted) && !w.Project && s.token.MayOpenWhole(api.Ref{Name: w.Name}) == nil
}

func (s scopedLifecycles) Trash(ctx context.Context, name string) ([]api.DeletedWorkspace, error) {
	if name != "" {
		if err := s.manage(api.Ref{Name: name}); err != nil {
			return nil, err
		}
	}
	list, err := s.all.lifecycles.Trash(ctx, name)
	return slices.DeleteFunc(list, func(w api.DeletedWorkspace) bool { return !s.sees(w) }), err
}

func (s scopedLifecycles) Undelete(ctx context.Context, w api.DeletedWorkspace, as string) error {
	if err := cmp.Or(s.manage(api.Ref{Name: w.Name}), s.manage(api.Ref{Name: as})); err != nil {
		return err
	}
	return s.all.lifecycles.Undelete(ctx, w, as)
}

func (s scopedLifecycles) PurgeDeleted(ctx context.Context, w api.DeletedWorkspace) error {
	if err := s.manage(api.Ref{Name: w.Name}); err != nil {
		return err
	}
	return s.all.lifecycles.PurgeDeleted(ctx, w)
}
