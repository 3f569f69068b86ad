package git

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A delta is how the content of a change differs.
type delta struct {
	binary           bool
	oldSize, newSize int
	before, after    []string
	edits            []edit
}

func (d *differ) delta(c change) (delta, error) {
	before, errBefore := d.r.contentOf(c.from)
	after, errAfter := d.r.contentOf(c.to)
	values, err := d.attributes.of(c.to.name)
	if err := cmp.Or(errBefore, errAfter, err); err != nil {
		return delta{}, err
	}
	driver := values["diff"]
	if d.r.settings.get("diff."+driver+".textconv")+d.r.settings.get("diff."+driver+".command") != "" {
		return delta{}, program.Unsupported("the diff driver %q (on %q)", driver, c.to.name)
	}
	binary := driver == attributeOff || driver != attributeOn && (looksBinary(before) || looksBinary(after))
	found := delta{binary: binary && !d.text, oldSize: len(before), newSize: len(after)}
	if !found.binary && c.from.id != c.to.id {
		found.before, found.after = splitLines(before), splitLines(after)
		found.edits = d.r.diffLinesBy(d.lineKey(), found.before, found.after)
	}
	return found, nil
}

func (d *differ) printPatch(c change) error {
	if c.letter() == "T" { // a patch has no change of type
		if err := d.printPatch(change{from: c.from, to: side{name: c.to.name}}); err != nil {
			return err
		}
		c.from.entry = entry{}
	}
	found, err := d.delta(c)
	if err != nil {
		return err
	}
	prefixes := choose(d.noPrefix, [2]string{}, choose(d.reverse, [2]string{"b/", "a/"}, [2]string{"a/", "b/"}))
	from, to := d.r.quote(prefixes[0]+c.from.name), d.r.quote(prefixes[1]+c.to.name)
	d.r.printf("diff --git %s %s\n", from, to)
	d.printHeader(c)
	from, to = choose(c.from.exists(), from, "/dev/null"), choose(c.to.exists(), to, "/dev/null")
	if found.binary && c.from.id != c.to.id {
		d.r.printf("Binary files %s and %s differ\n", from, to)
	} else if len(found.edits) > 0 {
		ended := func(name string) string { return name + choose(strings.Contains(name, " "), "\t", "") }
		d.r.printf("--- %s\n+++ %s\n", ended(from), ended(to))
		d.printHunks(found)
	}
	return nil
}

func (d *differ) printHeader(c change) {
	r := d.r
	switch {
	case !c.from.exists():
		r.printf("new file mode %s\n", c.to.octal())
	case !c.to.exists():
		r.printf("deleted file mode %s\n", c.from.octal())
	case c.from.mode != c.to.mode:
		r.printf("old mode %s\nnew mode %s\n", c.from.octal(), c.to.octal())
	}
	if c.isRename() {
		r.printf("similarity index %d%%\nrename from %s\nrename to %s\n", c.similarity, r.quote(c.from.name), r.quote(c.to.name))
	}
	if c.from.id != c.to.id {
		name := choose(d.fullIndex, hash.String, r.short)
		r.printf("index %s..%s%s\n", name(c.from.id), name(c.to.id), choose(c.from.mode == c.to.mode, " "+c.to.octal(), ""))
	}
}

func (d *differ) printHunks(found delta) {
	heading, searched := "", 0
	for edits := found.edits; len(edits) > 0; {
		n := 1
		for n < len(edits) && edits[n].start-edits[n-1].end <= 2*d.context {
			n++
		}
		first, last := edits[0], edits[n-1]
		lead, trail := min(d.context, first.start), min(d.context, len(found.before)-last.end)
		at := first.start - lead
		heading, searched = cmp.Or(functionAbove(found.before[searched:at]), heading), at
		d.r.printf("@@ -%s +%s @@%s\n", span(at, last.end+trail), span(first.newStart-lead, last.newEnd+trail), heading)
		for _, e := range edits[:n] {
			d.printLines(" ", found.after[e.newStart-(e.start-at):e.newStart])
			d.printLines("-", found.before[e.start:e.end])
			d.printLines("+", found.after[e.newStart:e.newEnd])
			at = e.end
		}
		d.printLines(" ", found.after[last.newEnd:last.newEnd+trail])
		edits = edits[n:]
	}
}

func span(start, end int) string {
	if end-start == 1 {
		return strconv.Itoa(end)
	}
	return fmt.Sprintf("%d,%d", min(start+1, end), end-start)
}

// functionAbove gives the last line that starts as a definition does, after a space.
func functionAbove(lines []string) string {
	const maxHeading = 80
	for i := len(lines) - 1; i >= 0; i-- {
		if c := lines[i][0]; c == '_' || c == '$' || 'a' <= c|0x20 && c|0x20 <= 'z' {
			return " " + strings.ToValidUTF8(strings.TrimRight(lines[i][:min(len(lines[i]), maxHeading)], " \t\r\n"), "")
		}
	}
	return ""
}

func (d *differ) printLines(mark string, lines []string) {
	for _, line := range lines {
		d.r.printf("%s%s%s", mark, line, choose(strings.HasSuffix(line, "\n"), "", "\n\\ No newline at end of file\n"))
	}
}

var (
	conflictMarker = regexp.MustCompile(`^(<{7}|={7}|>{7}|\|{7})\s`)
	spaceBeforeTab = regexp.MustCompile(`^[ \t]* \t`)
)

// printProblems is --check.
func (d *differ) printProblems(changes []change) error {
	if err := d.r.refuseSettings(`core\.whitespace`); err != nil {
		return err
	}
	for _, c := range changes {
		found, err := d.delta(c)
		if err != nil {
			return err
		}
		report := func(line int, problem string) {
			d.r.printf("%s:%d: %s\n", c.to.name, line+1, problem)
			d.problems = true
		}
		for _, e := range found.edits {
			for i := e.newStart; i < e.newEnd; i++ {
				if conflictMarker.MatchString(found.after[i]) {
					report(i, "leftover conflict marker")
				}
				if line := strings.TrimSuffix(found.after[i], "\n"); spacingProblems(line) != "" {
					report(i, spacingProblems(line)+".\n+"+line)
				}
			}
		}
		if blanks := blanksAtEnd(found.after); blanks > blanksAtEnd(found.before) {
			report(len(found.after)-blanks, "new blank line at EOF.")
		}
	}
	return nil
}

func spacingProblems(line string) string {
	var problems []string
	trimmed := strings.TrimRight(line, " \t\r")
	if trimmed != line {
		problems = append(problems, "trailing whitespace")
	}
	if spaceBeforeTab.MatchString(trimmed) {
		problems = append(problems, "space before tab in indent")
	}
	return strings.Join(problems, ", ")
}

func blanksAtEnd(lines []string) (n int) {
	for n < len(lines) && indentOf(lines[len(lines)-1-n]) == noIndent {
		n++
	}
	return n
}
