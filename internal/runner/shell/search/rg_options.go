package search

import (
	"cmp"
	"errors"
	"io/fs"
	"strconv"
	"strings"
)

// toggle declares an option, and the one that undoes it: --no-NAME for --NAME, and the other way round.
func (o options) toggle(variable *bool, long, letter, usage string) {
	opposite, negative := strings.CutPrefix(long, "no-")
	if !negative {
		opposite = "no-" + long
	}
	o.on(long, letter, usage, set(variable, true))
	o.on(opposite, "", "", set(variable, false))
	o.Lookup(opposite).Hidden = true
}

func (r *rg) declare(o options) {
	r.declarePatterns(o)
	r.declareModes(o)
	r.declareLines(o)
	r.declareFiles(o)
	r.declareIgnores(o)
	o.on("version", "V", "say which rg this is", set(&r.showsVersion, true))
	const noEffect = "has no effect here"
	for _, name := range []string{"no-config", "line-buffered", "block-buffered", "mmap", "no-mmap"} {
		o.on(name, "", noEffect, func() {})
	}
	o.UintP("threads", "j", 0, noEffect)
}

func (r *rg) declarePatterns(o options) {
	o.StringArrayVarP(&r.sources, "regexp", "e", nil, "search for this `pattern`")
	o.StringArrayVarP(&r.patternFiles, "file", "f", nil, "take patterns from this `file`")
	o.toggle(&r.fixed, "fixed-strings", "F", "patterns are plain text")
	o.toggle(&r.perl, "pcre2", "P", "allow look-around and back-references")
	o.toggle(&r.perl, "auto-hybrid-regex", "", "the same as -P")
	o.Func("engine", "the `name` of a syntax", choice(&r.perl, map[string]bool{"default": false, "pcre2": true, "auto": true}))
	o.on("ignore-case", "i", "match in any case", func() { r.syntax.IgnoreCase, r.smartCase = true, false })
	o.on("case-sensitive", "s", "match in the same case", func() { r.syntax.IgnoreCase, r.smartCase = false, false })
	o.on("smart-case", "S", "match in any case, unless a pattern has a capital", set(&r.smartCase, true))
	o.on("word-regexp", "w", "match only whole words", func() { r.syntax.Word, r.syntax.Whole = true, false })
	o.on("line-regexp", "x", "match only whole lines", func() { r.syntax.Word, r.syntax.Whole = false, true })
	o.BoolVarP(&r.invert, "invert-match", "v", false, "select the lines that do not match")
	o.toggle(&r.multiline, "multiline", "U", "let a match span lines")
	o.toggle(&r.dotAll, "multiline-dotall", "", "with -U, let a dot match a newline")
	o.toggle(&r.crlf, "crlf", "", "let $ match before a carriage return")
	o.on("null-data", "", "lines end in a NUL", set(&r.eol, 0))
	o.FuncP("max-count", "m", "stop after this `number` of lines of each file", amount(&r.maxCount))
}

func (r *rg) declareModes(o options) {
	o.on("count", "c", "print how many lines are selected", set(&r.counting, countLines))
	o.on("count-matches", "", "print how many matches there are", set(&r.counting, countMatches))
	o.BoolVar(&r.includesZero, "include-zero", false, "print counts of 0 too")
	o.on("files-with-matches", "l", "print the names of files with selected lines", set(&r.mode, listMatching))
	o.on("files-without-match", "", "print the names of the other files", set(&r.mode, listOthers))
	o.BoolVar(&r.listsFiles, "files", false, "print the names of the files that would be searched")
	o.BoolVar(&r.listsTypes, "type-list", false, "print the types of file")
	o.toggle(&r.printsJSON, "json", "", "print JSON Lines")
	o.BoolVarP(&r.quiet, "quiet", "q", false, "print nothing, and stop at the first selected line")
	o.toggle(&r.hushed, "no-messages", "", "say nothing of files that cannot be read")
}

