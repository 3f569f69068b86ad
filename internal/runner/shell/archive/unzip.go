package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// The exit statuses of unzip.
const (
	unzipSkipped  = 1
	unzipDamaged  = 2
	unzipNoZip    = 9
	unzipUsage    = 10
	unzipNotFound = 11
	unzipNoWrite  = 50
)

// An unzipRun is one call of unzip.
type unzipRun struct {
	p                                     *program.Process
	list, test, pipe, always, never, junk bool
	quiet                                 int
	dir                                   string
	exit                                  int
}

// spreadLists rewrites "-x a b" as "-x a -x b", for options whose list goes on to the next option.
func spreadLists(args []string, options ...string) (spread []string) {
	var open []string
	for _, arg := range args {
		switch {
		case slices.Contains(options, arg):
			open = []string{arg}
		case strings.HasPrefix(arg, "-"):
			open, spread = nil, append(spread, arg)
		default:
			spread = append(append(spread, open...), arg)
		}
	}
	return spread
}

func matchesWildcard(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return wildcardMatch(pattern, name) })
}

// openZip leaves the file for the caller to close, unless it fails.
func openZip(files program.Files, name string) (*zip.Reader, io.Closer, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, nil, err
	}
	var archive *zip.Reader
	var data []byte
	info, err := file.Stat()
	if at, ok := file.(io.ReaderAt); ok && err == nil {
		archive, err = zip.NewReader(at, info.Size())
	} else if data, err = io.ReadAll(file); err == nil { // outside the workspace, it is in memory already
		archive, err = zip.NewReader(bytes.NewReader(data), int64(len(data)))
	}
	if err != nil {
		file.Close()
	}
	return archive, file, err
}

func runUnzip(p *program.Process) int {
	u := &unzipRun{p: p}
	f := p.Flags()
	f.BoolVarP(&u.list, "l", "l", false, "list members")
	f.BoolVarP(&u.test, "t", "t", false, "check members")
	f.BoolVarP(&u.pipe, "p", "p", false, "extract to standard output")
	f.BoolVarP(&u.always, "o", "o", false, "replace files that exist")
	f.BoolVarP(&u.never, "n", "n", false, "leave files that exist")
	f.BoolVarP(&u.junk, "j", "j", false, "extract without folders")
	f.CountVarP(&u.quiet, "q", "q", "say less")
	f.StringVarP(&u.dir, "d", "d", "", "extract into a `folder`")
	excludes := f.StringArrayP("x", "x", nil, "leave out what matches the `patterns`")
	if exit, done := p.Parse(f, spreadLists(p.Args, "-x"), unzipUsage); done {
		return exit
	}
	if f.NArg() == 0 {
		return p.Fail(unzipUsage, "name an archive")
	}
	name := f.Arg(0)
	if info, err := p.Files.Stat(name); (err != nil || info.IsDir()) && path.Ext(name) != ".zip" {
		name += ".zip"
	}
	archive, file, err := openZip(p.Files, name)
	if err != nil {
		return p.Fail(unzipNoZip, "cannot open %s: %v", name, err)
	}
	defer file.Close()
	if u.pipe {
		u.quiet = 2
	}
	u.say(1, "Archive:  %s\n", name)
	if archive.Comment != "" {
		u.say(1, "%s\n", printable(archive.Comment))
	}
	switch members := u.choose(archive.File, f.Args()[1:], *excludes); {
	case u.list:
		u.listAll(members)
	case u.test || u.pipe:
		u.readAll(name, members)
	default:
		u.extractAll(members)
	}
	return u.exit
}

// say prints, unless there are as many -q as it takes to hush it.
func (u *unzipRun) say(hush int, format string, args ...any) {
	if u.quiet < hush {
		fmt.Fprintf(u.p.Stdout, format, args...)
	}
}

func (u *unzipRun) fail(exit int, name string, err error) {
	if u.exit = max(u.exit, exit); !readerLeft(err) {
		u.p.Warn("%s: %v", printable(name), err)
	}
}

func (u *unzipRun) choose(all []*zip.File, patterns, excludes []string) []*zip.File {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(all, func(m *zip.File) bool { return wildcardMatch(pattern, m.Name) }) {
			u.fail(unzipNotFound, pattern, errors.New("filename not matched"))
		}
	}
	return slices.DeleteFunc(all, func(m *zip.File) bool {
		return len(patterns) > 0 && !matchesWildcard(patterns, m.Name) || matchesWildcard(excludes, m.Name)
	})
}

