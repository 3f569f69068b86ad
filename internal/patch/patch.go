// Package patch writes the differences between two trees as a patch that
// "git apply" accepts.
//
// It holds what git tracks: regular files with their execute bit, and symlinks.
// Empty folders, special files, owners and all under .git are left out.
package patch

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/durafs/durafs/vfscore"
)

// MaxText is the size above which a file is sent whole, as a binary one is, so
// that no diff needs more than a few times this much memory.
const MaxText = 8 << 20

// file is one side of a change. A nil one does not exist.
type file struct {
	path    string // without a leading slash
	mode    string
	size    int64
	content func() io.Reader
}

const symlinkMode = "120000"

// isGitsOwn matches the names that git refuses: .git, also as Windows would read it.
func isGitsOwn(name string) bool {
	for part := range strings.SplitSeq(name, `\`) {
		part, _, _ = strings.Cut(part, ":")
		if part = strings.TrimRight(part, ". "); strings.EqualFold(part, ".git") || strings.EqualFold(part, "git~1") {
			return true
		}
	}
	return false
}

// IsGits says whether git would refuse a path as one of its own.
func IsGits(path string) bool { return slices.ContainsFunc(strings.Split(path, "/"), isGitsOwn) }

// Side is what one tree has of a change.
type Side struct {
	Path string // without a leading slash
	Kind vfscore.Kind
	Perm uint32
	// Size and Content are a file's, and Target is a symlink's.
	Size    int64
	Content func() io.Reader
	Target  string
}

func fileOf(s Side) *file {
	f := &file{path: s.Path, mode: "100644", size: s.Size, content: s.Content}
	switch {
	case s.Kind == vfscore.KindSymlink:
		f.mode, f.size, f.content = symlinkMode, int64(len(s.Target)), func() io.Reader { return strings.NewReader(s.Target) }
	case s.Kind != vfscore.KindFile:
		return nil
	case s.Perm&0o100 != 0:
		f.mode = "100755"
	}
	return f
}

func sideOf(v *vfscore.Version) Side {
	if v == nil || IsGits(v.Path) {
		return Side{}
	}
	return Side{Path: v.Path[1:], Kind: v.Kind, Perm: v.Perm, Size: v.Size, Content: v.Content, Target: v.Target}
}

// Write adds one difference to a patch. Call it from [vfscore.Workspace.Diff].
func Write(w *bufio.Writer, d vfscore.Difference) error {
	return (&Writer{To: w}).Write(sideOf(d.Before), sideOf(d.After), d.ContentModified)
}

// Writer writes a patch, and counts what is in it. It leaves the errors of To to its Flush.
type Writer struct {
	To *bufio.Writer
	// Brief only names a binary file, which git cannot apply.
	Brief bool

	Added, Removed int // lines
	Binary         bool
}

// Write adds a change, whatever its paths are. The zero Side has nothing.
func (w *Writer) Write(beforeSide, afterSide Side, contentModified bool) error {
	before, after := fileOf(beforeSide), fileOf(afterSide)
	switch {
	case before == nil && after == nil:
		return nil
	case before == nil || after == nil:
		return w.write(before, after, true)
	case (before.mode == symlinkMode) == (after.mode == symlinkMode):
		return w.write(before, after, contentModified)
	}
	// Git has no change of type.
	if err := w.write(before, nil, true); err != nil {
		return err
	}
	return w.write(nil, after, true)
}

func (w *Writer) write(before, after *file, withContent bool) error {
	var header string
	from, to := before, after
	switch {
	case before == nil:
		from, header = after, "new file mode "+after.mode+"\n"
	case after == nil:
		to, header = before, "deleted file mode "+before.mode+"\n"
	case before.mode != after.mode:
		header = "old mode " + before.mode + "\nnew mode " + after.mode + "\n"
	}
	if from.path != to.path {
		header += "rename from " + quote(from.path) + "\nrename to " + quote(to.path) + "\n"
	}
	if header == "" && !withContent {
		return nil
	}
	fmt.Fprintf(w.To, "diff --git %s %s\n%s", quote("a/"+from.path), quote("b/"+to.path), header)
	if !withContent {
		return nil
	}
	if before != nil && before.size > MaxText || after != nil && after.size > MaxText {
		return w.writeBinary(before, after)
	}
	var texts [2][]byte
	for i, f := range []*file{before, after} {
		if f == nil {
			continue
		}
		text, isText, err := f.text()
		if err != nil {
			return fmt.Errorf("read %s: %w", f.path, err)
		}
		if texts[i] = text; !isText {
			return w.writeBinary(before, after)
		}
	}
	_, hunks, _ := bytes.Cut(diff.Diff(label("a/", before), texts[0], label("b/", after), texts[1]), []byte("\n"))
	if _, lines, found := bytes.Cut(hunks, []byte("\n@@")); found {
		w.Added, w.Removed = w.Added+bytes.Count(lines, []byte("\n+")), w.Removed+bytes.Count(lines, []byte("\n-"))
	}
	_, err := w.To.Write(hunks)
	return err
}

// text reads a file, but no further than the first chunk that shows it to be binary.
func (f *file) text() (text []byte, isText bool, err error) {
	text, content := make([]byte, f.size), f.content()
	for piece := range slices.Chunk(text, vfscore.ChunkSize) {
		if _, err := io.ReadFull(content, piece); err != nil || bytes.IndexByte(piece, 0) >= 0 {
			return nil, false, err
		}
	}
	return text, true, nil
}

func (w *Writer) writeBinary(before, after *file) error {
	if w.Binary = true; !w.Brief {
		return writeBinary(w.To, before, after)
	}
	_, err := fmt.Fprintf(w.To, "Binary files %s and %s differ\n", strings.TrimSuffix(label("a/", before), "\t"), strings.TrimSuffix(label("b/", after), "\t"))
	return err
}

// label names a side above the hunks. A tab ends a name that has spaces.
func label(prefix string, f *file) string {
	switch {
	case f == nil:
		return "/dev/null"
	case strings.Contains(f.path, " "):
		return quote(prefix+f.path) + "\t"
	}
	return quote(prefix + f.path)
}

// quote writes a name as git reads it: as it is, or as a C string.
func quote(name string) string {
	var out strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	if out.Len() == len(name) {
		return name
	}
	return `"` + out.String() + `"`
}
