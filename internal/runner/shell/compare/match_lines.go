package compare

import "context"

// MatchLines is diff's search for git, which leaves other lines out of it. Those come marked in inA and inB, and it
// marks the others that have no partner.
func MatchLines(ctx context.Context, a, b []rune, inA, inB []bool) {
	unmarked := func(lines []rune, changed []bool) text {
		t := text{changed: changed}
		for i, line := range lines {
			if !changed[i] {
				t.lines, t.at = append(t.lines, line), append(t.at, i)
			}
		}
		return t
	}
	diagonals := len(a) + len(b) + 3
	m := &matcher{ctx, unmarked(a, inA), unmarked(b, inB), make([]int, diagonals), make([]int, diagonals)}
	m.match(point{}, point{len(m.a.lines), len(m.b.lines)})
}
