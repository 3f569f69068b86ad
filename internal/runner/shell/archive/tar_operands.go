package archive

import (
	"cmp"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A stance is what the options so far say of the operands that follow them.
type stance struct {
	dir                 string
	excludes            []pattern
	wildcards, anchored *bool // nil for the default, which differs for members and for excludes
	flat                bool  // --no-recursion
	nullLists, verbatim bool
}

type operand struct {
	name string
	stance
}

func (s stance) pattern(text string, isExclude bool) pattern {
	return pattern{text, *cmp.Or(s.wildcards, &isExclude), *cmp.Or(s.anchored, new(!isExclude))}
}

func (s *stance) exclude(texts ...string) {
	for _, text := range texts {
		s.excludes = append(s.excludes, s.pattern(text, true))
	}
}

const vcsNames = `CVS .cvsignore RCS SCCS .svn .git .gitignore .gitattributes .gitmodules .arch-ids {arch} =RELEASE-ID
	=meta-update =update .bzr .bzrignore .bzrtags .hg .hgignore .hgtags _darcs`

// definePositional defines the options that bear only on the operands after them.
func (t *tarParser) definePositional() {
	option := func(name, letter, usage string, set func(string) error) {
		t.flags.FuncP(name, letter, usage, func(value string) error {
			t.takeOperands()
			t.idle = "--" + name
			return set(value)
		})
	}
	toggle := func(name, usage string, set func()) {
		option(name, "", usage, func(string) error { set(); return nil })
		t.flags.Lookup(name).NoOptDefVal = "true"
	}
	s := &t.now
	option("directory", "C", "change to a `folder`", func(dir string) error { s.dir = cmp.Or(beneath(s.dir, dir), s.dir); return nil })
	option("exclude", "", "leave out what matches a `pattern`", func(text string) error { s.exclude(text); return nil })
	option("exclude-from", "X", "leave out what the patterns in a `file` match", t.excludeFrom)
	option("files-from", "T", "take operands from a `file`", t.operandsFrom)
	toggle("exclude-vcs", "leave out the files of version control", func() { s.exclude(strings.Fields(vcsNames)...) })
	toggle("null", "names for -T end in NUL", func() { s.nullLists = true })
	toggle("verbatim-files-from", "names for -T may start with a dash", func() { s.verbatim = true })
	for prefix, on := range map[string]bool{"": true, "no-": false} {
		toggle(prefix+"wildcards", "whether patterns have wildcards", func() { s.wildcards = &on })
		toggle(prefix+"anchored", "whether patterns match only from the start of a name", func() { s.anchored = &on })
		toggle(prefix+"recursion", "whether a folder brings what it holds", func() { s.flat = !on })
	}
}

func (t *tarParser) takeOperands() {
	for ; t.taken < t.flags.NArg(); t.taken++ {
		t.operands, t.idle = append(t.operands, operand{t.flags.Arg(t.taken), t.now}), ""
	}
}

func (t *tarParser) readList(file string, separator rune) ([]string, error) {
	data, err := t.p.ReadInput(file)
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == separator }), err
}

func (t *tarParser) excludeFrom(file string) error {
	lines, err := t.readList(file, '\n')
	for _, line := range lines {
		t.now.exclude(strings.TrimRight(line, " \t\r"))
	}
	return err
}

func (t *tarParser) operandsFrom(file string) error {
	separator := '\n'
	if t.now.nullLists {
		separator = 0
	}
	names, err := t.readList(file, separator)
	for _, name := range names {
		if strings.HasPrefix(name, "-") && !t.now.nullLists && !t.now.verbatim {
			return program.Unsupported("the option %s in a list of names", name)
		}
		t.operands = append(t.operands, operand{name, t.now})
	}
	t.hasList, t.idle = true, ""
	return err
}
