package linemerge

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A hunk replaces the base's lines from start to end with those of a side from sideStart to sideEnd.
type hunk struct{ start, end, sideStart, sideEnd int }

// exactEdits is how many added and removed lines package lcs finds the shortest script for. Past that it guesses.
const exactEdits = 100

// workPerLine bounds how often a line is looked at. What is left then stays one coarse hunk, which can only add conflicts.
const workPerLine = 64

// diff compares two texts, given as one number for each line.
func diff(base, side []rune) []hunk {
	a, b := newMarked(base), newMarked(side)
	m := matching{work: workPerLine * (len(base) + len(side))}
	m.match(a.all(), b.all())
	return hunksOf(a, b)
}

// Changes takes two texts in which the lines that do not match are marked, and passes each change in order. One
// that could stand in several places gets the place that git and GNU's diff give it.
func Changes(base, side []rune, inBase, inSide []bool, change func(start, end, sideStart, sideEnd int)) {
	for _, h := range hunksOf(&marked{base, inBase}, &marked{side, inSide}) {
		change(h.start, h.end, h.sideStart, h.sideEnd)
	}
}

func hunksOf(a, b *marked) []hunk {
	a.slide(b)
	b.slide(a)

	var hunks []hunk
	for x, y := a.firstRun(), b.firstRun(); ; y.next() {
		if !x.empty() || !y.empty() {
			hunks = append(hunks, hunk{x.start, x.end, y.start, y.end})
		}
		if !x.next() {
			return hunks
		}
	}
}

// marked is a text in which each line is marked as changed until it is matched with one of the other text.
type marked struct {
	lines   []rune
	changed []bool
}

func newMarked(lines []rune) *marked {
	return &marked{lines, slices.Repeat([]bool{true}, len(lines))}
}

// part is some lines of a text, in order.
type part struct {
	text  *marked
	lines []rune
	at    []int // where each stands in the text
}

func (m *marked) all() part {
	p := part{m, m.lines, make([]int, len(m.lines))}
	for i := range p.at {
		p.at[i] = i
	}
	return p
}

func (p part) cut(start, end int) part { return part{p.text, p.lines[start:end], p.at[start:end]} }

func (p part) keep(start, end int) {
	for _, i := range p.at[start:end] {
		p.text.changed[i] = false
	}
}

func (p part) counts() map[rune]int {
	counts := make(map[rune]int, len(p.lines))
	for _, line := range p.lines {
		counts[line]++
	}
	return counts
}

// among returns the lines that the other text has too. Only those can match.
func (p part) among(other map[rune]int) part {
	shared := part{text: p.text}
	for i, line := range p.lines {
		if other[line] > 0 {
			shared.lines, shared.at = append(shared.lines, line), append(shared.at, p.at[i])
		}
	}
	return shared
}

type matching struct{ work int }

// match pairs as many lines of two parts as it can.
func (m *matching) match(a, b part) {
	a, b = matchEnds(a, b)
	if m.work -= len(a.lines) + len(b.lines); m.work < 0 || len(a.lines) == 0 || len(b.lines) == 0 {
		return
	}
	inA, inB := a.counts(), b.counts()
	a, b = a.among(inB), b.among(inA)
	script, edits := lcs.DiffRunes(a.lines, b.lines), 0
	for _, d := range script {
		edits += d.End - d.Start + d.ReplEnd - d.ReplStart
	}
	exact := edits <= exactEdits
	if !exact {
		if anchored := betweenAnchors(a.lines, b.lines, inA, inB); anchored != nil {
			script = anchored
		}
	}
	i, j := 0, 0
	for _, d := range script {
		a.keep(i, d.Start)
		b.keep(j, d.ReplStart)
		i, j = d.End, d.ReplEnd
		if smaller := d.End-d.Start < len(a.lines); !exact && smaller {
			m.match(a.cut(d.Start, d.End), b.cut(d.ReplStart, d.ReplEnd))
		}
	}
	a.keep(i, len(a.lines))
	b.keep(j, len(b.lines))
}

// matchEnds pairs the lines with which both parts start and end, and returns what lies between.
func matchEnds(a, b part) (part, part) {
	n, m := len(a.lines), len(b.lines)
	head, tail := 0, 0
	for head < min(n, m) && a.lines[head] == b.lines[head] {
		head++
	}
	for head+tail < min(n, m) && a.lines[n-1-tail] == b.lines[m-1-tail] {
		tail++
	}
	a.keep(0, head)
	b.keep(0, head)
	a.keep(n-tail, n)
	b.keep(m-tail, m)
	return a.cut(head, n-tail), b.cut(head, m-tail)
}

// betweenAnchors returns a script that keeps only the longest ordered run of lines that occur once in each text, or nil.
func betweenAnchors(a, b []rune, inA, inB map[rune]int) (script []lcs.Diff) {
	placeInB := map[rune]int{}
	for j, line := range b {
		if inA[line] == 1 && inB[line] == 1 {
			placeInB[line] = j
		}
	}
	type anchor struct {
		i, j   int
		before *anchor
	}
	var ends []*anchor // for each length, the run that ends soonest in b
	for i, line := range a {
		j, unique := placeInB[line]
		if !unique {
			continue
		}
		length := sort.Search(len(ends), func(k int) bool { return ends[k].j > j })
		if length == len(ends) {
			ends = append(ends, nil)
		}
		if ends[length] = (&anchor{i: i, j: j}); length > 0 {
			ends[length].before = ends[length-1]
		}
	}
	if len(ends) == 0 {
		return nil
	}
	i, j := len(a), len(b)
	for at := ends[len(ends)-1]; at != nil; at = at.before {
		script = append(script, lcs.Diff{Start: at.i + 1, End: i, ReplStart: at.j + 1, ReplEnd: j})
		i, j = at.i, at.j
	}
	script = append(script, lcs.Diff{End: i, ReplEnd: j})
	slices.Reverse(script)
	return script
}
