package vfscore_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/vfscore"
)

func TestCheckCountsTheNodesOfEveryTree(t *testing.T) {
	f := newFixture(t, manual())
	f.put(root, "first", []byte("one"))
	ok(t, f.ws.Snapshot(vfscore.Ref{}, "small"))
	for i := range 50 {
		f.put(root, fmt.Sprint("f", i), nil)
	}
	ok(t, f.Unlink(root, "first"))
	f.fork("main", "other").put(root, "own", nil)
	if report, err := f.ws.Check(t.Context()); err != nil || report.Nodes != 53 {
		t.Errorf("check gives %+v (%v), want the root and 52 files", report, err)
	}
}

func (f *fixture) wantProblem(words string) {
	f.t.Helper()
	report, err := f.ws.Check(f.t.Context())
	if err != nil || !slices.ContainsFunc(report.Problems, func(p vfscore.Problem) bool { return strings.Contains(p.Detail, words) }) {
		f.t.Errorf("check gives %+v (%v), want a problem with %q", report.Problems, err, words)
	}
}

func TestCheckFindsDamageThatOnlyAMergeBaseHas(t *testing.T) {
	f := newFixture(t, manual())
	f.play(`put main x old; fork main a; put main x ours; put a x theirs`)
	f.tamper(`DELETE FROM vfs_chunks WHERE layer = 1`)
	f.wantProblem(`kept for merges or to undo (layer 1) is damaged at "/x"`)
}

func TestCheckFindsANameThatHasMovedToALikeNode(t *testing.T) {
	f := newFixture(t, manual())
	f.play(`put main a one; put main b two`)
	f.tamper(`UPDATE vfs_dirents SET inode = (SELECT max(inode) FROM vfs_dirents)`)
	f.wantProblem("two names lead to one")
}

func TestCheckFindsADamagedRowThatNoTreeSees(t *testing.T) {
	for _, query := range []string{
		`UPDATE vfs_nodes SET perm = 0 WHERE inode = 2 AND layer = 1`, `UPDATE vfs_dirents SET rev = 0 WHERE layer = 1`,
		`UPDATE vfs_chunks SET rev = 0 WHERE layer = 1`, `UPDATE vfs_xattrs SET value = x'00' WHERE layer = 1`,
	} {
		f := newFixture(t, manual().WithFault(func(step string) error {
			if step == "fold" {
				return errInjected
			}
			return nil
		}))
		ok(t, f.SetXattr(f.put(root, "a", []byte("old")), "user.x", []byte("value"), 0))
		ok(t, f.ws.Snapshot(vfscore.Ref{}, "s"))
		ok(t, f.Unlink(root, "a"))
		ok(t, f.ws.Delete(snapshot("s")))
		ok(t, f.ws.Close())
		execSQL(t, f.path, query)
		f.open()
		f.damaged = true
		f.wantProblem("checksum")
	}
}

// randomHistory leaves some folds half done.
func randomHistory(t *testing.T, seed uint64, after func(*historian)) *historian {
	t.Helper()
	folds := rand.New(rand.NewPCG(seed, 1))
	opts := manual().WithLimits(1<<30, 8).WithFault(func(step string) error {
		if step == "fold" && folds.IntN(3) == 0 {
			return errInjected
		}
		return nil
	})
	h := &historian{
		Rand: rand.New(rand.NewPCG(seed, 0)), fixture: newFixture(t, opts),
		lines: map[vfscore.Ref]*line{branch("main"): {model: newModel()}}, small: seed%3 > 0, tangled: true,
	}
	ops := []func(){h.snapshot, h.snapshot, h.fork, h.delete, h.delete, h.merge, h.restore}
	for i := range 40 {
		h.edit()
		if ops[h.IntN(len(ops))](); i%10 == 9 {
			after(h)
		}
	}
	return h
}

func TestLogAndCheckAgreeWithReadingEveryTreeWhole(t *testing.T) {
	for seed := range uint64(seeds(6)) {
		randomHistory(t, seed, func(h *historian) {
			ok(t, h.ws.CompareLog(t.Context()))
			verdicts, err := h.ws.JudgeBothWays(t.Context())
			ok(t, err)
			for _, v := range verdicts {
				if !v.ByWalk || !v.ByChanges {
					t.Fatalf("seed %d: a sound tree gets %+v", seed, v)
				}
			}
		})
	}
}

// faults each change one row of a table, or delete it.
func faults() [][2]string {
	return [][2]string{
		{"vfs_nodes", ""}, {"vfs_dirents", ""}, {"vfs_chunks", ""}, {"vfs_xattrs", ""},
		{"vfs_nodes", "nlink = nlink + 1"}, {"vfs_nodes", "nlink = 0"}, {"vfs_nodes", "size = size / 2"}, {"vfs_nodes", "used = used + 1"},
		{"vfs_nodes", "kind = kind % 2 + 1"}, {"vfs_nodes", "kind = 0"}, {"vfs_nodes", "parent = inode"}, {"vfs_nodes", "xattrs = xattrs + 1"},
		{"vfs_nodes", "cut = iif(cut IS NULL, 0, NULL)"},
		{"vfs_dirents", "inode = parent, kind = 2"}, {"vfs_dirents", "inode = 0"}, {"vfs_dirents", "inode = inode + 1"},
		{"vfs_dirents", "kind = kind % 2 + 1"}, {"vfs_dirents", "cookie = cookie + 1"},
		{"vfs_chunks", "blob = blob + 1, sum = sum + 1"}, {"vfs_chunks", "size = size + 1"}, {"vfs_xattrs", "present = NOT present"},
	}
}

// breakRow applies a fault to a random row above the first layer.
func breakRow(t *testing.T, r *rand.Rand, path string, fault [2]string) {
	t.Helper()
	table, statement := fault[0], "DELETE FROM "+fault[0]
	if fault[1] != "" {
		statement = "UPDATE " + table + " SET " + fault[1]
	}
	execSQL(t, path, fmt.Sprintf(`PRAGMA synchronous = off; %s WHERE sum = (SELECT sum FROM %s WHERE layer > 1 LIMIT 1
		OFFSET %d %% (SELECT max(count(*), 1) FROM %[2]s WHERE layer > 1)); %[4]s`, statement, table, r.Int32(), reseal))
}

func TestGoingByChangesMissesNoFaultThatAWalkFinds(t *testing.T) {
	found := 0
	for seed := range uint64(seeds(3)) {
		h := randomHistory(t, 1+3*seed, func(*historian) {})
		ok(t, h.ws.Close())
		file, err := os.ReadFile(h.path)
		ok(t, err)
		for _, fault := range faults() {
			path := filepath.Join(t.TempDir(), "broken.db")
			ok(t, os.WriteFile(path, file, 0o600))
			breakRow(t, h.Rand, path, fault)
			ws, err := vfscore.Open(path, manual().WithFault(func(string) error { return errInjected }))
			if err != nil {
				wantError(t, err, vfscore.ErrDamaged)
				continue
			}
			verdicts, err := ws.JudgeBothWays(t.Context())
			ok(t, err)
			for _, v := range verdicts {
				if !v.ByWalk {
					if found++; v.ByChanges {
						t.Errorf("seed %d: %v in layer %d is missed", seed, fault, v.Layer)
					}
				}
			}
			_ = ws.Close() // what it could not write was not wanted
		}
		h.open()
	}
	if found < 10 {
		t.Errorf("only %d trees were damaged", found)
	}
}
