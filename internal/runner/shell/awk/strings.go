package awk

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// isNarrow says whether each character of a text is one byte. It remembers a long one that is, since programs walk
// through a text with length and substr, and comparing a string with itself takes no time.
func (in *interpreter) isNarrow(text string) bool {
	if in.bytes || text == in.ascii {
		return true
	}
	narrow := utf8.RuneCountInString(text) == len(text)
	if narrow && len(text) > 100 {
		in.ascii = text
	}
	return narrow
}

// width counts characters. A byte that is not UTF-8 is one.
func (in *interpreter) width(text string) int {
	if in.isNarrow(text) {
		return len(text)
	}
	return utf8.RuneCountInString(text)
}

// offset measures the first n characters of a text.
func (in *interpreter) offset(text string, n int) int {
	if in.bytes {
		return min(n, len(text))
	}
	for i := range text {
		if n--; n < 0 {
			return i
		}
	}
	return len(text)
}

func (in *interpreter) length(args []expr) value {
	if len(args) == 0 {
		return count(in.width(in.record.text()))
	}
	v := anyValue(args[0])
	if v.kind == associative {
		return count(len(v.array))
	}
	return count(in.width(in.text(v)))
}

func (in *interpreter) substr(args []expr) value {
	text, skip := in.textOf(args[0]), max(args[1].eval().integer()-1, 0)
	length := max(optional(args, 2, count(len(text))).integer(), 0)
	if in.isNarrow(text) {
		return str(text[min(skip, len(text)):min(skip+length, len(text))])
	}
	text = text[in.offset(text, skip):]
	return str(text[:in.offset(text, length)])
}

func (in *interpreter) index(args []expr) value {
	before, _, found := strings.Cut(in.fold(in.textOf(args[0])), in.fold(in.textOf(args[1])))
	if !found {
		return num(0)
	}
	return count(in.width(before) + 1)
}

func (in *interpreter) lower(text string) string { return in.inCase(text, unicode.ToLower) }
func (in *interpreter) upper(text string) string { return in.inCase(text, unicode.ToUpper) }

// inCase keeps the bytes that are not UTF-8, which strings.Map would replace.
func (in *interpreter) inCase(text string, convert func(rune) rune) string {
	var out strings.Builder
	out.Grow(len(text))
	for text != "" {
		char, size := utf8.DecodeRuneInString(text)
		if char == utf8.RuneError || in.bytes && size > 1 {
			out.WriteString(text[:size])
		} else {
			out.WriteRune(convert(char))
		}
		text = text[size:]
	}
	return out.String()
}
