// Package wildcard matches names as fnmatch(3) does without flags: a wildcard matches a slash or a leading dot too.
package wildcard

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Match says whether the whole of a name matches a pattern with *, ? and [sets].
func Match(pattern, name string) bool { return match(pattern, name, false) }

// MatchFold is Match, without regard to case.
func MatchFold(pattern, name string) bool { return match(pattern, name, true) }

func match(pattern, name string, fold bool) bool {
	// Only the last star need ever take more, so one place to go back to is enough.
	var afterStar, starTakes string
	starred := false
	for name != "" {
		if rest, ok := strings.CutPrefix(pattern, "*"); ok {
			pattern, afterStar, starTakes, starred = rest, rest, name, true
			continue
		}
		char, nameRest := next(name)
		if rest, ok := matchOne(pattern, char, fold); ok {
			pattern, name = rest, nameRest
			continue
		}
		if !starred {
			return false
		}
		_, starTakes = next(starTakes)
		pattern, name = afterStar, starTakes
	}
	return strings.Trim(pattern, "*") == ""
}

// next takes a character. A byte that is not UTF-8 becomes a negative one, which equals only itself.
func next(text string) (char rune, rest string) {
	char, size := utf8.DecodeRuneInString(text)
	if char == utf8.RuneError && size == 1 {
		char = -rune(text[0])
	}
	return char, text[size:]
}

// literal is next, past a backslash.
func literal(pattern string, fold bool) (char rune, rest string) {
	char, rest = next(strings.TrimPrefix(pattern, `\`))
	return folded(char, fold), rest
}

func folded(char rune, fold bool) rune {
	if fold {
		return unicode.ToLower(char)
	}
	return char
}

func matchOne(pattern string, char rune, fold bool) (rest string, ok bool) {
	switch {
	case pattern == "":
		return "", false
	case pattern[0] == '?':
		return pattern[1:], true
	case pattern[0] == '[':
		if rest, in, closed := matchSet(pattern[1:], char, fold); closed {
			return rest, in
		}
	}
	want, rest := literal(pattern, fold)
	return rest, want == folded(char, fold)
}

// matchSet reads what follows a "[".
func matchSet(set string, char rune, fold bool) (rest string, in, closed bool) {
	negated := strings.HasPrefix(set, "!") || strings.HasPrefix(set, "^")
	if negated {
		set = set[1:]
	}
	for first := true; set != ""; first = false {
		if set[0] == ']' && !first {
			return set[1:], in != negated, true
		}
		if strings.HasPrefix(set, "[:") {
			if class, after, ok := strings.Cut(set[2:], ":]"); ok {
				in, set = in || inClass(class, char), after
				continue
			}
		}
		var low rune
		low, set = literal(set, fold)
		high := low
		if len(set) > 1 && set[0] == '-' && set[1] != ']' {
			high, set = literal(set[1:], fold)
		}
		in = in || low <= folded(char, fold) && folded(char, fold) <= high
	}
	return "", false, false
}

func inClass(class string, char rune) bool {
	digit := '0' <= char && char <= '9'
	alnum, graph := digit || unicode.IsLetter(char), unicode.IsPrint(char) && char != ' '
	return map[string]bool{
		"alpha": alnum && !digit, "digit": digit, "alnum": alnum, "xdigit": strings.ContainsRune("0123456789abcdefABCDEF", char),
		"upper": unicode.IsUpper(char), "lower": unicode.IsLower(char), "space": unicode.IsSpace(char),
		"blank": char == ' ' || char == '\t', "cntrl": unicode.IsControl(char),
		"print": unicode.IsPrint(char), "graph": graph, "punct": graph && !alnum,
	}[class]
}
