package search

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// An rg is one run of ripgrep, whose output is not a terminal.
type rg struct {
	engine
	p      *program.Process
	out    printer
	json   *jsonPrinter
	walker walker
	files  fileRules
	guard  outputGuard

	sources, patternFiles                []string
	syntax                               regex.Options
	fixed, perl, smartCase, dotAll, crlf bool
	counting                             mode
	unrestricted                         int

	listsFiles, listsTypes, printsJSON, showsVersion, quiet, hushed, includesZero bool
	text, binary, colored, namesChosen, numbersChosen, bothSides                  bool

	searched, found, failed bool
}

func ripgrep(p *program.Process) int {
	r := &rg{p: p, engine: engine{eol: '\n', maxCount: -1, selectsLate: true, decodes: true}}
	r.out = printer{w: p.Stdout, engine: &r.engine, separates: true}
	r.walker = walker{p: p, maxDepth: math.MaxInt, file: r.searchFound, fail: r.fail}
	r.files = fileRules{maxSize: math.MaxInt64, ignores: ignoreRules{p: p}}
	flags := p.Flags()
	r.declare(options{flags})
	if exit, done := p.Parse(flags, p.Args, 2); done {
		return exit
	}
	switch {
	case r.showsVersion:
		fmt.Fprintln(p.Stdout, "ripgrep 13.0.0 (durafs, compatible)")
		return 0
	case r.listsTypes:
		r.printTypes()
		return 0
	case p.Env["RIPGREP_CONFIG_PATH"] != "" && !flags.Changed("no-config"):
		return p.Fail(2, "%v", program.Unsupported("RIPGREP_CONFIG_PATH"))
	}
	operands, err := flags.Args(), r.settleFiles()
	if err == nil && !r.listsFiles {
		operands, err = r.readPatterns(operands)
	}
	if err != nil {
		return p.Fail(2, "%v", err)
	}
	r.settleMode()
	r.settleLines()
	return r.run(operands)
}

func (r *rg) printTypes() {
	types := r.files.knownTypes()
	for _, name := range slices.Sorted(maps.Keys(types)) {
		fmt.Fprintf(r.p.Stdout, "%s: %s\n", name, strings.Join(slices.Sorted(slices.Values(types[name])), ", "))
	}
}

func (r *rg) settleFiles() error {
	r.files.ignores.noneFound = r.files.ignores.noneFound || r.unrestricted >= 1
	r.files.hidden = r.files.hidden || r.unrestricted >= 2
	r.binary = r.binary || r.unrestricted >= 3
	r.files.ignores.prepare()
	return r.files.prepare()
}

func (r *rg) settleMode() {
	switch {
	case r.printsJSON && !r.quiet && !r.listsFiles:
		r.mode, r.json = printLines, &jsonPrinter{out: &r.out, started: time.Now()}
	case r.counting == countLines && (r.out.onlyMatches || r.multiline):
		r.mode = countMatches
	case r.counting != printLines:
		r.mode = r.counting
	}
	if r.quiet {
		r.out.w, r.mode = io.Discard, printNothing
	}
}

func (r *rg) settleLines() {
	out := &r.out
	if out.newline = string(r.eol); r.crlf {
		out.newline = "\r\n"
	}
	if r.listsFiles {
		out.newline = "\n"
	}
	if r.passthru {
		r.before, r.after = 0, 0
	}
	out.separates = out.separates && r.before+r.after > 0
	out.numbers = out.numbers || out.columns && !r.numbersChosen
	out.headings = out.headings && !out.perMatch
	out.names = out.names || out.perMatch && !r.namesChosen
	for _, text := range []*string{&out.groupSeparator, &out.selectedMark, &out.contextMark} {
		if plain, err := strconv.Unquote(`"` + *text + `"`); err == nil {
			*text = plain
		}
	}
	if r.colored {
		const reset = "\x1b[0m"
		sgr := func(codes string) color { return color{reset + codes, reset} }
		out.colors = palette{name: sgr("\x1b[35m"), number: sgr("\x1b[32m"), position: sgr(""), match: sgr("\x1b[1m\x1b[31m")}
	}
}

