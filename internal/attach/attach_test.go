package attach

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/replica/fakebucket"
	"github.com/durafs/durafs/vfscore"
)

const (
	source = "s3://bucket/p/"
	oddKey = "p/a%C3%A9=b" // as in a URL
)

type rig struct {
	*Buckets
	t      *testing.T
	bucket *fakebucket.Bucket
	door   *fakebucket.Door
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, bucket: fakebucket.New()}
	r.door = r.bucket.Open()
	t.Cleanup(r.door.Close)
	r.start(Options{Folder: t.TempDir(), Getenv: r.door.Getenv, Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(r.settle)
	return r
}

// start is a new daemon.
func (r *rig) start(opts Options) {
	r.Buckets = New(opts)
	r.disk.floor = 0
}

// settle waits for all reading ahead.
func (r *rig) settle() {
	expect.Eventually(r.t, "reading ahead ends", func() bool { return r.ahead.TryAcquire(maxFetches / 2) })
	r.ahead.Release(maxFetches / 2)
}

func (r *rig) gets() int64 {
	r.settle()
	return r.door.Take().Gets
}

// object stores the one object of the prefix, and lists it.
func (r *rig) object(data []byte) (o vfscore.Object) {
	r.bucket.Set(oddKey, data)
	l := expect.Value(r.List(r.t.Context(), source))
	defer l.Close()
	for listed, err := range l.Objects(r.t.Context()) {
		expect.OK(r.t, err)
		o = listed
	}
	o.Name = source + o.Name
	return o
}

func (r *rig) want(o vfscore.Object, data []byte, off, length int) {
	r.t.Helper()
	got := make([]byte, length)
	if err := r.Read(o, got, int64(off)); err != nil || !bytes.Equal(got, data[off:off+length]) {
		r.t.Errorf("%d bytes at %d are not the object's: %v", length, off, err)
	}
}

func TestAReadFetchesItsPieceOnce(t *testing.T) {
	r := newRig(t)
	data := expect.Noise(1, 9*pieceSize+5)
	o := r.object(data)
	expect.Equal(t, "requests for content by a listing", r.gets(), 0)
	var readers sync.WaitGroup
	for i := range 8 {
		readers.Go(func() { r.want(o, data, 9*pieceSize+i%4, 2) })
	}
	readers.Wait()
	expect.Equal(t, "requests for one piece", r.gets(), 1)

	r.want(o, data, 0, pieceSize+1)
	expect.Equal(t, "requests for two pieces in a row", r.gets(), 2+readAhead)
	for off := 0; off < len(data); off += 100_000 {
		r.want(o, data, off, min(100_000, len(data)-off))
	}
	expect.Equal(t, "requests for the rest", r.gets(), 3)

	r.start(r.opts)
	r.door.Inject(fakebucket.Down)
	r.want(o, data, 0, len(data))
	expect.Equal(t, "requests after a restart", r.gets(), 0)
}

func TestTheCacheIsBoundedAndChecked(t *testing.T) {
	r := newRig(t)
	data := expect.Noise(1, 8*pieceSize)
	o, opts := r.object(data), r.opts
	opts.CacheBytes = 3 * pieceSize
	r.start(opts)
	r.want(o, data, 0, len(data))
	r.settle()
	files := expect.Value(filepath.Glob(filepath.Join(opts.Folder, "*")))
	expect.Equal(t, "pieces on disk", len(files), 2)
	for _, file := range files {
		expect.OK(t, os.WriteFile(file, make([]byte, pieceSize+sumSize), 0o600))
	}
	r.start(opts)
	for index := 7; index >= 0; index-- {
		r.want(o, data, index*pieceSize, pieceSize)
	}

	r.start(opts)
	r.disk.floor = 1 << 60
	r.want(o, data, 5*pieceSize, 1)
	expect.Equal(t, "pieces on a full disk", len(expect.Value(os.ReadDir(opts.Folder))), 0)
}

func without(header string) fakebucket.Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		r.Header.Del(header)
		store.ServeHTTP(w, r)
	}
}

func TestOtherBytesAreNeverReturned(t *testing.T) {
	r := newRig(t)
	data, one := expect.Noise(1, 3*pieceSize), make([]byte, 1)
	o := r.object(data)
	r.door.Inject(func(w http.ResponseWriter, req *http.Request, store http.Handler) {
		expect.Equal(t, "If-Match", strings.Trim(req.Header.Get("If-Match"), `"`), o.ETag)
		fakebucket.BareETags(w, req, store)
	})
	r.want(o, data, 1, 1)
	r.door.Inject(without("Range"))
	expect.ErrorWith(t, r.Read(o, one, pieceSize+1), "is not the bytes")

	for _, now := range [][]byte{expect.Noise(2, len(data)), []byte("short"), nil} {
		r.bucket.Set(oddKey, now)
		for _, fault := range []fakebucket.Fault{nil, without("If-Match")} {
			r.door.Inject(fault)
			err := r.Read(o, one, pieceSize+1)
			expect.ErrorWith(t, err, "durafs bucket refresh")
			expect.Equal(t, "the code", api.CodeOf(err), api.CodeChanged)
		}
	}
}

