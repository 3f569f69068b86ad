package review

import (
	"cmp"
	"context"
	"slices"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// Conflicts lists those at which an apply would stop. It changes nothing. The guard may be nil.
func (w Work) Conflicts(ctx context.Context, selection api.Selection, guard *Guard) (conflicts []api.ApplyConflict, err error) {
	err = w.read(ctx, selection, func(r *reading) error {
		l, err := r.listing(selection)
		if err == nil {
			conflicts, err = r.conflicts(l, guard)
		}
		return err
	})
	return conflicts, err
}

// conflicts plans an apply of a listing's files. Repositories are joined without any.
func (r *reading) conflicts(l *listing, guard *Guard) ([]api.ApplyConflict, error) {
	if r.twoWay {
		return nil, nil
	}
	key := []string{"conflicts", l.key}
	for i := 0; guard != nil && i < len(l.files); i++ {
		if guard.forbids(l.files[i]) {
			key = append(key, l.files[i].Path)
		}
	}
	return cached(r.cache, digest(key...), func() ([]api.ApplyConflict, int, error) {
		c := newChanges(r.ctx, r.ThreeWay, false, guard)
		c.files = slices.DeleteFunc(slices.Clone(l.files), guard.forbids)
		p := newPlanning(c, api.ApplyOptions{DryRun: true}, "")
		if err := p.run(); err != nil {
			return nil, 0, err
		}
		stopping := slices.DeleteFunc(p.outcome().Conflicts, func(c api.ApplyConflict) bool { return c.Settled != "" })
		return stopping, p.hunkBytes + len(stopping)*2*entryBytes, nil
	})
}

// A verdict says how a conflict is settled, if it is.
type verdict struct {
	id      string
	settled string
	// asked says that the user has chosen that side.
	asked bool
}

// judge is for a conflict between what Into has at one path, and From at the same or another. What git ignores is
// there because it was asked for, so From wins that unless Into is to.
func (p *planning) judge(ours, theirs string, kind vfscore.Kind) (v verdict, err error) {
	into, err := p.contents(p.Into, ours)
	if err != nil {
		return v, err
	}
	from, err := p.contents(p.From, theirs)
	if err != nil {
		return v, err
	}
	v.id = digest(into, from)
	v.settled = cmp.Or(p.opts.Choices[v.id], p.opts.Prefer)
	if v.asked = v.settled != ""; v.asked || p.takesBack {
		return v, nil
	}
	ignored, err := p.ignores.covers(ours, kind)
	if ignored {
		v.settled = api.PreferFrom
	} else if p.opts.Markers {
		v.settled = api.SettledBoth
	}
	return v, err
}

// contents is a digest of a path, and of all that a tree has at it and under it. What git ignores there counts by its name alone.
func (p *planning) contents(tree vfscore.Paths, path string) (string, error) {
	s, err := tree.State(path)
	if err != nil || !isFolder(s) {
		return digest(path, essence(s)), err
	}
	entries, err := tree.List(path)
	if err != nil {
		return "", err
	}
	parts := []string{path, essence(s)}
	for _, e := range entries {
		part := treepath.Under(path) + e.Name
		ignored, err := p.ignores.covers(part, e.Kind)
		if !ignored && err == nil {
			part, err = p.contents(tree, part)
		}
		if err = cmp.Or(err, p.ctx.Err()); err != nil {
			return "", err
		}
		parts = append(parts, part)
	}
	return digest(parts...), nil
}

// record notes a conflict. A path can have two, and then a choice for the second must not hide the first.
func (p *planning) record(path string, c api.ApplyConflict) {
	if first, has := p.conflicts[path]; !has || first.Settled != "" || first.ID == c.ID {
		p.conflicts[path] = c
	}
}
