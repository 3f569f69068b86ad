package linemerge_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/linemerge"
	"github.com/durafs/durafs/internal/testenv"
)

var (
	repository = flag.String("repository", "../..", "the git repository whose history is merged again")
	rounds     = flag.Int("rounds", 300, "how many merges each comparison with git makes")
)

func merge(base, ours, theirs string, choice linemerge.Choice) (string, int) {
	merged, conflicts, isText := linemerge.Merge([]byte(base), []byte(ours), []byte(theirs), linemerge.Options{Choice: choice, OursLabel: "o", TheirsLabel: "t"})
	if !isText {
		return "not text", 0
	}
	return string(merged), len(conflicts)
}

func TestSpellingSurvives(t *testing.T) {
	const bom = "\xef\xbb\xbf"
	wide := func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	for name, c := range map[string][4]string{
		"CRLF":                    {"a\r\nb\r\nc\r\n", "A\r\nb\r\nc\r\n", "a\r\nb\r\nC\r\n", "A\r\nb\r\nC\r\n"},
		"mixed endings":           {"a\r\nb\nc\r\n", "A\r\nb\nc\r\n", "a\r\nb\nC\n", "A\r\nb\nC\n"},
		"one side saves CRLF":     {"a\nb\nc\n", "A\r\nb\r\nc\r\n", "a\nb\nC\n", "A\r\nb\r\nC\r\n"},
		"no last newline":         {"a\nb\nc", "A\nb\nc", "a\nb\nC", "A\nb\nC"},
		"one side ends the line":  {"a\nb\nc", "A\nb\nc", "a\nb\nc\n", "A\nb\nc\n"},
		"a line before the mark":  {bom + "a\nb\n", bom + "0\na\nb\n", bom + "a\nB\n", bom + "0\na\nB\n"},
		"one side adds a mark":    {"a\nb\n", bom + "a\nb\n", "A\nb\n", bom + "A\nb\n"},
		"UTF-16":                  {wide("a\r\nb\r\nc"), wide("A\r\nb\r\nc"), wide("a\r\nb\r\nC"), wide("A\r\nb\r\nC")},
		"Latin-1":                 {"\xe9\nb\nc\n", "\xe8\nb\nc\n", "\xe9\nb\nC\n", "\xe8\nb\nC\n"},
		"Latin-1 beside UTF-16":   {"a\nb\nc\n", wide("A\nb\nc\n"), "a\nb\n\xe9\n", "not text"},
		"a NUL":                   {"a\x00", "b\x00", "c\x00", "not text"},
		"markers after a mark":    {bom + "a\r\n", bom + "b\r\n", bom + "c", bom + "<<<<<<< o\r\nb\r\n=======\r\nc\r\n>>>>>>> t\r\n"},
		"markers round few lines": {"", "a\nb\nc\n", "a\nB\nc\n", "a\n<<<<<<< o\nb\n=======\nB\n>>>>>>> t\nc\n"},
	} {
		got, _ := merge(c[0], c[1], c[2], linemerge.Markers)
		expect.Equal(t, name, got, c[3])
	}
}

func TestAChoiceSettlesOnlyTheLinesInConflict(t *testing.T) {
	base, ours, theirs := "1\n2\n3\n4\n5\n", "one\n2\nours\n4\n5\n", "1\n2\ntheirs\n4\nfive\n"
	got, _ := merge(base, ours, theirs, linemerge.Ours)
	expect.Equal(t, "ours", got, "one\n2\nours\n4\nfive\n")
	got, _ = merge(base, ours, theirs, linemerge.Theirs)
	expect.Equal(t, "theirs", got, "one\n2\ntheirs\n4\nfive\n")
	_, conflicts, _ := linemerge.Merge([]byte(base), []byte("0\n"+ours), []byte(theirs), linemerge.Options{})
	expect.Equal(t, "conflicts", fmt.Sprint(conflicts), fmt.Sprint([]linemerge.Conflict{{Line: 4, Ours: "ours\n", Theirs: "theirs\n"}}))
}

// Thousands of edits are more than the library's search takes at once.
func TestManyScatteredEditsMerge(t *testing.T) {
	var base, ours, theirs, want strings.Builder
	for i := range 20_000 {
		block := fmt.Sprintf("func f%d() {\n\treturn\n}\n\n", i)
		grown, renamed := strings.Replace(block, "\treturn", "\treturn\n\treturn", 1), strings.Replace(block, "func f", "func g", 1)
		base.WriteString(block)
		ours.WriteString([]string{grown, block}[i%2])
		theirs.WriteString([]string{block, renamed}[i%2])
		want.WriteString([]string{grown, renamed}[i%2])
	}
	got, conflicts := merge(base.String(), ours.String(), theirs.String(), linemerge.Markers)
	expect.Equal(t, "conflicts", conflicts, 0)
	expect.Equal(t, "the text is the one with all edits", got == want.String(), true)
}

