package projects

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/places"
	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/vfscore"
)

// The largest folder that becomes a project.
const (
	maxPaths = 500_000
	maxBytes = 20 << 30
)

// Adopt makes a folder a project, unless it is one. Its workspace is yet to be made.
func (ps *Projects) Adopt(folder string) (home.Project, error) {
	p := ps.home.ProjectAt(folder)
	if resolved, err := filepath.EvalSymlinks(folder); err != nil || resolved != folder || !filepath.IsAbs(folder) {
		return p, api.Errorf(api.CodeInvalid, "%s is not the real path of a folder", folder)
	}
	if places.Within(string(ps.home), folder) || places.Within(folder, string(ps.home)) {
		return p, api.Errorf(api.CodeInvalid, "%s and durafs's home, %s, lie in one another: set %s to a folder elsewhere", folder, ps.home, home.Variable)
	}
	if ps.home.ProjectOf(p.Name) == p {
		return p, nil
	}
	if _, err := os.Lstat(ps.home.File(p.Name)); err == nil {
		return p, api.Errorf(api.CodeExists, "the workspace %s has the name that this folder's needs: back it up, and delete it", p.Name)
	}
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return p, err
	}
	if err := os.Symlink(folder, p.Link()); !errors.Is(err, fs.ErrExist) {
		return p, err
	}
	return p, nil
}

// Forget removes all that is kept for a project beside its workspace, once that is deleted.
func (ps *Projects) Forget(p home.Project) error { return places.RemoveAll(p.State) }

// meterFirstCopy refuses a folder that is too large, and returns what reports the progress of its copy. After the first, it returns nil.
func (t *turn) meterFirstCopy(ctx context.Context) (read func(bytes int), err error) {
	if !t.folder.Index().IsEmpty() {
		return nil, nil
	}
	event := api.ProjectEvent{Type: api.ProjectCopying}
	if event.TotalBytes, err = measure(ctx, t.Folder, t.unseen, maxPaths, maxBytes); err != nil {
		return nil, err
	}
	t.tell(event)
	last := time.Now()
	return func(bytes int) {
		if event.DoneBytes += int64(bytes); time.Since(last) > 100*time.Millisecond {
			last = time.Now()
			t.tell(event)
		}
	}, nil
}

// measure returns the size of a folder's files, and stops as soon as it is past a limit.
func measure(ctx context.Context, folder string, unseen *gitignore.Rules, mostPaths, mostBytes int64) (bytes int64, err error) {
	paths := int64(0)
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == folder {
			return ctx.Err() // the scan says what cannot be read
		}
		kind, skip := vfscore.KindFile, error(nil)
		if entry.IsDir() {
			kind, skip = vfscore.KindDir, fs.SkipDir
		}
		if unseen.Skips(path[len(folder)+1:], kind) {
			return skip
		}
		if info, err := entry.Info(); err == nil && entry.Type().IsRegular() {
			bytes += info.Size()
		}
		if paths++; paths > mostPaths || bytes > mostBytes {
			return api.Errorf(api.CodeInvalid, "%s has more than %s paths or %s: list what a run does not need in its %s, or run in a smaller repository",
				folder, humanize.Comma(mostPaths), humanize.IBytes(uint64(mostBytes)), gitignore.File)
		}
		return ctx.Err()
	})
	return bytes, err
}
