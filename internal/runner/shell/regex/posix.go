package regex

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A syntaxError has the words of GNU's regcomp.
type syntaxError string

func (e syntaxError) Error() string { return string(e) }

const (
	errBackslash syntaxError = "Trailing backslash"
	errOpen      syntaxError = `Unmatched ( or \(`
	errClose     syntaxError = `Unmatched ) or \)`
	errBrace     syntaxError = `Unmatched \{`
	errInterval  syntaxError = `Invalid content of \{\}`
	errRepeat    syntaxError = "Invalid preceding regular expression"
	errReference syntaxError = "Invalid back reference"
	errBracket   syntaxError = "Unmatched [, [^, [:, [., or [="
	errClass     syntaxError = "Invalid character class name"
	errBareClass syntaxError = "character class syntax is [[:space:]], not [:space:]"
	errCollation syntaxError = "Invalid collation character"
	errRange     syntaxError = "Invalid range end"
	errTooBig    syntaxError = "Regular expression too big: the shell backend repeats at most 1000 times, and nests at most 1000 deep"
)

// A role is what a group of the rewritten pattern stands for. What Go's syntax cannot say is written as an empty group.
type role struct {
	kind  roleKind
	group int
}

type roleKind int

const (
	capture roleKind = iota
	reference
	wordStart
	wordEnd
	noWordBefore
	noWordAfter
)

// A translator rewrites a POSIX pattern in Go's syntax.
type translator struct {
	Options
	rest []byte
	out  []byte
	// atom is where in out the operand of a repeat would start, or -1. repeated says that it has one already.
	atom     int
	repeated bool
	// branchStart says that nothing has been read since the start, an opening parenthesis or a bar.
	branchStart bool
	open        []openGroup
	groups      int
	roles       []role

	hasBoundary, hasRaw, hasWildcard, looksBack bool
}

type openGroup struct{ start, number int }

func compilePOSIX(pattern string, options Options) (*Regexp, error) {
	t := &translator{Options: options, rest: []byte(pattern), roles: []role{{}}}
	source, err := t.translate()
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, errTooBig
	}
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	re := &Regexp{exact: newMachine(prog, t).finder, looksBack: t.looksBack, names: make([]string, t.groups+1), bytes: t.Bytes}
	if t.hasRaw || len(t.roles) > len(re.names) {
		return re, nil
	}
	if re.fast, err = regexp.Compile(source); err != nil {
		return nil, err
	}
	re.fast.Longest()
	switch {
	case t.hasBoundary || t.Bytes:
		re.suits = isASCII
	case t.hasWildcard || strings.ContainsRune(pattern, utf8.RuneError):
		re.suits = utf8.Valid
	default:
		re.suits = func([]byte) bool { return true }
	}
	return re, nil
}

func (t *translator) translate() (string, error) {
	if t.IgnoreCase {
		t.write("(?i)")
	}
	if t.Multiline {
		t.write("(?m)")
	}
	if t.Whole {
		t.anchor("^")
	} else if t.Word {
		t.mark(role{kind: noWordBefore})
	}
	t.startBranch("(?:")
	for len(t.rest) > 0 {
		if err := t.token(); err != nil {
			return "", err
		}
	}
	if len(t.open) > 0 {
		return "", errOpen
	}
	t.write(")")
	if t.Whole {
		t.anchor("$")
	} else if t.Word {
		t.mark(role{kind: noWordAfter})
	}
	return string(t.out), nil
}

func (t *translator) next() rune {
	char, size := decode(t.rest, t.Bytes)
	t.rest = t.rest[size:]
	return char
}

func (t *translator) at(prefix string) bool {
	return len(t.rest) >= len(prefix) && string(t.rest[:len(prefix)]) == prefix
}

func (t *translator) take(prefix string) bool {
	found := t.at(prefix)
	if found {
		t.rest = t.rest[len(prefix):]
	}
	return found
}

func (t *translator) write(text string) { t.out = append(t.out, text...) }

func (t *translator) operand(text string) {
	t.atom, t.repeated, t.branchStart = len(t.out), false, false
	t.write(text)
}

func (t *translator) literal(char rune) { t.operand(t.quote(char)) }

func (t *translator) quote(char rune) string {
	t.hasRaw = t.hasRaw || isRaw(char)
	return fmt.Sprintf(`\x{%x}`, char)
}

func (t *translator) anchor(text string) {
	t.atom, t.branchStart = -1, false
	t.looksBack = t.looksBack || text != "$" && text != `\z`
	t.write(text)
}

func (t *translator) mark(r role) {
	t.roles = append(t.roles, r)
	t.anchor("()")
}

func (t *translator) startBranch(text string) {
	t.atom, t.branchStart = -1, true
	t.write(text)
}

func (t *translator) token() error {
	char := t.next()
	basic := t.Syntax == Basic
	switch {
	case t.Syntax == Fixed:
		t.literal(char)
	case char == '\\':
		return t.escape()
	case char == '[':
		return t.bracket()
	case char == '.' && t.Multiline:
		t.set(`\n`, true)
	case char == '.':
		t.set("", true)
	case char == '^' && (!basic || t.branchStart):
		t.anchor("^")
	case char == '$' && (!basic || len(t.rest) == 0 || t.at(`\)`) || t.at(`\|`)):
		t.anchor("$")
	case char == '*' || !basic:
		return t.operator(char)
	default:
		t.literal(char)
	}
	return nil
}

func (t *translator) escape() error {
	if char, ok := t.awkEscape(); ok {
		t.literal(char)
		return nil
	}
	switch char := t.next(); {
	case char < 0:
		return errBackslash
	case '1' <= char && char <= '9' && t.Syntax != Awk:
		return t.reference(int(char - '0'))
	case char == 'w' || char == 'W':
		t.set(t.class("alnum")+"_", char == 'W')
	case char == 's' || char == 'S':
		t.set(t.class("space"), char == 'S')
	case char == 'b' || char == 'y' && t.Syntax == Awk:
		t.hasBoundary = true
		t.anchor(`\b`)
	case char == 'B':
		t.hasBoundary = true
		t.anchor(`\B`)
	case char == '<':
		t.mark(role{kind: wordStart})
	case char == '>':
		t.mark(role{kind: wordEnd})
	case char == '`':
		t.anchor(`\A`)
	case char == '\'':
		t.anchor(`\z`)
	case t.Syntax == Basic && char != '*':
		return t.operator(char)
	default:
		t.literal(char)
	}
	return nil
}

func (t *translator) reference(group int) error {
	if group > t.groups || slices.ContainsFunc(t.open, func(g openGroup) bool { return g.number == group }) {
		return errReference
	}
	t.roles = append(t.roles, role{reference, group})
	t.operand("()")
	return nil
}

// operator takes a character that is special if the pattern is extended, or after a backslash if it is basic.
func (t *translator) operator(char rune) error {
	switch char {
	case '(':
		t.groups++
		t.open = append(t.open, openGroup{len(t.out), t.groups})
		t.roles = append(t.roles, role{capture, t.groups})
		t.startBranch("(")
	case ')':
		return t.closeGroup()
	case '|':
		t.startBranch("|")
	case '*', '+', '?':
		return t.repeat(char, string(char))
	case '{':
		return t.interval()
	default:
		t.literal(char)
	}
	return nil
}

func (t *translator) closeGroup() error {
	last := len(t.open) - 1
	switch {
	case last >= 0:
		t.operand(")")
		t.atom, t.open = t.open[last].start, t.open[:last]
	case t.Syntax == Basic || t.Strict:
		return errClose
	default:
		t.literal(')')
	}
	return nil
}