// tally compares merges with git's. Where a change has several shortest descriptions the two
// may choose differently, so a few disagreements are no fault.
type tally struct {
	t                                  *testing.T
	dir                                string
	all, clean, onlyGit, onlyUs, other int
}

func newTally(t *testing.T) *tally {
	testenv.NeedProgram(t, "git")
	return &tally{t: t, dir: t.TempDir()}
}

func (c *tally) add(base, ours, theirs string) {
	for name, text := range map[string]string{"base": base, "ours": ours, "theirs": theirs} {
		expect.OK(c.t, os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o600))
	}
	git := exec.Command("git", "merge-file", "--stdout", "ours", "base", "theirs")
	git.Dir = c.dir
	want, err := git.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() > 127) {
		c.t.Fatal(err)
	}
	got, conflicts := merge(base, ours, theirs, linemerge.Markers)
	switch c.all++; {
	case err != nil && conflicts == 0:
		c.onlyUs++
	case err == nil && conflicts > 0:
		c.onlyGit++
	case err == nil && got != string(want):
		c.other++
	case err == nil:
		c.clean++
	}
	// These hold whichever description is chosen.
	swapped, swappedConflicts := merge(base, theirs, ours, linemerge.Theirs)
	chosen, _ := merge(base, ours, theirs, linemerge.Ours)
	alone, _ := merge(base, base, theirs, linemerge.Markers)
	if swapped != chosen || swappedConflicts != conflicts || alone != theirs {
		c.t.Errorf("the order of the sides matters, or one side alone is not the result, for %q, %q and %q", base, ours, theirs)
	}
}

func (c *tally) conclude(mostWrong int) {
	c.t.Logf("%d merges: %d clean and the same as git's, %d clean only for git, %d only here, %d with another text", c.all, c.clean, c.onlyGit, c.onlyUs, c.other)
	if c.onlyGit+c.onlyUs+c.other > mostWrong || c.clean < c.all/10 || c.clean == c.all {
		c.t.Error("too many disagree, or too few are clean or in conflict for the test to say much")
	}
}

func edit(r *rand.Rand, lines []string, line func() string) []string {
	lines = slices.Clone(lines)
	for range 1 + r.IntN(3) {
		start := r.IntN(len(lines) + 1)
		added := make([]string, r.IntN(4))
		for i := range added {
			added[i] = line()
		}
		lines = slices.Replace(lines, start, min(start+r.IntN(4), len(lines)), added...)
	}
	return lines
}

func TestRandomEditsMergeAsGitDoes(t *testing.T) {
	for name, c := range map[string]struct{ repeatedOfTen, mostWrong int }{"no line repeats": {0, 0}, "as in code": {3, *rounds / 50}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, tally := rand.New(rand.NewPCG(1, 2)), newTally(t)
			line := func() string {
				if r.IntN(10) < c.repeatedOfTen {
					return []string{"\n", "}\n", "\treturn\n"}[r.IntN(3)]
				}
				return fmt.Sprintln(r.Uint64())
			}
			for range *rounds {
				base := make([]string, r.IntN(60))
				for i := range base {
					base[i] = line()
				}
				tally.add(strings.Join(base, ""), strings.Join(edit(r, base, line), ""), strings.Join(edit(r, base, line), ""))
			}
			tally.conclude(c.mostWrong)
		})
	}
}

// Each change of a file in a real history is reverted on top of the file's next version.
func TestRealHistoriesMergeAsGitDoes(t *testing.T) {
	tally := newTally(t)
	log, err := exec.Command("git", "-C", *repository, "log", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=M", "--format=", "-n", fmt.Sprint(*rounds)).Output()
	if err != nil || bytes.Count(log, []byte("\n")) < *rounds {
		t.Skip("this copy of the source has no history")
	}
	blob := func(id string) string {
		return string(expect.Value(exec.Command("git", "-C", *repository, "cat-file", "blob", id).Output()))
	}
	later := map[string]string{}
	for line := range strings.Lines(string(log)) {
		fields := strings.Fields(line)
		if len(fields) != 6 || fields[1] == "160000" || tally.all == *rounds {
			continue
		}
		before, after, path := fields[2], fields[3], fields[5]
		if later[path] != "" {
			if base, ours, theirs := blob(after), blob(later[path]), blob(before); !strings.ContainsAny(base+ours+theirs, "\x00\r") {
				tally.add(base, ours, theirs)
			}
		}
		later[path] = after
	}
	tally.conclude(tally.all / 30)
}