func TestAFetchTriesAgainAndTimesOut(t *testing.T) {
	r := newRig(t)
	data := expect.Noise(1, 2*pieceSize)
	o := r.object(data)
	var tries atomic.Int32
	r.door.Inject(func(w http.ResponseWriter, req *http.Request, store http.Handler) {
		if tries.Add(1) == 1 {
			fakebucket.Down(w, req, store)
		} else {
			store.ServeHTTP(w, req)
		}
	})
	r.want(o, data, 0, 1)
	r.timeout = 50 * time.Millisecond
	r.door.Inject(func(_ http.ResponseWriter, req *http.Request, _ http.Handler) { <-req.Context().Done() })
	expect.ErrorIs(t, r.Read(o, make([]byte, 1), pieceSize+1), replica.ErrUnavailable)
}

func TestKeysThatCannotBePathsAreSkipped(t *testing.T) {
	r := newRig(t)
	for _, key := range []string{"p/a", "p/a.txt", "p/a/b", "p/../up", "p/x//y", "p/" + strings.Repeat("n", 256), "prefix/other"} {
		r.bucket.Set(key, []byte("x"))
	}
	l := expect.Value(r.List(t.Context(), source))
	defer l.Close()
	var names []string
	for o, err := range l.Objects(t.Context()) {
		expect.OK(t, err)
		names = append(names, o.Name)
	}
	expect.Equal(t, "the names", fmt.Sprint(names), "[a.txt a/b]")
	expect.Equal(t, "skipped", l.Skipped.Count, 4)
	expect.Contains(t, "the report", fmt.Sprint(l.Skipped.First), "p/../up", "p/x//y", "255 bytes", "{p/a other keys make a folder")
	expect.Equal(t, "a folder's marker", unfit("dir/", minio.ObjectInfo{Key: "p/dir/"}), "")

	expect.ErrorWith(t, expect.ErrorOf(r.list(t.Context(), source, 3)), "more than 3 objects and folders")
	expect.ErrorWith(t, expect.ErrorOf(r.List(t.Context(), "s3://bucket/pre/")), "no object under")
}

func TestAListingGoesOnAfterAFailure(t *testing.T) {
	r := newRig(t)
	for i := range 1100 {
		r.bucket.Set(fmt.Sprintf("p/%04d", i), []byte("x"))
	}
	var requests atomic.Int32
	r.door.Inject(func(w http.ResponseWriter, req *http.Request, store http.Handler) {
		if requests.Add(1) == 2 {
			fakebucket.Down(w, req, store)
		} else {
			store.ServeHTTP(w, req)
		}
	})
	l, count := expect.Value(r.List(t.Context(), source)), 0
	defer l.Close()
	for o, err := range l.Objects(t.Context()) {
		expect.OK(t, err)
		expect.Equal(t, "a name", o.Name, fmt.Sprintf("%04d", count))
		count++
	}
	expect.Equal(t, "objects", count, 1100)
}

func TestWhichPrefixesMayBeUsed(t *testing.T) {
	r := newRig(t)
	r.opts.Offered, r.opts.Replica = []string{source}, "s3://bucket/fleet/one"
	for text, offered := range map[string]bool{"s3://bucket/p": true, "s3://bucket/p/q/": true, "s3://bucket/pq": false, "s3://bucket": false, "s3://bucket2/p": false} {
		expect.Equal(t, text, r.MayOffer(expect.Value(ParseSource(text))) == nil, offered)
	}
	for _, text := range []string{"s3://bucket/p/../fleet", "s3://bucket/p//q", "http://bucket/p", "s3://bucket:1/p", ""} {
		expect.ErrorWith(t, expect.ErrorOf(ParseSource(text)), "is no source")
	}
	for _, overlapping := range []string{"s3://bucket/", "s3://bucket/fleet/", "s3://bucket/fleet/one/", "s3://BUCKET/fleet/one/data/"} {
		expect.ErrorWith(t, expect.ErrorOf(r.List(t.Context(), overlapping)), "this daemon's replicas")
	}
	expect.ErrorWith(t, r.Read(vfscore.Object{Name: "s3://bucket/fleet/one/head", Size: 1}, make([]byte, 1), 0), "this daemon's replicas")
	expect.OK(t, r.refuseReplica("s3://bucket/fleet/one2/"))
	expect.Equal(t, "requests", r.door.Take(), fakebucket.Counts{})
}
