package review_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-billy/v5/util"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/review"
	"github.com/durafs/durafs/vfscore"
)

// pair is main and a branch of it.
type pair struct {
	t     *testing.T
	ws    *vfscore.Workspace
	cache *review.Cache
}

func newPair(t *testing.T) pair {
	p := pair{t, expect.Value(vfscore.Open(filepath.Join(t.TempDir(), "ws.db"), vfscore.Options{Create: true})), review.NewCache()}
	t.Cleanup(func() { expect.OK(t, p.ws.Close()) })
	return p
}

func (p pair) fork() { expect.OK(p.t, p.ws.Fork(vfscore.Ref{}, "b")) }

func (p pair) view(branch string) *billyfs.FS {
	return billyfs.New(expect.Value(p.ws.Tree(vfscore.Ref{Branch: branch})), billyfs.Options{})
}

func (p pair) write(branch, name, text string) {
	expect.OK(p.t, util.WriteFile(p.view(branch), name, []byte(text), 0o644))
}

func (p pair) work(from string) review.Work {
	return review.Work{Workspace: p.ws, From: vfscore.Ref{Branch: from}, Cache: p.cache}
}

func (p pair) apply(from, into string, opts api.ApplyOptions) api.Applied {
	opts.Into = into
	return expect.Value(p.work(from).Apply(p.t.Context(), opts, nil))
}

func (p pair) list() []api.FileChange {
	return expect.Value(p.work("b").List(p.t.Context(), api.Selection{Into: "main"}, api.ReviewOptions{})).Files
}

// files describes all but the folders of a branch.
func (p pair) files(branch string) map[string]string {
	view, all := p.view(branch), map[string]string{}
	expect.OK(p.t, util.Walk(view, "/", func(name string, info fs.FileInfo, err error) error {
		switch {
		case err != nil, info.IsDir():
		case info.Mode().IsRegular():
			all[name] = fmt.Sprint(info.Mode(), "\n", string(expect.Value(util.ReadFile(view, name))))
		default:
			all[name] = "link\n" + expect.Value(view.Readlink(name))
		}
		return err
	}))
	return all
}

// scramble makes changes, of which some fail. Each line that it writes is new.
func (p pair) scramble(r *rand.Rand, branch string) {
	view := p.view(branch)
	name := func() string {
		names := make([]string, 1+r.IntN(3))
		for i := range names {
			names[i] = string(rune('a' + r.IntN(3)))
		}
		return path.Join(names...)
	}
	for range 1 + r.IntN(8) {
		at, line := name(), fmt.Sprintln("line", r.Uint64())
		switch r.IntN(9) {
		case 0:
			_ = util.RemoveAll(view, at)
		case 1:
			_ = view.Rename(at, name())
		case 2:
			_ = view.Symlink("/"+line, at)
		case 3:
			_ = view.Chmod(at, 0o755)
		case 4:
			_ = view.MkdirAll(at, 0o755)
		default:
			old, _ := util.ReadFile(view, at)
			_ = util.WriteFile(view, at, []byte([]string{line + string(old), string(old) + line}[r.IntN(2)]), 0o644)
		}
	}
}

func linesOf(files map[string]string) map[string]bool {
	lines := map[string]bool{}
	for _, text := range files {
		for line := range strings.Lines(text) {
			lines[line] = strings.Contains(line, "line ")
		}
	}
	return lines
}

// Whatever two sides do to files and folders, an apply with markers keeps every line that one of them has
// written, and the apply back leaves them the same.
func TestRandomWorkIsNeverLost(t *testing.T) {
	t.Parallel()
	r, p, conflicts := rand.New(rand.NewPCG(5, 6)), newPair(t), 0
	p.fork()
	for round := range 300 {
		base := linesOf(p.files("main"))
		if p.scramble(r, "b"); round%3 > 0 {
			p.scramble(r, "main")
		}
		ours, theirs := p.files("main"), p.files("b")
		if p.apply("b", "main", api.ApplyOptions{}).Stopped() {
			conflicts++
			expect.Equal(t, "a conflict changes nothing", maps.Equal(p.files("main"), ours), true)
			p.apply("b", "main", api.ApplyOptions{Markers: true})
		}
		merged := p.files("main")
		kept := linesOf(merged)
		for _, side := range []map[string]string{ours, theirs} {
			for line, written := range linesOf(side) {
				if written && !base[line] && !kept[line] {
					t.Fatalf("round %d: %q is lost from %q and %q in %q", round, line, ours, theirs, merged)
				}
			}
		}
		expect.Equal(t, "what is left to review", fmt.Sprint(p.list()), "[]")
		expect.Equal(t, "conflicts on the way back", fmt.Sprint(p.apply("main", "b", api.ApplyOptions{}).Conflicts), "[]")
		expect.Equal(t, fmt.Sprint("round ", round), fmt.Sprint(p.files("b")), fmt.Sprint(merged))
	}
	expect.Equal(t, "enough rounds had conflicts", conflicts > 10, true)
	expect.Equal(t, "problems", len(expect.Value(p.ws.Check(t.Context())).Problems), 0)
}

