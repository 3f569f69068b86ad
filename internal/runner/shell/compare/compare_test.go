package compare

import (
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

func randomLines(random *rand.Rand, count, kinds int) (lines []string) {
	for range count {
		lines = append(lines, string(rune('a'+random.IntN(kinds)))+"\n")
	}
	if count > 0 && random.IntN(4) == 0 {
		lines[count-1] = "end"
	}
	return lines
}

func diffOf(t *testing.T, format format, context int, from, to []string) string {
	var text strings.Builder
	d := &differencer{Process: &program.Process{Ctx: t.Context()}, out: printer{w: &text, format: format}, context: context}
	d.printHunks(from, to, d.changes(from, to))
	return text.String()
}

func patched(t *testing.T, patch filePatch, lines []string) *edit {
	p := &patcher{Process: &program.Process{Ctx: t.Context()}, messages: io.Discard, fuzz: 2, batch: true}
	return p.apply(&task{filePatch: patch, old: content{text: strings.Join(lines, "")}})
}

func TestADiffLeadsFromOneTextToTheOtherAndBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 3000 {
		from, to := randomLines(random, random.IntN(30), 1+round%9), randomLines(random, random.IntN(30), 1+round%7)
		if round == 0 { // too unlike for the search to be exact
			from, to = randomLines(random, 3*maxCost, 500), randomLines(random, 2*maxCost, 500)
		}
		if slices.Equal(from, to) {
			continue
		}
		format := format(round % 3)
		text := diffOf(t, format, min(int(format), 1)*random.IntN(4), from, to)
		patches, err := parsePatch(text, false)
		if err != nil || len(patches) != 1 {
			t.Fatalf("%d patches, %v:\n%s", len(patches), err, text)
		}
		there, back := patched(t, patches[0], from), patched(t, patches[0].reversed(), to)
		if there.inexact || back.inexact || there.out.String() != strings.Join(to, "") || back.out.String() != strings.Join(from, "") {
			t.Fatalf("from %q to %q:\n%s", from, to, text)
		}
	}
}

func TestNoPatchCausesAPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	scraps := []string{"", "\n", "\\", "\r", "\"", " ", "0", "999999999", "--- ", "+++ ", "*** ", "diff --git ", "@@ -", "new mode "}
	for round := range 5000 {
		from := randomLines(random, random.IntN(12), 3)
		text := "diff --git a/f b/f\n--- a/f\n+++ b/f\n" + diffOf(t, format(round%3), round%4, from, randomLines(random, random.IntN(12), 3))
		for range random.IntN(3) {
			at := random.IntN(len(text))
			text = text[:at] + scraps[random.IntN(len(scraps))] + text[min(at+random.IntN(4), len(text)):]
		}
		patches, _ := parsePatch(text, false)
		for _, patch := range patches {
			patched(t, patch, from)
			patched(t, patch, randomLines(random, random.IntN(12), 3))
		}
	}
}
