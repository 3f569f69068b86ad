// Package regex matches the patterns of grep, sed, awk and find as GNU's tools do in the locale C.UTF-8.
//
// posix.go, with bracket.go, repeat.go and escape.go, rewrites a POSIX pattern in Go's syntax, and Go's regexp matches
// it wherever that gives the same answer. backtrack.go does the rest: back-references, the edges of words, and bytes
// that are not UTF-8.
// perl.go does the same for Perl's patterns, with regexp2 behind Go's.
package regex

import (
	"iter"
	"regexp"
	"slices"
	"unicode/utf8"
)

// Syntax is the language of a pattern.
type Syntax int

// All but Perl take the longest of the leftmost matches. In them, a dot or a set does not match a byte that is
// not UTF-8, and does match a newline.
const (
	Basic Syntax = iota
	Extended
	Perl
	Fixed
	// Awk is Extended with C's escapes, also in brackets, and with \y for \b.
	Awk
)

// Options say how to read a pattern.
type Options struct {
	Syntax     Syntax
	IgnoreCase bool
	// Multiline lets ^ and $ match at each newline, and keeps a dot from matching one.
	Multiline bool
	// Whole takes only a match from ^ to $, and Word only one with no word character on either side.
	Whole, Word bool
	// Bytes takes each byte for a character, as the locale C does.
	Bytes bool
	// Strict refuses, as sed does, a stray repeat, brace or closing parenthesis that grep lets pass.
	Strict bool
}

// IsByteLocale says whether an environment chooses the locale C, for Options.Bytes.
func IsByteLocale(env map[string]string) bool {
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := env[name]; locale != "" {
			return locale == "C" || locale == "POSIX"
		}
	}
	return false
}

// A Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	// fast may be nil. It gives the right answer only for a text that suits it.
	fast  *regexp.Regexp
	suits func(text []byte) bool
	// looksBack says that a match depends on the text before it, which fast cannot be shown.
	looksBack bool
	// exact prepares to search any text.
	exact func(text []byte) finder
	names []string
	bytes bool
}

// A finder is FindAt for one text.
type finder func(from int) []int

// Compile reads a pattern. Its errors have the words of GNU's.
func Compile(pattern string, options Options) (*Regexp, error) {
	if options.Syntax == Perl {
		return compilePerl(pattern, options)
	}
	return compilePOSIX(pattern, options)
}

// NumSubexp returns the number of groups.
func (re *Regexp) NumSubexp() int { return len(re.names) - 1 }

// SubexpIndex returns the number of the group of a name, or -1.
func (re *Regexp) SubexpIndex(name string) int {
	if name == "" {
		return -1
	}
	return slices.Index(re.names, name)
}

// Match says whether text holds a match.
func (re *Regexp) Match(text []byte) bool {
	if re.fast != nil && re.suits(text) {
		return re.fast.Match(text)
	}
	return re.exact(text)(0) != nil
}

// FindAt returns the first match that starts at or after from, or nil. The text before from counts for ^, \b and
// look-behind. The result has the start and end in text of the match and then of each group, with -1 for a group
// that took no part. A call may read all of text, so use All to go through a long one.
func (re *Regexp) FindAt(text []byte, from int) []int {
	if from > len(text) {
		return nil
	}
	return re.finder(text)(from)
}

// All yields each match in turn, in the form of FindAt. It leaves out an empty match that touches the one before.
func (re *Regexp) All(text []byte) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		find := re.finder(text)
		for from, lastEnd := 0, -1; from <= len(text); {
			match := find(from)
			if match == nil || match[1] != lastEnd && !yield(match) {
				return
			}
			from, lastEnd = match[1], match[1]
			if match[0] == match[1] {
				_, size := decode(text[from:], re.bytes)
				from += max(size, 1)
			}
		}
	}
}

func (re *Regexp) finder(text []byte) finder {
	if re.fast == nil || !re.suits(text) {
		return re.exact(text)
	}
	var exact finder
	return func(from int) []int {
		if from > 0 && re.looksBack {
			if exact == nil {
				exact = re.exact(text)
			}
			return exact(from)
		}
		match := re.fast.FindSubmatchIndex(text[from:])
		for i, at := range match {
			if at >= 0 {
				match[i] += from
			}
		}
		return match
	}
}

// rawBase plus a byte that is no character stands for that byte. The sum is a surrogate, which no text holds.
const rawBase = 0xDC00

// decode returns the first character of text, or -1 at its end.
func decode(text []byte, bytes bool) (char rune, size int) {
	switch {
	case len(text) == 0:
		return -1, 0
	case text[0] < utf8.RuneSelf:
		return rune(text[0]), 1
	}
	if char, size = utf8.DecodeRune(text); bytes || size == 1 {
		return rawBase + rune(text[0]), 1
	}
	return char, size
}

func isRaw(char rune) bool { return rawBase <= char && char <= rawBase+0xFF }

func isASCII(text []byte) bool {
	for _, b := range text {
		if b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