func (r *rg) declareLines(o options) {
	out := &r.out
	o.on("line-number", "n", "print line numbers", func() { out.numbers, r.numbersChosen = true, true })
	o.on("no-line-number", "N", "print no line numbers", func() { out.numbers, r.numbersChosen = false, true })
	o.on("with-filename", "H", "print file names", func() { out.names, r.namesChosen = true, true })
	o.on("no-filename", "I", "print no file names", func() { out.names, r.namesChosen = false, true })
	o.toggle(&out.headings, "heading", "", "print a file's name above its lines")
	o.toggle(&out.columns, "column", "", "print the column of the first match")
	o.BoolVarP(&out.offsets, "byte-offset", "b", false, "print byte offsets")
	o.BoolVarP(&out.nulAfterName, "null", "0", false, "end each file name with a NUL")
	o.BoolVarP(&out.onlyMatches, "only-matching", "o", false, "print only what matches")
	o.on("vimgrep", "", "print a line for each match, with its place", func() { out.perMatch, out.columns = true, true })
	o.FuncP("replace", "r", "print this `text`, with $1 or $name for a group, in place of each match", r.setReplacement)
	o.toggle(&out.trims, "trim", "", "drop the blanks that start a line")
	o.FuncP("max-columns", "M", "omit lines of more than this `number` of bytes", amount(&out.maxColumns))
	o.toggle(&out.previews, "max-columns-preview", "", "print the start of an omitted line")
	o.Func("color", "`when` to use colors", choice(&r.colored, map[string]bool{"always": true, "ansi": true, "never": false, "auto": false}))
	o.on("pretty", "p", "use colors, headings and line numbers", func() {
		terminal := r.p.Env["TERM"]
		_, plain := r.p.Env["NO_COLOR"]
		r.colored, out.headings, out.numbers = terminal != "" && terminal != "dumb" && !plain, true, true
	})

	o.FuncP("after-context", "A", "print this `number` of lines after each", r.setContext(&r.after))
	o.FuncP("before-context", "B", "print this `number` of lines before each", r.setContext(&r.before))
	o.FuncP("context", "C", "print this `number` of lines around each", r.setContext(&r.before, &r.after))
	o.BoolVar(&r.passthru, "passthru", false, "print the other lines too")
	o.BoolVar(&r.passthru, "passthrough", false, "the same as --passthru")
	o.StringVar(&out.groupSeparator, "context-separator", "--", "print this `line` between groups")
	o.on("no-context-separator", "", "print nothing between groups", set(&out.separates, false))
	o.StringVar(&out.selectedMark, "field-match-separator", ":", "the `text` between the fields of a selected line")
	o.StringVar(&out.contextMark, "field-context-separator", "-", "the `text` between the fields of another line")
}

// setContext lets -C undo -A and -B, and either of those undo -C.
func (r *rg) setContext(sides ...*int) func(string) error {
	return func(number string) error {
		if r.bothSides {
			r.before, r.after = 0, 0
		}
		r.bothSides, r.passthru = len(sides) == 2, false
		return amount(sides...)(number)
	}
}

func (r *rg) declareFiles(o options) {
	f := &r.files
	o.StringArrayVarP(&f.globs, "glob", "g", nil, "search only what matches this `glob`, or with ! skip that")
	o.StringArrayVar(&f.foldedGlobs, "iglob", nil, "the same for a `glob` in any case")
	o.toggle(&f.foldsGlobs, "glob-case-insensitive", "", "take each -g for --iglob")
	o.FuncP("type", "t", "search only files of this `type`", f.chooseType(true))
	o.FuncP("type-not", "T", "skip files of this `type`", f.chooseType(false))
	o.Func("type-add", "add to a type, as `name:glob`", f.addType)
	o.Func("type-clear", "forget the globs of this `type`", f.clearType)
	o.toggle(&f.hidden, "hidden", ".", "search hidden files too")
	o.toggle(&r.walker.follows, "follow", "L", "follow symlinks")
	o.Func("max-depth", "go down this `number` of levels", amount(&r.walker.maxDepth))
	o.Func("maxdepth", "the same `number`", amount(&r.walker.maxDepth))
	o.Func("max-filesize", "skip files above this `size`, such as 50K", f.setMaxSize)
	o.toggle(&r.text, "text", "a", "take binary files for text")
	o.toggle(&r.binary, "binary", "", "search binary files in folders too")

	type order = func(a, b fs.FileInfo) int
	byName := func(a, b fs.FileInfo) int { return cmp.Compare(a.Name(), b.Name()) }
	byTime := func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) }
	reverse := func(o order) order { return func(a, b fs.FileInfo) int { return o(b, a) } }
	o.Func("sort", "go through each folder by this `key`", choice(&r.walker.order, map[string]order{"none": nil, "path": nil, "modified": byTime}))
	o.Func("sortr", "the same by a `key` in reverse", choice(&r.walker.order, map[string]order{
		"none": nil, "path": reverse(byName), "modified": reverse(byTime),
	}))
	o.on("sort-files", "", "the same as --sort path", set(&r.walker.order, nil))
}

func (r *rg) declareIgnores(o options) {
	i := &r.files.ignores
	o.CountVarP(&r.unrestricted, "unrestricted", "u", "once is --no-ignore, twice adds --hidden, and thrice --binary")
	o.toggle(&i.noneFound, "no-ignore", "", "heed no ignore files but those of --ignore-file")
	o.toggle(&i.noDot, "no-ignore-dot", "", "heed no .ignore or .rgignore")
	o.toggle(&i.noGit, "no-ignore-vcs", "", "heed none of git's ignore files")
	o.toggle(&i.noExclude, "no-ignore-exclude", "", "heed no .git/info/exclude")
	o.toggle(&i.noGlobal, "no-ignore-global", "", "heed no ~/.config/git/ignore")
	o.toggle(&i.noParents, "no-ignore-parent", "", "heed no ignore files above the folders to search")
	o.toggle(&i.anywhere, "no-require-git", "", "heed .gitignore outside a repository too")
	o.StringArrayVar(&i.named, "ignore-file", nil, "heed this ignore `file` too")
}

func (f *fileRules) setMaxSize(text string) error {
	number := strings.TrimRight(text, "KMG")
	shift, ok := map[string]int{"": 0, "K": 10, "M": 20, "G": 30}[text[len(number):]]
	n, err := strconv.ParseUint(number, 10, 63-shift)
	if err != nil || !ok {
		return errors.New("it must be a number, which K, M or G may follow")
	}
	f.maxSize = int64(n) << shift
	return nil
}
