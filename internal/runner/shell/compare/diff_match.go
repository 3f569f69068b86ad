package compare

import (
	"context"
	"math/bits"
	"slices"
)

// maxCost is how many edits a search may go on for, from each end, before it settles for a script that may be longer.
const maxCost = 4096

// A text is one side of a comparison, with a number for each line.
type text struct {
	changed []bool
	// lines are those that are worth matching, and at has the place of each in the whole.
	lines []rune
	at    []int
}

// A matcher finds a shortest edit script by Myers's algorithm, in linear space. Where there are several, the
// order of its search leads to the one that GNU's diff prints.
type matcher struct {
	ctx  context.Context
	a, b text
	// For each diagonal x-y, counted from the least, these have the furthest x that the two searches have reached.
	forward, backward []int
}

// markChanges says which lines of each text have no partner in the other.
func markChanges(ctx context.Context, a, b []rune, minimal bool) (inA, inB []bool) {
	m := &matcher{ctx: ctx, a: candidates(a, b, minimal), b: candidates(b, a, minimal)}
	diagonals := len(m.a.lines) + len(m.b.lines) + 3
	m.forward, m.backward = make([]int, diagonals), make([]int, diagonals)
	m.match(point{}, point{len(m.a.lines), len(m.b.lines)})
	return m.a.changed, m.b.changed
}

type point struct{ x, y int }

func (m *matcher) match(from, to point) {
	for m.ctx.Err() == nil {
		for from.x < to.x && from.y < to.y && m.a.lines[from.x] == m.b.lines[from.y] {
			from = point{from.x + 1, from.y + 1}
		}
		for from.x < to.x && from.y < to.y && m.a.lines[to.x-1] == m.b.lines[to.y-1] {
			to = point{to.x - 1, to.y - 1}
		}
		if from.x == to.x || from.y == to.y {
			break
		}
		middle := m.middle(from, to)
		m.match(from, middle)
		from = middle
	}
	for _, i := range m.a.at[from.x:to.x] {
		m.a.changed[i] = true
	}
	for _, i := range m.b.at[from.y:to.y] {
		m.b.changed[i] = true
	}
}

// A front is the range of diagonals, every second one, that a search has reached.
type front struct{ low, high int }

func (f front) has(k int) bool { return f.low <= k && k <= f.high && (k-f.low)%2 == 0 }

// widened is the front after one more edit, within some diagonals.
func (f front) widened(least, most int) front {
	next := front{f.low - 1, f.high + 1}
	if next.low < least {
		next.low += 2
	}
	if next.high > most {
		next.high -= 2
	}
	return next
}

// middle searches from both corners until the two searches meet.
func (m *matcher) middle(from, to point) point {
	a, b, zero := m.a.lines, m.b.lines, len(m.b.lines)+1
	least, most := from.x-to.y, to.x-from.y
	ahead, behind := front{from.x - from.y, from.x - from.y}, front{to.x - to.y, to.x - to.y}
	m.forward[zero+ahead.low], m.backward[zero+behind.low] = from.x, to.x
	best := from
	for range maxCost {
		last := ahead
		ahead = last.widened(least, most)
		for k := ahead.high; k >= ahead.low; k -= 2 {
			x := m.forward[zero+k+1]
			if k > last.low && (k > last.high || m.forward[zero+k-1] >= x) {
				x = m.forward[zero+k-1] + 1
			}
			for x < to.x && x-k < to.y && a[x] == b[x-k] {
				x++
			}
			if m.forward[zero+k] = x; behind.has(k) && m.backward[zero+k] <= x {
				return point{x, x - k}
			}
			if x <= to.x && x-k <= to.y && 2*x-k > best.x+best.y {
				best = point{x, x - k}
			}
		}
		last = behind
		behind = last.widened(least, most)
		for k := behind.high; k >= behind.low; k -= 2 {
			x := m.backward[zero+k+1] - 1
			if k > last.low && (k > last.high || m.backward[zero+k-1] <= x) {
				x = m.backward[zero+k-1]
			}
			for x > from.x && x-k > from.y && a[x-1] == b[x-k-1] {
				x--
			}
			if m.backward[zero+k] = x; ahead.has(k) && x <= m.forward[zero+k] {
				return point{x, x - k}
			}
		}
	}
	return best
}

// How often a line occurs in the other text.
const (
	sometimes = iota
	never
	often
)

// candidates leaves out the lines that cannot match. It also leaves out a common line, such as a blank one, that is
// deep among those, since to match it would cut a rewritten passage into pieces.
func candidates(lines, other []rune, minimal bool) text {
	counts := map[rune]int{}
	for _, line := range other {
		counts[line]++
	}
	kinds, many := make([]int, len(lines)), 5*roughRoot(len(lines)/64)
	for i, line := range lines {
		if counts[line] == 0 && !minimal {
			kinds[i] = never
		} else if counts[line] > many && !minimal {
			kinds[i] = often
		}
	}
	for start, end := 0, 0; start < len(kinds); start = end + 1 {
		for end = start; end < len(kinds) && kinds[end] != sometimes; {
			end++
		}
		spareCommonLines(kinds[start:end])
	}
	t := text{changed: make([]bool, len(lines))}
	for i, kind := range kinds {
		if t.changed[i] = kind != sometimes; !t.changed[i] {
			t.lines, t.at = append(t.lines, lines[i]), append(t.at, i)
		}
	}
	return t
}

// roughRoot is the greatest power of two whose square is at most n, or 1.
func roughRoot(n int) int { return 1 << (max(bits.Len(uint(n))-1, 0) / 2) }

// spareCommonLines takes a stretch of lines that occur never or often. Of the common ones, it lets those be matched
// that are near its ends, or stand together, or all of them if they are over a quarter.
func spareCommonLines(kinds []int) {
	for len(kinds) > 0 && kinds[0] == often {
		kinds[0], kinds = sometimes, kinds[1:]
	}
	for len(kinds) > 0 && kinds[len(kinds)-1] == often {
		kinds[len(kinds)-1], kinds = sometimes, kinds[:len(kinds)-1]
	}
	common, together := 0, roughRoot(len(kinds)/4)+1
	for _, kind := range kinds {
		if kind == often {
			common++
		}
	}
	for start, end := 0, 0; start < len(kinds); start = end + 1 {
		for end = start; kinds[end] == often; {
			end++
		}
		if end-start >= together || 4*common > len(kinds) {
			clear(kinds[start:end])
		}
	}
	for range 2 {
		for i, inRow := 0, 0; i < len(kinds) && inRow < 3 && (i < 8 || kinds[i] != never); i++ {
			if inRow++; kinds[i] != never {
				kinds[i], inRow = sometimes, 0
			}
		}
		slices.Reverse(kinds)
	}
}
