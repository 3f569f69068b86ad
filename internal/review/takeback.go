package review

import (
	"context"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/vfscore"
)

// TakeBack undoes the main branch's last apply, or with redo its last undo, and keeps all later changes by merging lines.
// The outcome is that of an apply of the earlier state.
func TakeBack(ctx context.Context, ws *vfscore.Workspace, redo bool) (step vfscore.Reverted, result api.Applied, err error) {
	opts := api.ApplyOptions{Selection: api.Selection{Into: api.MainBranch, All: true}}
	step, err = ws.TakeBack(ctx, opts.Into, redo, func(trees *vfscore.ThreeWay) (*vfscore.Plan, error) {
		c := newChanges(ctx, trees, opts.All, nil)
		if err := c.find(opts.Selection, nil); err != nil {
			return nil, err
		}
		p := newPlanning(c, opts, "undo")
		p.takesBack = true
		if err := p.run(); err != nil {
			return nil, err
		}
		if result = p.outcome(); !result.Applied {
			return nil, nil
		}
		return &vfscore.Plan{Change: p.writes.carryOut}, nil
	})
	return step, result, err
}

// takeBackRepository puts git's files back as they were, if git has changed none of them since. Otherwise
// later work stands on them, and they all stay. Objects always stay: something new may have come to need them.
func (p *planning) takeBackRepository(r *repository) error {
	before, err := p.From.State(r.dir())
	if err != nil {
		return err
	}
	var changes []vfscore.Alteration
	for _, a := range r.changed {
		name := r.name(a.Path)
		if isStored(name) && isFolder(before) && !isLeaf(a.After) {
			continue
		}
		ours, err := p.Into.State(a.Path)
		same := sameContent(ours, a.Before) || isStored(name)
		if !same && err == nil {
			same, err = gitrepo.SameIndex(a.Path, p.Base, p.Into)
		}
		switch {
		case err != nil:
			return err
		case same:
			a.After.Mtime = min(a.After.Mtime, ours.Mtime) // see moveIndex
			changes = append(changes, a)
		case !strings.HasPrefix(name, "logs/"):
			p.report.Repositories = listed(p.report.Repositories, r.dir())
			return nil
		}
	}
	if used, err := r.isCheckedOutAnew(changes); used || err != nil {
		p.report.Repositories = listed(p.report.Repositories, r.dir())
		return err
	}
	for _, a := range changes {
		if isLeaf(a.After) {
			p.puts = append(p.puts, put{version: version{a.Path, a.After}, gits: true, keepsTime: r.name(a.Path) == "index"})
		} else {
			p.writes.remove(a.Path)
		}
	}
	if !isFolder(before) {
		p.writes.remove(r.dir())
	}
	return nil
}

// isCheckedOutAnew says whether HEAD has been switched to or from a branch that some changes would move.
func (r *repository) isCheckedOutAnew(changes []vfscore.Alteration) (bool, error) {
	then, _, err := r.base.Resolve(head)
	if err != nil {
		return false, err
	}
	now, _, err := r.into.Resolve(head)
	return then != now && slices.ContainsFunc(changes, func(a vfscore.Alteration) bool { return r.name(a.Path) == now || r.name(a.Path) == then }), err
}
