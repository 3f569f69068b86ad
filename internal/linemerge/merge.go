// Package linemerge merges the changes that two sides have made to one text, by lines, as diff3 and git do.
// Changes conflict if they differ and overlap, or have no unchanged line between them.
//
//	merge.go     Merge
//	diff.go      which lines a side has changed
//	slide.go     choosing among the places that a change could have
//	spelling.go  byte order marks, UTF-16 and line endings
package linemerge

import (
	"bytes"
	"math"
	"slices"
	"strings"
)

// Choice is what a merge writes for a conflict.
type Choice int

// With Markers it writes both sides, between lines that mark them.
const (
	Markers Choice = iota
	Ours
	Theirs
)

// Options say how to settle conflicts. The labels name the sides in markers.
type Options struct {
	Choice                 Choice
	OursLabel, TheirsLabel string
}

// Conflict is what the two sides have in one place.
type Conflict struct {
	// Line is where it starts in ours, counted from 1.
	Line         int
	Ours, Theirs string
}

// Merge returns the base with the changes of both sides, and the conflicts among them. If one
// of the three is not text, it returns false.
func Merge(base, ours, theirs []byte, opts Options) (merged []byte, conflicts []Conflict, isText bool) {
	texts, spelled, isText := respell([3][]byte{base, ours, theirs})
	if !isText {
		return nil, nil, false
	}
	m := merging{Options: opts}
	numbers := map[string]rune{}
	number := func(lines []string) []rune {
		numbered := make([]rune, len(lines))
		for i, line := range lines {
			if numbers[line] == 0 {
				numbers[line] = rune(len(numbers) + 1)
			}
			numbered[i] = numbers[line]
		}
		return numbered
	}
	m.base = slices.Collect(strings.Lines(texts[0]))
	numberedBase := number(m.base)
	for i, s := range []*side{&m.ours, &m.theirs} {
		s.lines = slices.Collect(strings.Lines(texts[i+1]))
		s.hunks = diff(numberedBase, number(s.lines))
	}
	m.run()
	return spelled.encode(m.out.String()), m.conflicts, true
}

// BestBase chooses among several bases, each of which lacks some of what both sides have: the one with the fewest
// conflicts. If two give different texts without any, a side has taken something back, and it returns the empty base, which guesses nothing.
func BestBase(bases [][]byte, ours, theirs []byte) (best []byte) {
	if len(bases) == 1 {
		return bases[0]
	}
	var clean []byte
	fewest := math.MaxInt
	for _, base := range bases {
		merged, conflicts, _ := Merge(base, ours, theirs, Options{})
		if len(conflicts) == 0 && fewest == 0 && !bytes.Equal(merged, clean) {
			return nil
		}
		if len(conflicts) < fewest {
			best, clean, fewest = base, merged, len(conflicts)
		}
	}
	return best
}

// side is one of the two texts, as far as a merge has come.
type side struct {
	lines []string
	hunks []hunk // those still to come
	ahead int    // by how many lines it is longer than the base so far
}

// absorb passes the hunks that start at or before the base's line end, and returns how far they reach.
func (s *side) absorb(end int) int {
	for ; len(s.hunks) > 0 && s.hunks[0].start <= end; s.hunks = s.hunks[1:] {
		end, s.ahead = max(end, s.hunks[0].end), s.hunks[0].sideEnd-s.hunks[0].end
	}
	return end
}

func (s *side) nextChange(otherwise int) int {
	if len(s.hunks) == 0 {
		return otherwise
	}
	return s.hunks[0].start
}

type merging struct {
	Options
	base         []string
	ours, theirs side
	out          strings.Builder
	conflicts    []Conflict
}

func (m *merging) run() {
	done := 0
	for len(m.ours.hunks)+len(m.theirs.hunks) > 0 {
		start := min(m.ours.nextChange(len(m.base)), m.theirs.nextChange(len(m.base)))
		oursStart, theirsStart := start+m.ours.ahead, start+m.theirs.ahead
		end := start
		for reached := -1; reached != end; {
			reached, end = end, m.theirs.absorb(m.ours.absorb(end))
		}
		m.write(m.base[done:start])
		m.choose(m.base[start:end], m.ours.lines[oursStart:end+m.ours.ahead], m.theirs.lines[theirsStart:end+m.theirs.ahead], oursStart)
		done = end
	}
	m.write(m.base[done:])
}

// choose writes what becomes of a stretch that one side has changed, or both. In ours it starts at index at.
func (m *merging) choose(base, ours, theirs []string, at int) {
	switch {
	case slices.Equal(ours, base):
		m.write(theirs)
		return
	case slices.Equal(theirs, base), slices.Equal(theirs, ours):
		m.write(ours)
		return
	}
	head, tail := 0, 0
	for head < min(len(ours), len(theirs)) && ours[head] == theirs[head] {
		head++
	}
	for head+tail < min(len(ours), len(theirs)) && ours[len(ours)-1-tail] == theirs[len(theirs)-1-tail] {
		tail++
	}
	c := Conflict{at + head + 1, strings.Join(ours[head:len(ours)-tail], ""), strings.Join(theirs[head:len(theirs)-tail], "")}
	m.conflicts = append(m.conflicts, c)
	m.write(ours[:head])
	switch m.Choice {
	case Ours:
		m.out.WriteString(c.Ours)
	case Theirs:
		m.out.WriteString(c.Theirs)
	default:
		m.out.WriteString(c.Marked(m.OursLabel, m.TheirsLabel, m.lineEnd(at+head)))
	}
	m.write(ours[len(ours)-tail:])
}

// lineEnd returns the one that ours has before a line, or else after it.
func (m *merging) lineEnd(at int) string {
	if lines := m.ours.lines; len(lines) > 0 && strings.HasSuffix(lines[max(at-1, 0)], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (m *merging) write(lines []string) {
	for _, line := range lines {
		m.out.WriteString(line)
	}
}

// Marked returns both sides between git's markers, whose lines have an ending.
func (c Conflict) Marked(oursLabel, theirsLabel, ending string) string {
	whole := func(text string) string {
		if text == "" || strings.HasSuffix(text, "\n") {
			return text
		}
		return text + ending
	}
	return "<<<<<<< " + oursLabel + ending + whole(c.Ours) + "=======" + ending + whole(c.Theirs) + ">>>>>>> " + theirsLabel + ending
}
