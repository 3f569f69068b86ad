package review

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/patch"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// Patch writes a review for git apply. What that cannot take comes first, in lines that start with "#", which
// it passes over. With brief, a binary file is only named.
func (w Work) Patch(ctx context.Context, selection api.Selection, brief bool, out *bufio.Writer) error {
	return w.read(ctx, selection, func(r *reading) error {
		l, err := r.listing(selection)
		if err != nil {
			return err
		}
		for _, line := range l.frame.Notes() {
			fmt.Fprintln(out, "#", line)
		}
		var ordinary []shown
		for _, s := range l.entries {
			if note := s.beyondGit(); note != "" {
				fmt.Fprintln(out, "#", note)
			}
			if !patch.IsGits(s.before.path) && !patch.IsGits(s.after.path) {
				ordinary = append(ordinary, s)
			} else if err := r.writeAsComment(out, s); err != nil {
				return err
			}
		}
		for _, s := range ordinary {
			if err := r.write(&patch.Writer{To: out, Brief: brief}, s); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *reading) write(w *patch.Writer, s shown) error {
	side := func(v version) patch.Side {
		content := func() io.Reader { return treepath.Content(r.From, v.State) }
		return patch.Side{Path: v.path, Kind: v.Kind, Perm: v.Perm, Size: v.Size, Content: content, Target: v.Target}
	}
	return errors.Join(r.ctx.Err(), w.Write(side(s.before), side(s.after), !sameContent(s.before.State, s.after.State)))
}

func (r *reading) writeAsComment(out *bufio.Writer, s shown) error {
	text, _, err := r.diff(s)
	for line := range bytes.Lines(text) {
		fmt.Fprintf(out, "# %s", line)
	}
	return err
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