func (r *rg) run(operands []string) int {
	if r.maxCount == 0 {
		return 1
	}
	if !r.listsFiles {
		r.guard = guardOutput(r.p)
	}
	r.out.names = r.out.names || !r.namesChosen && len(operands) > 1
	switch {
	case len(operands) > 0:
	case !r.listsFiles && !slices.Contains(r.patternFiles, "-") && r.p.HasInput():
		operands = []string{"-"}
	default:
		if r.searchFolder(""); !r.searched && !r.listsFiles {
			r.complain("No files were searched, which means that a filter such as a glob or an ignore file left out all of them.")
		}
	}
	for _, name := range operands {
		if !r.walker.done {
			r.searchOperand(name)
		}
	}
	if r.json != nil {
		r.json.summarize()
	}
	return exitStatus(r.found, r.failed, r.quiet)
}

// searchOperand takes a file that is named, whatever the filters say.
func (r *rg) searchOperand(name string) {
	file, err := r.p.Input(name)
	switch {
	case errors.Is(err, syscall.EISDIR):
		r.searchFolder(name)
		return
	case err != nil:
		r.fail(name, err)
		return
	}
	defer file.Close()
	if name == "-" {
		r.searchFile("<stdin>", file, binaryHidden)
	} else {
		r.searchFile(name, file, binaryUnsplit)
	}
}

func (r *rg) searchFolder(name string) {
	r.out.names = r.out.names || !r.namesChosen
	dir, err := r.p.Files.Realpath(orDot(name))
	if err != nil {
		r.fail(orDot(name), err)
		return
	}
	r.walker.walk(name, folderFilter{&r.files, dir, r.files.ignores.above(dir)})
}

func (r *rg) searchFound(path string, info fs.FileInfo) {
	if r.listsFiles {
		r.searchFile(path, nil, binarySkipped)
		return
	}
	if r.guard.isOutput(path, info) {
		return
	}
	file, err := open(r.p, path, info)
	if err != nil {
		r.fail(path, err)
		return
	}
	defer file.Close()
	r.searchFile(path, file, binarySkipped)
}

func (r *rg) searchFile(name string, in io.Reader, binary binaryPolicy) {
	switch {
	case r.text:
		binary = binaryAsText
	case r.binary && binary == binarySkipped:
		binary = binaryHidden
	}
	r.out.begin(name)
	switch {
	case r.listsFiles:
		r.out.printName()
		r.found = true
	case r.json != nil:
		r.report(r.json.search(in, binary))
	default:
		r.report(r.search(in, binary, r.out.show))
	}
	r.searched, r.walker.done = true, r.out.failed || r.found && r.quiet
}

func (r *rg) report(file *result) {
	if file.err != nil {
		r.fail(r.out.name, file.err)
	}
	skipped := file.isBinary() && file.binary == binarySkipped
	found := (file.count > 0) != (r.mode == listOthers)
	if skipped && r.mode != printLines {
		return
	}
	r.found = r.found || found
	switch nul := fmt.Sprintf(`(found "\0" byte around offset %d)`, file.firstNUL); {
	case r.mode == countLines || r.mode == countMatches:
		if found || r.includesZero {
			r.out.printCount(file.count)
		}
	case !found || r.json != nil:
	case r.mode != printLines:
		r.out.printName()
	case skipped:
		r.out.printNote("WARNING: stopped searching binary file after match " + nul)
	case file.isBinary():
		r.out.printNote("binary file matches " + nul)
	}
}

func (r *rg) fail(name string, err error) {
	message := fmt.Sprintf("%s: %v", name, err)
	if errno := syscall.Errno(0); errors.As(err, &errno) {
		message += fmt.Sprintf(" (os error %d)", int(errno))
	}
	r.complain(message)
}

func (r *rg) complain(message string) {
	if r.failed = true; !r.hushed {
		fmt.Fprintln(r.p.Stderr, message)
	}
}
