package shell_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
)

// survives runs a tool with many random lists of words. A panic would end the script before its last line.
func survives(t *testing.T, tool, words string) {
	r := newRig(t)
	layOut(t, r.view)
	choices := append(strings.Fields(words), "")
	random := rand.New(rand.NewPCG(1, 2))
	script := ""
	for range 1000 {
		script += tool
		for range random.IntN(6) {
			script += " " + rawtext.ShellWord(choices[random.IntN(len(choices))])
		}
		script += " <a.txt >/dev/null\n"
	}
	got := r.run(t, runner.Job{Source: script + "echo survived"})
	if got.stdout != "survived\n" || strings.Contains(got.stderr, "runtime error") {
		t.Errorf("%s: exit %d, after %s", tool, got.exit, got.stderr[max(0, len(got.stderr)-2000):])
	}
}

func TestFindSurvivesAnyExpression(t *testing.T) {
	survives(t, "find src", `( ) ! -o -a , -name -regex -type -size -perm -mtime -newermt -printf -printf -printf -exec ; + {} -prune
		-quit -ls -empty -maxdepth -samefile f 1 -1k / u+x % %T %T@ %-.P \ \7 [ \( true`)
}

func TestXargsSurvivesAnyOptions(t *testing.T) {
	survives(t, "xargs", `-0 -d -n -L -I -i -l -e -E -s -P -x -rt -a -- - --replace 0 1 9 -1 \ \n {} echo zero`)
}
