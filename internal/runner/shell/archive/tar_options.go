package archive

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

type tarOptions struct {
	create, extract, list                bool
	archive                              string
	compression                          *compression
	verbose, strip                       int
	autoCompress, toStdout, dereference  bool
	skipOld, numericOwner, fullTime, pax bool
	ignoreUnreadable, hardDereference    bool
	owner, group                         *account
	mtime                                *time.Time
	transforms                           []transform
	rules

	operands []operand
	hasList  bool   // -T was given, so there may be no operands
	now      stance // after the last option
	idle     string // an option for the operands after it, of which there are none
}

type account struct {
	name string
	id   int
}

// A tarParser reads the command line, in which the order of options and operands matters.
type tarParser struct {
	*tarOptions
	p     *program.Process
	flags *pflag.FlagSet
	taken int // of the operands that flags has met
}

func (o *tarOptions) parse(p *program.Process) (exit int, done bool) {
	t := tarParser{tarOptions: o, p: p, flags: p.Flags()}
	t.defineGeneral()
	t.defineMetadata()
	t.definePositional()
	t.allowAbbreviations()
	if exit, done := p.Parse(t.flags, t.withDashes(p.Args), tarFailure); done {
		return exit, true
	}
	t.takeOperands()
	o.keepOld, o.umask = o.keepOld || o.skipOld, p.Umask
	o.archive = cmp.Or(o.archive, "-")
	if o.autoCompress && o.create {
		o.compression = cmp.Or(compressionOf(o.archive), o.compression)
	}
	if err := o.check(); err != nil {
		return p.Fail(tarFailure, "%v", err), true
	}
	return 0, false
}

func (o *tarOptions) check() error {
	switch {
	case o.create && (o.extract || o.list) || o.extract && o.list || !o.create && !o.extract && !o.list:
		return errors.New("give exactly one of -c, -x and -t")
	case o.strip < 0:
		return errors.New("--strip-components cannot be negative")
	case o.create && len(o.operands) == 0 && !o.hasList:
		return errors.New("Cowardly refusing to create an empty archive") //nolint:staticcheck // GNU's words
	case o.create && o.compression != nil && o.compression.writer == nil:
		return program.Unsupported("compressing with %s", o.compression.name)
	}
	return nil
}

// withDashes rewrites the old style, "cfC a.tar dir", as "-c -f a.tar -C dir".
func (t *tarParser) withDashes(args []string) (dashed []string) {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return args
	}
	rest := args[1:]
	for i := range len(args[0]) {
		letter := args[0][i : i+1]
		dashed = append(dashed, "-"+letter)
		if flag := t.flags.ShorthandLookup(letter); flag != nil && flag.NoOptDefVal == "" && len(rest) > 0 {
			dashed, rest = append(dashed, rest[0]), rest[1:]
		}
	}
	return append(dashed, rest...)
}

func (t *tarParser) allowAbbreviations() {
	names := map[string]string{"get": "extract", "gunzip": "gzip", "same-permissions": "preserve-permissions", "xform": "transform"}
	t.flags.VisitAll(func(flag *pflag.Flag) {
		for end := len("abc"); end < len(flag.Name); end++ {
			start := flag.Name[:end]
			if _, ambiguous := names[start]; ambiguous {
				names[start] = start
			} else if t.flags.Lookup(start) == nil {
				names[start] = flag.Name
			}
		}
	})
	t.flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(names[name], name))
	})
}

