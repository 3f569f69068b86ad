package search

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"
)

func (p *printer) addLine(l piece) {
	if p.needsUTF8 && !utf8.Valid(l.text) {
		p.withheld = true
		return
	}
	p.addPrefix(l)
	if p.trims {
		blanks := len(l.text) - len(bytes.TrimLeft(l.text, " \t\v\f\r"))
		l.text, l.matches = l.text[blanks:], clip(l.matches, blanks, len(l.text))
	}
	size := len(l.text)
	if !p.onlyMatches && (p.replace == nil || len(l.matches) == 0) {
		size++ // the end of the line counts
	}
	if p.maxColumns > 0 && size > p.maxColumns {
		p.addShortened(l)
	} else {
		p.addText(l.text, l.matches)
	}
	if p.onlyMatches && p.engine.pattern.dropsReturn {
		p.pending = append(p.pending, '\r')
	}
	p.pending = append(p.pending, p.engine.eol)
	if len(p.pending) > 64<<10 {
		p.flush()
	}
}

func (p *printer) addPrefix(l piece) {
	mark := p.contextMark
	if l.selected {
		mark = p.selectedMark
	}
	if p.names && !p.headings {
		p.addName(mark, p.colors.separator)
	}
	field := func(wanted bool, c color, n int) {
		if wanted {
			p.add(c, strconv.Itoa(n))
			p.add(p.colors.separator, mark)
		}
	}
	field(p.numbers, p.colors.number, l.number)
	field(p.columns && l.column > 0, p.colors.position, l.column)
	field(p.offsets, p.colors.position, l.offset)
}

func (p *printer) addText(text []byte, matches [][]int) {
	from := 0
	for _, match := range matches {
		if match[0] < match[1] {
			p.pending = append(p.pending, text[from:match[0]]...)
			p.add(p.colors.match, string(text[match[0]:match[1]]))
			from = match[1]
		}
	}
	p.pending = append(p.pending, text[from:]...)
}

// addShortened stands in for a line that is longer than maxColumns.
func (p *printer) addShortened(l piece) {
	switch {
	case p.previews:
		p.addPreview(l)
	case len(l.matches) > 0 && !p.onlyMatches:
		p.pending = fmt.Appendf(p.pending, "[Omitted long line with %d matches]", len(l.matches))
	case l.selected:
		p.add(color{}, "[Omitted long matching line]")
	default:
		p.add(color{}, "[Omitted long context line]")
	}
}

func (p *printer) addPreview(l piece) {
	end := 0
	for range min(p.maxColumns, len(l.text)) {
		_, size := utf8.DecodeRune(l.text[end:])
		end += size
	}
	shown := clip(l.matches, 0, end)
	p.addText(l.text[:end], shown)
	more := len(l.matches) - len(shown)
	if len(shown) > 0 && shown[len(shown)-1][0] == end {
		more++
	}
	switch {
	case len(l.matches) == 0:
		p.add(color{}, " [... omitted end of long line]")
	case more == 1:
		p.add(color{}, " [... 1 more match]")
	default:
		p.pending = fmt.Appendf(p.pending, " [... %d more matches]", more)
	}
}
