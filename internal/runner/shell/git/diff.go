package git

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A differ prints changes, as the options of diff, log and show ask.
type differ struct {
	r          *repo
	attributes *attributes

	patch, stat, numstat, shortstat, summary, nameOnly, nameStatus, check, silent bool
	nul, reverse, text, noPrefix, fullIndex                                       bool
	ignoreSpace, ignoreSpaceChange                                                bool
	context, similarity, width                                                    int
	filter                                                                        string

	// picks says whether -S or -G takes a change, and is nil without them.
	picks func(delta) bool

	problems bool // what --check found
}

func (r *repo) newDiffer() *differ {
	d := &differ{
		r: r, attributes: r.newAttributes(nil), similarity: r.renameSetting(), context: 3, width: 80,
		noPrefix: r.settings.isOn("diff.noprefix", false),
	}
	if n, err := strconv.Atoi(r.settings.get("diff.context")); err == nil && n >= 0 {
		d.context = n
	}
	if n, err := strconv.Atoi(r.p.Env["COLUMNS"]); err == nil && n > 0 {
		d.width = n
	}
	return d
}

// refuseDiffSettings fails for the settings that would change a diff.
func (r *repo) refuseDiffSettings() error {
	if name := r.settings.get("diff.algorithm"); name != "" && name != "myers" && name != "default" {
		return program.Unsupported("git's setting diff.algorithm=%s (try git -c diff.algorithm=myers)", name)
	}
	return r.refuseSettings(`diff\.(external|mnemonicprefix|relative|orderfile|interhunkcontext|suppressblankempty)`)
}

func number(into *int) func(string) error {
	return func(text string) error {
		n, err := strconv.ParseUint(text, 10, 30)
		*into = int(n)
		return choose(err == nil, nil, fail(129, "error: %q is not a number that can be used here", text))
	}
}

func (d *differ) addFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&d.patch, "patch", "p", false, "print the lines that differ")
	flags.BoolVarP(&d.patch, "u", "u", false, "the same as -p")
	flags.BoolVarP(&d.silent, "no-patch", "s", false, "print no differences")
	flags.FuncP("unified", "U", "lines of context", func(n string) error { d.patch = true; return number(&d.context)(n) })
	flags.Func("stat", "print a chart of the changes, of this width", func(n string) error { d.stat = true; return number(&d.width)(n) })
	flags.Lookup("stat").NoOptDefVal = strconv.Itoa(d.width)
	flags.BoolVar(&d.numstat, "numstat", false, "print the numbers of lines added and removed")
	flags.BoolVar(&d.shortstat, "shortstat", false, "print only their totals")
	flags.BoolVar(&d.summary, "summary", false, "print creations, renames and changes of mode")
	flags.BoolVar(&d.nameOnly, "name-only", false, "print the names")
	flags.BoolVar(&d.nameStatus, "name-status", false, "print the names and the kinds of change")
	flags.BoolVarP(&d.nul, "z", "z", false, "end names with NUL")
	flags.BoolVarP(&d.reverse, "R", "R", false, "swap the sides")
	flags.BoolVarP(&d.text, "text", "a", false, "take all files for text")
	flags.BoolVar(&d.noPrefix, "no-prefix", d.noPrefix, "leave out a/ and b/")
	flags.BoolVar(&d.fullIndex, "full-index", false, "print whole hashes")
	flags.StringVar(&d.filter, "diff-filter", "", "take only changes of these kinds, or in lower case all others")
	onFlag(flags, "no-renames", "", "find no renames", func() { d.similarity = 0 })
	flags.FuncP("find-renames", "M", "find renames that are so similar", d.setSimilarity)
	flags.Lookup("find-renames").NoOptDefVal = "50%"
	flags.BoolVarP(&d.ignoreSpace, "ignore-all-space", "w", false, "compare lines without their white space")
	flags.BoolVarP(&d.ignoreSpaceChange, "ignore-space-change", "b", false, "overlook changes in its amount")
	d.addPickFlags(flags)
	flags.Bool("no-ext-diff", false, "there is no external diff")
	flags.Bool("no-textconv", false, "there is no conversion")
	addColorFlags(flags)
}

func addColorFlags(flags *pflag.FlagSet) {
	flags.Bool("no-color", false, "there is no color")
	flags.Func("color", "never or auto", func(when string) error {
		return choose(when == "never" || when == "auto", nil, fatal("%v", program.Unsupported("git's --color=%s", when)))
	})
	flags.Lookup("color").NoOptDefVal = "always"
}

// setSimilarity reads a percentage, or the digits after a decimal point.
func (d *differ) setSimilarity(text string) error {
	digits, percent := strings.CutSuffix(text, "%")
	err := number(&d.similarity)(choose(percent, digits, (digits + "00")[:2]))
	d.similarity = cmp.Or(d.similarity, defaultSimilarity)
	return err
}

var attachedPattern = regexp.MustCompile(`^-(\d+|M\d+%?)$`)