func (u *unzipRun) listAll(members []*zip.File) {
	u.say(2, "  Length      Date    Time    Name\n---------  ---------- -----   ----\n")
	var total uint64
	for _, m := range members {
		total += m.UncompressedSize64
		fmt.Fprintf(u.p.Stdout, "%9d  %s   %s\n", m.UncompressedSize64, m.Modified.UTC().Format("2006-01-02 15:04"), printable(m.Name))
	}
	u.say(2, "---------%21s-------\n%9d%21s%d %s\n", "", total, "", len(members), plural(len(members), "file"))
}

// readMember gives use a member's content.
func readMember(m *zip.File, use func(io.Reader) error) error {
	const encrypted = 1
	if m.Flags&encrypted != 0 {
		return program.Unsupported("an encrypted member")
	}
	content, err := m.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return use(content)
}

func (u *unzipRun) readAll(archive string, members []*zip.File) {
	out := io.Discard
	if u.pipe {
		out = u.p.Stdout
	}
	for _, m := range members {
		if err := readMember(m, func(r io.Reader) error { _, err := io.Copy(out, r); return err }); err != nil {
			u.fail(unzipDamaged, m.Name, err)
		} else {
			u.say(1, "    testing: %-22s   OK\n", printable(m.Name))
		}
	}
	if u.exit == 0 {
		u.say(2, "No errors detected in compressed data of %s.\n", archive)
	}
}

func (u *unzipRun) extractAll(members []*zip.File) {
	if u.dir != "" {
		_ = u.p.Files.Mkdir(trimSlashes(u.dir), fs.ModePerm) // newTarget says if it is not there
	}
	into, err := newTarget(u.p.Files, cmp.Or(u.dir, "."), rules{exact: true, keepOld: !u.always || u.never})
	if err != nil {
		u.fail(unzipDamaged, u.dir, err)
		return
	}
	for _, m := range members {
		if u.junk && m.Mode().IsDir() {
			continue
		}
		err := readMember(m, func(content io.Reader) error { return u.extract(m, content, into) })
		switch {
		case err == nil || errors.Is(err, fs.ErrExist) && u.never:
		case errors.Is(err, fs.ErrExist) && !u.always:
			u.fail(unzipSkipped, m.Name, errors.New("it exists; give -o to replace it"))
		case errors.As(err, new(*fs.PathError)):
			u.fail(unzipNoWrite, m.Name, err)
		default:
			u.fail(unzipDamaged, m.Name, err)
		}
	}
	into.finish(func(name string, err error) { u.fail(unzipSkipped, name, err) })
}

func (u *unzipRun) extract(m *zip.File, content io.Reader, into *target) error {
	const unix, maxLink = 3, 4096
	h := &tar.Header{Typeflag: tar.TypeReg, Name: m.Name, Size: m.FileInfo().Size(), Mode: int64(m.Mode().Perm()), ModTime: m.Modified}
	if m.CreatorVersion>>8 != unix || h.Mode == 0 {
		h.Name, h.Mode = strings.ReplaceAll(h.Name, `\`, "/"), int64(0o666&^u.p.Umask)
		if strings.HasSuffix(h.Name, "/") {
			h.Mode = int64(fs.ModePerm &^ u.p.Umask)
		}
	}
	isFolder := strings.HasSuffix(h.Name, "/")
	if u.junk {
		h.Name = path.Base(h.Name)
	}
	shown := printable(beneath(u.dir, h.Name))
	line := fmt.Sprintf("  inflating: %-22s  \n", shown)
	switch {
	case isFolder:
		h.Typeflag, line = tar.TypeDir, "   creating: "+shown+"\n"
		if _, err := u.p.Files.Stat(beneath(u.dir, h.Name)); err == nil {
			return nil
		}
	case m.Mode()&fs.ModeSymlink != 0:
		link, err := io.ReadAll(io.LimitReader(content, maxLink))
		if err != nil {
			return err
		}
		h.Typeflag, h.Linkname = tar.TypeSymlink, string(link)
		line = fmt.Sprintf("    linking: %-22s  -> %s \n", shown, printable(h.Linkname))
	case m.Method == zip.Store:
		line = fmt.Sprintf(" extracting: %-22s  \n", shown)
	}
	err := into.put(h, content)
	if err == nil {
		u.say(1, "%s", line)
	}
	return err
}
