package workspaces

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/vfscore"
)

// trashed is a deleted workspace. It is a file NAME@ID@NOTE.db in the home's trash, or else in the bucket's.
// All that is known of it is in that name, so that one rename deletes it and one brings it back.
type trashed struct {
	api.DeletedWorkspace
	file   string
	stored replica.Trashed
}

const noteLayout = "%d-%d-%t"

func (r *Registry) trashNote(name string, keep api.Lifetime) string {
	return fmt.Sprintf(noteLayout, time.Now().UnixMilli(), keep.End().UnixMilli(), r.home.ProjectOf(name).Name != "")
}

func parseNote(name, id, note string) (w api.DeletedWorkspace, ok bool) {
	var deleted, until int64
	_, err := fmt.Sscanf(note, noteLayout, &deleted, &until, &w.Project)
	w.Name, w.ID, w.Deleted, w.KeptUntil = name, id, time.UnixMilli(deleted).UTC(), time.UnixMilli(until).UTC()
	return w, err == nil
}

// toTrash deletes a closed workspace of the home. Unless term is 0, no daemon may have opened it since that term.
// The caller is at the door.
func (r *Registry) toTrash(ctx context.Context, s *slot, keep api.Lifetime, term uint32) error {
	name := r.home.NameOf(s.path)
	note := r.trashNote(name, keep)
	defer r.life.schedule.scanBy(keep.End().Add(time.Millisecond))
	_, missing := os.Stat(s.path)
	isCopy := replica.RefuseCopy(s.path)
	switch {
	case r.bucket == nil && isCopy != nil:
		return isCopy
	case r.bucket != nil && (missing != nil || isCopy != nil):
		return r.life.bucketTrash.Put(context.WithoutCancel(ctx), name, s.path, note, term)
	case missing != nil:
		return missing
	case r.bucket != nil:
		if err := r.bucket.store.Unclaimed(ctx, name, s.path); err != nil {
			return err
		}
	}
	if fingerprintOf(s.path).Size == 0 {
		return vfscore.Remove(s.path)
	}
	err := orNoSpace(os.MkdirAll(r.home.Trash(), 0o700))
	if err == nil {
		err = vfscore.Move(s.path, filepath.Join(r.home.Trash(), name+"@"+strings.ToLower(rand.Text()[:20])+"@"+note+api.Extension))
	}
	if errors.Is(err, vfscore.ErrNoSpace) {
		return fmt.Errorf("%w; 'durafs delete --purge' needs none, and deletes it for good", err)
	}
	return err
}

// inTrash lists the deleted workspaces that wanted agrees to, the newest first.
func (r *Registry) inTrash(ctx context.Context, wanted func(api.DeletedWorkspace) bool) (list []trashed, err error) {
	list = r.inHomeTrash(wanted)
	if r.bucket != nil {
		var stored []replica.Trashed
		stored, err = r.life.bucketTrash.List(ctx, func(t replica.Trashed) bool {
			w, ok := parseNote(t.Name, t.ID, t.Note)
			return ok && wanted(w)
		})
		for _, t := range stored {
			w, _ := parseNote(t.Name, t.ID, t.Note)
			w.InBucket = true
			list = append(list, trashed{DeletedWorkspace: w, stored: t})
		}
	}
	slices.SortFunc(list, func(a, b trashed) int { return cmp.Or(b.Deleted.Compare(a.Deleted), cmp.Compare(a.ID, b.ID)) })
	return list, err
}

func (r *Registry) inHomeTrash(wanted func(api.DeletedWorkspace) bool) (list []trashed) {
	entries, _ := os.ReadDir(r.home.Trash()) // a user may have emptied it by removing it
	for _, e := range entries {
		stem, isWorkspace := strings.CutSuffix(e.Name(), api.Extension)
		parts := strings.Split(stem, "@")
		if !isWorkspace || len(parts) != 3 {
			continue
		}
		if w, ok := parseNote(parts[0], parts[1], parts[2]); ok && wanted(w) {
			file := filepath.Join(r.home.Trash(), e.Name())
			w.FileBytes = fingerprintOf(file).Size + fingerprintOf(file+"-wal").Size
			list = append(list, trashed{DeletedWorkspace: w, file: file})
		}
	}
	return list
}

