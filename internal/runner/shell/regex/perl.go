package regex

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// keepGroup is the empty group that stands for \K. It is the only one with a name, so regexp2 numbers it last.
const keepGroup = "(?<keep>)"

func compilePerl(pattern string, options Options) (*Regexp, error) {
	if options.Bytes {
		chars, _ := characters([]byte(pattern), true)
		pattern = string(chars)
	}
	var before, after string
	if strings.LastIndex(pattern, `\Q`) > strings.LastIndex(pattern, `\E`) {
		pattern += `\E`
	}
	switch {
	case options.Whole:
		before, after = "^(?:", ")$"
	case options.Word:
		before, after = `(?<!\w)(?:`, `)(?!\w)`
	}
	if options.IgnoreCase {
		before = "(?i)" + before
	}
	if options.Multiline {
		before = "(?m)" + before
	}
	r := &perlRewriter{rest: before + pattern + after, names: []string{""}}
	exact, err := regexp2.Compile(r.rewrite(), regexp2.OptionMaxBacktrackingStackSize(-1))
	if err != nil {
		return nil, err
	}
	re := &Regexp{suits: isASCII, names: r.names, bytes: options.Bytes}
	re.exact = func(text []byte) finder { return re.perlFinder(exact, text) }
	re.fast, _ = regexp.Compile(before + pattern + after) // nil for what only regexp2 can do
	re.looksBack = r.looksBack
	return re, nil
}

// characters decodes a text, and gives the offset of each character and of the end.
func characters(text []byte, bytes bool) (chars []rune, offsets []int) {
	chars, offsets = make([]rune, 0, len(text)), make([]int, 0, len(text)+1)
	for at := 0; at < len(text); {
		char, size := rune(text[at]), 1
		if !bytes {
			char, size = utf8.DecodeRune(text[at:])
		}
		chars, offsets = append(chars, char), append(offsets, at)
		at += size
	}
	return chars, append(offsets, len(text))
}

func (re *Regexp) perlFinder(exact *regexp2.Regexp, text []byte) finder {
	chars, offsets := characters(text, re.bytes)
	return func(from int) (match []int) {
		start, _ := slices.BinarySearch(offsets, from)
		// It fails only at a limit of time or stack, and has neither.
		_ = exact.FindRunesMatches(chars, start, func(view regexp2.MatchView) bool {
			match = slices.Repeat([]int{-1}, 2*len(re.names))
			for group := range re.names {
				if at, length, ok := view.GroupRange(group); ok {
					match[2*group], match[2*group+1] = offsets[at], offsets[at+length]
				}
			}
			if at, _, ok := view.GroupRange(len(re.names)); ok {
				match[0] = min(offsets[at], match[1])
			}
			return false
		})
		return match
	}
}

// A perlRewriter rewrites what Perl and regexp2, which follows .NET, spell differently.
type perlRewriter struct {
	rest      string
	names     []string
	inSet     bool
	looksBack bool
}

func (r *perlRewriter) rewrite() string {
	var out strings.Builder
	for r.rest != "" {
		out.WriteString(r.token())
	}
	return out.String()
}

// between reads what stands between an opening and an end, if the pattern goes on with those.
func (r *perlRewriter) between(open, end string) (inside string, ok bool) {
	rest, ok := strings.CutPrefix(r.rest, open)
	if !ok {
		return "", false
	}
	if inside, rest, ok = strings.Cut(rest, end); ok {
		r.rest = rest
	}
	return inside, ok
}

func (r *perlRewriter) take(size int) string {
	size = min(size, len(r.rest))
	token := r.rest[:size]
	r.rest = r.rest[size:]
	return token
}

func (r *perlRewriter) token() string {
	if quoted, ok := r.between(`\Q`, `\E`); ok {
		return `\Q` + quoted + `\E`
	}
	switch {
	case r.rest[0] == '\\':
		return r.escape()
	case r.inSet:
		return r.setToken()
	case r.rest[0] == '(':
		return r.group()
	}
	for _, open := range []string{"[^]", "[]", "[^", "["} {
		if strings.HasPrefix(r.rest, open) {
			r.inSet = true
			return r.take(len(open))
		}
	}
	r.looksBack = r.looksBack || r.rest[0] == '^'
	return r.take(1)
}

func (r *perlRewriter) setToken() string {
	if name, ok := r.between("[:", ":]"); ok {
		switch members := unicodeClass(name); {
		case name == "word":
			return `\w`
		case name == "ascii":
			return `\x00-\x7f`
		case name == "^ascii":
			return `\x80-\x{10ffff}`
		case members != "":
			return members
		}
		return `\p{` + name + "}" // which is refused by name
	}
	token := r.take(1)
	r.inSet = token != "]"
	if token == "[" {
		return `\[`
	}
	return token
}

func (r *perlRewriter) escape() string {
	for _, ends := range [][2]string{{`\k<`, ">"}, {`\k{`, "}"}} {
		if name, ok := r.between(ends[0], ends[1]); ok {
			return r.reference(name)
		}
	}
	if number, ok := r.between(`\g{`, "}"); ok {
		return r.reference(number)
	}
	switch token := r.take(2); {
	case token == `\K`:
		return keepGroup
	case token == `\h` && r.inSet:
		return `\t\p{Zs}`
	case token == `\h`:
		return `[\t\p{Zs}]`
	case token == `\H` && !r.inSet:
		return `[^\t\p{Zs}]`
	case token == `\N`:
		return `[^\n]`
	case token == `\<` || token == `\'` || token == `\_`:
		return token[1:]
	default:
		r.looksBack = r.looksBack || token == `\b` || token == `\B` || token == `\A`
		return token
	}
}

func (r *perlRewriter) reference(name string) string {
	if number := slices.Index(r.names, name); number > 0 {
		return fmt.Sprintf(`\k<%d>`, number)
	}
	return `\k<` + name + ">"
}

// group drops a group's name, since regexp2 would number it after those that have none.
func (r *perlRewriter) group() string {
	if name, ok := r.between("(?P=", ")"); ok {
		return r.reference(name)
	}
	if strings.HasPrefix(r.rest, "(?<=") || strings.HasPrefix(r.rest, "(?<!") {
		return r.take(4)
	}
	for _, open := range []string{"(?P<", "(?<"} {
		if name, ok := r.between(open, ">"); ok {
			r.names = append(r.names, name)
			return "("
		}
	}
	if !strings.HasPrefix(r.rest, "(?") {
		r.names = append(r.names, "")
	}
	return r.take(1)
}
