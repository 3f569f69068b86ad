package regex

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// awkEscape reads what follows a backslash, if it is one of C's escapes and the syntax has those.
func (t *translator) awkEscape() (char rune, ok bool) {
	if t.Syntax != Awk {
		return 0, false
	}
	b, size := Unescape(string(t.rest[:min(3, len(t.rest))]))
	if size == 0 {
		return 0, false
	}
	// Several escapes may spell one character.
	spelled, ends := []byte{b}, []int{size}
	for !t.Bytes && !utf8.FullRune(spelled) && size < len(t.rest) && t.rest[size] == '\\' {
		b, more := Unescape(string(t.rest[size+1 : min(size+4, len(t.rest))]))
		size += 1 + more
		spelled, ends = append(spelled, b), append(ends, size)
	}
	char, used := decode(spelled, t.Bytes)
	t.rest = t.rest[ends[used-1]:]
	return char, true
}

// Unescape reads the C escape that text starts with, after its backslash. The size is 0 if there is none.
func Unescape(text string) (b byte, size int) {
	if text == "" {
		return 0, 0
	}
	if i := strings.IndexByte("abfnrtv", text[0]); i >= 0 {
		return "\a\b\f\n\r\t\v"[i], 1
	}
	start, base := 0, 8
	if text[0] == 'x' {
		start, base = 1, 16
	}
	for end := min(3, len(text)); end > start; end-- {
		if n, err := strconv.ParseUint(text[start:end], base, 16); err == nil {
			return byte(n), end
		}
	}
	return 0, 0
}
