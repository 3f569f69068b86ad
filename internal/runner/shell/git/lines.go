package git

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/linemerge"
	"github.com/durafs/durafs/internal/runner/shell/compare"
)

func splitLines(data []byte) []string { return slices.Collect(strings.Lines(string(data))) }

// An edit replaces the old lines from start to end with the new ones from newStart to newEnd.
type edit struct{ start, end, newStart, newEnd int }

// diffLines compares two texts. An added or removed block that could stand in several places gets the one that
// git gives it, by the indentation at its edges.
func (r *repo) diffLines(before, after []string) []edit { return r.diffLinesBy(nil, before, after) }

// diffLinesBy takes lines for equal if they have the same key, where there is one.
func (r *repo) diffLinesBy(key func(line string) string, before, after []string) (changes []edit) {
	a, b := numbered(key, before, after)
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	inA, inB := unmatchable(a, b, head, tail), unmatchable(b, a, head, tail)
	compare.MatchLines(r.p.Ctx, a[head:len(a)-tail], b[head:len(b)-tail], inA[head:], inB[head:])
	linemerge.Changes(a, b, inA, inB, func(start, end, newStart, newEnd int) { changes = append(changes, edit{start, end, newStart, newEnd}) })
	floor := 0
	for i, c := range changes {
		up := 0
		if c.start == c.end {
			up = bestShift(after, b, c.newStart, c.newEnd, c.start-floor)
		} else if c.newStart == c.newEnd {
			up = bestShift(before, a, c.start, c.end, c.start-floor)
		}
		changes[i] = edit{c.start - up, c.end - up, c.newStart - up, c.newEnd - up}
		floor = changes[i].end + 1
	}
	return changes
}

// The numbers in this file are git's, since the result must be too.
const (
	maxCommon    = 1024
	neighbors    = 100
	maxShift     = 100
	maxBlanks    = 20
	maxIndent    = 200
	indentWeight = 60
	noIndent     = -1 // a blank line's
)

// numbered gives equal lines the same number.
func numbered(key func(string) string, before, after []string) (a, b []rune) {
	numbers, all := map[string]rune{}, make([]rune, len(before)+len(after))
	for i, line := range slices.Concat(before, after) {
		if key != nil {
			line = key(line)
		}
		all[i] = cmp.Or(numbers[line], rune(i+1))
		numbers[line] = all[i]
	}
	return all[:len(before)], all[len(before):]
}

// unmatchable marks the lines that the other text lacks. It also marks a common line, such as a blank one, that is
// deep among those. The lines that both texts start and end with are left alone.
func unmatchable(lines, other []rune, head, tail int) []bool {
	counts := map[rune]int{}
	for _, line := range other {
		counts[line]++
	}
	often, end := min(1<<((bits.Len(uint(len(lines)))+1)/2), maxCommon), len(lines)-tail
	beside := func(from, step int) (lacking, common int) {
		for i := from + step; i >= max(head, from-neighbors) && i < min(end, from+neighbors+1); i += step {
			switch n := counts[lines[i]]; {
			case n == 0:
				lacking++
			case n >= often:
				common++
			default:
				return lacking, common
			}
		}
		return lacking, common
	}
	marked := make([]bool, len(lines))
	for i := head; i < end; i++ {
		if marked[i] = counts[lines[i]] == 0; counts[lines[i]] >= often {
			above, commonAbove := beside(i, -1)
			below, commonBelow := beside(i, 1)
			marked[i] = above > 0 && below > 0 && 3*(commonAbove+commonBelow+2) < above+below
		}
	}
	return marked
}

// bestShift says how far up to move a block, which has room above it.
func bestShift(lines []string, numbers []rune, start, end, room int) (best int) {
	reach := 0
	for reach < min(room, end-start+1, maxShift) && numbers[start-reach-1] == numbers[end-reach-1] {
		reach++
	}
	var bestIndent, bestPenalty int
	for up := reach; up >= 0 && reach > 0; up-- {
		topIndent, topPenalty := scoreEdge(lines, start-up)
		endIndent, endPenalty := scoreEdge(lines, end-up)
		indent, penalty := topIndent+endIndent, topPenalty+endPenalty
		if up == reach || indentWeight*cmp.Compare(indent, bestIndent)+penalty <= bestPenalty {
			best, bestIndent, bestPenalty = up, indent, penalty
		}
	}
	return best
}

func indentOf(line string) (width int) {
	for _, c := range []byte(line) {
		switch c {
		case ' ':
			width++
		case '\t':
			width += 8 - width%8
		case '\n', '\r':
		default:
			return min(width, maxIndent)
		}
	}
	return noIndent
}

// nextIndent goes from a line, up or down, past those that are blank.
func nextIndent(lines []string, from, step int) (blanks, indent int) {
	for at := from; at >= 0 && at < len(lines); at += step {
		if indent = indentOf(lines[at]); indent != noIndent {
			return blanks, indent
		}
		if blanks++; blanks == maxBlanks {
			return blanks, 0
		}
	}
	return blanks, noIndent
}

// scoreEdge says how badly a block's edge would stand just above a line.
func scoreEdge(lines []string, at int) (indent, penalty int) {
	blanksAbove, above := nextIndent(lines, at-1, -1)
	blanksBelow, below := nextIndent(lines, at+1, 1)
	if at < len(lines) && indentOf(lines[at]) != noIndent {
		indent, blanksBelow = indentOf(lines[at]), 0
	} else {
		indent, blanksBelow = below, blanksBelow+1
	}
	blanks := blanksAbove + blanksBelow
	penalty = choose(at == 0, 1, 0) + choose(at == len(lines), 21, 0) - 30*blanks + 6*blanksBelow
	switch {
	case indent == noIndent || above == noIndent || indent == above:
	case indent > above:
		penalty += choose(blanks > 0, 10, -4)
	case blanks > 0:
		penalty += 17
	default:
		penalty += choose(below > indent, 24, 23)
	}
	return indent, penalty
}
