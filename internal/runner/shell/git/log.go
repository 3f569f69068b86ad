package git

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// A logger chooses commits and prints them.
type logger struct {
	r      *repo
	pretty pretty
	diff   *differ
	paths  *pathspec

	limit, skip                                                  int
	all, reverse, firstParent, merges, noMerges, follow, isGraph bool
	since, until                                                 time.Time
	authors, messages                                            []string
	extended, fixed, ignoreCase                                  bool

	printed bool
}

// A logged is a commit to print, and the paths that were followed when it was found.
type logged struct {
	*object.Commit
	paths *pathspec
}

func (r *repo) newLogger() (*logger, *pflag.FlagSet) {
	l, flags := &logger{r: r, pretty: pretty{r: r}, diff: r.newDiffer()}, r.p.Flags()
	l.pretty.addFlags(flags)
	l.diff.addFlags(flags)
	l.addWalkFlags(flags)
	return l, flags
}

func (l *logger) addWalkFlags(flags *pflag.FlagSet) {
	flags.IntVarP(&l.limit, "max-count", "n", -1, "print at most so many")
	flags.BoolVar(&l.firstParent, "first-parent", false, "follow only the first parent of a merge")
}

func (l *logger) addFilterFlags(flags *pflag.FlagSet) {
	flags.IntVar(&l.skip, "skip", 0, "pass over so many first")
	flags.BoolVar(&l.all, "all", false, "start from all refs")
	flags.BoolVar(&l.reverse, "reverse", false, "print the oldest first")
	flags.BoolVar(&l.merges, "merges", false, "only merges")
	flags.BoolVar(&l.noMerges, "no-merges", false, "no merges")
	flags.BoolVar(&l.follow, "follow", false, "follow one file through renames")
	flags.BoolVar(&l.isGraph, "graph", false, "draw a history that is a straight line")
	flags.StringArrayVar(&l.authors, "author", nil, "only those whose author matches")
	flags.StringArrayVar(&l.messages, "grep", nil, "only those whose message matches")
	flags.BoolVarP(&l.ignoreCase, "regexp-ignore-case", "i", false, "match either case")
	flags.BoolVarP(&l.extended, "extended-regexp", "E", false, "patterns are extended")
	flags.BoolVarP(&l.fixed, "fixed-strings", "F", false, "patterns are plain text")
	for name, into := range map[string]*time.Time{"since": &l.since, "after": &l.since, "until": &l.until, "before": &l.until} {
		flags.Func(name, "a limit on the date of the commit", func(text string) (err error) {
			*into, err = parseRoughDate(text)
			return err
		})
	}
}

// parse reads the command line, and returns the revisions.
func (l *logger) parse(flags *pflag.FlagSet, args []string) ([]revision, error) {
	r := l.r
	if err := r.parse(flags, spellOut(flags, args)); err != nil {
		return nil, err
	}
	if err := cmp.Or(l.pretty.prepare(), r.refuseDiffSettings(), r.refuseSettings(`log\.(follow|showsignature)`)); err != nil {
		return nil, err
	}
	if l.diff.nul {
		return nil, program.Unsupported("-z with git log or git show")
	}
	revisions, words, err := r.revisionsAndPaths(flags)
	if err != nil {
		return nil, err
	}
	if l.follow && len(words) != 1 {
		return nil, fatal("--follow requires exactly one pathspec")
	}
	if l.paths, err = r.pathspec(words); err != nil {
		return nil, err
	}
	return l.withDefaults(revisions)
}

func (l *logger) withDefaults(revisions []revision) ([]revision, error) {
	head, err := l.r.head()
	switch {
	case err != nil || len(revisions) > 0 && !l.all:
		return revisions, err
	case !l.all && head.id.IsZero():
		return nil, fatal("your current branch '%s' does not have any commits yet", head.branch())
	case !l.all:
		return []revision{{word: "HEAD", id: head.id}}, nil
	}
	tips, err := l.r.localTips()
	for _, id := range append(tips, head.id) {
		if !id.IsZero() {
			revisions = append(revisions, revision{id: id})
		}
	}
	return revisions, err
}

func runLog(r *repo, args []string) error {
	l, flags := r.newLogger()
	l.addFilterFlags(flags)
	revisions, err := l.parse(flags, args)
	if err != nil {
		return err
	}
	return l.log(revisions)
}

func (l *logger) log(revisions []revision) error {
	if !l.reverse && !l.isGraph {
		return l.each(revisions, l.print)
	}
	var found []logged
	err := l.each(revisions, func(c logged) error {
		found = append(found, c)
		return nil
	})
	if err != nil {
		return err
	}
	if l.isGraph && !l.canDraw(found) {
		return program.Unsupported("git log --graph, but for a straight line of commits with one line for each")
	}
	if l.reverse {
		slices.Reverse(found)
	}
	for _, c := range found {
		if err := l.print(c); err != nil || l.r.outputFailed {
			return err
		}
	}
	return nil
}

func (l *logger) canDraw(found []logged) bool {
	for i, c := range found {
		if len(c.ParentHashes) > 1 || i > 0 && !slices.Contains(found[i-1].ParentHashes, c.Hash) || strings.Contains(l.pretty.text(c.Commit), "\n") {
			return false
		}
	}
	return !l.reverse && !l.diff.printsAnything()
}

