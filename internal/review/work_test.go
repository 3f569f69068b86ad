package review_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/vfscore"
)

func (p pair) version() string {
	return expect.Value(p.work("b").List(p.t.Context(), api.Selection{Into: "main"}, api.ReviewOptions{})).Version
}

// reopened closes the workspace, and opens it again after meanwhile has had its file.
func (p pair) reopened(meanwhile func(file string)) pair {
	file := p.ws.Path()
	expect.OK(p.t, p.ws.Close())
	meanwhile(file)
	ws := expect.Value(vfscore.Open(file, vfscore.Options{}))
	p.t.Cleanup(func() { _ = ws.Close() }) // a later call may have closed it
	return pair{p.t, ws, nil}
}

func TestAVersionSurvivesARestartAndNeverComesBack(t *testing.T) {
	p := newPair(t)
	p.fork()
	var backup []byte
	p = p.reopened(func(file string) { backup = expect.Value(os.ReadFile(file)) })
	p.write("b", "f", "one")
	first := p.version()
	p = p.reopened(func(string) {})
	expect.Equal(t, "the version after a restart", p.version(), first)

	p = p.reopened(func(file string) { expect.OK(t, os.WriteFile(file, backup, 0o600)) })
	p.write("b", "f", "two")
	second := p.version()
	expect.OK(t, p.ws.Discard(vfscore.Ref{Branch: "b"}))
	p.fork()
	p.write("b", "f", "six")
	if third := p.version(); first == second || third == first || third == second {
		t.Errorf("the versions are %s, after a backup %s, and in a new branch %s", first, second, third)
	}
}

func TestAVersionOutlastsTheTreesAroundIt(t *testing.T) {
	p := newPair(t)
	expect.OK(t, p.ws.Fork(vfscore.Ref{}, "between"))
	p.write("between", "f", "one")
	expect.OK(t, p.ws.Fork(vfscore.Ref{Branch: "between"}, "b"))
	version := p.version()
	expect.OK(t, p.ws.Delete(vfscore.Ref{Branch: "between"}))
	expect.Value(p.ws.GC(t.Context()))
	expect.Equal(t, "applied", p.apply("b", "main", api.ApplyOptions{Selection: api.Selection{Version: version}}).Applied, true)
}

// nested says whether one of some paths lies under another. One side then has a folder where the other has a file.
func nested(files []api.FileChange) bool {
	var paths []string
	for _, f := range files {
		if f.Type != "dir" || f.Status != api.StatusChanged {
			paths = append(paths, string(f.Path), string(f.OldPath))
		}
	}
	return slices.ContainsFunc(paths, func(above string) bool {
		return above != "" && slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, above+"/") })
	})
}

func TestExactlyTheChosenFilesAreApplied(t *testing.T) {
	for seed := range uint64(60) {
		r, p := rand.New(rand.NewPCG(seed, 7)), newPair(t)
		p.scramble(r, "main")
		p.scramble(r, "main")
		p.fork()
		p.scramble(r, "b")
		listed, want, theirs := p.list(), p.files("main"), p.files("b")
		selection := api.Selection{Exact: true, Version: p.version()}
		for _, f := range listed {
			if r.IntN(2) == 0 || seed%3 == 0 {
				selection.Paths = append(selection.Paths, string(f.Path))
				delete(want, string(f.Path))
				delete(want, string(f.OldPath))
				if text, has := theirs[string(f.Path)]; has {
					want[string(f.Path)] = text
				}
			}
		}
		whole := len(selection.Paths) == len(listed)
		if len(selection.Paths) == 0 || !whole && nested(listed) {
			continue
		}
		if result := p.apply("b", "main", api.ApplyOptions{Selection: selection}); !result.Applied || !maps.Equal(p.files("main"), want) {
			t.Fatalf("seed %d: %q of %v gives %+v\n got %q\nwant %q", seed, selection.Paths, listed, result, p.files("main"), want)
		}
		if left := p.list(); len(left) != len(listed)-len(selection.Paths) {
			t.Fatalf("seed %d: after %q of %v, the review has %v", seed, selection.Paths, listed, left)
		}
	}
}

func TestChoicesForAllConflictsDoWhatPreferDoes(t *testing.T) {
	for seed := range uint64(30) {
		side := []string{api.PreferFrom, api.PreferInto}[seed%2]
		quarrel := func() pair {
			r, p := rand.New(rand.NewPCG(seed, 8)), newPair(t)
			p.scramble(r, "main")
			p.fork()
			for _, branch := range []string{"main", "b", "main", "b"} {
				p.scramble(r, branch)
			}
			return p
		}
		preferred, chosen := quarrel(), quarrel()
		preferred.apply("b", "main", api.ApplyOptions{Prefer: side})
		opts := api.ApplyOptions{Choices: map[string]string{}}
		conflicts := expect.Value(chosen.work("b").Conflicts(t.Context(), api.Selection{Into: "main"}, nil))
		for round := 0; ; round++ { // a choice can bring a conflict to light
			for _, c := range conflicts {
				opts.Choices[c.ID] = side
			}
			result := chosen.apply("b", "main", opts)
			if conflicts = result.Conflicts; result.Applied {
				break
			}
			if round == 2 {
				t.Fatalf("seed %d: the choices leave %+v", seed, conflicts)
			}
		}
		if got, want := chosen.files("main"), preferred.files("main"); !maps.Equal(got, want) {
			t.Fatalf("seed %d:\n got %q\nwant %q", seed, got, want)
		}
	}
}
