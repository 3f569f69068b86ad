package archive

import (
	"archive/zip"
	"bufio"
	"cmp"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// The exit statuses of zip.
const (
	zipDamaged = 3
	zipNothing = 12
	zipNoWrite = 15
	zipUsage   = 16
)

// A zipRun is one call of zip.
type zipRun struct {
	p                                           *program.Process
	recursive, quiet, junk, symlinks, noFolders bool
	level                                       int
	includes, excludes                          []string
	archive                                     output

	members []zipMember
	places  map[string]int // in members, by name
}

// A zipMember comes from a file, or else from the archive as it was.
type zipMember struct {
	header *zip.FileHeader
	file   string
	old    *zip.File
}

func runZip(p *program.Process) int {
	z := &zipRun{p: p, level: flate.DefaultCompression, archive: output{p: p}, places: map[string]int{}}
	f := p.Flags()
	f.BoolVarP(&z.recursive, "recurse-paths", "r", false, "go into folders")
	f.BoolVarP(&z.quiet, "quiet", "q", false, "list nothing")
	f.BoolVarP(&z.junk, "junk-paths", "j", false, "store names without folders")
	f.BoolVarP(&z.symlinks, "symlinks", "y", false, "store symlinks as such")
	f.BoolVarP(&z.noFolders, "no-dir-entries", "D", false, "store no members for folders")
	f.BoolP("no-extra", "X", false, "store no owners, as is always so")
	for level := range flate.BestCompression + 1 {
		digit := strconv.Itoa(level)
		f.BoolFuncP(digit, digit, "compress at this level", func(string) error { z.level = level; return nil })
	}
	f.StringArrayVarP(&z.excludes, "exclude", "x", nil, "leave out what matches the `patterns`")
	f.StringArrayVarP(&z.includes, "include", "i", nil, "take only what matches the `patterns`")
	if exit, done := p.Parse(f, spreadLists(p.Args, "-x", "--exclude", "-i", "--include"), zipUsage); done {
		return exit
	}
	if f.NArg() < 2 || slices.Contains(f.Args(), "-") {
		return p.Fail(zipUsage, "%v", program.Unsupported("zip on a standard stream, or without an archive and a file"))
	}
	name := f.Arg(0)
	if path.Ext(name) == "" {
		name += ".zip"
	}
	return z.update(name, f.Args()[1:])
}

func (z *zipRun) update(name string, operands []string) int {
	old, file, err := openZip(z.p.Files, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		old = &zip.Reader{}
	case err != nil:
		return z.p.Fail(zipDamaged, "%s: %v", name, err)
	default:
		defer file.Close()
		resolved, _ := z.p.Files.Realpath(name) // it was just opened
		z.archive.paths = []string{resolved}
	}
	for i, m := range old.File {
		z.members, z.places[m.Name] = append(z.members, zipMember{old: m}), i
	}
	for _, operand := range operands {
		if err := z.gather(trimSlashes(operand), map[string]bool{}); err != nil {
			return z.p.Fail(zipUsage, "%v", err)
		}
	}
	if !slices.ContainsFunc(z.members, func(m zipMember) bool { return m.header != nil }) {
		return z.p.Fail(zipNothing, "Nothing to do! (%s)", name)
	}
	if err := z.archive.save(name, func(w io.Writer) error { return z.write(w, old.Comment) }); err != nil {
		return z.p.Fail(zipNoWrite, "%s: %v", name, err)
	}
	z.report()
	return 0
}

// gather notes a file, and with -r all beneath it. inside has the real paths of the folders that lead to it.
func (z *zipRun) gather(file string, inside map[string]bool) error {
	stat := z.p.Files.Stat
	if z.symlinks {
		stat = z.p.Files.Lstat
	}
	info, err := stat(file)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(file, "*?[") {
		z.say("\tzip warning: name not matched: %s\n", printable(file))
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", printable(file), err)
	}
	if err := z.note(file, info); err != nil || !info.IsDir() || !z.recursive {
		return err
	}
	resolved, _ := z.p.Files.Realpath(file) // ReadDir reports a failure
	if inside[resolved] {
		return fmt.Errorf("%s: a symlink leads to a folder above it; give -y", printable(file))
	}
	inside[resolved] = true
	defer delete(inside, resolved)
	entries, err := z.p.Files.ReadDir(file)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = z.gather(beneath(file, entries[i].Name()), inside)
	}
	return err
}

func memberName(file string) string {
	for name := strings.TrimLeft(file, "/"); ; name = name[len("./"):] {
		if !strings.HasPrefix(name, "./") {
			return name
		}
	}
}

func (z *zipRun) note(file string, info fs.FileInfo) error {
	if info.IsDir() {
		file += "/"
	}
	name := memberName(file)
	matches := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return wildcardMatch(memberName(pattern), name) })
	}
	if name == "" || info.IsDir() && (z.junk || z.noFolders) || matches(z.excludes) || z.includes != nil && !matches(z.includes) || z.archive.holds(file) {
		return nil
	}
	h := &zip.FileHeader{Name: name, Modified: info.ModTime().UTC()}
	h.SetMode(info.Mode())
	if z.junk {
		h.Name = path.Base(name)
	}
	if z.level != flate.NoCompression && info.Mode().IsRegular() && info.Size() > 0 {
		h.Method = zip.Deflate
	}
	place, ok := z.places[h.Name]
	if !ok {
		place = len(z.members)
		z.members, z.places[h.Name] = append(z.members, zipMember{}), place
	}
	m := &z.members[place]
	if m.header != nil && memberName(m.file) != name {
		return fmt.Errorf("cannot repeat names in zip file: %s", printable(h.Name))
	}
	m.header, m.file = h, file
	return nil
}

func (z *zipRun) write(w io.Writer, comment string) error {
	out := zip.NewWriter(w)
	compressor, err := flate.NewWriter(nil, z.level)
	out.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { compressor.Reset(w); return compressor, err })
	buffer := bufio.NewReaderSize(nil, bufferSize)
	for _, m := range z.members {
		if err := z.writeMember(out, m, buffer); err != nil {
			return fmt.Errorf("%s: %w", printable(m.file), err)
		}
	}
	return cmp.Or(out.SetComment(comment), out.Close())
}

func (z *zipRun) writeMember(out *zip.Writer, m zipMember, buffer *bufio.Reader) error {
	if m.header == nil {
		return out.Copy(m.old)
	}
	w, err := out.CreateHeader(m.header)
	if err != nil || m.header.Mode().IsDir() {
		return err
	}
	if m.header.Mode()&fs.ModeSymlink != 0 {
		link, err := z.p.Files.Readlink(m.file)
		_, writeErr := io.WriteString(w, link)
		return cmp.Or(err, writeErr)
	}
	file, err := z.p.Files.Open(m.file)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer.Reset(file)
	_, err = buffer.WriteTo(w)
	return err
}

func (z *zipRun) say(format string, args ...any) {
	if !z.quiet {
		fmt.Fprintf(z.p.Stdout, format, args...)
	}
}

func (z *zipRun) report() {
	for _, m := range z.members {
		if m.header == nil {
			continue
		}
		verb, how := "adding", "stored 0%"
		if m.old != nil {
			verb = "updating"
		}
		if size := float64(m.header.UncompressedSize64); m.header.Method == zip.Deflate {
			how = fmt.Sprintf("deflated %.0f%%", max(0, 100-100*float64(m.header.CompressedSize64)/size))
		}
		z.say("%8s: %s (%s)\n", verb, printable(m.header.Name), how)
	}
}
