package search

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"syscall"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
	"github.com/durafs/durafs/internal/runner/shell/wildcard"
)

// A grep is one run of GNU's.
type grep struct {
	engine
	p      *program.Process
	out    printer
	walker walker
	names  nameFilter
	guard  outputGuard

	sources, patternFiles []string
	syntax                regex.Options
	syntaxes              map[regex.Syntax]bool
	binary                binaryPolicy
	folders, label        string
	context               int

	counts, quiet, hushed, colored, namesChosen, showsVersion bool

	found, failed bool
}

// grepWith returns a grep that has some options already.
func grepWith(first ...string) program.Main {
	return func(p *program.Process) int {
		g := &grep{p: p, engine: engine{eol: '\n', before: -1, after: -1}, context: -1, syntaxes: map[regex.Syntax]bool{}}
		g.out = printer{
			w: p.Stdout, engine: &g.engine, newline: "\n", selectedMark: ":", contextMark: "-", separates: true, terse: true,
		}
		g.walker = walker{p: p, maxDepth: math.MaxInt, file: g.searchFound, fail: g.fail}
		flags := p.Flags()
		g.declare(options{flags})
		if exit, done := p.Parse(flags, slices.Concat(first, spellContext(flags, p.Args)), 2); done {
			return exit
		}
		if g.showsVersion {
			fmt.Fprintln(p.Stdout, "grep (durafs, compatible with GNU grep) 3.8")
			return 0
		}
		operands, err := g.readPatterns(flags.Args())
		if err = cmp.Or(err, g.settleOutput()); err != nil {
			return p.Fail(2, "%v", err)
		}
		return g.run(operands)
	}
}

