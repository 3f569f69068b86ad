package review

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/patch"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// How many bytes of patches a review has: in all, and for one file of a page.
const (
	maxPatches     = 32 << 20
	maxPatchInPage = 1 << 20
)

// List describes the changes, or a page of them. Its cursors are the paths after which pages start.
func (w Work) List(ctx context.Context, selection api.Selection, opts api.ReviewOptions) (review api.Review, err error) {
	err = w.read(ctx, selection, func(r *reading) error {
		l, err := r.listing(selection)
		if err != nil {
			return err
		}
		review = l.frame
		if review.Version, err = r.version(); err != nil {
			return err
		}
		var page []shown
		page, review.Next = l.page(opts)
		review.Files, err = r.describe(page, opts)
		return err
	})
	return review, err
}

func (l *listing) page(opts api.ReviewOptions) (page []shown, next string) {
	start, found := slices.BinarySearchFunc(l.entries, opts.Cursor, func(s shown, cursor string) int {
		return strings.Compare(string(wirePath(s.path())), cursor)
	})
	if found {
		start++
	}
	if page = l.entries[start:]; opts.Limit == 0 || len(page) <= opts.Limit {
		return page, ""
	}
	return page[:opts.Limit], string(wirePath(page[opts.Limit-1].path()))
}

// Summary counts the changes, and the conflicts that [Work.Conflicts] would list. It changes nothing.
func (w Work) Summary(ctx context.Context, selection api.Selection, guard *Guard) (summary api.ReviewSummary, err error) {
	err = w.read(ctx, selection, func(r *reading) error {
		l, err := r.listing(selection)
		if err != nil {
			return err
		}
		lines, err := r.countAll(l)
		if err != nil {
			return err
		}
		conflicts, err := r.conflicts(l, guard)
		if err != nil {
			return err
		}
		summary = api.ReviewSummary{
			Files: len(l.entries), AddedLines: lines.added, RemovedLines: lines.removed, Commits: len(l.frame.Commits), Conflicts: len(conflicts),
		}
		summary.Version, err = r.version()
		return err
	})
	return summary, err
}

// describe reads no more of the entries' content than opts asks for.
func (r *reading) describe(entries []shown, opts api.ReviewOptions) ([]api.FileChange, error) {
	files, room, most := make([]api.FileChange, 0, len(entries)), maxPatches, maxPatches
	if opts.Limit > 0 {
		most = maxPatchInPage
	}
	for _, s := range entries {
		file := s.describe()
		var lines lineCounts
		var err error
		switch {
		case opts.NamesOnly:
		case opts.Patches:
			lines, err = r.addPatch(&file, s, min(room, most))
			room -= len(file.Patch)
		default:
			lines, err = r.count(s)
		}
		if err != nil {
			return nil, err
		}
		file.Binary, file.AddedLines, file.RemovedLines = lines.binary, lines.added, lines.removed
		files = append(files, file)
	}
	return files, nil
}

type lineCounts struct {
	added, removed int
	binary         bool
}

// addPatch gives a file its patch, if that takes no more than room.
func (r *reading) addPatch(file *api.FileChange, s shown, room int) (lineCounts, error) {
	file.PatchOmitted = max(file.Size, file.OldSize) > patch.MaxText && !sameContent(s.before.State, s.after.State)
	// A text's patch has at least the bytes by which it has grown or shrunk. A binary file's is short.
	if growth := max(file.Size-file.OldSize, file.OldSize-file.Size); file.PatchOmitted || growth > int64(room) {
		lines, err := r.count(s)
		if file.PatchOmitted = file.PatchOmitted || !lines.binary; file.PatchOmitted || err != nil {
			return lines, err
		}
	}
	text, lines, err := r.diff(s)
	if file.PatchOmitted = len(text) > room; !file.PatchOmitted {
		file.Patch = rawtext.String(text)
	}
	return lines, err
}

func (r *reading) diff(s shown) ([]byte, lineCounts, error) {
	var text bytes.Buffer
	w := &patch.Writer{To: bufio.NewWriterSize(&text, 256), Brief: true}
	err := errors.Join(r.write(w, s), w.To.Flush())
	return text.Bytes(), lineCounts{w.Added, w.Removed, w.Binary}, err
}

// count compares two contents only once, so that a tree which keeps changing costs only what is new.
func (r *reading) count(s shown) (lineCounts, error) {
	return cached(r.cache, "lines "+essence(s.before.State)+essence(s.after.State), func() (lineCounts, int, error) {
		_, lines, err := r.diff(s)
		return lines, 0, err
	})
}

func (r *reading) countAll(l *listing) (lineCounts, error) {
	return cached(r.cache, "totals "+l.key, func() (total lineCounts, _ int, _ error) {
		for _, s := range l.entries {
			lines, err := r.count(s)
			if err != nil {
				return total, 0, err
			}
			total.added, total.removed = total.added+lines.added, total.removed+lines.removed
		}
		return total, 0, nil
	})
}

// essence is 16 bytes that are the same for states that are alike.
func essence(s vfscore.State) string {
	v := treepath.VersionOf(s)
	return string(v.Essence[:])
}

func (s shown) describe() api.FileChange {
	file := api.FileChange{Difference: api.Difference{Status: api.StatusChanged, Path: wirePath(s.path()), Type: cmp.Or(s.after.Kind, s.before.Kind).String()}}
	switch {
	case !s.before.exists():
		file.Status = api.StatusAdded
	case !s.after.exists():
		file.Status = api.StatusRemoved
	case s.isRename():
		file.Status, file.OldPath, file.Modified = api.StatusRenamed, wirePath(s.before.path), !s.before.Like(s.after.State)
	}
	if s.before.exists() {
		file.OldMode = fmt.Sprintf("%04o", s.before.Perm)
	}
	if s.after.exists() {
		file.Mode = fmt.Sprintf("%04o", s.after.Perm)
	}
	file.Size, file.OldSize = s.after.size(), s.before.size()
	return file
}