// Trash implements server.Lifecycles.
func (r *Registry) Trash(ctx context.Context, name string) (list []api.DeletedWorkspace, err error) {
	found, err := r.inTrash(ctx, func(w api.DeletedWorkspace) bool { return name == "" || w.Name == name })
	for _, t := range found {
		list = append(list, t.DeletedWorkspace)
	}
	return list, err
}

// withTrashed has one caller at a time use a deleted workspace, if it is still there.
func (r *Registry) withTrashed(ctx context.Context, w api.DeletedWorkspace, use func(trashed) error) error {
	release, err := r.life.turns.take(ctx, "trash "+w.ID, alone)
	if err != nil {
		return err
	}
	defer release()
	found, err := r.inTrash(ctx, func(other api.DeletedWorkspace) bool { return other.ID == w.ID && other.Name == w.Name })
	if len(found) == 0 {
		return cmp.Or(err, api.Missing(api.MissingDeleted, "workspace %s has just been brought back or purged", w.Name))
	}
	return use(found[0])
}

// PurgeDeleted implements server.Lifecycles.
func (r *Registry) PurgeDeleted(ctx context.Context, w api.DeletedWorkspace) error {
	return r.withTrashed(ctx, w, func(t trashed) error { return r.purgeTrashed(ctx, t) })
}

func (r *Registry) purgeTrashed(ctx context.Context, t trashed) error {
	if t.InBucket {
		return r.life.bucketTrash.Purge(context.WithoutCancel(ctx), t.stored)
	}
	// The file goes first: without its log, it would come back as less than it was.
	err := os.Remove(t.file)
	for _, suffix := range []string{"-wal", "-shm", "-lock"} {
		_ = os.Remove(t.file + suffix) // only a crash leaves one
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Undelete implements server.Lifecycles.
func (r *Registry) Undelete(ctx context.Context, w api.DeletedWorkspace, as string) error {
	if w.Project && as == w.Name {
		return api.Errorf(api.CodeInvalid, "%s was a folder's workspace, and can come back only as an ordinary one: give it another name with --as", as)
	}
	return r.withTrashed(ctx, w, func(t trashed) error {
		path, err := r.placeFor(ctx, api.Ref{Name: as})
		if api.CodeOf(err) == api.CodeExists {
			return api.Errorf(api.CodeExists, "there is a workspace named %s now: bring the deleted one back under another name, with --as", as)
		} else if err != nil {
			return err
		}
		if t.InBucket {
			return r.undeleteFromBucket(ctx, t, path)
		}
		return r.install(ctx, t.file, path, r.revive(t.file, hasEnded))
	})
}

// undeleteFromBucket leaves the workspace in the trash until the bucket has all of it under its new name.
func (r *Registry) undeleteFromBucket(ctx context.Context, t trashed, path string) error {
	staged, discard, err := r.stage()
	if err != nil {
		return err
	}
	defer discard()
	if err := r.life.bucketTrash.Restore(ctx, t.stored, staged); err != nil {
		return fmt.Errorf("cannot bring back workspace %s: %w", t.Name, orNoSpace(err))
	}
	if err := r.install(ctx, staged, path, r.revive(staged, hasEnded)); err != nil {
		return err
	}
	hold, err := r.acquire(ctx, path, false)
	if err == nil {
		defer hold.Release()
		err = hold.Replica.Flush(ctx)
	}
	if err != nil {
		return fmt.Errorf("the workspace is back on this machine, and also still in the trash: %w", err)
	}
	if err := r.purgeTrashed(ctx, t); err != nil {
		r.log.Warn("a workspace that is back is also still in the trash", "workspace", t.Name, "error", err)
	}
	return nil
}

func hasEnded(expires time.Time) bool { return expires.Before(time.Now()) }

// revive clears a time to live that is void, and returns the properties. A file that takes no change comes back all the same.
func (r *Registry) revive(file string, isVoid func(expires time.Time) bool) (p api.Properties) {
	_ = r.amend(file, vfscore.Options{KeepFormat: true, KeepUnnamed: true}, func(ws *vfscore.Workspace) (err error) {
		if p = propertiesOf(ws); !p.Expires.IsZero() && isVoid(p.Expires) {
			err = saveProperties(ws, api.Properties{Labels: p.Labels})
		}
		p = propertiesOf(ws)
		return err
	})
	return p
}
