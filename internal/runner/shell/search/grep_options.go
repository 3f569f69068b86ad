package search

import (
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/regex"
)

func (g *grep) declare(o options) {
	g.declarePatterns(o)
	g.declareOutput(o)
	g.declareFiles(o)
	o.on("version", "V", "say which grep this is", set(&g.showsVersion, true))
	o.on("line-buffered", "", "as always", func() {})
	o.on("binary", "U", "as always", func() {})
}

func (g *grep) declarePatterns(o options) {
	syntax := func(s regex.Syntax) func() { return func() { g.syntaxes[s], g.syntax.Syntax = true, s } }
	o.on("basic-regexp", "G", "patterns are basic regular expressions", syntax(regex.Basic))
	o.on("extended-regexp", "E", "patterns are extended regular expressions", syntax(regex.Extended))
	o.on("fixed-strings", "F", "patterns are plain text", syntax(regex.Fixed))
	o.on("perl-regexp", "P", "the pattern is Perl's", syntax(regex.Perl))
	o.StringArrayVarP(&g.sources, "regexp", "e", nil, "search for this `pattern`")
	o.StringArrayVarP(&g.patternFiles, "file", "f", nil, "take patterns from this `file`")
	o.on("ignore-case", "i", "match in any case", set(&g.syntax.IgnoreCase, true))
	o.on("no-ignore-case", "", "undo -i", set(&g.syntax.IgnoreCase, false))
	o.BoolVarP(&g.syntax.Word, "word-regexp", "w", false, "match only whole words")
	o.BoolVarP(&g.syntax.Whole, "line-regexp", "x", false, "match only whole lines")
	o.BoolVarP(&g.invert, "invert-match", "v", false, "select the lines that do not match")
	o.on("null-data", "z", "lines end in a NUL", set(&g.eol, 0))
	o.IntVarP(&g.maxCount, "max-count", "m", -1, "stop after this `number` of lines of each file")
}

func (g *grep) declareOutput(o options) {
	o.BoolVarP(&g.counts, "count", "c", false, "print how many lines are selected")
	o.on("files-with-matches", "l", "print the names of files with selected lines", set(&g.mode, listMatching))
	o.on("files-without-match", "L", "print the names of the other files", set(&g.mode, listOthers))
	o.BoolVarP(&g.quiet, "quiet", "q", false, "print nothing, and stop at the first selected line")
	o.BoolVar(&g.quiet, "silent", false, "the same as -q")
	o.BoolVarP(&g.hushed, "no-messages", "s", false, "say nothing of files that cannot be read")
	o.BoolVarP(&g.out.onlyMatches, "only-matching", "o", false, "print only what matches")
	o.BoolVarP(&g.out.numbers, "line-number", "n", false, "print line numbers")
	o.BoolVarP(&g.out.offsets, "byte-offset", "b", false, "print byte offsets")
	o.on("with-filename", "H", "print file names", func() { g.out.names, g.namesChosen = true, true })
	o.on("no-filename", "h", "print no file names", func() { g.out.names, g.namesChosen = false, true })
	o.StringVar(&g.label, "label", "(standard input)", "the `name` of standard input")
	o.BoolVarP(&g.out.nulAfterName, "null", "Z", false, "end each file name with a NUL")
	o.FuncP("after-context", "A", "print this `number` of lines after each", amount(&g.after))
	o.FuncP("before-context", "B", "print this `number` of lines before each", amount(&g.before))
	o.FuncP("context", "C", "print this `number` of lines around each; also -NUMBER", amount(&g.context))
	o.StringVar(&g.out.groupSeparator, "group-separator", "--", "print this `line` between groups")
	o.on("no-group-separator", "", "print nothing between groups", set(&g.out.separates, false))
	for _, name := range []string{"color", "colour"} { //nolint:misspell // grep takes both
		o.Func(name, "`when` to use colors", choice(&g.colored, map[string]bool{
			"always": true, "yes": true, "force": true, "never": false, "no": false, "none": false, "auto": false, "tty": false,
		}))
		o.Lookup(name).NoOptDefVal = "auto"
	}
}

func (g *grep) declareFiles(o options) {
	o.on("text", "a", "take binary files for text", set(&g.binary, binaryAsText))
	o.on("I", "I", "skip binary files", set(&g.binary, binarySkipped))
	o.Func("binary-files", "`how` to take binary files", choice(&g.binary, map[string]binaryPolicy{
		"binary": binaryHidden, "text": binaryAsText, "without-match": binarySkipped,
	}))
	o.on("recursive", "r", "search folders", set(&g.folders, "recurse"))
	o.on("dereference-recursive", "R", "search folders, through symlinks too", func() { g.folders, g.walker.follows = "recurse", true })
	o.FuncP("directories", "d", "`what` to do with a folder", choice(&g.folders, map[string]string{
		"read": "read", "skip": "skip", "recurse": "recurse",
	}))
	rule := func(includes bool) func(string) error {
		return func(glob string) error {
			g.names.files = append(g.names.files, nameRule{glob, includes})
			return nil
		}
	}
	o.Func("include", "search only the files that match this `pattern`", rule(true))
	o.Func("exclude", "skip the files that match this `pattern`", rule(false))
	o.Func("exclude-from", "take patterns for --exclude from this `file`", func(name string) error {
		globs, err := patternsIn(g.p, name)
		for _, glob := range globs {
			g.names.files = append(g.names.files, nameRule{glob, false})
		}
		return err
	})
	o.StringArrayVar(&g.names.folders, "exclude-dir", nil, "skip the folders that match this `pattern`")
}

// spellContext rewrites each -NUMBER, which may stand among other letters, as an option that pflag can read.
func spellContext(flags *pflag.FlagSet, args []string) (out []string) {
	numbered := regexp.MustCompile(`^-([^-0-9efmABCdD]*)(\d+)(.*)$`)
	valueFollows := regexp.MustCompile(`^-[^-efmABCdD]*[efmABCdD]$`)
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return append(out, args[i:]...)
		}
		if parts := numbered.FindStringSubmatch(arg); parts != nil {
			if out, arg = append(out, "--context="+parts[2]), "-"+parts[1]+parts[3]; arg == "-" {
				continue
			}
		}
		out = append(out, arg)
		name, isLong := strings.CutPrefix(arg, "--")
		if long := flags.Lookup(name); (isLong && long != nil && long.NoOptDefVal == "" || valueFollows.MatchString(arg)) && i+1 < len(args) {
			i++
			out = append(out, args[i])
		}
	}
	return out
}
