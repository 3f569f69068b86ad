package workspaces

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/rawtext"
)

// List returns the workspaces of the home and of the bucket, by name, and then any others that are open.
// As in all summaries from here, their mounts are for the caller to add.
func (r *Registry) List(ctx context.Context) ([]api.Summary, error) {
	entries, err := os.ReadDir(string(r.home))
	if err != nil {
		return nil, err
	}
	list, listed := []api.Summary{}, map[string]bool{}
	for _, entry := range entries {
		if entry.IsDir() || !strings.HasSuffix(entry.Name(), api.Extension) {
			continue
		}
		inHome := filepath.Join(string(r.home), entry.Name())
		if path, err := r.host.Outside(inHome); err == nil {
			summary := r.summarize(path)
			summary.Name = r.home.Shorten(rawtext.String(inHome))
			list = append(list, summary)
			listed[path] = true
		}
	}
	if list, err = r.addReplicated(ctx, list); err != nil {
		return nil, err
	}
	if err := r.addCards(ctx, list); err != nil {
		return nil, err
	}
	slices.SortFunc(list, func(a, b api.Summary) int { return cmp.Compare(a.Name, b.Name) })
	for _, path := range r.paths() {
		if !listed[path] && !r.home.IsStore(path) {
			list = append(list, r.summarize(path))
		}
	}
	return list, nil
}

// ListOpen returns the open workspaces, by path, and then those that are being upgraded to be opened.
func (r *Registry) ListOpen() []api.Summary {
	list := []api.Summary{}
	for _, path := range r.paths() {
		list = append(list, r.summarize(path))
	}
	for path, upgrade := range r.upgrades() {
		summary := r.summarize(path)
		summary.Upgrade = upgrade
		list = append(list, summary)
	}
	return list
}

func (r *Registry) upgrades() map[string]*api.Upgrade {
	r.mu.Lock()
	defer r.mu.Unlock()
	upgrades := map[string]*api.Upgrade{}
	for path, s := range r.slots {
		if upgrade := s.upgrade.Load(); upgrade != nil {
			upgrades[path] = upgrade
		}
	}
	return upgrades
}

func (r *Registry) summarize(path string) api.Summary {
	summary := api.Summary{Name: r.home.Shorten(rawtext.String(path)), Path: rawtext.String(path)}
	summary.Folder = rawtext.String(r.home.ProjectOf(r.home.NameOf(path)).Folder)
	ws := r.peek(path) // first, since the time of its file is right only once it is closed
	for _, part := range []string{path, path + "-wal"} {
		if info, err := os.Stat(part); err == nil && info.Size() > 0 {
			summary.FileBytes += info.Size()
			if info.ModTime().After(summary.Modified) {
				summary.Modified = info.ModTime().UTC()
			}
		}
	}
	summary.Modified = summary.Modified.Truncate(time.Millisecond) // the rest changes with upkeep
	if ws != nil {
		summary.Modified, summary.InUse = ws.Modified().UTC(), r.isInUse(path)
		if err := ws.Failure(); err != nil {
			summary.Failure = err.Error()
		}
		if why := ws.Outdated(); why != nil {
			summary.Outdated = why.Error()
		}
		summary.Properties = propertiesOf(ws)
	} else {
		summary.Properties = r.closedProperties(path)
	}
	if w := r.replicaAt(path); w != nil {
		summary.Replica = server.ReplicationOf(w)
	}
	return summary
}

// Locate implements server.Service.
func (r *Registry) Locate(ref api.Ref) (api.Summary, error) {
	path, err := r.FileOf(ref)
	if err != nil {
		return api.Summary{}, err
	}
	return r.summarize(path), nil
}

// Describe implements server.Service.
func (r *Registry) Describe(ctx context.Context, ref api.Ref) (api.WorkspaceStatus, error) {
	hold, err := r.Open(ctx, ref, false)
	if err != nil {
		return api.WorkspaceStatus{}, err
	}
	defer hold.Release()
	stats, err := hold.Workspace.Stats()
	if err != nil {
		return api.WorkspaceStatus{}, err
	}
	usage, err := hold.Tree.Usage()
	return api.WorkspaceStatus{
		Summary: r.summarize(hold.Workspace.Path()), PID: os.Getpid(), Rev: stats.Rev, Nodes: usage.Nodes,
		LogicalBytes: usage.LogicalBytes, StoredBytes: stats.StoredBytes, Rows: stats.Rows, Quota: server.QuotaOf(hold.Workspace, usage),
	}, err
}

// Backup implements server.Service.
func (r *Registry) Backup(ctx context.Context, ref api.Ref, path string) (api.Backup, error) {
	path, err := r.host.Outside(path)
	if err != nil {
		return api.Backup{}, err
	}
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		return api.Backup{}, api.Missing("folder", "cannot create %s: make the folder %s first", path, filepath.Dir(path))
	}
	hold, err := r.Open(ctx, ref, false)
	if err != nil {
		return api.Backup{}, err
	}
	defer hold.Release()
	if err := hold.Workspace.Backup(ctx, path); err != nil {
		return api.Backup{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return api.Backup{}, err
	}
	return api.Backup{Path: rawtext.String(path), FileBytes: info.Size()}, nil
}
