package find

import (
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/wildcard"
)

// A lister is one run of tree.
type lister struct {
	p *program.Process
	// What is listed:
	maxDepth, fileLimit                                      int
	keep, drop                                               []string
	all, foldersOnly, prunes, follows, ignoreCase, gitignore bool
	// In what order:
	foldersFirst, filesFirst, byTime, reverse bool
	// And how:
	fullPaths, flat, marks, quotes, raw, modes, sizes, human, noReport bool
	charset                                                            string

	// entered identifies the folders that have been listed, for -l.
	entered        map[string]bool
	folders, files int
	exit           int
}

// A twig is a line of tree's output.
type twig struct {
	path string
	// own describes the file itself, and info what it leads to.
	own, info    fs.FileInfo
	target, note string
	twigs        []*twig
}

// An ignoreFile has the rules for the paths that start with prefix.
type ignoreFile struct {
	prefix string
	rules  *gitignore.Rules
}

func (l *lister) declare(flags *pflag.FlagSet) {
	letter := func(value *bool, name, usage string) { flags.BoolVarP(value, name, name, false, usage) }
	letter(&l.all, "a", "list hidden files too")
	letter(&l.foldersOnly, "d", "list only folders")
	letter(&l.follows, "l", "enter symlinks to folders")
	letter(&l.fullPaths, "f", "print whole paths")
	letter(&l.flat, "i", "print no branches")
	letter(&l.marks, "F", "mark folders with / and programs with *")
	letter(&l.quotes, "Q", "quote names")
	letter(&l.raw, "N", "print control characters as they are")
	letter(&l.modes, "p", "print modes")
	letter(&l.sizes, "s", "print sizes in bytes")
	letter(&l.human, "h", "print sizes with units")
	letter(&l.byTime, "t", "sort by time of modification")
	letter(&l.reverse, "r", "sort in reverse")
	letter(new(bool), "n", "use no colors, as always")
	letter(new(bool), "U", "leave files in the folder's order, which is by name")
	flags.IntVarP(&l.maxDepth, "L", "L", math.MaxInt32, "go down this many `levels`")
	flags.StringArrayVarP(&l.keep, "P", "P", nil, "list only the files that match this `pattern`")
	flags.StringArrayVarP(&l.drop, "I", "I", nil, "leave out what matches this `pattern`")
	flags.BoolVar(&l.ignoreCase, "ignore-case", false, "match patterns in any case")
	flags.BoolVar(&l.gitignore, "gitignore", false, "leave out what .gitignore files do")
	flags.BoolVar(&l.prunes, "prune", false, "leave out empty folders")
	flags.IntVar(&l.fileLimit, "filelimit", 0, "enter no folder with more than this `number` of entries")
	flags.BoolVar(&l.foldersFirst, "dirsfirst", false, "list folders first")
	flags.BoolVar(&l.filesFirst, "filesfirst", false, "list files first")
	flags.BoolVar(&l.noReport, "noreport", false, "print no totals")
	flags.StringVar(&l.charset, "charset", "", "draw in utf-8 or ascii")
}

func tree(p *program.Process) int {
	l := &lister{p: p, entered: map[string]bool{}}
	flags := p.Flags()
	l.declare(flags)
	version := flags.Bool("version", false, "say which tree this is")
	if exit, done := p.Parse(flags, p.Args, 1); done {
		return exit
	}
	if *version {
		return printVersion(p, "tree 2.1.0")
	}
	if l.maxDepth < 1 {
		return p.Fail(1, "Invalid level, must be greater than 0.")
	}
	pen, err := l.pen()
	if err != nil {
		return p.Fail(1, "%v", err)
	}
	roots := flags.Args()
	if len(roots) == 0 {
		roots = []string{"."}
	}
	for _, root := range roots {
		l.listRoot(root, pen)
	}
	l.report()
	return l.exit
}

func (l *lister) listRoot(root string, pen pen) {
	if l.fullPaths && strings.Trim(root, "/") != "" {
		root = strings.TrimRight(root, "/")
	}
	own, err := l.p.Files.Lstat(root)
	if err != nil {
		fmt.Fprintf(l.p.Stdout, "%s  [error opening dir]\n", l.escape(root))
		l.exit = 2
		return
	}
	t := &twig{path: root, own: own, info: own}
	if own.Mode()&fs.ModeSymlink != 0 {
		if info, err := l.p.Files.Stat(root); err == nil {
			t.info = info
		}
	}
	l.grow(t, 1, nil)
	if len(t.twigs) > 0 || t.note != "" { // tree does not count an empty root
		l.count(t)
	}
	l.printLine("", root, t)
	l.printTwigs(t, "", pen)
}

