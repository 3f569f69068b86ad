package archive

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

const (
	gzipFailure = 1
	gzipWarning = 2
)

// A gzipRun is one call of gzip, gunzip or zcat.
type gzipRun struct {
	p                                *program.Process
	decompress, toStdout, test, list bool
	force, keep, recursive           bool
	quiet, verbose, noName, withName bool
	suffix                           string
	level                            int

	exit   int
	listed []sizes
}

func (g *gzipRun) flags() *pflag.FlagSet {
	f := g.p.Flags()
	f.BoolVarP(&g.decompress, "decompress", "d", g.p.Name != "gzip", "decompress")
	f.BoolVarP(&g.toStdout, "stdout", "c", g.p.Name == "zcat", "write to standard output, and keep the files")
	f.BoolVarP(&g.test, "test", "t", false, "check compressed files")
	f.BoolVarP(&g.list, "list", "l", false, "list the sizes of compressed files")
	f.BoolVarP(&g.force, "force", "f", false, "replace files, and take links")
	f.BoolVarP(&g.keep, "keep", "k", false, "keep the input files")
	f.BoolVarP(&g.recursive, "recursive", "r", false, "go into folders")
	f.BoolVarP(&g.quiet, "quiet", "q", false, "give no warnings")
	f.BoolVarP(&g.verbose, "verbose", "v", false, "report on each file")
	f.BoolVarP(&g.noName, "no-name", "n", false, "store no name or time")
	f.BoolVarP(&g.withName, "name", "N", false, "store the name and time, as is the default")
	f.StringVarP(&g.suffix, "suffix", "S", ".gz", "the `suffix` of compressed files")
	for level := gzip.BestSpeed; level <= gzip.BestCompression; level++ {
		digit := strconv.Itoa(level)
		f.BoolFuncP(digit, digit, "compress at this level", func(string) error { g.level = level; return nil })
	}
	aliases := map[string]string{"to-stdout": "stdout", "uncompress": "decompress", "silent": "quiet", "fast": "1", "best": "9"}
	f.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(aliases[name], name))
	})
	return f
}

func runGzip(p *program.Process) int {
	g := &gzipRun{p: p, level: gzip.DefaultCompression}
	flags := g.flags()
	p.Name = "gzip" // the others are scripts that run it
	if exit, done := p.Parse(flags, p.Args, gzipFailure); done {
		return exit
	}
	g.decompress = g.decompress || g.test || g.list
	switch {
	case g.suffix == "" || strings.Contains(g.suffix, "/"):
		return p.Fail(gzipFailure, "invalid suffix '%s'", g.suffix)
	case g.withName && g.decompress, g.list && g.verbose:
		return p.Fail(gzipFailure, "%v", program.Unsupported("-N for decompressing, or -l with -v"))
	}
	names := flags.Args()
	if len(names) == 0 {
		names = []string{"-"}
	}
	for _, name := range names {
		if err := g.operand(name); err != nil {
			g.fail(name, err)
		}
	}
	g.listTotals()
	return g.exit
}

func (g *gzipRun) fail(name string, err error) {
	switch {
	case readerLeft(err):
		return
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("unexpected end of file")
	case errors.Is(err, gzip.ErrChecksum):
		err = errors.New("invalid compressed data--crc error")
	}
	if name == "-" {
		name = "stdin"
	}
	g.exit = g.p.Fail(gzipFailure, "%s: %v", name, err)
}

func (g *gzipRun) warn(format string, args ...any) {
	if g.exit = cmp.Or(g.exit, gzipWarning); !g.quiet {
		g.p.Warn(format, args...)
	}
}

func (g *gzipRun) inPlace() bool { return !g.toStdout && !g.test && !g.list }

// plainName takes a suffix of compressed files off a name.
func (g *gzipRun) plainName(name string) (plain, suffix string) {
	for _, known := range []string{g.suffix, ".gz", ".z", ".taz", ".tgz", "-gz", "-z", "_z"} {
		cut := len(name) - len(known)
		if cut <= 0 || name[cut-1] == '/' || !strings.EqualFold(name[cut:], known) {
			continue
		}
		if known == ".tgz" || known == ".taz" {
			return name[:cut] + ".tar", name[cut:]
		}
		return name[:cut], name[cut:]
	}
	return name, ""
}