// spellOut rewrites -3 and -M90, which pflag cannot read.
func spellOut(flags *pflag.FlagSet, args []string) []string {
	takesValue := func(arg string) bool {
		option := flags.Lookup(strings.TrimPrefix(arg, "--"))
		return arg == "-n" || option != nil && option.NoOptDefVal == "" && arg[0] == '-'
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if attachedPattern.MatchString(arg) && (i == 0 || !takesValue(args[i-1])) {
			args[i] = choose(arg[1] == 'M', "--find-renames="+arg[2:], "--max-count="+arg[1:])
		}
	}
	return args
}

func (d *differ) printsAnything() bool {
	return !d.silent && (d.patch || d.stat || d.numstat || d.shortstat || d.summary || d.nameOnly || d.nameStatus || d.check)
}

// refine finds the renames among some changes, and applies -R, -S, -G and --diff-filter.
func (d *differ) refine(changes []change) ([]change, error) {
	if d.reverse {
		for i, c := range changes {
			changes[i] = change{from: c.to, to: c.from}
		}
	}
	changes, err := d.r.findRenames(changes, d.similarity)
	if err == nil && d.picks != nil {
		changes, err = d.picked(changes)
	}
	onlyExcludes := d.filter == strings.ToLower(d.filter)
	return slices.DeleteFunc(changes, func(c change) bool {
		return strings.Contains(d.filter, strings.ToLower(c.letter())) || !onlyExcludes && !strings.Contains(d.filter, c.letter())
	}), err
}

func (d *differ) print(changes []change) error {
	if d.silent || len(changes) == 0 {
		return nil
	}
	if d.nameOnly || d.nameStatus {
		d.printNames(changes)
		return nil
	}
	if d.check {
		return d.printProblems(changes)
	}
	changes, err := d.beyondSpace(changes)
	if err != nil || len(changes) == 0 {
		return err
	}
	counted := d.stat || d.numstat || d.shortstat
	if counted {
		if err := d.printCounts(changes); err != nil {
			return err
		}
	}
	if summarized := d.summary && d.printSummary(changes); d.patch && (counted || summarized) {
		d.r.printf("\n")
	}
	for _, c := range choose(d.patch, changes, nil) {
		if err := d.printPatch(c); err != nil || d.r.outputFailed {
			return err
		}
	}
	return nil
}

func (d *differ) printNames(changes []change) {
	between, end := choose(d.nul, "\x00", "\t"), choose(d.nul, "\x00", "\n")
	quote := func(s side) string { return choose(d.nul, s.name, d.r.quote(s.name)) }
	for _, c := range changes {
		if d.nameStatus && c.isRename() {
			d.r.printf("R%03d%s%s%s", c.similarity, between, quote(c.from), between)
		} else if d.nameStatus {
			d.r.printf("%s%s", c.letter(), between)
		}
		d.r.printf("%s%s", quote(c.to), end)
	}
}

func runDiff(r *repo, args []string) error {
	d, flags := r.newDiffer(), r.quietFlags()
	d.addFlags(flags)
	cached := flags.Bool("cached", false, "compare the index with a commit")
	flags.BoolVar(cached, "staged", false, "the same as --cached")
	flags.BoolVar(&d.check, "check", false, "report conflict markers and errors of white space")
	exitCode := flags.Bool("exit-code", false, "exit with 1 if there are differences")
	if err := cmp.Or(r.parse(flags, spellOut(flags, args)), r.refuseDiffSettings()); err != nil {
		return err
	}
	d.patch, d.silent = d.patch || !d.printsAnything(), d.silent || r.quiet
	revisions, words, err := r.revisionsAndPaths(flags)
	if err != nil {
		return err
	}
	paths, err := r.pathspec(words)
	if err != nil {
		return err
	}
	changes, err := r.changesBetween(revisions, *cached, paths)
	if err == nil {
		changes, err = d.refine(changes)
	}
	if err == nil {
		err = d.print(changes)
	}
	if err == nil && (*exitCode || r.quiet) {
		changes, err = d.beyondSpace(changes)
	}
	if exit := choose(len(changes) > 0 && (*exitCode || r.quiet), 1, 0) + choose(d.problems, 2, 0); err == nil && exit != 0 {
		return failure{exit: exit}
	}
	return err
}

// changesBetween compares what diff's operands name.
func (r *repo) changesBetween(revisions []revision, cached bool, paths *pathspec) ([]change, error) {
	switch n := len(revisions); {
	case n > 2 && revisions[2].common && !cached:
		return r.compareTrees(revisions[2].id, revisions[1].id, paths)
	case n == 2 && !cached && revisions[1].excluded:
		return r.compareTrees(revisions[1].id, revisions[0].id, paths)
	case n == 2 && !cached:
		return r.compareTrees(revisions[0].id, revisions[1].id, paths)
	case n > 1:
		return nil, usage("diff [--cached] [<commit> [<commit>]] [--] [<path>...]")
	}
	if err := r.openWorkTree(false); err != nil {
		return nil, err
	}
	w := r.work
	defer w.keepRefreshed()
	if len(revisions) == 0 && !cached {
		return w.changesSince(w.staged(), paths)
	}
	base, err := r.head()
	if len(revisions) == 1 {
		base.id = revisions[0].id
	}
	if err != nil {
		return nil, err
	}
	if cached {
		return w.stagedChanges(base.id, paths)
	}
	_, before, err := r.objects.differing(hash{}, base.id, paths)
	if err != nil {
		return nil, err
	}
	return w.changesSince(before, paths)
}
