package code

import (
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// markWords marks the words in which two lines differ, unless they have so little in common that it would not help.
func markWords(removed, added *Line) {
	before, after := wordsOf(removed.Spans), wordsOf(added.Spans)
	for _, d := range lcs.DiffLines(textsOf(before), textsOf(after)) {
		mark(before[d.Start:d.End])
		mark(after[d.ReplStart:d.ReplEnd])
	}
	if mostlyChanged(before) && mostlyChanged(after) {
		return
	}
	removed.Spans, added.Spans = joined(before), joined(after)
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

// mostlyChanged says whether two thirds of a line have changed, spaces aside.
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