func (t *tarParser) defineGeneral() {
	f := t.flags
	f.BoolVarP(&t.create, "create", "c", false, "make an archive")
	f.BoolVarP(&t.extract, "extract", "x", false, "extract members")
	f.BoolVarP(&t.list, "list", "t", false, "list members")
	f.StringVarP(&t.archive, "file", "f", "", "the `archive`, or - for the standard stream")
	f.CountVarP(&t.verbose, "verbose", "v", "list members, or list more of them")
	for _, c := range compressions() {
		if c.reader != nil {
			f.BoolFuncP(c.name, c.letter, "use "+c.name, func(string) error { t.compression = &c; return nil })
		}
	}
	f.BoolVarP(&t.autoCompress, "auto-compress", "a", false, "compress as the archive's suffix says")
	f.BoolVarP(&t.toStdout, "to-stdout", "O", false, "extract to standard output")
	f.BoolVarP(&t.dereference, "dereference", "h", false, "store what symlinks lead to")
	f.BoolVar(&t.hardDereference, "hard-dereference", false, "store hard links as copies")
	f.BoolVarP(&t.keepOld, "keep-old-files", "k", false, "fail for a file that exists")
	f.BoolVar(&t.skipOld, "skip-old-files", false, "leave a file that exists")
	f.BoolFunc("overwrite", "replace a file that exists, as is the default", func(string) error { t.keepOld, t.skipOld = false, false; return nil })
	f.BoolVar(&t.ignoreUnreadable, "ignore-failed-read", false, "succeed though some files cannot be read")
	f.IntVar(&t.strip, "strip-components", 0, "take this `number` of folders off each name that is extracted")
	f.Func("transform", "rename members with a sed `expression`", func(text string) error {
		more, err := parseTransforms(text)
		t.transforms = append(t.transforms, more...)
		return err
	})
	f.Func("sort", "the `order` in a folder, which is always by name", oneOf("name", "none"))
	f.Func("warning", "hide a `kind` of warning that is never given here", oneOf("no-unknown-keyword", "no-timestamp", "no-file-changed"))
	f.FuncP("format", "H", "write the `format` gnu or posix", func(format string) error {
		t.pax = format != "gnu"
		return oneOf("gnu", "posix", "pax")(format)
	})
}

func oneOf(choices ...string) func(string) error {
	return func(choice string) error {
		if slices.Contains(choices, choice) {
			return nil
		}
		return program.Unsupported("the value %q", choice)
	}
}

func (t *tarParser) defineMetadata() {
	f := t.flags
	f.BoolVarP(&t.exact, "preserve-permissions", "p", false, "extract modes without the umask")
	f.BoolFunc("no-same-permissions", "extract modes with the umask, as is the default", func(string) error { t.exact = false; return nil })
	f.BoolVarP(&t.touch, "touch", "m", false, "do not extract times")
	f.BoolVar(&t.numericOwner, "numeric-owner", false, "store and list owners as numbers")
	f.BoolVar(&t.fullTime, "full-time", false, "list times to the second")
	f.Func("owner", "store this `name[:id]` as the owner", func(text string) (err error) { t.owner, err = parseAccount(text); return err })
	f.Func("group", "store this `name[:id]` as the group", func(text string) (err error) { t.group, err = parseAccount(text); return err })
	f.Func("mtime", "store this `date` as the time", func(text string) (err error) { t.mtime, err = parseDate(text); return err })
	f.BoolP("no-same-owner", "o", false, "do not extract owners, as is always so")
	for _, name := range []string{"no-xattrs", "no-acls", "no-selinux"} {
		f.Bool(name, false, "is always so")
	}
}

func parseAccount(text string) (*account, error) {
	name, number, hasBoth := strings.Cut(text, ":")
	if hasBoth {
		id, err := strconv.ParseUint(number, 10, 31)
		return &account{name, int(id)}, err
	}
	if id, err := strconv.ParseUint(text, 10, 31); err == nil {
		return accountOf(uint32(id)), nil
	}
	if name == "root" {
		return accountOf(0), nil
	}
	return &account{name, ownID}, nil
}

func accountOf(id uint32) *account {
	return &account{map[uint32]string{0: "root", ownID: ownName}[id], int(id)}
}

func parseDate(text string) (*time.Time, error) {
	if seconds, err := strconv.ParseInt(strings.TrimPrefix(text, "@"), 10, 64); err == nil && text[0] == '@' {
		return new(time.Unix(seconds, 0)), nil
	}
	bare := strings.Trim(strings.Replace(text, "UTC", "", 1), " Z")
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if date, err := time.Parse(layout, bare); err == nil {
			return &date, nil
		}
	}
	return nil, program.Unsupported("a date that is not like 2024-01-31 12:00:00 or @1700000000")
}
