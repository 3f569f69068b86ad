package workspaces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/transfer"
	"github.com/durafs/durafs/vfscore"
)

// Create implements server.Lifecycles. The workspace is built where nothing looks for one, and then renamed.
func (r *Registry) Create(ctx context.Context, ref api.Ref, spec api.Creation, content server.Content) error {
	path, err := r.placeFor(ctx, ref)
	if err != nil {
		return err
	}
	if spec.TTL != 0 && r.home.NameOf(path) == "" {
		return errNoExpiry(path)
	}
	staged, discard, err := r.stage()
	if err != nil {
		return err
	}
	defer discard()
	p, err := r.build(ctx, staged, spec, content)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return fmt.Errorf("workspace %s was not created: %w", ref, err)
	}
	if err := r.install(ctx, staged, path, p); err != nil {
		return err
	}
	r.log.Info("created", "workspace", path)
	return nil
}

// placeFor returns the real path for a new workspace. It fails if that is taken, before any work is spent.
func (r *Registry) placeFor(ctx context.Context, ref api.Ref) (string, error) {
	path, err := r.FileOf(ref)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		return "", api.Missing("folder", "cannot create %s: make the folder %s first", path, filepath.Dir(path))
	}
	if ref.Name != "" && r.home.NameOf(path) != ref.Name { // it is a symlink
		return "", errTaken(ref.Name)
	}
	return path, r.atDoor(ctx, path, func(s *slot) error { return r.vacant(ctx, s) })
}

func errTaken(name string) error {
	return api.Errorf(api.CodeExists, "workspace %s exists already: choose another name, or delete it first", name)
}

// vacant fails if there is a workspace in a slot, here or in the bucket. The caller is at the door.
func (r *Registry) vacant(ctx context.Context, s *slot) error {
	if err := r.Refusal(); err != nil {
		return err
	}
	taken := errTaken(string(r.home.Shorten(rawtext.String(s.path))))
	if r.closeIfLost(ctx, s) != nil || s.ws != nil {
		return taken
	}
	if name := r.replicaName(s.path); name != "" {
		if err := r.bucket.store.Vacant(ctx, name, s.path); errors.Is(err, fs.ErrExist) {
			return taken
		} else if err != nil {
			return err
		}
	}
	if _, err := os.Lstat(s.path); err == nil {
		return taken
	}
	return replica.ForgetCopy(s.path)
}

// stage returns the path for a workspace that has no name yet. What is still there goes with discard, or with the daemon.
func (r *Registry) stage() (path string, discard func(), err error) {
	var dir string
	if err = os.MkdirAll(r.home.Staging(), 0o700); err == nil {
		dir, err = os.MkdirTemp(r.home.Staging(), "")
	}
	return filepath.Join(dir, "new"+api.Extension), func() { _ = os.RemoveAll(dir) }, orNoSpace(err)
}

func orNoSpace(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("%w: free some, as with 'durafs purge' or 'durafs delete --purge'", vfscore.ErrNoSpace)
	}
	return err
}

func (r *Registry) build(ctx context.Context, staged string, spec api.Creation, content server.Content) (p api.Properties, err error) {
	if content.Template != nil {
		if err := r.copyTemplate(ctx, *content.Template, staged); err != nil || spec.QuotaBytes == 0 && spec.TTL == 0 && len(spec.Labels) == 0 {
			return p, err
		}
	}
	return p, r.amend(staged, vfscore.Options{Create: true}, func(ws *vfscore.Workspace) error {
		if err := limit(ws, spec.QuotaBytes); err != nil {
			return err
		}
		if content.Archive != nil {
			if err := fill(ws, content.Archive, transfer.ImportOptions{KeepOwners: os.Geteuid() == 0, Umask: content.Umask}); err != nil {
				return err
			}
		}
		err := saveProperties(ws, api.Properties{Labels: spec.Labels, Expires: spec.TTL.End()})
		p = propertiesOf(ws)
		return err
	})
}

func (r *Registry) copyTemplate(ctx context.Context, template Hold, staged string) error {
	image, err := r.openImage(ctx, template)
	if err != nil {
		return fmt.Errorf("copy %s: %w", template.Ref, err)
	}
	defer image.Close()
	return vfscore.Clone(image, staged)
}

// limit sets a quota, and fails if the workspace is past it already.
func limit(ws *vfscore.Workspace, quota int64) error {
	if quota == 0 {
		return nil
	}
	if err := ws.SetQuota(quota); err != nil {
		return err
	}
	usage, err := ws.Main().Usage()
	if err == nil && usage.Used > quota {
		return api.Errorf(api.CodeNoSpace, "the template takes %v, which is more than the quota of %v", api.Size(usage.Used), api.Size(quota))
	}
	return err
}

// fill fails unless every entry arrives.
func fill(ws *vfscore.Workspace, src transfer.Source, opts transfer.ImportOptions) error {
	result, err := transfer.ToWorkspace(billyfs.New(ws.Main(), billyfs.Options{}), "/", src, opts)
	for _, problem := range result.Problems {
		if err == nil && !problem.Warning {
			err = api.Errorf(api.CodeInvalid, "%d of the entries failed, and the first is %s: %s", result.Failed, problem.Path, problem.Detail)
		}
	}
	return err
}

// amend changes a workspace that has no slot: one that is staged, or in the trash.
func (r *Registry) amend(path string, opts vfscore.Options, change func(*vfscore.Workspace) error) error {
	opts.Memory, opts.Logger = &r.memory, r.log
	ws, err := vfscore.Open(path, opts)
	if err != nil {
		return err
	}
	changeErr := change(ws)
	if err := ws.Close(); err != nil {
		ws.Abandon() // nobody has been told that those changes are made
		return err
	}
	return changeErr
}

// install gives a closed workspace its place, in one step. If that fails, the file is where it was.
func (r *Registry) install(ctx context.Context, from, path string, p api.Properties) error {
	name := r.home.NameOf(path)
	var replicated *vfscore.Workspace
	err := r.atDoor(ctx, path, func(s *slot) error {
		if err := r.vacant(ctx, s); err != nil {
			return err
		}
		if name == "" {
			return copyOut(from, path)
		}
		r.note(name, from, p, true)
		if err := vfscore.Move(from, path); err != nil || r.bucket == nil {
			return err
		}
		err := r.claim(ctx, s, from)
		replicated = s.ws
		return err
	})
	if err == nil && replicated != nil {
		_ = r.postCard(ctx, name, replicated, false) // the open is trying too, and logs a failure
	}
	return err
}

// copyOut is for a path that may be on another file system.
func copyOut(from, path string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return vfscore.Clone(file, path)
}

// claim takes the lease for a file that has just got its name, which settles a race between daemons. The loser moves its file back.
func (r *Registry) claim(ctx context.Context, s *slot, from string) error {
	err := r.ensureOpen(ctx, s, false)
	if err == nil {
		r.addHolders(s, 0) // it counts as just used
		return nil
	}
	if errors.Is(err, fs.ErrExist) || errors.As(err, new(*replica.OwnedError)) {
		err = errTaken(r.home.NameOf(s.path))
	}
	return errors.Join(err, vfscore.Move(s.path, from), replica.ForgetCopy(s.path))
}
