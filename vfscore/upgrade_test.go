package vfscore_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/vfscore"
)

var recordFormat = flag.Bool("record-format", false, "store a sample of the present format in testdata, unless it has one")

// TestStoredFormatsOpen opens a workspace of each format that there has been, and
// compares it with its description from that time.
func TestStoredFormatsOpen(t *testing.T) {
	t.Parallel()
	newest := newFixture(t, manual()).number(`SELECT value FROM vfs_meta WHERE key = 'format'`)
	if *recordFormat {
		record(t, newest)
	}
	for format := 1; format <= newest; format++ {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			want, err := os.ReadFile(sampleName(format) + ".txt")
			if err != nil {
				t.Fatalf("%v: run go test ./vfscore -run StoredFormats -record-format", err)
			}
			f := fixtureAt(t, unpack(t, sampleName(format)+".db.gz"), manual())
			for range 2 { // as it is upgraded, and as that has left it
				if got := f.describe(); got != string(want) {
					t.Fatalf("it holds:\n%s\nand held:\n%s", got, want)
				}
				f.check()
				f.reopen()
			}
			f.wantFormat(newest, "")
			f.carryOn()
		})
		if format > 1 {
			t.Run(fmt.Sprint("format ", format, " with records in its journal"), func(t *testing.T) {
				want, err := os.ReadFile(sampleName(format) + "-journal.txt")
				ok(t, err)
				f := fixtureAt(t, unpack(t, sampleName(format)+"-journal.db.gz"), manual())
				if got := f.describe(); got != string(want) {
					t.Fatalf("it holds:\n%s\nand held:\n%s", got, want)
				}
			})
		}
	}
}

func sampleName(format int) string { return fmt.Sprint("testdata/format-", format) }

// carryOn uses what the description cannot show: the counters, room to grow and merge bases.
func (f *fixture) carryOn() {
	log, err := f.Lookup(root, "log")
	ok(f.t, err)
	for range 3 {
		f.appendLine(log.Ino)
	}
	f.wantContent(log.Ino, bytes.Repeat(logLine(), 7))
	f.put(root, "new", []byte("new"))
	ok(f.t, second(f.ws.Merge(context.Background(), vfscore.Ref{Branch: "side"}, "main", 0)))
	ok(f.t, second(f.Lookup(root, "of the side")))
	wantError(f.t, second(f.Lookup(root, "removed")), os.ErrNotExist)
	ok(f.t, second(f.ws.Restore(context.Background(), "main", "first")))
	ok(f.t, second(f.Lookup(root, "removed")))
	ok(f.t, second(f.ws.GC(context.Background())))
}

func logLine() []byte { return bytes.Repeat([]byte("0123456789"), 2000) }

func (f *fixture) appendLine(ino vfscore.Ino) {
	_, _, err := f.Append(ino, logLine())
	ok(f.t, errors.Join(err, f.ws.Sync()))
}

