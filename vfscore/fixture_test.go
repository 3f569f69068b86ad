package vfscore_test

import (
	"bytes"
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"modernc.org/sqlite"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
	"github.com/durafs/durafs/vfscore"
	"github.com/durafs/durafs/vfscore/internal/store"
)

const (
	root  = vfscore.RootIno
	chunk = vfscore.ChunkSize
)

// manual leaves every commit and sweep to the test. Each Sync is a commit.
func manual() vfscore.Options { return journaled().WithJournal(false) }

// journaled is manual, but Sync uses the journal as it does outside of tests.
func journaled() vfscore.Options { return vfscore.Options{}.WithPace(time.Hour, time.Hour) }

// fixture is a workspace that is checked when its test ends.
type fixture struct {
	*vfscore.Tree
	t       *testing.T
	ws      *vfscore.Workspace
	path    string
	opts    vfscore.Options
	damaged bool // on purpose
}

func newFixture(t *testing.T, opts vfscore.Options) *fixture {
	t.Helper()
	return fixtureAt(t, filepath.Join(t.TempDir(), "ws.db"), opts)
}

func fixtureAt(t *testing.T, path string, opts vfscore.Options) *fixture {
	t.Helper()
	opts.Create, opts.ReadObject = true, readETag
	f := &fixture{t: t, path: path, opts: opts}
	f.open()
	t.Cleanup(func() {
		if !f.damaged {
			f.check()
		}
		ok(t, f.ws.Close())
	})
	return f
}

func (f *fixture) open() {
	f.t.Helper()
	ws, err := vfscore.Open(f.path, f.opts)
	ok(f.t, err)
	f.ws, f.Tree = ws, ws.Main()
}

func (f *fixture) reopen() {
	f.t.Helper()
	ok(f.t, f.ws.Close())
	f.open()
}

// check verifies the file, and that memory's accounts have returned to zero.
func (f *fixture) check() {
	f.t.Helper()
	report, err := f.ws.Check(context.Background())
	if err != nil || len(report.Problems) > 0 {
		f.t.Errorf("check: %v, %+v", err, report.Problems)
	}
	if m := f.ws.Footprint(); m.DirtyBytes != 0 || m.Pins != 0 || m.CachedRows != m.ActualRows {
		f.t.Errorf("after a commit, memory is %+v", m)
	}
}

// reseal gives rows the checksums that durafs would, had a bug of its own written them.
const reseal = `
UPDATE vfs_nodes SET sum = row_sum(target, inode, layer, rev, kind, perm, nlink, uid, gid, rdev, size, used, atime, mtime, ctime, btime, parent, xattrs);
UPDATE vfs_dirents SET sum = row_sum(name, parent, cookie, layer, rev, inode, kind)`

func init() {
	sqlite.MustRegisterDeterministicScalarFunction("row_sum", -1, func(_ *sqlite.FunctionContext, args []sqldriver.Value) (sqldriver.Value, error) {
		text, _ := args[0].([]byte)
		numbers := make([]int64, len(args)-1)
		for i := range numbers {
			numbers[i], _ = args[i+1].(int64)
		}
		return store.RowSum(string(text), numbers...), nil
	})
}

// tamper edits the closed file behind the workspace's back.
func (f *fixture) tamper(query string, args ...any) {
	f.t.Helper()
	ok(f.t, f.ws.Close())
	execSQL(f.t, f.path, query, args...)
	execSQL(f.t, f.path, reseal)
	f.damaged = true
	f.open()
}

func openSQL(t *testing.T, path string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	ok(t, err)
	return db
}

// execSQL keeps the stamps of the pages right, so that the change is for other checks to find.
func execSQL(t *testing.T, path, query string, args ...any) {
	t.Helper()
	db := openSQL(t, path)
	_, err := db.Exec(query, args...)
	ok(t, errors.Join(err, db.Close()))
	testenv.Restamp(t, path)
}

func (f *fixture) make(dir vfscore.Ino, name string, kind vfscore.Kind) vfscore.Ino {
	f.t.Helper()
	a, err := f.Create(dir, name, vfscore.Spec{Kind: kind, Perm: 0o755})
	ok(f.t, err)
	return a.Ino
}

func (f *fixture) put(dir vfscore.Ino, name string, data []byte) vfscore.Ino {
	f.t.Helper()
	ino := f.make(dir, name, vfscore.KindFile)
	f.write(ino, data, 0)
	return ino
}

func (f *fixture) write(ino vfscore.Ino, data []byte, off int64) {
	f.t.Helper()
	n, err := f.Write(ino, data, off)
	if err != nil || n != len(data) {
		f.t.Fatalf("wrote %d of %d bytes: %v", n, len(data), err)
	}
}

func (f *fixture) wantContent(ino vfscore.Ino, want []byte) {
	f.t.Helper()
	wantContent(f.t, f.Tree, ino, want)
}

func wantContent(t *testing.T, tree *vfscore.Tree, ino vfscore.Ino, want []byte) {
	t.Helper()
	got := make([]byte, len(want)+1)
	for i := 0; i < len(got); i += 1000 {
		got[i] = 0xee // a read must clear holes itself
	}
	n, err := tree.Read(ino, got, 0)
	if err != nil || !bytes.Equal(got[:n], want) {
		t.Fatalf("inode %d: read %d bytes (%v) that are not the %d written", ino, n, err, len(want))
	}
}

func (f *fixture) stats() vfscore.Stats {
	f.t.Helper()
	stats, err := f.ws.Stats()
	ok(f.t, err)
	return stats
}

func listAll(t *testing.T, tree *vfscore.Tree, dir vfscore.Ino, pageSize int) (all []vfscore.Entry) {
	t.Helper()
	for after := uint64(0); ; after = all[len(all)-1].Cookie {
		page, err := tree.ReadDir(dir, after, pageSize)
		ok(t, err)
		if len(page) == 0 {
			return all
		}
		all = append(all, page...)
	}
}

var (
	noise      = expect.Noise
	ok         = expect.OK
	wantError  = expect.ErrorIs
	eventually = expect.Eventually
	second     = expect.ErrorOf
)
