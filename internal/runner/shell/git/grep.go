package git

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// A grepping is one call of git grep.
type grepping struct {
	r        *repo
	sources  []string
	options  regex.Options
	patterns []*regex.Regexp

	cached, invert, numbers, noNames, onlyMatches, counts, matching, others, skipBinary bool
	before, after                                                                       int

	found, printed bool
}

func (g *grepping) flags() *pflag.FlagSet {
	flags := g.r.quietFlags()
	syntax := func(s regex.Syntax) func() { return func() { g.options.Syntax = s } }
	onFlag(flags, "extended-regexp", "E", "patterns are extended", syntax(regex.Extended))
	onFlag(flags, "fixed-strings", "F", "patterns are plain text", syntax(regex.Fixed))
	onFlag(flags, "perl-regexp", "P", "patterns are Perl's", syntax(regex.Perl))
	flags.StringArrayVarP(&g.sources, "e", "e", nil, "a pattern")
	flags.BoolVarP(&g.options.IgnoreCase, "ignore-case", "i", false, "match either case")
	flags.BoolVarP(&g.options.Word, "word-regexp", "w", false, "match only whole words")
	flags.BoolVarP(&g.invert, "invert-match", "v", false, "take the lines that do not match")
	flags.BoolVar(&g.cached, "cached", false, "search the index")
	flags.BoolVarP(&g.skipBinary, "I", "I", false, "skip binary files")
	flags.BoolVarP(&g.numbers, "line-number", "n", g.r.settings.isOn("grep.linenumber", false), "print line numbers")
	flags.BoolVarP(&g.noNames, "h", "h", false, "print no names")
	flags.BoolVarP(&g.onlyMatches, "only-matching", "o", false, "print only what matches")
	flags.BoolVarP(&g.counts, "count", "c", false, "count the lines")
	flags.BoolVarP(&g.matching, "files-with-matches", "l", false, "print the names of the files that match")
	flags.BoolVar(&g.matching, "name-only", false, "the same as -l")
	flags.BoolVarP(&g.others, "files-without-match", "L", false, "print the names of the others")
	flags.FuncP("after-context", "A", "lines to print after each", number(&g.after))
	flags.FuncP("before-context", "B", "lines to print before each", number(&g.before))
	flags.FuncP("context", "C", "both", func(n string) error { return cmp.Or(number(&g.before)(n), number(&g.after)(n)) })
	flags.BoolP("recursive", "r", true, "search folders, as is usual")
	addColorFlags(flags)
	return flags
}

// parse reads the command line, and returns the revisions and paths.
func (g *grepping) parse(args []string) ([]revision, []string, error) {
	r, flags := g.r, g.flags()
	if err := cmp.Or(r.parse(flags, args), r.refuseSettings(`grep\.(patterntype|extendedregexp|fullname|column)`)); err != nil {
		return nil, nil, err
	}
	words, paths, dashes := aroundDashes(flags)
	switch {
	case g.sources != nil:
	case len(words) > 0:
		g.sources, words = words[:1], words[1:]
	case len(paths) > 0:
		g.sources, words, paths, dashes = paths[:1], paths[1:], nil, false
	default:
		return nil, nil, fatal("no pattern given")
	}
	for source := range strings.SplitSeq(strings.Join(g.sources, "\n"), "\n") {
		pattern, err := regex.Compile(source, g.options)
		if err != nil {
			return nil, nil, fatal("command line, '%s': %v", source, err)
		}
		g.patterns = append(g.patterns, pattern)
	}
	if g.onlyMatches && (len(g.patterns) > 1 || g.invert || g.before+g.after > 0) {
		return nil, nil, program.Unsupported("git grep -o with several patterns, -v or context")
	}
	return r.sortOperands(words, paths, dashes)
}

func runGrep(r *repo, args []string) error {
	g := &grepping{r: r}
	revisions, words, err := g.parse(args)
	if err != nil {
		return err
	}
	paths, err := r.pathspec(choose(len(words) == 0, []string{"."}, words))
	if err != nil {
		return err
	}
	if len(revisions) == 0 {
		if err = r.openWorkTree(false); err == nil {
			err = g.searchAll("", r.work.staged(), paths, !g.cached)
		}
	}
	for _, rev := range revisions {
		files, err := r.objects.snapshot(rev.id)
		if err == nil {
			err = g.searchAll(rev.word+":", files, paths, false)
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(err, choose(g.found, nil, error(failure{exit: 1})))
}

func (g *grepping) searchAll(lead string, files snapshot, paths *pathspec, onDisk bool) error {
	r, attributes := g.r, g.r.newAttributes(nil)
	if onDisk {
		for name := range r.work.index { // with those that git add -N has named
			files[name] = r.work.stagedAt(name)
		}
	}
	for _, name := range paths.among(sortedKeys(files)) {
		if files[name].kind() != filemode.Regular&^0o7777 {
			continue
		}
		var data []byte
		var err error
		if onDisk {
			data, err = r.read(r.work.abs(name))
		} else {
			data, err = r.objects.blob(files[name].id)
		}
		values, errAttributes := attributes.of(name)
		if err := cmp.Or(err, errAttributes); err != nil || r.outputFailed {
			return err
		}
		binary := values["diff"] == attributeOff || values["diff"] != attributeOn && looksBinary(data)
		if data != nil && (!binary || !g.skipBinary) {
			g.search(r.quote(lead+r.relative(name)), splitLines(data), binary)
		}
	}
	return nil
}

func (g *grepping) search(name string, lines []string, binary bool) {
	var hits []int
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, "\n")
		if slices.ContainsFunc(g.patterns, func(re *regex.Regexp) bool { return re.Match([]byte(lines[i])) }) != g.invert {
			hits = append(hits, i)
		}
	}
	if len(hits) > 0 == g.others {
		return
	}
	switch g.found = true; {
	case g.r.quiet:
	case g.matching || g.others:
		g.r.printf("%s\n", name)
	case g.counts:
		g.r.printf("%s%d\n", choose(g.noNames, "", name+":"), len(hits))
	case binary:
		g.r.printf("Binary file %s matches\n", name)
	default:
		g.printHits(name, lines, hits)
	}
}

func (g *grepping) printHits(name string, lines []string, hits []int) {
	next := -1 // the line after the last that was printed
	for _, hit := range hits {
		if g.printed && g.before+g.after > 0 && (next < 0 || hit-g.before > next) {
			g.r.printf("--\n")
		}
		g.printed = true
		for next = max(next, hit-g.before, 0); next <= min(hit+g.after, len(lines)-1); next++ {
			_, isHit := slices.BinarySearch(hits, next)
			mark := choose(isHit, ":", "-")
			g.printLine(choose(g.noNames, "", name+mark)+choose(g.numbers, strconv.Itoa(next+1)+mark, ""), lines[next])
		}
	}
}

func (g *grepping) printLine(lead, line string) {
	if !g.onlyMatches {
		g.r.printf("%s%s\n", lead, line)
		return
	}
	for match := range g.patterns[0].All([]byte(line)) {
		if match[0] < match[1] {
			g.r.printf("%s%s\n", lead, line[match[0]:match[1]])
		}
	}
}