func TestAnApplyBackLeavesTheBranchWhatWasLeftOut(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.write("main", ".gitignore", "deps/\n")
	p.fork()
	for _, name := range []string{"deps/lib", "new/deps/lib", "later", "now"} {
		p.write("b", name, name)
	}
	p.apply("b", "main", api.ApplyOptions{Selection: api.Selection{Paths: []string{"now", "new"}}})
	expect.Equal(t, "main's files", len(p.files("main")), 2)
	p.apply("main", "b", api.ApplyOptions{Selection: api.Selection{All: true}})
	expect.Value(p.ws.Merge(t.Context(), vfscore.Ref{}, "b", vfscore.NoWinner))
	expect.Equal(t, "the branch's files", len(p.files("b")), 5)
	p.apply("b", "main", api.ApplyOptions{Selection: api.Selection{All: true}})
	expect.Equal(t, "in the end", fmt.Sprint(p.files("main")), fmt.Sprint(p.files("b")))
}

func TestEditsFarApartMergeOverTwoBases(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	edit := func(branch, old, text string) {
		p.write(branch, "f", strings.Replace(string(expect.Value(util.ReadFile(p.view(branch), "f"))), old, text, 1))
	}
	p.write("main", "f", "1\n-\n2\n-\n3\n-\n4\n")
	p.fork()
	expect.OK(t, p.ws.Fork(vfscore.Ref{}, "a"))
	edit("a", "1", "a")
	edit("main", "2", "m")
	for _, pair := range [][2]string{{"main", "b"}, {"a", "b"}, {"a", "main"}} {
		p.apply(pair[0], pair[1], api.ApplyOptions{})
	}
	edit("b", "3", "b")
	edit("b", "a", "A")
	edit("main", "4", "M")
	expect.Equal(t, "conflicts", len(p.apply("b", "main", api.ApplyOptions{}).Conflicts), 0)
	expect.Contains(t, "the file", p.files("main")["/f"], "A\n-\nm\n-\nb\n-\nM\n")
}

func TestWhatEitherSideIgnoresIsNeitherAConflictNorLost(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.write("main", ".gitignore", "a\ndata/\n")
	p.write("main", "data/db", "precious")
	p.fork()
	p.write("main", ".gitignore", "a\ndata/\n*.log\n")
	p.write("b", ".gitignore", "tmp\na\ndata/\n")
	p.write("main", "x.log", "ours")
	p.write("b", "x.log", "theirs")
	expect.OK(t, util.RemoveAll(p.view("b"), "data"))
	expect.OK(t, p.view("b").Symlink("/elsewhere", "data"))
	expect.Equal(t, "unsettled conflicts", p.apply("b", "main", api.ApplyOptions{}).Unsettled(), 0)
	expect.Contains(t, "main", fmt.Sprint(p.files("main")), "precious", "/data~b:link", "ours", "tmp\na\ndata/\n*.log")
}

func TestHardLinksArriveAsOneFile(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.fork()
	p.write("b", "one", "1")
	tree := expect.Value(p.ws.Tree(vfscore.Ref{Branch: "b"}))
	expect.Value(tree.Link(expect.Value(tree.Lookup(vfscore.RootIno, "one")).Ino, vfscore.RootIno, "two"))
	p.apply("b", "main", api.ApplyOptions{})
	expect.Equal(t, "links", expect.Value(p.ws.Main().Lookup(vfscore.RootIno, "two")).Nlink, 2)
}

func TestWhatIsTooLargeIsSaidToBe(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	texts := map[string]string{"bytes": strings.Repeat(strings.Repeat("x", 1023)+"\n", 16<<10), "lines": strings.Repeat("\n", 1<<20)}
	for name, text := range texts {
		p.write("main", name, text)
	}
	p.fork()
	for name, text := range texts {
		p.write("main", name, "first\n"+text)
		p.write("b", name, text+"last\n")
	}
	expect.Equal(t, "it is shown as binary", p.list()[0].Binary, true)
	conflicts := p.apply("b", "main", api.ApplyOptions{}).Conflicts
	expect.Equal(t, "conflicts", strings.Count(fmt.Sprint(conflicts), "too large to merge by lines"), 2)

	p.write("b", ".gitignore", strings.Repeat("pattern\n", 5000))
	_, err := p.work("b").Apply(t.Context(), api.ApplyOptions{Selection: api.Selection{Into: "main"}}, nil)
	expect.ErrorWith(t, err, ".gitignore: it has 4096 patterns")
	p.apply("b", "main", api.ApplyOptions{Selection: api.Selection{All: true}, Prefer: api.PreferFrom})
}
