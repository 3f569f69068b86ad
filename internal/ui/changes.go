package ui

import (
	"crypto/sha256"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/ui/code"
)

const (
	// A page begins with few files, so that a large review opens as fast as a small one. More come as the user scrolls.
	firstFiles, laterFiles = 10, 25
	// The lines of diff that are shown without asking, for one file and for one part of the page, and those that are shown on request.
	fileLines, partLines, askedLines = 600, 2500, 10_000
)

// changesQuery says which changes a page shows, and how. A review and a comparison share it.
type changesQuery struct {
	// Against selects the tree to compare with, as ":fix" or "@_12" does. It is empty for a review.
	Against string
	// Version, if it is set, is the state of the branch that the page began with.
	Version string
	// All includes what git ignores.
	All bool
	// Split puts the sides next to each other.
	Split bool
	// File, if it is set, is the one file whose diff is shown.
	File string
}

func (v *visit) changesQuery() changesQuery {
	return changesQuery{
		Against: v.param("against"), Version: v.param("version"), File: v.param("file"),
		All: v.param("all") == "true", Split: v.param("split") == "true",
	}
}

func (v *visit) selection(q changesQuery, paths ...string) api.Selection {
	s := api.Selection{Version: q.Version, All: q.All, Paths: paths, Exact: len(paths) > 0}
	if q.Against != "" {
		s.Against = selected(v.ref, q.Against).String()
	}
	return s
}

// partLink leads to something that must be of the same version as the page.
func (v *visit) partLink(q changesQuery, view string, pairs ...any) string {
	return v.link(v.ref, view, append(pairs, "against", q.Against, "version", q.Version, "all", q.All, "split", q.Split)...)
}

// pageLink leads to the changes as they are when it is followed.
func (v *visit) pageLink(q changesQuery) string {
	view := "review"
	if q.Against != "" {
		view = "compare"
	}
	return v.link(v.ref, view, "against", q.Against, "all", q.All, "split", q.Split, "file", q.File)
}

// changes is the first screen of a review or a comparison.
type changes struct {
	api.Review
	Query changesQuery
	Diffs diffs
	Tree  fileTree
	// These are the links of its parts and its switches.
	WholeTree, Patch, Unified, Split, Every, WithIgnored, WithoutIgnored string
}

// Held describes the changes that only a command can apply, if it can at all.
func (c changes) Held() []string {
	if c.Query.Against != "" {
		return nil
	}
	held := c.LeftOut
	held.IgnoredCount, held.GitFiles = 0, 0
	return held.Lines()
}

// diffs are some files' changes, with the link of the next ones.
type diffs struct {
	Cards []card
	More  string
}

// card is one file's change.
type card struct {
	api.FileChange
	Anchor string
	Split  bool
	Hunks  []code.Hunk
	// Note stands in for hunks. Anyway shows them all the same, and Patch downloads them.
	Note, Anyway, Patch string
	// Before and After are the links of a picture.
	Before, After string
}

func (v *visit) firstChanges() (c changes, err error) {
	q := v.changesQuery()
	c.Review, err = v.tree.Review(v.ctx, v.selection(q), api.ReviewOptions{Patches: q.File == "", NamesOnly: q.File != "", Limit: firstFiles})
	if err != nil {
		return c, err
	}
	q.Version = c.Version
	c.Query, c.Tree = q, v.fileTree(q, c.Review)
	shown := c.Review
	if q.File != "" {
		if shown, err = v.tree.Review(v.ctx, v.selection(q, q.File), api.ReviewOptions{Patches: true, Limit: firstFiles}); err != nil {
			return c, err
		}
	}
	if c.Diffs, err = v.diffs(q, shown); err != nil {
		return c, err
	}
	if c.Next != "" {
		c.WholeTree = v.partLink(q, "changes/tree", "file", q.File)
	}
	c.Patch = v.partLink(q, "changes/patch")
	with := func(change func(*changesQuery)) string {
		other := q
		change(&other)
		return v.pageLink(other)
	}
	c.Unified = with(func(q *changesQuery) { q.Split = false })
	c.Split = with(func(q *changesQuery) { q.Split = true })
	c.Every = with(func(q *changesQuery) { q.File = "" })
	c.WithIgnored = with(func(q *changesQuery) { q.All, q.File = true, "" })
	c.WithoutIgnored = with(func(q *changesQuery) { q.All, q.File = false, "" })
	return c, nil
}

