// Package projects keeps a project's main branch in step with its folder. The folder is the true copy: main
// follows it, and changes otherwise only by an apply or its undo, which is then written to the folder.
//
//	projects.go  refreshing main, and changing it
//	write.go     writing a change to the folder
//	settings.go  finding the hooks and settings that an apply must not write
//	adopt.go     making a folder a project
//	policy.go    putting what a scan finds into main
package projects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/durable"
	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/hostdir"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/review"
	"github.com/durafs/durafs/vfscore"
)

// Projects are a home's.
type Projects struct {
	home       home.Dir
	workspaces *workspaces.Registry
	log        *slog.Logger
	turns      sync.Map // a *semaphore.Weighted for each name, held while its main branch and its folder may differ
}

// New returns those of a home.
func New(h home.Dir, registry *workspaces.Registry, log *slog.Logger) *Projects {
	return &Projects{home: h, workspaces: registry, log: log}
}

// Restore finishes the writes that a daemon was killed in, and returns a warning for each that fails.
func (ps *Projects) Restore(ctx context.Context) (warnings []string) {
	entries, _ := os.ReadDir(ps.home.Projects()) // there is none before the first run
	for _, entry := range entries {
		p := ps.home.ProjectOf(entry.Name())
		if p.Name == "" || !isWriting(p) {
			continue
		}
		hold, err := ps.workspaces.Reopen(ctx, api.Ref{Name: p.Name}, false)
		if err == nil {
			err = ps.withTurn(ctx, hold.Workspace, nil, func(t *turn) error {
				err := t.refresh(ctx)
				for _, note := range (api.Applied{Beside: t.policy.beside}).BesideNote() {
					warnings = append(warnings, fmt.Sprintf("an apply to %s was cut off, and is now finished: %s", p.Folder, note))
				}
				return err
			})
			hold.Release()
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("an apply to %s was cut off, and cannot be finished: %v", p.Folder, err))
		}
	}
	return warnings
}

// writingMark is a file that exists while main may have changes that the folder lacks.
func writingMark(p home.Project) string { return filepath.Join(p.State, "writing") }

func isWriting(p home.Project) bool {
	_, err := os.Lstat(writingMark(p))
	return !errors.Is(err, fs.ErrNotExist)
}

// turn is the sole use of one project.
type turn struct {
	home.Project
	ws     *vfscore.Workspace
	folder *hostdir.Folder
	policy folderWins
	unseen *gitignore.Rules
	tell   func(api.ProjectEvent)
}

func (ps *Projects) withTurn(ctx context.Context, ws *vfscore.Workspace, tell func(api.ProjectEvent), use func(*turn) error) (err error) {
	t := &turn{Project: ps.home.ProjectOf(ps.home.NameOf(ws.Path())), ws: ws, tell: tell}
	if tell == nil {
		t.tell = func(e api.ProjectEvent) {
			if e.Type == api.ProjectWarning {
				ps.log.Warn(string(e.Message), "dir", t.Folder)
			}
		}
	}
	stored, _ := ps.turns.LoadOrStore(t.Name, semaphore.NewWeighted(1))
	lock := stored.(*semaphore.Weighted)
	if err := lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer lock.Release(1)
	if resolved, err := filepath.EvalSymlinks(t.Folder); err != nil || resolved != t.Folder {
		return api.Missing("folder", "the folder %s is gone: put it back, or get a branch's files with 'durafs export %s:BRANCH DIR'", t.Folder, t.Name)
	}
	if t.unseen, err = unseenIn(t.Folder); err != nil {
		return err
	}
	if t.folder, err = hostdir.Track(ws.Main(), t.Folder, &t.policy, ps.log); err != nil {
		return err
	}
	t.folder.KeepsUnsaved = true // since no branch has a copy of those
	return use(t)
}

// unseenIn reads the patterns of what a folder's workspace leaves out.
func unseenIn(folder string) (*gitignore.Rules, error) {
	text, err := hostdir.IgnoreText(folder)
	if err != nil {
		return nil, err
	}
	rules, err := gitignore.OfGit(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(folder, gitignore.File), err)
	}
	return rules, nil
}

// Refresh makes the main branch of a project's workspace hold what its folder does now. tell, unless it is nil, hears how that goes.
func (ps *Projects) Refresh(ctx context.Context, ws *vfscore.Workspace, tell func(api.ProjectEvent)) error {
	return ps.withTurn(ctx, ws, tell, func(t *turn) error { return t.refresh(ctx) })
}

// Guard says what an apply would not write to the folder. It changes nothing.
func (ps *Projects) Guard(ctx context.Context, ws *vfscore.Workspace) (guard *review.Guard, err error) {
	err = ps.withTurn(ctx, ws, nil, func(t *turn) error {
		guard = t.guard(ctx)
		return nil
	})
	return guard, err
}

func (t *turn) guard(ctx context.Context) *review.Guard {
	return &review.Guard{Settings: t.settings(ctx), Unseen: t.unseen}
}

// Change refreshes, has change work on the main branch, and writes the result to the folder. The folder gets all of that, though
// it may take the next daemon to finish it. If it cannot, the change is taken back.
func (ps *Projects) Change(ctx context.Context, ws *vfscore.Workspace, change func(*review.Guard) (changed bool, err error)) (beside []rawtext.String, err error) {
	err = ps.withTurn(ctx, ws, nil, func(t *turn) error {
		if err := t.refresh(ctx); err != nil {
			return err
		}
		t.policy.beside = nil // a folder that is read anew has only had those for a moment
		defer func() { beside = t.policy.beside }()
		if err := durable.SaveJSON(writingMark(t.Project), true); err != nil {
			return err
		}
		changed, err := change(t.guard(ctx))
		if !changed && err == nil {
			return os.Remove(writingMark(t.Project))
		}
		return cmp.Or(err, t.write(context.WithoutCancel(ctx)))
	})
	return beside, err
}

// closeStep keeps the state right after an apply or an undo, which is what a later undo compares with.
func (t *turn) closeStep() error {
	closed := func() (bool, error) {
		points, err := t.ws.Checkpoints(vfscore.MainBranch)
		return len(points) == 0 || points[0].Cause == api.CauseOwnEdits, err
	}
	if done, err := closed(); done || err != nil {
		return err
	}
	if err := t.ws.Checkpoint(vfscore.MainBranch, api.CauseOwnEdits); err != nil {
		return err
	}
	if done, err := closed(); done || err != nil {
		return err
	}
	return t.ws.ForgetPast() // there was no room for it, and without it an undo would take the user's changes too
}

func (t *turn) refresh(ctx context.Context) error {
	if isWriting(t.Project) {
		if err := t.write(ctx); err != nil {
			return err
		}
	}
	if err := t.closeStep(); err != nil {
		return err
	}
	read, err := t.meterFirstCopy(ctx)
	if err != nil {
		return err
	}
	err = t.folder.Follow(ctx, t.unseen, read)
	if errors.As(err, new(hostdir.PathErrors)) {
		t.tell(api.ProjectEvent{Type: api.ProjectWarning, Message: rawtext.String("some paths are left out: " + strings.ReplaceAll(err.Error(), "\n", "; "))})
		return nil
	}
	return err
}
