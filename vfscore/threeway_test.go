package vfscore_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/vfscore"
)

// take plans to give Into each of From's files but those that are left out. Folders are only ever added.
func take(t *testing.T, c *vfscore.ThreeWay, leave func(path string) bool) (*vfscore.Plan, error) {
	list, err := c.FromChanges(t.Context(), func(path string, _ vfscore.Kind) (bool, error) { return strings.HasSuffix(path, "skipped"), nil })
	plan := &vfscore.Plan{Cause: "apply"}
	var taken []vfscore.Alteration
	for _, a := range list {
		if leave(a.Path) {
			plan.LeftOut = append(plan.LeftOut, a.Path)
		} else if !a.Skipped {
			taken, err = append(taken, a), errors.Join(err, second(c.Into.State(a.Path)))
		}
	}
	plan.Change = func(e *vfscore.Edit) (err error) {
		for _, a := range taken {
			err = errors.Join(err, e.Put(a.Path, a.After))
		}
		return err
	}
	return plan, err
}

func leaveNothing(string) bool { return false }

func (f *fixture) pending(from, into string) (paths []string) {
	ok(f.t, f.ws.Compare(branch(from), branch(into), func(c *vfscore.ThreeWay) error {
		list, err := c.FromChanges(f.t.Context(), nil)
		for _, a := range list {
			if a.Before.Kind != vfscore.KindDir && a.After.Kind != vfscore.KindDir {
				paths = append(paths, a.Path)
			}
		}
		return err
	}))
	slices.Sort(paths)
	return paths
}

func TestApplyPlansAgainIfWhatItReadHasMoved(t *testing.T) {
	bothWays(t, func(t *testing.T, opts vfscore.Options) {
		f := newFixture(t, opts)
		shared, unread := f.put(root, "shared", nil), f.put(root, "unread", nil)
		b := f.fork("main", "b")
		b.write(shared, []byte("planned"), 0)
		apply := func(meanwhile func(try int)) (tries int, err error) {
			_, err = f.ws.Apply(t.Context(), branch("b"), "main", func(c *vfscore.ThreeWay) (*vfscore.Plan, error) {
				tries++
				meanwhile(tries) // which would hang if planning held a lock
				ok(t, f.ws.Sync())
				return take(t, c, leaveNothing)
			})
			return tries, err
		}
		_, err := apply(func(try int) { f.write(shared, []byte{byte(try)}, 0) })
		wantError(t, err, vfscore.ErrMoved)
		expect.Equal(t, "checkpoints", f.causes("main"), "")

		tries := expect.Value(apply(func(try int) {
			f.write(unread, []byte{byte(try)}, 0)
			b.write(shared, []byte("too late"), 0)
			if try == 1 {
				f.write(shared, []byte("moved"), 0)
			}
		}))
		expect.Equal(t, "tries", tries, 2)
		f.wantContent(shared, []byte("planned"))
		expect.Equal(t, "what is left", fmt.Sprint(f.pending("b", "main")), "[shared]")
	})
}

// files has the content of each file, by path.
type files map[string]string

func (m files) differences(other files) (paths []string) {
	for _, p := range slices.Concat(slices.Collect(maps.Keys(m)), slices.Collect(maps.Keys(other))) {
		if m[p] != other[p] {
			paths = append(paths, p)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (m files) set(path, content string) {
	if m[path] = content; content == "" {
		delete(m, path)
	}
}

// Branches are applied to main in part and brought up to date, with undos, folds and restarts in between.
// The model keeps each one's base as a whole copy.
func TestRandomAppliesKeepTheirBase(t *testing.T) {
	bothWays(t, func(t *testing.T, opts vfscore.Options) {
		r, f := rand.New(rand.NewPCG(3, 4)), newFixture(t, opts.WithLimits(1<<20, 4))
		f.make(root, "d", vfscore.KindDir)
		names := []string{"main", "a", "b"}
		trees, bases := map[string]files{"main": {}, "a": {}, "b": {}}, map[string]files{"a": {}, "b": {}}
		ok(t, errors.Join(f.ws.Fork(branch("main"), "a"), f.ws.Fork(branch("main"), "b")))
		for round := range 250 {
			name, other := names[r.IntN(3)], names[1+r.IntN(2)]
			switch r.IntN(10) {
			case 0:
				ok(t, second(f.ws.Tidy()))
			case 1:
				ok(t, errors.Join(f.ws.ForgetPast(), second(f.ws.GC(t.Context()))))
				f.reopen()
			case 2, 3, 4:
				from, into := other, "main"
				if r.IntN(2) == 0 {
					from, into = into, from
				}
				left := fmt.Sprint(r.IntN(8))
				leave := func(p string) bool { return path.Base(p) == left }
				ok(t, second(f.ws.Apply(t.Context(), branch(from), into, func(c *vfscore.ThreeWay) (*vfscore.Plan, error) { return take(t, c, leave) })))
				next, base := maps.Clone(trees[into]), maps.Clone(bases[other])
				for _, p := range trees[from].differences(base) {
					if !leave(p) && !strings.HasSuffix(p, "skipped") {
						next.set(p, trees[from][p])
						base.set(p, trees[from][p])
					}
				}
				if len(next.differences(trees[into])) > 0 && r.IntN(4) == 0 {
					ok(t, second(f.ws.Undo(t.Context(), into, nil)))
					if r.IntN(2) == 0 {
						ok(t, second(f.ws.Redo(t.Context(), into, nil)))
						trees[into], bases[other] = next, base
					}
				} else {
					trees[into], bases[other] = next, base
				}
			default:
				p, content := path.Join([]string{"", "d"}[r.IntN(2)], []string{"0", "1", "2", "3", "skipped"}[r.IntN(5)]), fmt.Sprint(round)
				ok(t, f.on(branch(name)).Edit(func(e *vfscore.Edit) error {
					if round%4 == 0 {
						content = ""
						return e.Put(p, vfscore.State{})
					}
					return putFile(t, e, p, []byte(content))
				}))
				trees[name].set(p, content)
			}
			for _, b := range names[1:] {
				expect.Equal(t, fmt.Sprint(round, ": of ", b), fmt.Sprint(f.pending(b, "main")), fmt.Sprint(trees[b].differences(bases[b])))
				expect.Equal(t, fmt.Sprint(round, ": for ", b), fmt.Sprint(f.pending("main", b)), fmt.Sprint(trees["main"].differences(bases[b])))
			}
			if round%25 == 0 {
				f.wantSound()
			}
		}
	})
}
