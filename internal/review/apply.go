package review

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/vfscore"
)

// Apply brings the changes into the branch that opts names, unless conflicts stop it. All of it happens, or none.
// The guard may be nil.
func (w Work) Apply(ctx context.Context, opts api.ApplyOptions, guard *Guard) (result api.Applied, err error) {
	ws, from := w.Workspace, w.From
	// The version is checked on the very trees for which the plan is made.
	plan := func(trees *vfscore.ThreeWay) (*vfscore.Plan, error) {
		r, err := w.reading(ctx, trees, opts.Version)
		if err != nil {
			return nil, err
		}
		c, err := r.changes(opts.Selection, guard)
		if err != nil {
			return nil, err
		}
		p := newPlanning(c, opts, cmp.Or(from.Snapshot, from.Branch, api.MainBranch))
		if err := p.run(); err != nil {
			return nil, err
		}
		if result = p.outcome(); !result.Applied || !p.takesAnything() {
			return nil, nil
		}
		return &vfscore.Plan{Change: p.writes.carryOut, LeftOut: p.leftOut, Cause: "apply " + cmp.Or(api.Selector(from), ":"+api.MainBranch)}, nil
	}
	if opts.DryRun {
		err = ws.Compare(from, vfscore.Ref{Branch: opts.Into}, func(trees *vfscore.ThreeWay) error {
			_, err := plan(trees)
			return err
		})
		return result, err
	}
	if opts.Version != "" { // so that one which is out of date writes nothing at all
		if err := w.read(ctx, opts.Selection, func(*reading) error { return nil }); err != nil {
			return result, err
		}
	}
	checkpoint, err := ws.Apply(ctx, from, opts.Into, plan)
	result.Checkpoint = checkpoint
	return result, err
}

// planning works out what an apply writes.
type planning struct {
	*changes
	opts api.ApplyOptions
	// source names the applied tree, in markers and in the names of what is kept beside the branch's own.
	source string
	writes *writes
	// takesBack says that From is an earlier state of Into.
	takesBack bool

	// puts wait for their folders until all removals are known.
	puts []put
	// detours has, for each path that is in the way, where its rival goes instead. That is nowhere if it is empty.
	detours map[string]string
	// ourRenames is Into's, and theirRenames From's. Few applies need them.
	ourRenames, theirRenames func() (map[string]version, error)

	conflicts map[string]api.ApplyConflict
	hunkBytes int
	refs      []api.RefChange
	done      map[string]string // the status of each file that changes
}

func newPlanning(c *changes, opts api.ApplyOptions, source string) *planning {
	p := &planning{
		changes: c, opts: opts, source: source, writes: newWrites(c.Into),
		detours: map[string]string{}, conflicts: map[string]api.ApplyConflict{}, refs: []api.RefChange{}, done: map[string]string{},
	}
	p.theirRenames = sync.OnceValues(func() (map[string]version, error) { return findRenames(c.From, c.files) })
	p.ourRenames = sync.OnceValues(func() (map[string]version, error) {
		list, err := c.IntoChanges(c.ctx, func(path string, kind vfscore.Kind) (bool, error) {
			if topGitDir(path) != "" {
				return true, nil
			}
			return c.ignores.covers(path, kind)
		})
		if err != nil {
			return nil, err
		}
		return findRenames(c.From, list)
	})
	return p
}

func (p *planning) run() error {
	if err := p.mergeFiles(); err != nil {
		return err
	}
	join := p.joinRepository
	if p.takesBack {
		join = p.takeBackRepository
	}
	for _, r := range p.repos {
		if err := join(r); err != nil {
			return err
		}
	}
	return p.arrange()
}

// takesAnything also counts the changes that the branch has already, since they are not to be listed again.
func (p *planning) takesAnything() bool {
	if len(p.writes.byPath)+len(p.files) > 0 {
		return true
	}
	left := map[string]bool{}
	for _, path := range p.leftOut {
		left[path] = true
	}
	return slices.ContainsFunc(p.repos, func(r *repository) bool {
		return slices.ContainsFunc(r.changed, func(a vfscore.Alteration) bool { return !left[a.Path] })
	})
}

func (p *planning) outcome() api.Applied {
	result := api.Applied{Files: []api.AppliedFile{}, Conflicts: []api.ApplyConflict{}, Refs: p.refs, LeftOut: p.report}
	for _, path := range slices.Sorted(maps.Keys(p.done)) {
		result.Files = append(result.Files, api.AppliedFile{Status: p.done[path], Path: wirePath(path)})
	}
	for _, path := range slices.Sorted(maps.Keys(p.conflicts)) {
		result.Conflicts = append(result.Conflicts, p.conflicts[path])
	}
	result.Applied = !p.opts.DryRun && !result.Stopped()
	return result
}
