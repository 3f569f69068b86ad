package search

import (
	"bufio"
	"io"
	"slices"
)

// A mode is what a search prints.
type mode int

const (
	printLines mode = iota
	countLines
	countMatches
	listMatching
	listOthers
	printNothing
)

// An engine chooses the lines of one file after another.
type engine struct {
	pattern *pattern
	mode    mode
	// eol is the byte that ends a line.
	eol byte
	// maxCount is negative for no limit.
	before, after, maxCount     int
	invert, passthru, multiline bool
	// selectsLate goes on marking lines as selected in the context that follows the last of maxCount.
	selectsLate bool
	decodes     bool

	reader *bufio.Reader
}

// A result is what came of one file.
type result struct {
	source
	// count is of the lines that were selected, or in the mode countMatches, of their matches.
	count int
	// passed is the offset after the last selected line.
	passed int
	// hidden says that a selected line went unprinted, since the file is binary.
	hidden bool
}

// A sink takes the lines to print, each either selected or as context. It returns false to end the search.
type sink func(l *line, selected bool) bool

func (e *engine) search(in io.Reader, binary binaryPolicy, show sink) *result {
	if e.eol == 0 {
		binary = binaryAsText
	}
	r := &result{source: source{in: in, binary: binary, decodes: e.decodes, firstNUL: -1}}
	switch {
	case e.maxCount == 0:
	case e.mode == printLines:
		e.print(r, show)
	default:
		e.count(r)
	}
	return r
}

func (e *engine) count(r *result) {
	selected := 0
	for l := range e.lines(&r.source) {
		if l.matched == e.invert {
			continue
		}
		selected, r.passed = selected+1, l.offset+len(l.text)+1
		if e.mode == countMatches && !e.invert {
			r.count += len(e.matchesIn(l))
		} else {
			r.count++
		}
		if selected == e.maxCount || e.mode != countLines && e.mode != countMatches {
			return
		}
	}
}

func (e *engine) print(r *result, show sink) {
	var earlier []line // that may yet be context
	owed := 0          // lines of context after the last that was selected
	for l := range e.lines(&r.source) {
		selected := l.matched != e.invert
		switch {
		case selected && r.count != e.maxCount:
			r.count, r.passed = r.count+1, l.offset+len(l.text)+1
			if r.hidden = r.isBinary(); r.hidden {
				return
			}
			for i := range earlier {
				show(&earlier[i], false)
			}
			earlier, owed = earlier[:0], e.after
			if !show(l, true) {
				return
			}
		case owed > 0 || e.passthru:
			owed = max(owed-1, 0)
			if !r.isBinary() && !show(l, selected && e.selectsLate) {
				return
			}
		case e.before > 0:
			if len(earlier) == e.before {
				earlier = earlier[1:]
			}
			kept := *l
			kept.text = slices.Clone(l.text)
			earlier = append(earlier, kept)
		}
		if r.count == e.maxCount && owed == 0 {
			return
		}
	}
}