// grow gives a folder its twigs, and them theirs.
func (l *lister) grow(folder *twig, depth int, ignores []ignoreFile) {
	infos, err := l.p.Files.ReadDir(folder.path)
	if err != nil {
		if folder.note = "error opening dir"; depth > 1 {
			l.exit = 2
		}
		return
	}
	if l.follows {
		l.entered[l.p.Identity(folder.path, folder.info)] = true
	}
	prefix := strings.TrimSuffix(folder.path, "/") + "/"
	if l.gitignore && slices.ContainsFunc(infos, func(info fs.FileInfo) bool { return info.Name() == ".gitignore" }) {
		ignores = l.readIgnores(prefix, ignores)
	}
	for _, own := range infos {
		if !l.all && strings.HasPrefix(own.Name(), ".") {
			continue
		}
		if t := l.newTwig(prefix+own.Name(), own); l.shows(t, ignores) {
			folder.twigs = append(folder.twigs, t)
		}
	}
	if n := len(folder.twigs); l.fileLimit > 0 && n > l.fileLimit {
		folder.twigs, folder.note = nil, fmt.Sprintf("%d entries exceeds filelimit, not opening dir", n)
	}
	slices.SortStableFunc(folder.twigs, l.compare)
	for _, t := range folder.twigs {
		switch {
		case !t.info.IsDir() || depth >= l.maxDepth || t.target != "" && !l.follows:
		case t.target != "" && l.entered[l.p.Identity(t.path, t.info)]:
			t.note = "recursive, not followed"
		default:
			l.grow(t, depth+1, ignores)
		}
	}
	if l.prunes && !l.foldersOnly {
		folder.twigs = slices.DeleteFunc(folder.twigs, func(t *twig) bool { return t.info.IsDir() && len(t.twigs) == 0 })
	}
}

func (l *lister) readIgnores(prefix string, outer []ignoreFile) []ignoreFile {
	text, err := l.p.ReadInput(prefix + ".gitignore")
	var rules *gitignore.Rules
	if err == nil {
		rules, err = gitignore.OfGit(text)
	}
	if err != nil {
		l.exit = l.p.Fail(2, "%s.gitignore: %v", prefix, err)
		return outer
	}
	return append(slices.Clip(outer), ignoreFile{prefix, rules})
}

func (l *lister) newTwig(name string, own fs.FileInfo) *twig {
	t := &twig{path: name, own: own, info: own}
	if own.Mode()&fs.ModeSymlink != 0 {
		t.target, _ = l.p.Files.Readlink(name) // if it has just gone, it is listed without
		if info, err := l.p.Files.Stat(name); err == nil {
			t.info = info
		}
	}
	return t
}

func (l *lister) shows(t *twig, ignores []ignoreFile) bool {
	for _, file := range slices.Backward(ignores) {
		if ignored, matched := file.rules.Match(t.path[len(file.prefix):], t.info.IsDir()); ignored {
			return false
		} else if matched {
			break
		}
	}
	entered := t.own.IsDir() || l.follows && t.info.IsDir()
	return (t.info.IsDir() || !l.foldersOnly) && (entered || len(l.keep) == 0 || l.matches(l.keep, t)) && !l.matches(l.drop, t)
}

// matches tries patterns, in which | parts alternatives, and a final slash asks for a folder.
func (l *lister) matches(patterns []string, t *twig) bool {
	match := wildcard.Match
	if l.ignoreCase {
		match = wildcard.MatchFold
	}
	for pattern := range strings.SplitSeq(strings.Join(patterns, "|"), "|") {
		if t.info.IsDir() {
			pattern = strings.TrimSuffix(pattern, "/")
		}
		if match(pattern, path.Base(t.path)) {
			return true
		}
	}
	return false
}

func (l *lister) compare(a, b *twig) int {
	if a.info.IsDir() != b.info.IsDir() && (l.foldersFirst || l.filesFirst) {
		if a.info.IsDir() == l.foldersFirst {
			return -1
		}
		return 1
	}
	if l.reverse {
		a, b = b, a
	}
	if order := a.own.ModTime().Unix() - b.own.ModTime().Unix(); l.byTime && order != 0 {
		return int(order)
	}
	return strings.Compare(a.path, b.path)
}