// readPatterns returns the operands that name files.
func (g *grep) readPatterns(operands []string) (files []string, err error) {
	if len(g.sources)+len(g.patternFiles) == 0 {
		if len(operands) == 0 {
			return nil, errors.New("no pattern; usage: grep [OPTION]... PATTERNS [FILE]")
		}
		g.sources, operands = operands[:1], operands[1:]
	}
	var sources []string
	for _, source := range g.sources {
		sources = append(sources, strings.Split(source, "\n")...)
	}
	for _, name := range g.patternFiles {
		more, err := patternsIn(g.p, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		sources = append(sources, more...)
	}
	switch {
	case len(g.syntaxes) > 1:
		return nil, errors.New("conflicting matchers specified")
	case len(sources) > 1 && g.syntax.Syntax == regex.Perl:
		return nil, errors.New("the -P option only supports a single pattern")
	case len(sources) == 0 && !g.invert:
		g.maxCount = 0
	case g.syntax.Syntax != regex.Perl && !strings.ContainsAny(strings.Join(sources, ""), `\.[*^$+?(){|`):
		g.syntax.Syntax = regex.Fixed
	}
	g.syntax.Bytes = regex.IsByteLocale(g.p.Env)
	g.pattern, err = compile(sources, g.syntax)
	return operands, err
}

// settleOutput decides between options that overrule each other.
func (g *grep) settleOutput() error {
	switch {
	case g.quiet:
		g.mode = printNothing
	case g.counts && g.mode == printLines:
		g.mode = countLines
	}
	g.out.separates = g.out.separates && max(g.before, g.after, g.context) >= 0
	for _, lines := range []*int{&g.before, &g.after} {
		if *lines < 0 {
			*lines = max(g.context, 0)
		}
	}
	g.out.needsUTF8 = g.binary != binaryAsText && !g.syntax.Bytes
	if !g.colored {
		return nil
	}
	if g.p.Env["GREP_COLORS"]+g.p.Env["GREP_COLOR"] != "" {
		return program.Unsupported("GREP_COLORS or GREP_COLOR")
	}
	sgr := func(code string) color { return color{"\x1b[" + code + "m\x1b[K", "\x1b[m\x1b[K"} }
	g.out.colors = palette{name: sgr("35"), number: sgr("32"), position: sgr("32"), separator: sgr("36"), match: sgr("01;31")}
	return nil
}

func (g *grep) run(operands []string) int {
	if g.maxCount == 0 && g.mode != listOthers {
		return 1
	}
	if g.mode == printLines && g.maxCount != 1 {
		g.guard = guardOutput(g.p)
	}
	g.out.names = g.out.names || !g.namesChosen && len(operands) > 1
	switch {
	case len(operands) > 0:
	case g.folders == "recurse":
		g.searchFolder("")
	default:
		operands = []string{"-"}
	}
	for _, name := range operands {
		if !g.walker.done {
			g.searchOperand(name)
		}
	}
	return exitStatus(g.found, g.failed, g.quiet)
}

func exitStatus(found, failed, quiet bool) int {
	switch {
	case found && (quiet || !failed):
		return 0
	case failed:
		return 2
	}
	return 1
}

func (g *grep) searchOperand(name string) {
	if name == "-" {
		g.searchInput()
		return
	}
	file, err := g.p.Files.Open(name)
	if err == nil {
		defer file.Close()
	}
	switch isFolder := errors.Is(err, syscall.EISDIR); {
	case err != nil && !isFolder:
		g.fail(name, err)
	case !g.names.admitsOperand(name, isFolder), isFolder && g.folders == "skip":
	case isFolder && g.folders == "recurse":
		g.searchFolder(name)
	case isFolder:
		g.fail(name, err)
		g.searchFile(name, strings.NewReader("")) // -c and -L list it
	case g.guard.isOutput(name, nil):
		g.fail(name, errIsOutput)
	default:
		g.searchFile(name, file)
	}
}

// searchInput leaves a file just after the last line that -m allows, so that the next command can go on from there.
func (g *grep) searchInput() {
	r := g.searchFile(g.label, g.p.Stdin)
	if file, ok := g.p.Stdin.(io.Seeker); ok && r.count == g.maxCount {
		_, _ = file.Seek(int64(min(r.passed-r.size, 0)), io.SeekCurrent) // a pipe cannot, and need not
	}
}

var errIsOutput = errors.New("input file is also the output")

func (g *grep) searchFolder(name string) {
	g.out.names = g.out.names || !g.namesChosen
	if strings.HasSuffix(name, "//") {
		name = strings.TrimRight(name, "/") + "/"
	}
	g.walker.walk(name, &g.names)
}

func (g *grep) searchFound(path string, info fs.FileInfo) {
	if g.guard.isOutput(path, info) {
		g.fail(path, errIsOutput)
		return
	}
	file, err := open(g.p, path, info)
	if err != nil {
		g.fail(path, err)
		return
	}
	defer file.Close()
	g.searchFile(path, file)
}

func (g *grep) searchFile(name string, in io.Reader) *result {
	g.out.begin(name)
	r := g.search(in, g.binary, g.out.show)
	if r.err != nil {
		g.fail(name, r.err)
	}
	if r.isBinary() && g.binary == binarySkipped {
		r.count = 0
	}
	switch {
	case g.mode == countLines:
		g.out.printCount(r.count)
	case g.mode == listMatching && r.count > 0, g.mode == listOthers && r.count == 0:
		g.out.printName()
	case g.binary == binaryHidden && (r.hidden || g.out.withheld):
		g.p.Warn("%s: binary file matches", name)
	}
	g.out.printed = g.out.printed || r.hidden
	g.found = g.found || r.count > 0
	g.walker.done = g.out.failed || g.found && g.quiet
	return r
}

func (g *grep) fail(name string, err error) {
	if errors.Is(err, errLoop) {
		err = fmt.Errorf("warning: %w", err)
	} else {
		g.failed = true
	}
	if !g.hushed {
		g.p.Warn("%s: %v", name, err)
	}
}

// A nameFilter is --include, --exclude and --exclude-dir.
type nameFilter struct {
	files   []nameRule
	folders []string
}

type nameRule struct {
	glob     string
	includes bool
}

func (f *nameFilter) inside(string, []fs.FileInfo) filter { return f }

func (f *nameFilter) admits(_ string, info fs.FileInfo) bool {
	return f.admitsAny([]string{info.Name()}, info.IsDir())
}

// admitsOperand tries the whole of a name, and each part that follows a slash.
func (f *nameFilter) admitsOperand(name string, isFolder bool) bool {
	names := []string{name}
	for i := 1; i < len(name); i++ {
		if name[i-1] == '/' && name[i] != '/' {
			names = append(names, name[i:])
		}
	}
	return f.admitsAny(names, isFolder)
}

// admitsAny goes by the last rule that matches. If none does, a file is searched unless the first rule includes.
func (f *nameFilter) admitsAny(names []string, isFolder bool) bool {
	matches := func(glob string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return wildcard.Match(glob, name) })
	}
	if isFolder {
		return !slices.ContainsFunc(f.folders, func(glob string) bool { return matches(strings.TrimRight(glob, "/")) })
	}
	for _, rule := range slices.Backward(f.files) {
		if matches(rule.glob) {
			return rule.includes
		}
	}
	return len(f.files) == 0 || !f.files[0].includes
}
