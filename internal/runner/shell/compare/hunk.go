package compare

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// The marks of a hunk's lines.
const (
	kept    = ' '
	removed = '-'
	added   = '+'
)

// A line of a hunk has its newline, unless the file lacks it.
type line struct {
	mark byte
	text string
}

// A hunk is some changes, with the lines round them.
type hunk struct {
	// oldAt and newAt count the lines that stand before it in each file.
	oldAt, newAt int
	heading      string // with its leading space
	lines        []line
}

// without returns the old side for added, and the new side for removed.
func (h hunk) without(mark byte) (texts []string) {
	for _, l := range h.lines {
		if l.mark != mark {
			texts = append(texts, l.text)
		}
	}
	return texts
}

func (h hunk) has(mark byte) bool {
	return slices.ContainsFunc(h.lines, func(l line) bool { return l.mark == mark })
}

func (h hunk) reversed() hunk {
	r := hunk{oldAt: h.newAt, newAt: h.oldAt, heading: h.heading}
	for run := range h.runs {
		r.lines = appendLines(r.lines, kept, run.kept)
		r.lines = appendLines(r.lines, removed, run.added)
		r.lines = appendLines(r.lines, added, run.removed)
	}
	return r
}

func appendLines(lines []line, mark byte, texts []string) []line {
	for _, text := range texts {
		lines = append(lines, line{mark, text})
	}
	return lines
}

// A run is some kept lines, and the change that follows them.
type run struct{ kept, removed, added []string }

func (h hunk) runs(yield func(run) bool) {
	for rest := h.lines; len(rest) > 0; {
		var r run
		for ; len(rest) > 0 && rest[0].mark == kept; rest = rest[1:] {
			r.kept = append(r.kept, rest[0].text)
		}
		for ; len(rest) > 0 && rest[0].mark != kept; rest = rest[1:] {
			if rest[0].mark == removed {
				r.removed = append(r.removed, rest[0].text)
			} else {
				r.added = append(r.added, rest[0].text)
			}
		}
		if !yield(r) {
			return
		}
	}
}

type format int

const (
	normalFormat format = iota
	unifiedFormat
	contextFormat
	columnsFormat
)

// A terminal's codes for colours.
const (
	plain = ""
	bold  = "1"
	red   = "31"
	green = "32"
	cyan  = "36"
)

// A printer writes a diff.
type printer struct {
	w      io.Writer
	format format
	colour bool
	// initialTab puts a tab after each mark, so that the text's own tabs line up.
	initialTab bool
}

func (p printer) paint(colour, text string) string {
	if !p.colour || colour == plain {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func (p printer) lines(colour, prefix string, texts ...string) {
	if p.initialTab {
		prefix = strings.TrimSuffix(prefix, " ") + "\t"
	}
	for _, text := range texts {
		text, whole := strings.CutSuffix(text, "\n")
		fmt.Fprintln(p.w, p.paint(colour, prefix+text))
		if !whole {
			fmt.Fprintln(p.w, `\ No newline at end of file`)
		}
	}
}

func (p printer) header(oldLabel, newLabel string) {
	switch p.format {
	case unifiedFormat:
		fmt.Fprintf(p.w, "%s\n%s\n", p.paint(bold, "--- "+oldLabel), p.paint(bold, "+++ "+newLabel))
	case contextFormat:
		fmt.Fprintf(p.w, "%s\n%s\n", p.paint(bold, "*** "+oldLabel), p.paint(bold, "--- "+newLabel))
	}
}

func (p printer) hunk(h hunk) {
	switch p.format {
	case unifiedFormat:
		p.unified(h)
	case contextFormat:
		p.context(h)
	default:
		p.normal(h)
	}
}

func (p printer) normal(h hunk) {
	from, to := h.without(added), h.without(removed)
	verb := "c"
	if len(from) == 0 {
		verb = "a"
	} else if len(to) == 0 {
		verb = "d"
	}
	fmt.Fprintln(p.w, p.paint(cyan, firstAndLast(h.oldAt, len(from))+verb+firstAndLast(h.newAt, len(to))))
	p.lines(red, "< ", from...)
	if verb == "c" {
		fmt.Fprintln(p.w, "---")
	}
	p.lines(green, "> ", to...)
}

func (p printer) unified(h hunk) {
	ranges := fmt.Sprintf("@@ -%s +%s @@", firstAndCount(h.oldAt, len(h.without(added))), firstAndCount(h.newAt, len(h.without(removed))))
	fmt.Fprintln(p.w, p.paint(cyan, ranges)+h.heading)
	for r := range h.runs {
		p.lines(plain, " ", r.kept...)
		p.lines(red, "-", r.removed...)
		p.lines(green, "+", r.added...)
	}
}

func (p printer) context(h hunk) {
	side := func(colour string, mark byte) {
		if !h.has(mark) {
			return
		}
		for r := range h.runs {
			own, other := r.removed, r.added
			if mark == added {
				own, other = other, own
			}
			p.lines(colour, "  ", r.kept...)
			if len(other) > 0 {
				p.lines(colour, "! ", own...)
			} else {
				p.lines(colour, string(mark)+" ", own...)
			}
		}
	}
	fmt.Fprintln(p.w, "***************"+h.heading)
	fmt.Fprintln(p.w, p.paint(cyan, "*** "+firstAndLast(h.oldAt, len(h.without(added)))+" ****"))
	side(red, removed)
	fmt.Fprintln(p.w, p.paint(cyan, "--- "+firstAndLast(h.newAt, len(h.without(removed)))+" ----"))
	side(green, added)
}

// firstAndLast and firstAndCount name some lines. An empty range goes by the line before it.
func firstAndLast(at, count int) string {
	if count <= 1 {
		return strconv.Itoa(at + count)
	}
	return fmt.Sprintf("%d,%d", at+1, at+count)
}

func firstAndCount(at, count int) string {
	if count == 1 {
		return strconv.Itoa(at + 1)
	}
	return fmt.Sprintf("%d,%d", at+min(count, 1), count)
}

// quoteName writes a file's name as C would, if a patch could not hold it otherwise.
func quoteName(name string) string {
	var quoted strings.Builder
	for _, c := range []byte(name) {
		if i := strings.IndexByte("\a\b\t\n\v\f\r\"\\", c); i >= 0 {
			quoted.WriteString(`\` + `abtnvfr"\`[i:i+1])
		} else if c < ' ' || c > 0x7f {
			fmt.Fprintf(&quoted, `\%03o`, c)
		} else {
			quoted.WriteByte(c)
		}
	}
	if quoted.Len() == len(name) && !strings.Contains(name, " ") {
		return name
	}
	return `"` + quoted.String() + `"`
}
