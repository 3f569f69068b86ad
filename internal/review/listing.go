package review

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

const maxCommits = 100

// A listing is all of a review that takes a walk of the trees. It outlasts their reading, and never changes.
type listing struct {
	// key stands for the states of the trees, and the selection.
	key string
	// frame is the review without its files.
	frame   api.Review
	entries []shown // by path
	// files are the changes outside git's folders, or named.
	files []vfscore.Alteration
	// renamed has the old path of each renamed file, by its new one.
	renamed map[string]string
	// ignored is a digest of the paths that git ignores.
	ignored string
}

// shown is one entry of a review.
type shown struct{ before, after version }

func (s shown) path() string { return cmp.Or(s.after.path, s.before.path) }

func (s shown) isRename() bool {
	return s.before.exists() && s.after.exists() && s.before.path != s.after.path
}

func (r *reading) listing(s api.Selection) (*listing, error) {
	shape := fmt.Sprint(r.twoWay, s.All, s.Exact && len(s.Paths) > 0)
	key := digest(append([]string{r.stamps.Base, r.stamps.From, r.stamps.Into, shape}, s.Paths...)...)
	if l := r.listings[key]; l != nil {
		return l, nil
	}
	l, err := cached(r.cache, key, func() (*listing, int, error) {
		c, err := r.changes(s, nil)
		if err != nil {
			return nil, 0, err
		}
		l := &listing{key: key}
		err = l.fill(c)
		return l, l.bytes(), err
	})
	if err == nil {
		r.listings[key] = l
	}
	return l, err
}

func (l *listing) fill(c *changes) (err error) {
	l.files, l.ignored, l.frame.Commits = slices.Clip(c.files), digest(c.ignored...), []api.Commit{}
	for _, r := range c.repos {
		if err := c.sumUp(r, &l.frame); err != nil {
			return err
		}
	}
	if l.entries, err = c.shown(); err != nil {
		return err
	}
	l.frame.LeftOut, l.frame.TotalFiles, l.renamed = c.report, len(l.entries), map[string]string{}
	for _, s := range l.entries {
		if s.isRename() {
			l.renamed[s.after.path] = s.before.path
		}
	}
	return nil
}

// bytes estimates the memory that it holds.
func (l *listing) bytes() int {
	const perPath, perChunk = 400, 48
	total := 0
	count := func(path string, states ...vfscore.State) {
		total += perPath + len(path)
		for _, s := range states {
			total += len(s.Target) + perChunk*len(s.Chunks)
			for _, x := range s.Xattrs {
				total += len(x.Name) + len(x.Value)
			}
		}
	}
	for _, a := range l.files {
		count(a.Path, a.Before, a.After)
	}
	for _, s := range l.entries {
		count(s.path(), s.before.State, s.after.State)
	}
	for _, c := range l.frame.Commits {
		count(string(c.Author + c.Subject))
	}
	return total
}

// sumUp lists a repository's new commits, and either counts its files or has them shown.
func (c *changes) sumUp(r *repository, review *api.Review) error {
	for _, a := range r.changed {
		name := r.name(a.Path)
		setting, err := r.changesSetting(a)
		if err != nil {
			return err
		}
		if setting {
			c.leaveSetting(a.Path)
		}
		if c.all || c.named[r.dir()] {
			c.files = append(c.files, a)
		} else if name != "index" { // which even git status writes
			c.report.GitFiles++
		}
	}
	commits, err := r.newCommits(c.ctx, maxCommits+1)
	for _, commit := range commits {
		if review.MoreCommits = len(review.Commits) == maxCommits; !review.MoreCommits {
			review.Commits = append(review.Commits, api.Commit{
				Repository: wirePath(r.dir()), ID: string(commit.ID), Author: rawtext.String(commit.Author), Time: commit.Time, Subject: rawtext.String(commit.Subject),
			})
		}
	}
	if errors.Is(err, gitrepo.ErrUnreadable) {
		return nil // the files are there to see
	}
	return err
}

// shown lists the files with renames paired, and the folders that no file speaks for.
func (c *changes) shown() (list []shown, err error) {
	renamed, err := findRenames(c.From, c.files)
	if err != nil {
		return nil, err
	}
	arrived := map[string]bool{}
	for _, v := range renamed {
		arrived[v.path] = true
	}
	for _, a := range c.files {
		before, after := versionOf(a.Path, a.Before), versionOf(a.Path, a.After)
		switch to := renamed[a.Path]; {
		case a.Before.Like(a.After), slices.ContainsFunc(a.Others, a.After.Like), arrived[a.Path]:
		case to.exists():
			list = append(list, shown{before, to})
		case before.exists() || after.exists():
			list = append(list, shown{before, after})
		default:
			if own, err := c.isFoldersOwn(a); err != nil {
				return nil, err
			} else if own {
				list = append(list, shown{version{a.Path, a.Before}, version{a.Path, a.After}})
			}
		}
	}
	slices.SortStableFunc(list, func(a, b shown) int { return strings.Compare(a.path(), b.path()) })
	return list, nil
}

// isFoldersOwn says that a folder has changed in itself, or was added or removed with nothing in it.
func (c *changes) isFoldersOwn(a vfscore.Alteration) (bool, error) {
	tree := c.From
	switch {
	case isFolder(a.Before) && isFolder(a.After):
		return true, nil
	case isFolder(a.Before):
		tree = c.Base
	}
	entries, err := tree.List(a.Path)
	return len(entries) == 0, err
}
