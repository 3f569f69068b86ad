package compare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// A differencer is one call of diff.
type differencer struct {
	*program.Process
	out printer
	// typed has the options as they were given, which diff repeats above each pair from two folders.
	typed string
	// fromFile or toFile, if set, is compared with each operand.
	fromFile, toFile string

	brief, reportSame, asText, minimal bool
	context                            int // lines round a change
	labels                             []string
	headings                           patterns
	columns                            columns
	templates                          templates

	recursive, newFile, newFirstFile, keepLinks bool
	excluded                                    []string

	ignore ignoring
}

type patterns []*regex.Regexp

func (ps *patterns) add(pattern string) error {
	re, err := regex.Compile(pattern, regex.Options{})
	*ps = append(*ps, re)
	return err
}

func (ps patterns) match(line string) bool {
	for _, re := range ps {
		if re.Match([]byte(strings.TrimSuffix(line, "\n"))) {
			return true
		}
	}
	return false
}

func diffMain(p *program.Process) int {
	d := &differencer{Process: p, out: printer{w: p.Stdout}, templates: templates{}}
	flags := d.flags()
	operands, err := d.parse(flags)
	switch err = cmp.Or(err, d.templates.check()); {
	case errors.Is(err, errRareFormat), errors.As(err, new(*pflag.NotExistError)), errors.Is(err, pflag.ErrHelp):
		return p.Fallback() // which has the rarer formats, such as ed's
	case err != nil:
		return p.Fail(trouble, "%v", err)
	case d.fromFile != "" && d.toFile != "":
		return p.Fail(trouble, "--from-file and --to-file both specified")
	case len(operands) < 2 && d.fromFile+d.toFile == "":
		return p.Fail(trouble, "missing operand: give two files or folders to compare")
	case len(operands) > 2 && d.fromFile+d.toFile == "":
		return p.Fail(trouble, "extra operand '%s'", operands[2])
	case len(d.templates) > 0 && d.out.format != normalFormat:
		return p.Fail(trouble, "conflicting output style options")
	case len(d.labels) > 2:
		return p.Fail(trouble, "too many file label options")
	}
	if flags.Changed("show-c-function") && d.out.format == normalFormat {
		d.out.format, d.context = contextFormat, 3
	}
	if d.fromFile+d.toFile == "" {
		return d.compareOperands(operands[0], operands[1])
	}
	status := same
	for _, name := range operands {
		status = max(status, d.compareOperands(cmp.Or(d.fromFile, name), cmp.Or(d.toFile, name)))
	}
	return status
}

// parse goes from one operand to the next, to tell them from the options.
func (d *differencer) parse(flags *pflag.FlagSet) (operands []string, err error) {
	flags.SetInterspersed(false)
	for rest := d.Args; len(rest) > 0; {
		if err := flags.Parse(modernised(rest)); err != nil {
			return nil, err
		}
		for _, option := range rest[:len(rest)-flags.NArg()] {
			d.typed += " " + quoteWord(option)
		}
		if rest = rest[len(rest)-flags.NArg():]; flags.ArgsLenAtDash() >= 0 || len(rest) == 0 {
			return append(operands, rest...), nil
		}
		operands, rest = append(operands, rest[0]), rest[1:]
	}
	return operands, nil
}

// modernised turns the old -u5 and -c5 into -U5 and -C5.
func modernised(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if letter := strings.TrimRight(arg, "0123456789"); letter != arg && (letter == "-u" || letter == "-c") {
			args[i] = strings.ToUpper(arg)
		}
	}
	return args
}

