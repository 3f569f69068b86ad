package filetools

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestGrepGivesEachLineNearAMatchOnce(t *testing.T) {
	view, _ := newView(t)
	random := rand.New(rand.NewPCG(3, 4))
	long := strings.Repeat("x", copyBuffer+5)
	for round := range 300 {
		kinds := []string{"hit", "miss", "miss", "miss\r", "", ""}
		if round%20 == 0 {
			kinds = append(kinds, long, long[:maxLine], long+"hit")
		}
		var lines []string
		for range random.IntN(20) {
			lines = append(lines, kinds[random.IntN(len(kinds))])
		}
		lines = append(lines, kinds[random.IntN(2)])
		store(t, view, "f", strings.Join(lines, "\n")+"\n"[:random.IntN(2)])
		reach := []int{0, 1, 2, 3, math.MaxInt}
		opts := GrepOptions{Pattern: "hit", MaxPerFile: random.IntN(3), Before: reach[random.IntN(5)], After: reach[random.IntN(5)]}

		var hits []int
		for i, line := range lines {
			if strings.HasSuffix(line, "hit") && (opts.MaxPerFile == 0 || len(hits) < opts.MaxPerFile) {
				hits = append(hits, i)
			}
		}
		var got, want []string
		for i, line := range lines {
			if slices.ContainsFunc(hits, func(hit int) bool { return hit-i <= opts.Before && i-hit <= opts.After }) {
				want = append(want, fmt.Sprintf("%d %v %.5q %v", i+1, !slices.Contains(hits, i), line, len(line) > maxLine))
			}
		}
		err := Grep(t.Context(), view, "/", opts, "", func(m Match) error {
			got = append(got, fmt.Sprintf("%d %v %.5q %v%s", m.Line, m.Context, m.Text, m.Truncated, m.Error))
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%+v in %.5q: got %q (%v), want %q", opts, lines, got, err, want)
		}
	}
}

func TestContextIsTextToo(t *testing.T) {
	view, _ := newView(t)
	store(t, view, "a-wide", "\xfe\xff\x00h\x00\n\x00\xe9")
	store(t, view, "b-binary", "h\n"+strings.Repeat("x", copyBuffer)+"\n\x00\n")
	var got []string
	err := Grep(t.Context(), view, "/", GrepOptions{Pattern: "h", After: 2, MaxPerFile: 1}, "", func(m Match) error {
		got = append(got, fmt.Sprintf("%.1s", strings.TrimPrefix(string(m.Text), byteOrderMark)))
		return nil
	})
	if want := []string{"h", "é", "h", "x"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
