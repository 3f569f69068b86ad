package review

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/internal/patch"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

const (
	maxCommits = 100
	// maxPatches is how many bytes of patches a list has.
	maxPatches = 32 << 20
)

// shown is one entry of a review.
type shown struct{ before, after version }

func (s shown) path() string { return cmp.Or(s.after.path, s.before.path) }

// List describes what a tree has changed, with each file's patch if that is asked for.
func List(ctx context.Context, ws *vfscore.Workspace, from vfscore.Ref, selection api.Selection, withPatches bool) (review api.Review, err error) {
	err = read(ctx, ws, from, selection, func(c *changes, summary api.Review, list []shown) error {
		review = summary
		var text bytes.Buffer
		buffered, room := bufio.NewWriter(&text), maxPatches
		for _, s := range list {
			text.Reset()
			w := &patch.Writer{To: buffered, Brief: true}
			if err := errors.Join(c.write(w, s), buffered.Flush()); err != nil {
				return err
			}
			file := s.describe()
			file.Binary, file.AddedLines, file.RemovedLines = w.Binary, w.Added, w.Removed
			if withPatches && text.Len() <= room {
				file.Patch, room = rawtext.String(text.String()), room-text.Len()
			}
			review.Files = append(review.Files, file)
		}
		return nil
	})
	return review, err
}

// Patch writes the same for git apply. What that cannot take comes first, in lines that start with "#", which
// it passes over. With brief, a binary file is only named.
func Patch(ctx context.Context, ws *vfscore.Workspace, from vfscore.Ref, selection api.Selection, brief bool, out *bufio.Writer) error {
	return read(ctx, ws, from, selection, func(c *changes, summary api.Review, list []shown) error {
		for _, line := range summary.Notes() {
			fmt.Fprintln(out, "#", line)
		}
		var ordinary []shown
		for _, s := range list {
			if note := s.beyondGit(); note != "" {
				fmt.Fprintln(out, "#", note)
			}
			if !patch.IsGits(s.before.path) && !patch.IsGits(s.after.path) {
				ordinary = append(ordinary, s)
			} else if err := c.writeAsComment(out, s); err != nil {
				return err
			}
		}
		for _, s := range ordinary {
			if err := c.write(&patch.Writer{To: out, Brief: brief}, s); err != nil {
				return err
			}
		}
		return nil
	})
}

// read gives show a review that has no files yet, and those in order.
func read(ctx context.Context, ws *vfscore.Workspace, from vfscore.Ref, selection api.Selection, show func(*changes, api.Review, []shown) error) error {
	return ws.Compare(from, vfscore.Ref{Branch: selection.Into}, func(trees *vfscore.ThreeWay) error {
		c, err := findChanges(ctx, trees, selection, nil)
		if err != nil {
			return err
		}
		review := api.Review{Files: []api.FileChange{}, Commits: []api.Commit{}}
		for _, r := range c.repos {
			if err := c.sumUp(r, &review); err != nil {
				return err
			}
		}
		list, err := c.shown()
		if err != nil {
			return err
		}
		review.LeftOut = c.report
		return show(c, review, list)
	})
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
		if c.all || slices.Contains(c.named, r.dir()) {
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

func (c *changes) write(w *patch.Writer, s shown) error {
	side := func(v version) patch.Side {
		content := func() io.Reader { return treepath.Content(c.From, v.State) }
		return patch.Side{Path: v.path, Kind: v.Kind, Perm: v.Perm, Size: v.Size, Content: content, Target: v.Target}
	}
	return errors.Join(c.ctx.Err(), w.Write(side(s.before), side(s.after), !sameContent(s.before.State, s.after.State)))
}

func (c *changes) writeAsComment(out *bufio.Writer, s shown) error {
	var text bytes.Buffer
	w := &patch.Writer{To: bufio.NewWriter(&text), Brief: true}
	err := errors.Join(c.write(w, s), w.To.Flush())
	for line := range bytes.Lines(text.Bytes()) {
		fmt.Fprintf(out, "# %s", line)
	}
	return err
}

func (s shown) describe() api.FileChange {
	file := api.FileChange{Difference: api.Difference{Status: api.StatusChanged, Path: wirePath(s.path()), Type: cmp.Or(s.after.Kind, s.before.Kind).String()}}
	switch {
	case !s.before.exists():
		file.Status = api.StatusAdded
	case !s.after.exists():
		file.Status = api.StatusRemoved
	case s.before.path != s.after.path:
		file.Status, file.OldPath, file.Modified = api.StatusRenamed, wirePath(s.before.path), !s.before.Like(s.after.State)
	}
	if s.before.exists() {
		file.OldMode = fmt.Sprintf("%04o", s.before.Perm)
	}
	if s.after.exists() {
		file.Mode = fmt.Sprintf("%04o", s.after.Perm)
	}
	return file
}

// specialBits are setuid, setgid and sticky.
const specialBits = 0o7000

// beyondGit describes what a patch cannot say of a change, if anything.
func (s shown) beyondGit() string {
	file, name := s.describe(), rawtext.Name(cmp.Or(s.path(), "."))
	inPatch := func(v version) bool {
		return !v.exists() || v.Kind == vfscore.KindFile || v.Kind == vfscore.KindSymlink
	}
	alike, modes := s.before.Kind == s.after.Kind, s.before.Perm^s.after.Perm
	switch {
	case alike && modes != 0 && (modes&^0o111 != 0 || modes&0o100 == 0 || !inPatch(s.after)):
		return fmt.Sprintf("mode %s -> %s: %s", file.OldMode, file.Mode, name)
	case !alike && s.after.Perm&specialBits != 0:
		return fmt.Sprintf("%s %s with mode %s: %s", file.Status, file.Type, file.Mode, name)
	case alike && modes == 0 && s.before.path == s.after.path && sameContent(s.before.State, s.after.State):
		return "changed extended attributes: " + name
	case !inPatch(s.before) || !inPatch(s.after):
		return fmt.Sprintf("%s %s: %s", file.Status, file.Type, name)
	}
	return ""
}