// makeSample stores one of everything. A format that adds something adds it here.
func (f *fixture) makeSample() {
	t := f.t
	ok(t, f.ws.SetQuota(1<<30))
	ok(t, f.Stage(func(e *vfscore.Edit) error { return e.SetNote("note", []byte("kept")) }))
	dir := f.make(root, "folder", vfscore.KindDir)
	for name, spec := range map[string]vfscore.Spec{
		"empty":   {Kind: vfscore.KindFile, Perm: 0o4711, UID: 1000, GID: 100},
		"sticky":  {Kind: vfscore.KindDir, Perm: 0o1777},
		"symlink": {Kind: vfscore.KindSymlink, Perm: 0o777, Target: "../\xff"},
		"fifo":    {Kind: vfscore.KindFIFO, Perm: 0o600},
		"socket":  {Kind: vfscore.KindSocket, Perm: 0o700},
		"char":    {Kind: vfscore.KindCharDevice, Perm: 0o666, Rdev: 0x103},
		"block":   {Kind: vfscore.KindBlockDevice, Perm: 0o660, Rdev: 0x801},
	} {
		ok(t, second(f.Create(dir, name, spec)))
	}
	linked := f.put(dir, "not UTF-8 \xff\n", []byte("linked"))
	ok(t, second(f.Link(linked, root, "hard link")))
	ok(t, second(f.SetAttr(linked, vfscore.AttrChange{Atime: new(time.Unix(-1e9, 1)), Mtime: new(time.Unix(5e9, 999_999_999))})))
	for name, value := range map[string]string{"user.bytes": "\x00\xff", "user.empty": "", "user.removed": "x"} {
		ok(t, f.SetXattr(linked, name, []byte(value), 0))
	}
	data := bytes.Repeat([]byte("abcdefg"), 3*chunk/7)
	cut, holed := f.put(root, "cut", data), f.put(root, "holes", data)
	f.write(holed, []byte("far"), 20*chunk+5)
	f.put(root, "removed", []byte("removed"))
	ok(t, f.ws.Snapshot(vfscore.Ref{}, "first"))
	ok(t, f.ws.Fork(vfscore.Ref{}, "side"))

	// Each of these leaves a whiteout or a cut over the snapshot's layer.
	ok(t, errors.Join(f.Unlink(root, "removed"), f.RemoveXattr(linked, "user.removed"), f.PunchHole(holed, chunk, chunk+9)))
	for _, size := range []int64{chunk + 1, 3 * chunk} {
		ok(t, second(f.SetAttr(cut, vfscore.AttrChange{Size: &size})))
	}
	side, err := f.ws.Tree(vfscore.Ref{Branch: "side"})
	ok(t, err)
	ok(t, second(side.Create(root, "of the side", vfscore.Spec{Kind: vfscore.KindDir, Perm: 0o755})))
	ok(t, f.ws.Snapshot(vfscore.Ref{Branch: "side"}, "second"))
	ok(t, f.ws.Fork(vfscore.Ref{Snapshot: "second"}, "deeper"))
	log := f.make(root, "log", vfscore.KindFile)
	for range 4 {
		f.appendLine(log)
	}
	ok(t, second(f.ws.GC(context.Background())))
	if f.number(`SELECT count(*) FROM vfs_blobs JOIN vfs_blob_bytes USING (id) WHERE length(bytes) > size`) == 0 {
		t.Fatal("no blob has room to grow")
	}
	// Format 2 has checkpoints, deleted branches, snapshots that share a name, and attachments.
	ok(t, second(f.on(branch("deeper")).AddAttachment("attached", source, objects(map[string]string{"folder/object": "content"}))))
	ok(t, errors.Join(f.ws.Snapshot(vfscore.Ref{Branch: "deeper"}, "first"), f.ws.Checkpoint("deeper", "a cause")))
	f.on(branch("deeper")).put(root, "undone", []byte("undone"))
	ok(t, second(f.ws.Undo(context.Background(), "deeper", nil)))
	ok(t, errors.Join(f.ws.Fork(vfscore.Ref{}, "deleted"), f.ws.Discard(branch("deleted"))))
}

// describe has all that the API shows of a workspace. The stored descriptions fix its wording.
func (f *fixture) describe() string {
	var out strings.Builder
	fmt.Fprintln(&out, "quota", f.ws.Quota())
	in, err := f.Instant()
	ok(f.t, err)
	defer in.Close()
	ok(f.t, in.Notes("", func(key string, value []byte) error { return second(fmt.Fprintf(&out, "note %q %q\n", key, value)) }))
	refs, err := f.ws.Log(context.Background())
	ok(f.t, err)
	for _, r := range refs {
		fmt.Fprintf(&out, "\nbranch=%q snapshot=%q from=%q,%q created=%d nodes=%d bytes=%d\n",
			r.Branch, r.Snapshot, r.Origin.Branch, r.Origin.Snapshot, r.Created.UnixNano(), r.Nodes, r.LogicalBytes)
		tree, err := f.ws.Tree(r.Ref)
		ok(f.t, err)
		describeNode(f.t, &out, tree, "", vfscore.Entry{Ino: root})
		for _, a := range expect.Value(tree.Attachments()) {
			fmt.Fprintf(&out, "attachment=%q source=%q objects=%d bytes=%d\n", a.Path, a.Source, a.Objects, a.Bytes)
		}
		if r.Snapshot == "" {
			for _, point := range expect.Value(f.ws.Checkpoints(r.Branch)) {
				fmt.Fprintf(&out, "\ncheckpoint=%q created=%d cause=%q undone=%t\n", point.Name, point.Created.UnixNano(), point.Cause, point.Undone)
				describeNode(f.t, &out, expect.Value(f.ws.Tree(snapshot(point.Name))), "", vfscore.Entry{Ino: root})
			}
		}
	}
	for _, deleted := range expect.Value(f.ws.Deleted()) {
		fmt.Fprintf(&out, "\ndeleted=%q at=%d\n", deleted.Name, deleted.Deleted.UnixNano())
	}
	return out.String()
}

