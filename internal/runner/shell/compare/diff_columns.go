package compare

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

const (
	tabStop = 8
	gutter  = 3
)

// columns prints two texts side by side.
type columns struct {
	width                     uint16
	onlyChanges, commonOnLeft bool
}

func (c columns) print(out printer, from, to []string, changes []change) {
	i, j := 0, 0
	// pair prints lines up to some ends, and marks them as on the left only, on both sides, or on the right only.
	pair := func(oldEnd, newEnd int, marks string, shown bool) {
		for i < oldEnd || j < newEnd {
			left, right, mark := "", "", marks[1]
			if i < oldEnd {
				left, i = from[i], i+1
			} else {
				mark = marks[2]
			}
			if j < newEnd {
				right, j = to[j], j+1
			} else {
				mark = marks[0]
			}
			if mark == ' ' && c.commonOnLeft {
				right, mark = "", '('
			}
			if shown {
				c.row(out, left, mark, right)
			}
		}
	}
	for _, change := range changes {
		if change.counts() {
			pair(change.oldAt, change.newAt, "( )", !c.onlyChanges)
			pair(change.oldEnd, change.newEnd, "<|>", true)
		}
	}
	pair(len(from), len(to), "( )", !c.onlyChanges)
}

func (c columns) row(out printer, left string, mark byte, right string) {
	// The right half starts at the tab stop that is nearest to the middle.
	rightAt := (int(c.width) + tabStop + gutter) / (2 * tabStop) * tabStop
	half := max(0, min(rightAt-gutter, int(c.width)-rightAt))
	if half == 0 {
		rightAt = int(c.width)
	}
	left, leftWhole := strings.CutSuffix(left, "\n")
	right, rightWhole := strings.CutSuffix(right, "\n")
	if mark == '|' && leftWhole && !rightWhole {
		mark = '/'
	} else if mark == '|' && rightWhole && !leftWhole {
		mark = '\\'
	}
	row, column := clip(left, 0, half)
	if mark != ' ' {
		middle := (half + rightAt - 1) / 2
		row, column = row+padding(column, middle)+string(mark), middle+1
	}
	if right != "" {
		text, _ := clip(right, rightAt, half)
		row += padding(column, rightAt) + text
	}
	if leftWhole || rightWhole {
		row += "\n"
	}
	fmt.Fprint(out.w, out.paint(map[byte]string{'<': red, '>': green}[mark], row))
}

func padding(from, to int) string {
	if tabs := to/tabStop - from/tabStop; tabs > 0 {
		return strings.Repeat("\t", tabs) + strings.Repeat(" ", to%tabStop)
	}
	return strings.Repeat(" ", max(to-from, 0))
}

// clip returns what fits of a text that is printed at some indent, and the columns that this takes.
func clip(text string, indent, room int) (fits string, used int) {
	var out strings.Builder
	for column := 0; text != ""; {
		r, size := utf8.DecodeRuneInString(text)
		shown := text[:size]
		text = text[size:]
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\r':
			shown, column = shown+padding(0, indent), 0
		case r == '\t':
			if column += tabStop - column%tabStop; column >= room {
				continue
			}
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Mn, unicode.Me), r == utf8.RuneError && size == 1:
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			column += 2
		default:
			column++
		}
		if column <= room {
			out.WriteString(shown)
			used = column
		}
	}
	return out.String(), used
}
