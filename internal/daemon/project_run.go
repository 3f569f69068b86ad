package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/vfscore"
)

func (d *daemon) RunInProject(ctx context.Context, r api.ProjectRun, tell func(api.ProjectEvent)) error {
	config, err := d.Config()
	if err != nil {
		return err
	}
	if r.Branch == api.MainBranch {
		return api.Errorf(api.CodeInvalid, "%s stands for the folder itself: choose another name", api.MainBranch)
	}
	project, err := d.projects.Adopt(string(r.Folder))
	if err != nil {
		return err
	}
	ref := api.Ref{Name: project.Name}
	hold, err := d.workspaces.Open(ctx, ref, true)
	if err != nil {
		return err
	}
	defer hold.Release()
	ws, forked := hold.Workspace, false
	if _, missing := ws.Tree(vfscore.Ref{Branch: r.Branch}); r.Branch == "" || missing != nil {
		if err := d.projects.Refresh(ctx, ws, tell); err != nil {
			return err
		}
		if r.Branch, forked, err = forkFor(ws, r.Branch); err != nil {
			return err
		}
	}
	ref.Tree.Branch = r.Branch
	return d.runs.Attend(ctx, ref, config, r, func(e api.ProjectEvent) {
		e.Forked = forked
		tell(e)
	})
}

// forkFor forks main, unless another run has just made a branch of that name. With no name, it picks the first that is free.
func forkFor(ws *vfscore.Workspace, name string) (branch string, forked bool, err error) {
	if name != "" {
		if err = ws.Fork(vfscore.Ref{}, name); errors.Is(err, fs.ErrExist) {
			return name, false, nil
		}
		return name, true, err
	}
	refs, err := ws.Refs()
	if err != nil {
		return "", false, err
	}
	for n := len(refs); ; n++ {
		branch = fmt.Sprint("try-", n)
		if err = ws.Fork(vfscore.Ref{}, branch); !errors.Is(err, fs.ErrExist) {
			return branch, true, err
		}
	}
}
