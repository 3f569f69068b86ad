package search

import (
	"bytes"
	"io"
	"slices"
	"strconv"
)

// A color is what is written before and after a text. The zero color is none.
type color struct{ on, off string }

// A palette has the color of each part of the output.
type palette struct{ name, number, position, separator, match color }

// A printer writes what an engine finds.
type printer struct {
	w      io.Writer
	engine *engine
	colors palette
	// newline ends the lines that do not come from a file.
	newline string
	// What stands before a line:
	names, numbers, columns, offsets bool
	// headings puts a file's name above its lines. nulAfterName puts a NUL in place of whatever would follow a name.
	headings, nulAfterName    bool
	selectedMark, contextMark string
	// separates puts groupSeparator between lines that are not neighbours.
	separates      bool
	groupSeparator string
	// onlyMatches prints each match in place of its line, and perMatch the whole line for each.
	onlyMatches, perMatch bool
	// terse is GNU's way with onlyMatches: no empty match, and no line that has none.
	terse bool
	// needsUTF8 withholds what is not UTF-8.
	needsUTF8 bool
	// replace, if set, gives the text for a match.
	replace         func(text []byte, match []int) []byte
	maxColumns      int
	previews, trims bool

	name string
	// next is the number of the line after the last that was printed of this file, or 0.
	next              int
	printed, withheld bool
	pending           []byte
	failed            bool
}

func (p *printer) begin(name string) { p.name, p.next, p.withheld = name, 0, false }

func (p *printer) add(c color, text string) {
	p.pending = append(append(append(p.pending, c.on...), text...), c.off...)
}

func (p *printer) addName(after string, c color) {
	p.add(p.colors.name, p.name)
	if p.nulAfterName {
		c, after = color{}, "\x00"
	}
	p.add(c, after)
}

func (p *printer) flush() bool {
	if _, err := p.w.Write(p.pending); err != nil {
		p.failed = true
	}
	p.pending = p.pending[:0]
	return !p.failed
}

func (p *printer) printName() {
	p.addName(p.newline, color{})
	p.flush()
}

func (p *printer) printCount(count int) {
	if p.names {
		p.addName(":", p.colors.separator)
	}
	p.add(color{}, strconv.Itoa(count)+p.newline)
	p.flush()
}

// printNote prints a remark on the file, among its lines.
func (p *printer) printNote(note string) {
	if p.next == 0 {
		p.separate(0)
	}
	if p.names {
		p.add(p.colors.name, p.name)
		p.add(color{}, ": ")
	}
	p.add(color{}, note+"\n")
	p.flush()
}

// separate parts a line from the one before, if they are not neighbours.
func (p *printer) separate(number int) {
	switch {
	case !p.printed:
	case p.next == 0 && p.headings:
		p.add(color{}, p.newline)
	case p.separates && (p.next == 0 || p.next != number):
		p.add(p.colors.separator, p.groupSeparator)
		p.add(color{}, p.newline)
	}
	p.printed = true
}

// A piece is text to print, with the place that it is said to come from and the ranges that match in it.
type piece struct {
	text                   []byte
	number, column, offset int
	matches                [][]int
	selected               bool
}

// show is a sink.
func (p *printer) show(l *line, selected bool) bool {
	if p.separate(l.number); p.next == 0 && p.headings && p.names {
		p.addName(p.newline, color{})
	}
	p.next = l.number + p.linesEnded(l.text) + 1
	whole := piece{text: l.text, number: l.number, offset: l.offset, selected: selected}
	needsMatches := p.onlyMatches || p.perMatch || p.columns || p.replace != nil || p.colors.match.on != ""
	if needsMatches && selected != p.engine.invert && len(p.engine.matchesIn(l)) > 0 {
		whole.text, whole.matches = p.replaced(l)
		whole.column = whole.matches[0][0] + 1
	}
	switch {
	case len(whole.matches) > 0 && (p.onlyMatches || p.perMatch):
		p.addMatches(whole)
	case !p.onlyMatches || !p.terse:
		p.addLines(whole)
	}
	return p.flush()
}

func (p *printer) linesEnded(text []byte) int {
	if !p.engine.multiline {
		return 0
	}
	return bytes.Count(text, []byte{p.engine.eol})
}

// replaced gives a line's text with its replacements made, and the ranges of its matches in that.
func (p *printer) replaced(l *line) (text []byte, ranges [][]int) {
	from, whole := 0, l.text
	if p.replace != nil && p.engine.multiline && l.ended {
		whole = append(slices.Clip(whole), p.engine.eol) // a match may take in the end of the line
	}
	for _, match := range l.matches {
		start, end := match[0], min(match[1], len(l.text))
		if p.replace != nil {
			text = append(text, l.text[from:start]...)
			from, start = end, len(text)
			text = append(text, p.replace(whole, match)...)
			end = len(text)
		}
		ranges = append(ranges, []int{start, end})
	}
	if p.replace == nil {
		return l.text, ranges
	}
	return append(text, l.text[from:]...), ranges
}

// addMatches adds each match by itself, or else the line that it starts in.
func (p *printer) addMatches(whole piece) {
	number, lineStart, passed := whole.number, 0, 0
	for _, match := range whole.matches {
		start, end := match[0], match[1]
		if n := p.linesEnded(whole.text[passed:start]); n > 0 {
			number, lineStart = number+n, bytes.LastIndexByte(whole.text[:start], p.engine.eol)+1
		}
		passed = start
		one := piece{number: number, column: start - lineStart + 1, offset: whole.offset + start, selected: whole.selected}
		switch {
		case !p.onlyMatches:
			one.text = whole.text[lineStart:p.engine.lineEnd(whole.text, start)]
			one.matches = [][]int{{start - lineStart, min(end-lineStart, len(one.text))}}
		case start == end && p.terse:
			continue
		default:
			one.text, one.matches = whole.text[start:end], [][]int{{0, end - start}}
		}
		p.addLines(one)
	}
}

// addLines adds a piece, of several lines if a match spans them.
func (p *printer) addLines(rest piece) {
	for start := 0; p.engine.multiline; rest.number++ {
		end := p.engine.lineEnd(rest.text, start)
		one := rest
		one.text, one.offset, one.matches = rest.text[start:end], rest.offset+start, clip(rest.matches, start, end)
		if len(one.text) > 0 || !p.onlyMatches || len(rest.text) == 0 {
			p.addLine(one)
		}
		for len(rest.matches) > 0 && rest.matches[0][1] <= end {
			rest.matches = rest.matches[1:]
		}
		if start = end + 1; start > len(rest.text) {
			return
		}
	}
	p.addLine(rest)
}

// clip gives the parts of some ranges that lie between start and end, counted from start.
func clip(ranges [][]int, start, end int) (parts [][]int) {
	for _, r := range ranges {
		if r[0] > end {
			break
		}
		if r[1] >= start {
			parts = append(parts, []int{max(r[0], start) - start, min(r[1], end) - start})
		}
	}
	return parts
}
