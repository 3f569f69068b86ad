// Package fakebucket serves an S3 bucket from memory, on loopback, for tests and benchmarks.
package fakebucket

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Name is the bucket's.
const Name = "bucket"

// Bucket is the store. Each client reaches it through a Door of its own.
type Bucket struct {
	backend *s3mem.Backend
	handler http.Handler
}

// New returns an empty bucket.
func New() *Bucket {
	backend := s3mem.New()
	_ = backend.CreateBucket(Name) // it is the first
	return &Bucket{backend, gofakes3.New(backend).Server()}
}

// Keys lists the objects under a prefix, with their total size.
func (b *Bucket) Keys(prefix string) (keys []string, size int64) {
	list, _ := b.backend.ListBucket(Name, &gofakes3.Prefix{HasPrefix: prefix != "", Prefix: prefix}, gofakes3.ListBucketPage{})
	for _, item := range list.Contents {
		keys, size = append(keys, item.Key), size+item.Size
	}
	return keys, size
}

// Get returns an object, or nil.
func (b *Bucket) Get(key string) []byte {
	object, err := b.backend.GetObject(Name, key, nil)
	if err != nil {
		return nil
	}
	data, _ := io.ReadAll(object.Contents)
	return data
}

// Set replaces an object, or deletes it if data is nil.
func (b *Bucket) Set(key string, data []byte) {
	r := httptest.NewRequest(http.MethodDelete, "/"+Name+"/"+key, nil)
	if data != nil {
		r = httptest.NewRequest(http.MethodPut, r.URL.Path, bytes.NewReader(data))
		r.Header.Set("Content-Length", strconv.Itoa(len(data)))
	}
	b.handler.ServeHTTP(httptest.NewRecorder(), r)
}

// Fault answers a request in the store's place. It may pass it on, at any time.
type Fault func(w http.ResponseWriter, r *http.Request, store http.Handler)

// Down is the Fault of a store that serves nothing.
func Down(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	Refuse(w, http.StatusServiceUnavailable, "SlowDown")
}

// AnHourLater is a store by whose clock every lease has run out.
func AnHourLater(w http.ResponseWriter, r *http.Request, store http.Handler) {
	w.Header().Set("Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
	store.ServeHTTP(w, r)
}

// BareETags is a store that takes the quotes in If-Match for part of the ETag, as older releases of Ceph do.
func BareETags(w http.ResponseWriter, r *http.Request, store http.Handler) {
	if strings.Contains(r.Header.Get("If-Match"), `"`) {
		Refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
		return
	}
	store.ServeHTTP(w, r)
}

// Only limits a fault to the requests with a method, and a text in their path.
func Only(method, text string, fault Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method == method && strings.Contains(r.URL.Path, text) {
			fault(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	}
}

// Refuse answers with one of S3's errors.
func Refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code><Message>on purpose</Message></Error>")
}

// Counts are requests, by how S3 prices them, and the bytes of their bodies and answers.
type Counts struct{ Puts, Gets, Lists, Deletes, Sent, Fetched int64 }

// Door is a server of the bucket, with faults and counts of its own.
type Door struct {
	*httptest.Server
	bucket *Bucket
	fault  atomic.Pointer[Fault]

	mu     sync.Mutex
	counts Counts
}

// Open starts a server, which the caller closes.
func (b *Bucket) Open() *Door {
	d := &Door{bucket: b}
	d.Server = httptest.NewServer(http.HandlerFunc(d.serve))
	return d
}

// Env returns the variables that lead to it.
func (d *Door) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + d.URL, "AWS_ENDPOINT_URL_S3=" + d.URL, "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=fake", "AWS_SECRET_ACCESS_KEY=fake", "AWS_SESSION_TOKEN=", "AWS_CA_BUNDLE=",
	}
}

// Isolate returns an environment in which durafs has no real bucket, and looks for no real keys or role.
func Isolate(env []string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(v string) bool {
		return strings.HasPrefix(v, "AWS_") || strings.HasPrefix(v, "DURAFS_REPLICA") || strings.HasPrefix(v, "DURAFS_RETAIN=")
	})
	return append(env, "AWS_EC2_METADATA_DISABLED=true", "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
}

// Getenv looks in Env.
func (d *Door) Getenv(name string) string {
	env := d.Env()
	if i := slices.IndexFunc(env, func(v string) bool { return strings.HasPrefix(v, name+"=") }); i >= 0 {
		return env[i][len(name)+1:]
	}
	return ""
}

// Inject sets the fault, or ends it with nil.
func (d *Door) Inject(fault Fault) { d.fault.Store(&fault) }

// Take returns the counts since it was last called.
func (d *Door) Take() (c Counts) {
	d.mu.Lock()
	defer d.mu.Unlock()
	c, d.counts = d.counts, Counts{}
	return c
}

func (d *Door) serve(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	switch d.counts.Sent += max(0, r.ContentLength); {
	case r.Method == http.MethodPut:
		d.counts.Puts++
	case r.Method != http.MethodGet:
		d.counts.Deletes++
	case r.URL.Query().Has("list-type"):
		d.counts.Lists++
	default:
		d.counts.Gets++
		if info, err := d.bucket.backend.HeadObject(Name, strings.TrimPrefix(r.URL.Path, "/"+Name+"/")); err == nil {
			d.counts.Fetched += info.Size
		}
	}
	d.mu.Unlock()
	if fault := d.fault.Load(); fault != nil && *fault != nil {
		(*fault)(w, r, d.bucket.handler)
		return
	}
	d.bucket.handler.ServeHTTP(w, r)
}