func serveMoreDiffs(v *visit) error {
	q := v.changesQuery()
	page, err := v.tree.Review(v.ctx, v.selection(q, v.r.Form["file"]...), api.ReviewOptions{Patches: true, Limit: laterFiles, Cursor: v.param("cursor")})
	if err != nil {
		return err
	}
	more, err := v.diffs(q, page)
	if err != nil {
		return err
	}
	return v.part("diffs", more)
}

func (v *visit) diffs(q changesQuery, page api.Review) (d diffs, err error) {
	left := partLines
	for _, f := range page.Files {
		room := min(fileLines, left)
		if string(f.Path) == q.File {
			room = askedLines
		}
		c, err := v.card(q, f, room)
		if err != nil {
			return d, err
		}
		for _, hunk := range c.Hunks {
			left -= len(hunk.Lines)
		}
		d.Cards = append(d.Cards, c)
	}
	if page.Next != "" {
		d.More = v.partLink(q, "changes/more", "cursor", page.Next, "file", q.File)
	}
	return d, nil
}

// card has hunks only if they fit a number of lines.
func (v *visit) card(q changesQuery, f api.FileChange, room int) (c card, err error) {
	file := string(f.Path)
	c = card{FileChange: f, Anchor: anchorOf(file), Split: q.Split}
	lines := strings.Count(string(f.Patch), "\n")
	switch {
	case f.Binary && pictureType(file) != "" && max(f.Size, f.OldSize) <= maxPicture:
		if f.Status != api.StatusAdded {
			c.Before = v.partLink(q, "changes/picture", "file", file, "side", "old")
		}
		if f.Status != api.StatusRemoved {
			c.After = v.partLink(q, "changes/picture", "file", file, "side", "new")
		}
	case f.Binary:
		c.Note = "This file is binary, or too large to compare by lines. " + sizeChange(f)
	case f.PatchOmitted || lines > room:
		c.Note = "This change is large: " + plural(f.AddedLines+f.RemovedLines, "line") + ". " + sizeChange(f)
		c.Patch = v.partLink(q, "changes/patch", "file", file)
		if file != q.File && !f.PatchOmitted && lines <= askedLines {
			q.File = file
			c.Anyway = v.pageLink(q)
		}
	default:
		if c.Hunks, err = code.Hunks(file, string(f.Patch)); len(c.Hunks) == 0 {
			c.Note = withoutLines(f)
		}
	}
	return c, err
}

func anchorOf(file string) string {
	sum := sha256.Sum256([]byte(file))
	return fmt.Sprintf("f-%x", sum[:8])
}

func sizeChange(f api.FileChange) string {
	switch f.Status {
	case api.StatusAdded:
		return "It has " + size(f.Size) + "."
	case api.StatusRemoved:
		return "It had " + size(f.OldSize) + "."
	default:
		return "It had " + size(f.OldSize) + ", and has " + size(f.Size) + "."
	}
}

// withoutLines describes a change that has no hunks.
func withoutLines(f api.FileChange) string {
	switch {
	case f.Type == string(api.TypeDir):
		return "This is a folder."
	case f.Type != string(api.TypeFile) && f.Type != string(api.TypeSymlink):
		return "This is a special file: " + f.Type + "."
	case f.AddedLines+f.RemovedLines > 0:
		return "The lines of git's own files are not shown. " + sizeChange(f)
	case f.Status == api.StatusAdded || f.Status == api.StatusRemoved:
		return "The file is empty."
	default:
		return "Its content has not changed."
	}
}

// servePatch downloads the changes, or those of one file.
func servePatch(v *visit) error {
	return v.tree.ReviewPatch(v.ctx, v.selection(v.changesQuery(), v.r.Form["file"]...), false, func(patch io.Reader) error {
		return v.send(download(treeName(v.ref)+".patch"), func(out io.Writer) error {
			_, err := io.Copy(out, patch)
			return err
		})
	})
}

func serveChangedPicture(v *visit) error {
	q := v.changesQuery()
	return v.send(picture(path.Base(q.File)), func(out io.Writer) error {
		return v.tree.ReviewFile(v.ctx, v.selection(q), q.File, v.param("side"), out)
	})
}
