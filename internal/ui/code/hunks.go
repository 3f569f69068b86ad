package code

import (
	"fmt"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// The kinds of Line, which are classes in code.css too.
const (
	kindSame    = "same"
	kindAdded   = "added"
	kindRemoved = "removed"
)

// Line is a line of a diff. Old and New are its numbers, or 0 for a side that lacks it.
type Line struct {
	Kind     string
	Old, New int64
	Spans    []Span
	// NoNewline says that the file ends in this line, without one.
	NoNewline bool
}

// Row has the lines that stand side by side. One of them may be nil.
type Row struct{ Left, Right *Line }

// Hunk is one place where a file has changed, in both layouts.
type Hunk struct {
	Header string
	Lines  []*Line
	Rows   []Row
}

// Hunks reads the patch of one file.
func Hunks(file, patch string) (hunks []Hunk, err error) {
	parts, _, err := gitdiff.Parse(strings.NewReader(patch))
	if err != nil {
		return nil, fmt.Errorf("read the patch: %w", err)
	}
	painter := NewPainter(file)
	for _, part := range parts { // a file that has become a symlink has two
		for _, fragment := range part.TextFragments {
			lines := paintedLines(painter, fragment)
			markChanges(lines)
			hunks = append(hunks, Hunk{Header: strings.TrimSpace(fragment.Header()), Lines: lines, Rows: pairUp(lines)})
		}
	}
	return hunks, nil
}

// paintedLines colours each side as a text of its own.
func paintedLines(painter *Painter, fragment *gitdiff.TextFragment) (lines []*Line) {
	var before, after []string
	for _, l := range fragment.Lines {
		text := strings.TrimSuffix(l.Line, "\n")
		if l.Old() {
			before = append(before, text)
		}
		if l.New() {
			after = append(after, text)
		}
	}
	oldSpans, newSpans := painter.Lines(before), painter.Lines(after)
	var oldAt, newAt int64
	for _, l := range fragment.Lines {
		line := &Line{Kind: kindSame, NoNewline: l.NoEOL()}
		if l.Old() {
			line.Old, line.Spans = fragment.OldPosition+oldAt, oldSpans[oldAt]
			oldAt++
		} else {
			line.Kind = kindAdded
		}
		if l.New() {
			line.New, line.Spans = fragment.NewPosition+newAt, newSpans[newAt]
			newAt++
		} else {
			line.Kind = kindRemoved
		}
		lines = append(lines, line)
	}
	return lines
}

// pairUp puts each added line beside the first removed one of its run that has none.
func pairUp(lines []*Line) (rows []Row) {
	unpaired := 0 // the first row that an added line could join
	for _, line := range lines {
		switch {
		case line.Kind == kindSame:
			rows = append(rows, Row{line, line})
			unpaired = len(rows)
		case line.Kind == kindRemoved:
			rows = append(rows, Row{Left: line})
		case unpaired < len(rows):
			rows[unpaired].Right = line
			unpaired++
		default:
			rows = append(rows, Row{Right: line})
			unpaired++
		}
	}
	return rows
}
