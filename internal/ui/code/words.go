package code

import (
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// lookAhead is how many added lines are tried as the new form of a removed one.
const lookAhead = 4

// markChanges finds the removed line that each added one was made from, if any, and marks the words in which they differ.
func markChanges(lines []*Line) {
	for at, removed := range lines {
		if removed.Kind != kindRemoved || at > 0 && lines[at-1].Kind == kindRemoved {
			continue
		}
		before := runOf(lines[at:], kindRemoved)
		after := runOf(lines[at+len(before):], kindAdded)
		for _, line := range before {
			for i, added := range after[:min(lookAhead, len(after))] {
				if markWords(line, added) {
					after = after[i+1:]
					break
				}
			}
		}
	}
}

// runOf returns the first lines, as far as they are of one kind.
func runOf(lines []*Line, kind string) []*Line {
	if end := slices.IndexFunc(lines, func(l *Line) bool { return l.Kind != kind }); end >= 0 {
		return lines[:end]
	}
	return lines
}

// markWords marks the words in which two lines differ, and says so, unless they have too little in common.
func markWords(removed, added *Line) bool {
	before, after := wordsOf(removed.Spans), wordsOf(added.Spans)
	for _, d := range lcs.DiffLines(textsOf(before), textsOf(after)) {
		mark(before[d.Start:d.End])
		mark(after[d.ReplStart:d.ReplEnd])
	}
	if mostlyChanged(slices.Concat(before, after)) {
		return false
	}
	removed.Spans, added.Spans = joined(before), joined(after)
	return true
}

// wordsOf cuts spans into runs of letters and digits, and single other characters.
func wordsOf(spans []Span) (words []Span) {
	for _, s := range spans {
		if s.Class == classReturn || s.Class == classCut {
			words = append(words, s)
			continue
		}
		start, inWord := 0, false
		for at, r := range s.Text {
			letter := unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '_'
			if at > 0 && (!inWord || !letter) {
				words = append(words, Span{Text: s.Text[start:at], Class: s.Class})
				start = at
			}
			inWord = letter
		}
		words = append(words, Span{Text: s.Text[start:], Class: s.Class})
	}
	return words
}

func textsOf(words []Span) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}

func mark(words []Span) {
	for i := range words {
		words[i].Changed = true
	}
}

// mostlyChanged says whether two thirds of the text has changed, spaces aside.
func mostlyChanged(words []Span) bool {
	var changed, all int
	for _, word := range words {
		length := len(strings.TrimSpace(word.Text))
		if all += length; word.Changed {
			changed += length
		}
	}
	return 3*changed > 2*all
}

func joined(words []Span) (spans []Span) {
	for _, word := range words {
		spans = appendSpan(spans, word)
	}
	return spans
}