func (g *gzipRun) operand(name string) error {
	if name == "-" {
		return g.stream("stdin", nil, g.p.Stdin)
	}
	stat := g.p.Files.Stat
	if g.inPlace() && !g.force {
		stat = g.p.Files.Lstat
	}
	info, err := stat(name)
	_, suffix := g.plainName(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && g.decompress && suffix == "" && name != "" && !strings.HasSuffix(name, "/"):
		if err := g.operand(name + g.suffix); err != nil {
			g.fail(name+g.suffix, err)
		}
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return g.folder(name)
	case info.Mode()&fs.ModeSymlink != 0:
		return errors.New("Too many levels of symbolic links") //nolint:staticcheck // strerror's words
	case g.ignores(name, info, suffix):
		return nil
	}
	file, err := g.p.Files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if g.inPlace() {
		return g.convertFile(name, info, file)
	}
	return g.stream(name, info, file)
}

func (g *gzipRun) folder(name string) error {
	if !g.recursive {
		g.warn("%s is a directory -- ignored", name)
		return nil
	}
	entries, err := g.p.Files.ReadDir(name)
	for _, entry := range entries {
		child := beneath(name, entry.Name())
		if err := g.operand(child); err != nil {
			g.fail(child, err)
		}
	}
	return err
}

// ignores says whether a file is to be left alone, and why, unless -r or -q makes that expected.
func (g *gzipRun) ignores(name string, info fs.FileInfo, suffix string) bool {
	expected := (g.recursive || g.quiet) && !g.verbose
	switch links := details(info).Links; {
	case !g.inPlace():
		return g.recursive && !g.toStdout && suffix == ""
	case !info.Mode().IsRegular():
		g.warn("%s is not a directory or a regular file - ignored", name)
	case links > 1 && !g.force:
		g.warn("%s has %d other %s -- file ignored", name, links-1, plural(int(links-1), "link"))
	case g.decompress && suffix == "":
		if !expected {
			g.warn("%s: unknown suffix -- ignored", name)
		}
	case !g.decompress && suffix != "" && !g.force:
		if !expected {
			g.p.Warn("%s already has %s suffix -- unchanged", name, suffix)
		}
	default:
		return false
	}
	return true
}

func plural(count int, noun string) string {
	if count == 1 {
		return noun
	}
	return noun + "s"
}

// stream is for when no file is written. info is nil for standard input.
func (g *gzipRun) stream(name string, info fs.FileInfo, in io.Reader) error {
	out := g.p.Stdout
	if g.test || g.list {
		out = io.Discard
	}
	size, err := g.convert(name, info, in, out)
	switch {
	case err != nil:
	case g.list && info == nil:
		g.listOne("stdout", size)
	case g.list:
		plain, _ := g.plainName(name)
		g.listOne(plain, size)
	case g.verbose && g.test:
		fmt.Fprintf(g.p.Stderr, "%s:\t OK\n", name)
	case g.verbose:
		fmt.Fprintf(g.p.Stderr, "%s:\t%s\n", name, size.ratio())
	}
	return err
}

// convertFile removes the input only when the output is whole.
func (g *gzipRun) convertFile(name string, info fs.FileInfo, in io.Reader) error {
	files, result := g.p.Files, name+g.suffix
	if g.decompress {
		result, _ = g.plainName(name)
	}
	var size sizes
	create := func(at string) error {
		err := writeNew(files, at, 0o600, buffered(func(out io.Writer) (err error) {
			size, err = g.convert(name, info, in, out)
			return err
		}))
		if err != nil {
			return err
		}
		return cmp.Or(files.Chmod(at, info.Mode().Perm()), files.Chtimes(at, details(info).Atime, info.ModTime()))
	}
	if old, err := files.Lstat(result); err == nil && (!g.force || old.IsDir()) {
		g.exit = cmp.Or(g.exit, gzipWarning)
		g.p.Warn("%s already exists;\tnot overwritten", result)
		return nil
	}
	err, outcome := replace(files, result, create), "created"
	if err == nil && !g.keep {
		err, outcome = files.Remove(name), "replaced with"
	}
	if err == nil && g.verbose {
		fmt.Fprintf(g.p.Stderr, "%s:\t%s -- %s %s\n", name, size.ratio(), outcome, result)
	}
	return err
}
