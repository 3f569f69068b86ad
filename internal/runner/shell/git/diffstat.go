package git

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A count is the lines that a change adds and removes, or for a binary file its sizes after and before.
type count struct {
	change
	label          string
	added, removed int
	binary         bool
}

func (d *differ) printCounts(changes []change) error {
	counts := make([]count, len(changes))
	for i, c := range changes {
		found, err := d.delta(c)
		if err != nil {
			return err
		}
		n := count{change: c, label: d.r.label(c), binary: found.binary}
		if found.binary && c.from.id != c.to.id {
			n.added, n.removed = found.newSize, found.oldSize
		}
		for _, e := range found.edits {
			n.added, n.removed = n.added+e.newEnd-e.newStart, n.removed+e.end-e.start
		}
		counts[i] = n
	}
	if d.numstat {
		d.printNumbers(counts)
	}
	if d.stat {
		d.printChart(counts)
	}
	if d.stat || d.shortstat {
		d.printTotals(counts)
	}
	return nil
}

// label names a change, and a rename as dir/{old => new}/rest.
func (r *repo) label(c change) string {
	a, b := r.quote(c.from.name), r.quote(c.to.name)
	if a == b {
		return a
	}
	start, end := 0, 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		start = choose(a[i] == '/', i+1, start)
	}
	// The start and the end may share a slash.
	for i := 1; i <= min(len(a), len(b))-max(start-1, 0) && a[len(a)-i] == b[len(b)-i]; i++ {
		end = choose(a[len(a)-i] == '/', i, end)
	}
	if start+end == 0 || a != c.from.name || b != c.to.name {
		return a + " => " + b
	}
	return fmt.Sprintf("%s{%s => %s}%s", a[:start], a[start:max(start, len(a)-end)], b[start:max(start, len(b)-end)], a[len(a)-end:])
}

func (d *differ) printNumbers(counts []count) {
	for _, n := range counts {
		name := n.label + "\n"
		if d.nul {
			name = choose(n.isRename(), "\x00"+n.from.name+"\x00", "") + n.to.name + "\x00"
		}
		d.r.printf("%s\t%s", choose(n.binary, "-\t-", fmt.Sprintf("%d\t%d", n.added, n.removed)), name)
	}
}

func (d *differ) printTotals(counts []count) {
	added, removed := 0, 0
	for _, n := range counts {
		if !n.binary {
			added, removed = added+n.added, removed+n.removed
		}
	}
	d.r.printf(" %s changed", plural(len(counts), "file"))
	if added > 0 || removed == 0 {
		d.r.printf(", %s(+)", plural(added, "insertion"))
	}
	if removed > 0 || added == 0 {
		d.r.printf(", %s(-)", plural(removed, "deletion"))
	}
	d.r.printf("\n")
}

// A layout has the widths of a chart's columns, and the largest count of lines.
type layout struct{ name, number, bar, most int }

func (n count) sizes() string { return fmt.Sprintf("%d -> %d bytes", n.removed, n.added) }

// layOut shares a width as git does: if all does not fit, the numbers and bars get three eighths.
func layOut(counts []count, width int) (l layout) {
	const margins, leastName, leastBar = 6, 10, 6
	for _, n := range counts {
		l.name = max(l.name, utf8.RuneCountInString(n.label))
		if n.binary {
			l.number, l.bar = len("Bin"), max(l.bar, len(n.sizes()))
		} else {
			l.most = max(l.most, n.added+n.removed)
		}
	}
	l.number, l.bar = max(l.number, len(strconv.Itoa(l.most))), max(l.bar, l.most)
	width = max(width, leastName+leastBar+margins+l.number)
	if room := width - l.number - margins; l.name+l.bar > room {
		if share := width*3/8 - l.number - margins; l.bar > share {
			l.bar = max(share, leastBar)
		}
		l.name = min(l.name, room-l.bar)
		l.bar = room - l.name
	}
	return l
}

func (l layout) barOf(n count) string {
	plus, minus := n.added, n.removed
	if l.bar <= l.most {
		scale := func(lines int) int { return min(lines, 1) + lines*(l.bar-1)/l.most }
		total := max(scale(plus+minus), min(plus, 1)+min(minus, 1))
		if plus < minus {
			plus, minus = scale(plus), total-scale(plus)
		} else {
			plus, minus = total-scale(minus), scale(minus)
		}
	}
	return strings.Repeat("+", plus) + strings.Repeat("-", minus)
}

func (d *differ) printChart(counts []count) {
	l := layOut(counts, d.width)
	for _, n := range counts {
		name := n.label
		if letters := []rune(name); len(letters) > l.name {
			name = string(letters[len(letters)-(l.name-len("...")):])
			name = "..." + name[max(0, strings.IndexByte(name, '/')):]
		}
		figure, rest := "Bin", n.sizes()
		if !n.binary {
			figure, rest = strconv.Itoa(n.added+n.removed), l.barOf(n)
		}
		d.r.printf(" %-*s | %*s%s\n", l.name, name, l.number, figure, choose(n.added+n.removed > 0, " "+rest, ""))
	}
}

// printSummary says whether it had anything to print.
func (d *differ) printSummary(changes []change) bool {
	var out strings.Builder
	for _, c := range changes {
		name := " " + d.r.label(c)
		switch c.letter() {
		case "A":
			fmt.Fprintf(&out, " create mode %s%s\n", c.to.octal(), name)
		case "D":
			fmt.Fprintf(&out, " delete mode %s%s\n", c.from.octal(), name)
		case "R":
			fmt.Fprintf(&out, " rename%s (%d%%)\n", name, c.similarity)
		}
		if c.from.exists() && c.to.exists() && c.from.mode != c.to.mode {
			fmt.Fprintf(&out, " mode change %s => %s%s\n", c.from.octal(), c.to.octal(), choose(c.isRename(), "", name))
		}
	}
	d.r.printf("%s", out.String())
	return out.Len() > 0
}

// printOverview prints what commit and pull do of the changes between two commits.
func (r *repo) printOverview(from, to hash, chart bool) error {
	d := r.newDiffer()
	d.stat, d.shortstat, d.summary = chart, true, true
	changes, err := r.compareTrees(from, to, nil)
	if err == nil {
		changes, err = d.refine(changes)
	}
	if err != nil {
		return err
	}
	return d.print(changes)
}
