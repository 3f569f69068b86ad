package review

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/vfscore"
)

// Work is what one tree has changed. In the selections that its methods take, Into is the name of a branch, and Against is not read.
type Work struct {
	Workspace *vfscore.Workspace
	From      vfscore.Ref
	// Against, unless it is nil, takes the place of both the base and the target.
	Against *vfscore.Ref
	// Cache may be nil.
	Cache *Cache
}

// reading is the trees of some work at one instant.
type reading struct {
	*vfscore.ThreeWay
	ctx    context.Context
	stamps vfscore.Stamps
	// twoWay says that the base is any other tree, and no part of From's past.
	twoWay   bool
	cache    *Cache
	listings map[string]*listing // those that it has used, for which the cache may have no room
}

func (w Work) compare(into string, use func(*vfscore.ThreeWay) error) error {
	if w.Against != nil {
		return w.Workspace.Contrast(w.From, *w.Against, use)
	}
	return w.Workspace.Compare(w.From, vfscore.Ref{Branch: into}, use)
}

// read runs use on the trees, unless they have moved on from the selection's version.
func (w Work) read(ctx context.Context, selection api.Selection, use func(*reading) error) error {
	return w.compare(selection.Into, func(trees *vfscore.ThreeWay) error {
		r, err := w.reading(ctx, trees, selection.Version)
		if err != nil {
			return err
		}
		return use(r)
	})
}

// reading fails unless the trees are at a version, if one is given.
func (w Work) reading(ctx context.Context, trees *vfscore.ThreeWay, version string) (r *reading, err error) {
	r = &reading{ThreeWay: trees, ctx: ctx, twoWay: w.Against != nil, cache: w.Cache, listings: map[string]*listing{}}
	if r.cache == nil {
		r.cache = NewCache()
	}
	if r.stamps, err = trees.Stamps(); err != nil || version == "" {
		return r, err
	}
	now, err := r.version()
	if err == nil && now != version {
		err = api.Errorf(api.CodePrecondition, "the changes are no longer those of version %.70q, so nothing was done: review them again", version)
	}
	return r, err
}

// version names the changes. Of the target it depends only on which of them it has git ignore, so other work there leaves it alone.
func (r *reading) version() (string, error) {
	all, err := r.unselected(false)
	if err != nil {
		return "", err
	}
	return digest(r.stamps.Base, r.stamps.From, all.ignored), nil
}

// unselected is the listing of all paths. It is empty if that takes patterns which cannot be used, since a selection may not need those.
func (r *reading) unselected(all bool) (*listing, error) {
	l, err := r.listing(api.Selection{All: all})
	if errors.As(err, new(badPatterns)) {
		return &listing{}, nil
	}
	return l, err
}

// changes finds those of a selection, in which the new path of a renamed file stands for the old one too.
func (r *reading) changes(selection api.Selection, guard *Guard) (*changes, error) {
	c := newChanges(r.ctx, r.ThreeWay, selection.All, guard)
	if r.twoWay {
		c.ignores.ofBase = newIgnores(&vfscore.ThreeWay{Base: r.From, From: r.Base, Into: r.From})
	}
	var renamed map[string]string
	if len(selection.Paths) > 0 {
		all, err := r.unselected(selection.All)
		if err != nil {
			return nil, err
		}
		renamed = all.renamed
	}
	return c, c.find(selection, renamed)
}

// digest is 32 characters that stand for some texts.
func digest(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