// each calls use for the commits that the options choose.
func (l *logger) each(revisions []revision, use func(logged) error) error {
	ends := map[bool][]hash{}
	for _, rev := range revisions {
		id, err := l.r.objects.peel(rev.id, plumbing.CommitObject)
		if err != nil {
			return err
		}
		ends[rev.excluded] = append(ends[rev.excluded], id)
	}
	excluded, errWalk := l.r.ancestry(ends[true]...)
	wanted, errPattern := l.filter()
	if err := cmp.Or(errWalk, errPattern); err != nil || l.limit == 0 {
		return err
	}
	outside := maps.Clone(excluded)
	for _, id := range ends[true] {
		delete(outside, id)
	}
	return l.r.walk(ends[false], excluded, func(c *object.Commit) ([]hash, error) {
		if c.Committer.When.Before(l.since) {
			return nil, nil
		}
		candidate := logged{c, l.paths}
		next, touches, err := l.simplify(c, outside)
		if err == nil && touches && (l.follow || l.diff.filter != "" || l.diff.picks != nil) {
			touches, err = l.trace(&candidate)
		}
		if err != nil || !touches || !wanted(c) {
			return next, err
		}
		if l.skip--; l.skip >= 0 {
			return next, nil
		}
		err = use(candidate)
		l.limit--
		return next, cmp.Or(err, choose(l.limit == 0 || l.r.outputFailed, errEnough, nil))
	})
}

func (l *logger) filter() (func(*object.Commit) bool, error) {
	options := regex.Options{Syntax: choose(l.fixed, regex.Fixed, choose(l.extended, regex.Extended, regex.Basic)), IgnoreCase: l.ignoreCase, Multiline: true}
	var compiled [2][]*regex.Regexp
	for i, patterns := range [][]string{l.authors, l.messages} {
		for _, pattern := range patterns {
			re, err := regex.Compile(pattern, options)
			if err != nil {
				return nil, fatal("command line, '%s': %v", pattern, err)
			}
			compiled[i] = append(compiled[i], re)
		}
	}
	passes := func(all []*regex.Regexp, text string) bool {
		return all == nil || slices.ContainsFunc(all, func(re *regex.Regexp) bool { return re.Match([]byte(text)) })
	}
	return func(c *object.Commit) bool {
		isMerge, late := len(c.ParentHashes) > 1, !l.until.IsZero() && c.Committer.When.After(l.until)
		return !late && choose(isMerge, !l.noMerges, !l.merges) && passes(compiled[0], person(l.r.mapped(c.Author))) && passes(compiled[1], c.Message)
	}, nil
}

// simplify says whether a commit changes the paths. Of a merge that does not, only the parent that it took them
// from is followed, unless that lies outside the range.
func (l *logger) simplify(c *object.Commit, outside map[hash]bool) (next []hash, touches bool, err error) {
	next = c.ParentHashes
	if l.firstParent && len(next) > 1 {
		next = next[:1]
	}
	if l.paths == nil || l.follow {
		return next, true, nil
	}
	inside := slices.DeleteFunc(slices.Clone(next), func(id hash) bool { return outside[id] })
	for _, parent := range choose(len(inside) > 0, inside, choose(len(next) > 0, next, []hash{{}})) {
		changes, err := l.r.compareTrees(parent, c.Hash, l.paths)
		if err != nil || len(changes) == 0 {
			return choose(parent.IsZero(), nil, []hash{parent}), false, err
		}
	}
	return next, true, nil
}

func firstParent(c *object.Commit) hash { return append(slices.Clip(c.ParentHashes), hash{})[0] }

// trace says whether a commit has changes to show, and with --follow goes on to a file's older name.
func (l *logger) trace(c *logged) (bool, error) {
	if len(c.ParentHashes) > 1 && !l.firstParent {
		return false, nil
	}
	changes, err := l.r.compareTrees(firstParent(c.Commit), c.Hash, c.paths)
	if err == nil && l.follow && len(changes) == 1 && changes[0].letter() == "A" {
		var older side
		if older, err = l.r.renamedFrom(firstParent(c.Commit), c.Hash, changes[0].to.name); older.exists() {
			changes = append(changes, change{from: older, to: side{name: older.name}})
			l.paths = onePath(older.name)
			c.paths = &pathspec{included: slices.Concat(c.paths.included, l.paths.included)}
		}
	}
	if err == nil {
		changes, err = l.diff.refine(changes)
	}
	return len(changes) > 0, err
}

// renamedFrom finds what a file that a commit adds was in its parent, if anything.
func (r *repo) renamedFrom(parent, commit hash, name string) (side, error) {
	changes, err := r.compareTrees(parent, commit, nil)
	if err != nil {
		return side{}, err
	}
	changes = slices.DeleteFunc(changes, func(c change) bool { return c.to.exists() && c.to.name != name })
	changes, err = r.findRenames(changes, defaultSimilarity)
	for _, c := range changes {
		if c.isRename() {
			return c.from, err
		}
	}
	return side{}, err
}

func (l *logger) print(c logged) (err error) {
	var changes []change
	if l.diff.printsAnything() && (len(c.ParentHashes) < 2 || l.firstParent) {
		if changes, err = l.r.compareTrees(firstParent(c.Commit), c.Hash, c.paths); err == nil {
			changes, err = l.diff.refine(changes)
		}
		if err != nil {
			return err
		}
	}
	l.printMessage(c.Commit, len(changes) > 0 && l.pretty.style != "oneline")
	return l.diff.print(changes)
}

// printMessage prints a commit, and if asked what parts it from a diff.
func (l *logger) printMessage(c *object.Commit, parted bool) {
	p := &l.pretty
	if l.printed && !p.terminated {
		l.r.printf("\n")
	}
	if l.printed = true; p.isEmpty() {
		return
	}
	l.r.printf("%s%s%s", choose(l.isGraph, "* ", ""), p.text(c), choose(p.terminated, "\n", ""))
	if parted {
		l.r.printf("%s\n", choose(l.diff.stat && l.diff.patch, "---", ""))
	}
}