func describeNode(t *testing.T, out io.Writer, tree *vfscore.Tree, path string, e vfscore.Entry) {
	a, err := tree.GetAttr(e.Ino)
	ok(t, err)
	fmt.Fprintf(out, "%q cookie=%d ino=%d kind=%d perm=%o links=%d owner=%d:%d rdev=%d size=%d used=%d rev=%d times=%d,%d,%d,%d\n",
		path, e.Cookie, a.Ino, a.Kind, a.Perm, a.Nlink, a.UID, a.GID, a.Rdev, a.Size, a.Used, a.Rev,
		a.Atime.UnixNano(), a.Mtime.UnixNano(), a.Ctime.UnixNano(), a.Btime.UnixNano())
	names, err := tree.ListXattr(e.Ino)
	ok(t, err)
	for _, name := range names {
		value, err := tree.GetXattr(e.Ino, name)
		ok(t, err)
		fmt.Fprintf(out, "\txattr %q %q\n", name, value)
	}
	switch a.Kind {
	case vfscore.KindFile:
		data := make([]byte, a.Size+1)
		n, err := tree.Read(e.Ino, data, 0)
		ok(t, err)
		fmt.Fprintf(out, "\tsha256 %x\n", sha256.Sum256(data[:n]))
	case vfscore.KindSymlink:
		target, err := tree.Readlink(e.Ino)
		ok(t, err)
		fmt.Fprintf(out, "\ttarget %q\n", target)
	case vfscore.KindDir:
		for _, child := range listAll(t, tree, e.Ino, 100) {
			describeNode(t, out, tree, path+"/"+child.Name, child)
		}
	}
}

// number asks the closed file.
func (f *fixture) number(query string) (n int) {
	ok(f.t, f.ws.Close())
	db, err := sql.Open("sqlite", f.path)
	ok(f.t, err)
	ok(f.t, errors.Join(db.QueryRow(query).Scan(&n), db.Close()))
	f.open()
	return n
}

func record(t *testing.T, format int) {
	if _, err := os.Stat(sampleName(format) + ".db.gz"); err == nil {
		t.Fatalf("format %d has its sample, and a released one is never replaced", format)
	}
	f := newFixture(t, manual())
	f.makeSample()
	description := f.describe()
	ok(t, f.ws.Close())
	file, err := os.ReadFile(f.path)
	ok(t, err)
	f.open()
	keepSample(t, sampleName(format), file, description)

	f.opts = f.opts.WithJournal(true)
	f.reopen()
	f.makeRecords()
	crashed := f.crashInto(t.TempDir())
	execSQL(t, crashed, `PRAGMA wal_checkpoint(truncate)`)
	file, err = os.ReadFile(crashed)
	ok(t, err)
	keepSample(t, sampleName(format)+"-journal", file, f.describe())
}

// makeRecords follows makeSample, and leaves one of everything in the journal.
func (f *fixture) makeRecords() {
	t := f.t
	find := func(name string) vfscore.Ino {
		a, err := f.Lookup(root, name)
		ok(t, err)
		return a.Ino
	}
	f.write(find("log"), []byte("a patch"), 30_000)
	f.put(root, "over two slots", logLine())
	f.put(root, "passing", nil)
	ok(t, second(f.Create(root, "symlink", vfscore.Spec{Kind: vfscore.KindSymlink, Perm: 0o777, UID: 7, GID: 8, Target: "log"})))
	ok(t, second(f.Create(root, "char", vfscore.Spec{Kind: vfscore.KindCharDevice, Rdev: 0x103})))
	f.record()
	ok(t, errors.Join(f.Unlink(root, "passing"), f.PunchHole(find("holes"), 0, chunk), f.Rename(root, "folder", root, "renamed", 0),
		f.RemoveXattr(find("hard link"), "user.empty"), f.SetXattr(find("hard link"), "user.new", []byte("new"), 0),
		second(f.SetAttr(find("cut"), vfscore.AttrChange{Size: new(int64(100))}))))
	f.on(branch("side")).put(root, "in the journal", []byte("side"))
	f.record()
}

func keepSample(t *testing.T, name string, file []byte, description string) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	ok(t, errors.Join(second(w.Write(file)), w.Close(), os.MkdirAll("testdata", 0o755),
		os.WriteFile(name+".db.gz", packed.Bytes(), 0o644), os.WriteFile(name+".txt", []byte(description), 0o644)))
}

func unpack(t *testing.T, name string) (path string) {
	packed, err := os.ReadFile(name)
	ok(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	ok(t, err)
	file, err := io.ReadAll(r)
	ok(t, err)
	path = filepath.Join(t.TempDir(), "ws.db")
	ok(t, os.WriteFile(path, file, 0o600))
	return path
}
