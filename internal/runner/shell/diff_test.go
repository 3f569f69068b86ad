package shell_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/testenv"
)

// edited changes a few places in something like source code, in which many lines are alike.
func edited(random *rand.Rand, lines []string, edits int) []string {
	lines = slices.Clone(lines)
	for range edits {
		at := random.IntN(len(lines) + 1)
		end := min(at+random.IntN(3), len(lines))
		var fresh []string
		if random.IntN(4) == 0 { // a move
			fresh, lines = slices.Clone(lines[at:end]), slices.Delete(lines, at, end)
			at = random.IntN(len(lines) + 1)
			end = at
		}
		for range random.IntN(4) {
			fresh = append(fresh, []string{"\n", "}\n", fmt.Sprintln("line", random.IntN(60))}[min(random.IntN(7), 2)])
		}
		lines = slices.Replace(lines, at, end, fresh...)
	}
	return lines
}

// Each round diffs two texts, and patches a third that has drifted from the first.
func TestDiffAndPatchAgreeWithGNUsOnRandomEdits(t *testing.T) {
	testenv.NeedProgram(t, "patch")
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	for round := range 150 {
		from := edited(random, nil, 30)
		script := ""
		for i, lines := range [][]string{from, edited(random, from, 3), edited(random, from, 2)} {
			script += fmt.Sprintf("printf %%s %s > %c; ", rawtext.ShellWord(strings.Join(lines, "")), 'x'+i)
		}
		script += "diff x y; diff " + []string{"-u", "-U1", "-c"}[round%3] + " -L z -L z x y | tee p; patch -r - < p; patch -s x p"
		t.Run(fmt.Sprint(round), func(t *testing.T) { corpusCase{verdict: "same", script: script}.compare(t, r) })
	}
}

func TestToolsThatCannotWriteSaySo(t *testing.T) {
	r, variables := serveSites(t)
	r.expect(t, "echo a > f; echo b > g", result{})
	r.view = billyfs.New(r.tree, billyfs.Options{SeenAt: runner.Root, ReadOnly: true})
	r.expect(t, variables+"diff -u f g | patch -s f; echo $?; curl -sS -o f $U; echo $?; cat f", result{
		stdout: "2\n23\na\n",
		stderr: "patch: **** cannot write f: Read-only file system\ncurl: (23) Failure writing output to f: Read-only file system\n",
	})
}
