package replica

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/durafs/durafs/internal/replica/fakebucket"
	"github.com/durafs/durafs/internal/testenv"
	"github.com/durafs/durafs/vfscore"
)

var recordFormat = flag.Bool("record-format", false, "store a sample of the present format in testdata, unless it has one")

// TestStoredFormatsOpen restores a bucket of each format that there has been, compares
// it with its description from that time, and goes on replicating to it.
func TestStoredFormatsOpen(t *testing.T) {
	t.Parallel()
	testenv.Samples{Newest: format, Record: *recordFormat, Make: makeSample}.Each(t, func(t *testing.T, dir string) {
		m := newMachine(t, bucketIn(t, dir), "later", longLease)
		equal(t, "the restored file's checksum", m.restoredSum(), string(readIn(t, dir, "sha256")))
		if oldest, err := os.ReadFile(filepath.Join(dir, "oldest-point")); err == nil { // format 1 has none
			equal(t, "the oldest point", m.contentsOf(m.points()[0]), string(oldest))
		}
		_, err := m.tryOpen(false)
		fails(t, err, nil, "owned by last")

		o := m.takeOver()
		equal(t, "the workspace", o.contents(), string(readIn(t, dir, "contents")))
		o.write("new", noise(1, 2*maxInline))
		want := o.contents()
		o.close()
		equal(t, "the bucket, written to", m.stored(), want)
	})
}

func readIn(t *testing.T, dir, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, path))
	must(t, err)
	return data
}

// bucketIn returns the bucket that addBucket put into a sample.
func bucketIn(t *testing.T, dir string) *fakebucket.Bucket {
	b := fakebucket.New()
	must(t, fs.WalkDir(os.DirFS(dir), "p", func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			b.Set(key, readIn(t, dir, key))
		}
		return err
	}))
	return b
}

func addBucket(sample fstest.MapFS, b *fakebucket.Bucket) {
	keys, _ := b.Keys("p/")
	for _, key := range keys {
		sample[key] = &fstest.MapFile{Data: b.Get(key)}
	}
}

func (m *machine) restoredSum() string {
	file, err := os.ReadFile(m.restored())
	must(m.t, err)
	return checksum(file)
}

// makeSample stores one of everything, under an owner that died. A format that adds something adds it here.
func makeSample(t *testing.T, dir string) {
	b := fakebucket.New()
	first, last := newMachine(t, b, "first", shortLease), newMachine(t, b, "last", longLease).retaining(time.Hour)
	stored := func() (state, *table) {
		seen, err := last.readHead(t.Context(), name)
		must(t, err)
		table, err := last.loadTable(t.Context(), name, seen.head)
		must(t, err)
		return seen.State, table
	}
	// A quiet workspace gets packs and an index from far fewer pages than a busy one.
	rest := func(o *open) {
		o.flush()
		eventually(t, "the head is small", func() bool { return len(b.Get(headKey)) < maxResting })
		o.close()
	}
	o := first.open()
	for i := range 10 {
		o.write(fmt.Sprint(i), bytes.Repeat(noise(i, 16), vfscore.ChunkSize/16))
	}
	rest(o)
	o = first.open()
	o.write("of the second term", noise(10, 2*maxResting))
	rest(o)
	o = last.open()
	must(t, o.files.Remove("3"))
	must(t, o.Snapshot(vfscore.Ref{}, "snapshot"))
	o.write("inline", []byte("inline"))
	o.flush()
	sample := fstest.MapFS{"contents": {Data: []byte(o.contents())}}
	o.die()

	s, table := stored()
	blank := table.count()
	for range table.places.used {
		blank--
	}
	if s.Index == "" || len(table.packs) < 2 || len(table.tail) == 0 || blank == 0 {
		t.Fatalf("it has the index %q, %d packs, %d inline pages and %d blank ones", s.Index, len(table.packs), len(table.tail), blank)
	}
	sample["sha256"] = &fstest.MapFile{Data: []byte(last.restoredSum())}
	sample["oldest-point"] = &fstest.MapFile{Data: []byte(last.contentsOf(last.points()[0]))}
	addBucket(sample, b)
	must(t, os.CopyFS(dir, sample))
}
