package ui

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/ui/code"
)

// Of a long line, snippetBytes are shown, starting snippetLead before its first match.
const snippetBytes, snippetLead = 300, 60

// snippet is the part of a line that has its first match.
func snippet(line string, marks *regexp.Regexp) []code.Span {
	line = strings.TrimSuffix(strings.TrimPrefix(line, byteOrderMark), "\r")
	matches, from := marks.FindAllStringIndex(line, snippetBytes), 0
	if len(matches) > 0 && len(line) > snippetBytes {
		from = runeStart(line, max(0, matches[0][0]-snippetLead))
	}
	return marked(line, matches, from, runeStart(line, min(len(line), from+snippetBytes)))
}

// runeStart moves a place in a text back to the start of its character.
func runeStart(text string, at int) int {
	for least := max(0, at-utf8.UTFMax); at > least && at < len(text) && !utf8.RuneStart(text[at]); {
		at--
	}
	return at
}

// marked returns the spans of a part of a text, with an ellipsis for each side that is cut off.
func marked(text string, matches [][]int, from, to int) (spans []code.Span) {
	ellipsis := code.Span{Text: "…", Class: "c"}
	if from > 0 {
		spans = append(spans, ellipsis)
	}
	take := func(end int, matching bool) {
		if end = min(end, to); end > from {
			spans, from = append(spans, code.Span{Text: rawtext.Line(text[from:end]), Changed: matching}), end
		}
	}
	for _, match := range matches {
		take(match[0], false)
		take(match[1], true)
	}
	if take(to, false); to < len(text) {
		spans = append(spans, ellipsis)
	}
	return spans
}