func (d *differencer) flags() *pflag.FlagSet {
	f := d.Flags()
	d.formatFlags(f)
	f.BoolVarP(&d.brief, "brief", "q", false, "")
	f.BoolVarP(&d.reportSame, "report-identical-files", "s", false, "")
	f.BoolVarP(&d.asText, "text", "a", false, "")
	f.StringArrayVarP(&d.labels, "label", "L", nil, "")
	f.FuncP("show-function-line", "F", "", d.headings.add)
	f.BoolFuncP("show-c-function", "p", "", func(string) error { return d.headings.add(`^[[:alpha:]$_]`) })

	f.StringVar(&d.fromFile, "from-file", "", "")
	f.StringVar(&d.toFile, "to-file", "", "")
	f.BoolVarP(&d.recursive, "recursive", "r", false, "")
	f.BoolVarP(&d.newFile, "new-file", "N", false, "")
	f.BoolVarP(&d.newFirstFile, "unidirectional-new-file", "P", false, "")
	f.BoolVar(&d.keepLinks, "no-dereference", false, "")
	f.StringArrayVarP(&d.excluded, "exclude", "x", nil, "")
	f.FuncP("exclude-from", "X", "", func(name string) error {
		data, err := d.ReadInput(name)
		for pattern := range strings.Lines(string(data)) {
			d.excluded = append(d.excluded, strings.TrimRight(pattern, whiteSpace))
		}
		return err
	})

	f.BoolVarP(&d.ignore.letterCase, "ignore-case", "i", false, "")
	f.BoolVarP(&d.ignore.allSpace, "ignore-all-space", "w", false, "")
	f.BoolVarP(&d.ignore.spaceChange, "ignore-space-change", "b", false, "")
	f.BoolVarP(&d.ignore.trailingSpace, "ignore-trailing-space", "Z", false, "")
	f.BoolVarP(&d.ignore.blankLines, "ignore-blank-lines", "B", false, "")
	f.BoolVar(&d.ignore.carriageReturn, "strip-trailing-cr", false, "")
	f.FuncP("ignore-matching-lines", "I", "", d.ignore.matching.add)
	f.BoolVarP(&d.minimal, "minimal", "d", false, "")

	// These change nothing here.
	f.BoolP("speed-large-files", "H", false, "")
	f.Bool("binary", false, "")
	return f
}

func (d *differencer) formatFlags(f *pflag.FlagSet) {
	choose := func(format format) func(string) error {
		return func(lines string) error {
			if d.out.format != normalFormat && d.out.format != format {
				return errors.New("conflicting output style options")
			}
			n, err := strconv.ParseUint(lines, 10, 31)
			if err != nil {
				return fmt.Errorf("invalid context length '%s'", lines)
			}
			d.out.format, d.context = format, max(d.context, int(n))
			return nil
		}
	}
	optional := func(name, letter, value string, set func(string) error) {
		f.FuncP(name, letter, "", set)
		f.Lookup(name).NoOptDefVal = value
	}
	optional("normal", "", "0", choose(normalFormat))
	optional("side-by-side", "y", "0", choose(columnsFormat))
	optional("unified", "u", "3", choose(unifiedFormat))
	optional("context", "c", "3", choose(contextFormat))
	f.FuncP("U", "U", "", choose(unifiedFormat))
	f.FuncP("C", "C", "", choose(contextFormat))
	optional("color", "", "auto", func(when string) error {
		if d.out.colour = when == "always"; !d.out.colour && when != "never" && when != "auto" {
			return errors.New("write always, never or auto")
		}
		return nil
	})
	f.BoolVarP(&d.out.initialTab, "initial-tab", "T", false, "")
	d.templates.addFlags(f)
	f.Uint16VarP(&d.columns.width, "width", "W", 130, "")
	f.BoolVar(&d.columns.onlyChanges, "suppress-common-lines", false, "")
	f.BoolVar(&d.columns.commonOnLeft, "left-column", false, "")
}

// quoteWord quotes a word only if a shell needs that.
func quoteWord(word string) string {
	special := func(r rune) bool { return strings.ContainsRune(" !\"$&'()*;<=>?[\\^`|", r) || !unicode.IsPrint(r) }
	if word == "" || word[0] == '#' || word[0] == '~' || strings.ContainsFunc(word, special) {
		return rawtext.ShellWord(word)
	}
	return word
}
