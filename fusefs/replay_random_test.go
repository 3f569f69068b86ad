//go:build linux

package fusefs_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-billy/v5/util"
)

// describeTree words all that is compared of each path.
func describeTree(t *testing.T, tree billy.Filesystem) map[string]string {
	t.Helper()
	paths := map[string]string{}
	ok(t, util.Walk(tree, ".", func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == "." {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = util.ReadFile(tree, path)
		}
		paths[path] = fmt.Sprintf("%v %d %d %q", info.Mode(), info.Size(), info.ModTime().UnixNano(), content)
		return err
	}))
	return paths
}

func wantSameAsTree(t *testing.T, m mounted) {
	t.Helper()
	if got, want := describeTree(t, osfs.New(m.dir)), describeTree(t, m.view); !maps.Equal(got, want) {
		t.Errorf("the mount has\n%v\nand the tree has\n%v", got, want)
	}
}

// changeAtRandom works on a few names, so that its changes meet. Many of them fail.
func changeAtRandom(random *rand.Rand, tree billy.Filesystem) {
	name := func() string {
		return filepath.Join([]string{"shared", "shared", "shared/n0"}[random.IntN(3)], fmt.Sprint("n", random.IntN(4)))
	}
	switch random.IntN(8) {
	case 0:
		_ = tree.MkdirAll(name(), 0o755)
	case 1:
		_ = tree.Symlink("nowhere/at/all", name())
	case 2, 3:
		_ = tree.Rename(name(), name())
	case 4, 5:
		_ = tree.Remove(name())
	default:
		_ = util.WriteFile(tree, name(), []byte(strings.Repeat("x", random.IntN(40))), 0o644+fs.FileMode(random.IntN(2))*0o111)
	}
}

func TestRandomChangesFromBothSidesLeaveTheMountTrue(t *testing.T) {
	for seed := range uint64(3) {
		m := newMount(t)
		ok(t, m.view.MkdirAll("shared", 0o755))
		w := watch(t, m.view, m.dir, "shared")
		var stop atomic.Bool
		var inside sync.WaitGroup
		inside.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 1)); !stop.Load(); time.Sleep(200 * time.Microsecond) {
				changeAtRandom(random, osfs.New(m.dir))
			}
		})
		inside.Go(func() { wantOwnWritesKept(t, m, &stop) })
		random := rand.New(rand.NewPCG(seed, 2))
		for i := range 600 {
			if changeAtRandom(random, m.view); i%6 == 0 {
				time.Sleep(8 * time.Millisecond) // a lull, in which a replay begins
			}
		}
		stop.Store(true)
		inside.Wait()
		w.file.Close() // its queue may be full
		watch(t, m.view, m.dir)
		wantSameAsTree(t, m)
	}
}

// wantOwnWritesKept shows that no real call is taken for a replay.
func wantOwnWritesKept(t *testing.T, m mounted, stop *atomic.Bool) {
	for i := 0; !stop.Load() && !t.Failed(); i++ {
		wantError(t, os.WriteFile(m.path("shared/own"), fmt.Append(nil, i), 0o644), nil)
		if text, err := util.ReadFile(m.view, "shared/own"); string(text) != fmt.Sprint(i) {
			t.Errorf("write %d left %q: %v", i, text, err)
		}
		wantError(t, os.Remove(m.path("shared/own")), nil)
		wantError(t, second(m.view.Lstat("shared/own")), os.ErrNotExist)
	}
}

// Readers look at names for as long as their changes are being replayed.
func TestNoProgramSeesWhatIsStaged(t *testing.T) {
	m := newMount(t)
	w := watch(t, m.view, m.dir)
	for i := 0; i < 120 && !t.Failed(); i++ {
		check := changeOneName(t, m, i)
		var stop atomic.Bool
		var readers sync.WaitGroup
		for range 2 {
			readers.Go(func() {
				for !stop.Load() && !t.Failed() {
					check()
				}
			})
		}
		if events := w.events(); len(events) == 0 {
			t.Errorf("change %d had no event", i)
		}
		stop.Store(true)
		readers.Wait()
		check()
	}
}

// changeOneName takes a name through a cycle of states, and returns a check of the new one.
func changeOneName(t *testing.T, m mounted, i int) (check func()) {
	text := strings.Repeat("x", i+1)
	switch i % 6 {
	case 0:
		ok(t, util.WriteFile(m.view, "name", []byte(text), 0o755))
	case 1, 2:
		m.overwrite(t, "name", text)
	case 4:
		ok(t, m.view.MkdirAll("name/inner", 0o755))
		return func() { wantError(t, second(os.Stat(m.path("name/inner"))), nil) }
	default:
		ok(t, m.view.RemoveAll("name"))
		return func() { wantError(t, second(os.Lstat(m.path("name"))), os.ErrNotExist) }
	}
	return func() { wantFile(t, m.path("name"), text) }
}
