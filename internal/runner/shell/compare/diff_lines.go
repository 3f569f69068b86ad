package compare

import (
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/linemerge"
)

const whiteSpace = " \t\n\v\f\r"

// ignoring says which differences do not count.
type ignoring struct {
	letterCase, allSpace, spaceChange, trailingSpace, carriageReturn bool
	// A change is left out if all its lines are of these kinds.
	blankLines bool
	matching   patterns
}

func (i ignoring) someSpace() bool { return i.allSpace || i.spaceChange || i.trailingSpace }

func (i ignoring) anything() bool {
	return i.someSpace() || i.letterCase || i.carriageReturn || i.blankLines || len(i.matching) > 0
}

// key is the same for lines that count as equal.
func (i ignoring) key(line string) string {
	if i.someSpace() {
		line = strings.TrimRight(line, whiteSpace)
	}
	if !i.allSpace && !i.spaceChange && !i.letterCase {
		return line
	}
	key := make([]byte, 0, len(line))
	for _, c := range []byte(line) {
		switch space := strings.IndexByte(whiteSpace, c) >= 0; {
		case space && i.allSpace:
		case space && i.spaceChange:
			if len(key) == 0 || key[len(key)-1] != ' ' {
				key = append(key, ' ')
			}
		case i.letterCase && 'A' <= c && c <= 'Z':
			key = append(key, c-'A'+'a')
		default:
			key = append(key, c)
		}
	}
	return string(key)
}

func (i ignoring) matters(line string) bool {
	blank := line == "\n" || i.someSpace() && strings.Trim(line, whiteSpace) == ""
	return (!i.blankLines || !blank) && !i.matching.match(line)
}

func (d *differencer) readLines(in *input) ([]string, error) {
	var all strings.Builder
	if _, err := in.WriteTo(&all); err != nil {
		return nil, in.named(err)
	}
	text := all.String()
	if d.ignore.carriageReturn {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return slices.Collect(strings.Lines(text)), nil
}

// A change replaces the old lines from oldAt to oldEnd with the new ones from newAt to newEnd.
type change struct {
	oldAt, oldEnd, newAt, newEnd int
	ignored                      bool
}

func (c change) counts() bool { return !c.ignored }

func (d *differencer) changes(from, to []string) (changes []change) {
	// Of the lines that both texts start and end with, only the context takes part, so no change slides further.
	head, tail := 0, 0
	for head < min(len(from), len(to)) && from[head] == to[head] {
		head++
	}
	head = max(head-d.context, 0)
	for head+tail < min(len(from), len(to)) && from[len(from)-1-tail] == to[len(to)-1-tail] {
		tail++
	}
	tail = max(tail-d.context, 0)

	numbers := map[string]rune{}
	number := func(lines []string) (numbered []rune) {
		for _, line := range lines[head : len(lines)-tail] {
			key := d.ignore.key(line)
			if numbers[key] == 0 {
				numbers[key] = rune(len(numbers) + 1)
			}
			numbered = append(numbered, numbers[key])
		}
		return numbered
	}
	a, b := number(from), number(to)
	inA, inB := markChanges(d.Ctx, a, b, d.minimal)
	linemerge.Changes(a, b, inA, inB, func(oldAt, oldEnd, newAt, newEnd int) {
		c := change{oldAt: head + oldAt, oldEnd: head + oldEnd, newAt: head + newAt, newEnd: head + newEnd}
		c.ignored = !slices.ContainsFunc(from[c.oldAt:c.oldEnd], d.ignore.matters) && !slices.ContainsFunc(to[c.newAt:c.newEnd], d.ignore.matters)
		changes = append(changes, c)
	})
	return changes
}

func (d *differencer) printHunks(from, to []string, changes []change) {
	var heading string
	searched := 0
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && d.shareHunk(changes[n-1], changes[n]) {
			n++
		}
		if slices.ContainsFunc(changes[:n], change.counts) {
			h := d.hunkOf(from, to, changes[:n])
			for ; searched < h.oldAt; searched++ {
				if d.headings.match(from[searched]) {
					text := strings.TrimLeft(from[searched], whiteSpace)
					heading = " " + strings.TrimRight(text[:min(len(text), 40)], whiteSpace)
				}
			}
			h.heading = heading
			d.out.hunk(h)
		}
		changes = changes[n:]
	}
}

// shareHunk says whether the contexts of two changes meet. An ignored change has none of its own.
func (d *differencer) shareHunk(c, next change) bool {
	if next.ignored {
		return next.oldAt-c.oldEnd < d.context
	}
	return next.oldAt-c.oldEnd <= 2*d.context
}

func (d *differencer) hunkOf(from, to []string, changes []change) hunk {
	before := min(d.context, changes[0].oldAt, changes[0].newAt)
	h := hunk{oldAt: changes[0].oldAt - before, newAt: changes[0].newAt - before}
	at := h.oldAt
	for _, c := range changes {
		h.lines = appendLines(h.lines, kept, from[at:c.oldAt])
		h.lines = appendLines(h.lines, removed, from[c.oldAt:c.oldEnd])
		h.lines = appendLines(h.lines, added, to[c.newAt:c.newEnd])
		at = c.oldEnd
	}
	after := min(d.context, len(from)-at, len(to)-changes[len(changes)-1].newEnd)
	h.lines = appendLines(h.lines, kept, from[at:at+after])
	return h
}
