package replica

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/replica/fakebucket"
	"github.com/durafs/durafs/vfscore"
)

func TestStoresThatWillNotDo(t *testing.T) {
	t.Parallel()
	ignoring := func(header string) fakebucket.Fault {
		return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			r.Header.Del(header)
			store.ServeHTTP(w, r)
		}
	}
	answering := func(status int, code string) fakebucket.Fault {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fakebucket.Refuse(w, status, code) }
	}
	bareAnd := func(fault fakebucket.Fault) fakebucket.Fault {
		return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			fakebucket.BareETags(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fault(w, r, store) }))
		}
	}
	for _, c := range []struct {
		fault fakebucket.Fault
		want  string
	}{
		{ignoring("If-Match"), "does not honour If-Match"},
		{ignoring("If-None-Match"), "does not honour If-None-Match"},
		{bareAnd(ignoring("If-Match")), "does not honour If-Match"},
		{bareAnd(ignoring("If-None-Match")), "does not honour If-None-Match"},
		{answering(http.StatusNotImplemented, "NotImplemented"), "does not honour"},
		{answering(http.StatusPreconditionFailed, "PreconditionFailed"), "does not honour"},
		{answering(http.StatusForbidden, "SignatureDoesNotMatch"), "check the AWS keys"},
		{answering(http.StatusNotFound, "NoSuchBucket"), "no such bucket"},
		{fakebucket.Down, "503 SlowDown"},
	} {
		b := fakebucket.New()
		door := b.Open()
		door.Inject(c.fault)
		_, err := Connect(t.Context(), Location{bucket: fakebucket.Name}, options(t, door, "a", MinLease))
		fails(t, err, nil, c.want)
		door.Close()
		keys, _ := b.Keys("")
		equal(t, "the objects left", len(keys), 0)
	}
}

func TestAnOldOwnerIsKeptOutWithEitherSpellingOfIfMatch(t *testing.T) {
	t.Parallel()
	onlyQuoted := func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if !strings.HasPrefix(r.Header.Get("If-Match"), `"`) {
			r.Header.Del("If-Match")
		}
		store.ServeHTTP(w, r)
	}
	for kind, dialect := range map[string]fakebucket.Fault{"bare": fakebucket.BareETags, "quoted": onlyQuoted} {
		t.Run(kind, func(t *testing.T) {
			b := fakebucket.New()
			first, second := newMachine(t, b, "a", longLease), newMachine(t, b, "b", longLease)
			for _, m := range []*machine{first, second} {
				m.Inject(dialect)
				must(t, m.probe(t.Context()))
			}
			old := first.open()
			old.write("sent", noise(1, 100))
			old.flush()
			heir := second.takeOver()
			second.Inject(dialect)
			heir.write("the heir's", noise(2, 100))
			heir.flush()
			old.writeLate("too late", noise(3, 100))
			fails(t, old.Flush(t.Context()), ErrLost, "b took it over")
			equal(t, "the bucket", second.stored(), heir.contents())
		})
	}
}

func TestLocations(t *testing.T) {
	for text, want := range map[string]string{
		"s3://bucket": "s3://bucket", "s3://bucket/": "s3://bucket", " s3://bucket/a/b/\r\n": "s3://bucket/a/b", "s3://bucket/a b+é%": "s3://bucket/a b+é%",
		"": "", "bucket": "", "https://bucket/a": "", "s3://": "", "s3:///a": "", "s3://host:9000/bucket": "", "s3://id:key@bucket": "",
		"s3://bucket/a//b": "", "s3://bucket/a /": "", "s3://bucket/../b": "", "s3://bucket/\xff": "", "s3://bucket/" + strings.Repeat("x", 600): "",
	} {
		if at, err := ParseLocation(text); (err != nil) != (want == "") || err == nil && at.String() != want {
			t.Errorf("%q: %v, %v", text, at, err)
		}
	}
}

func TestVariables(t *testing.T) {
	home := t.TempDir()
	must(t, os.Mkdir(filepath.Join(home, ".aws"), 0o700))
	must(t, os.WriteFile(filepath.Join(home, ".aws", "credentials"),
		[]byte("\ufeff[work]\r\n\r\naws_access_key_id = id\r\naws_secret_access_key = secret\r\n"), 0o600))
	for variables, want := range map[string]string{
		"AWS_PROFILE=work":     "",
		"":                     "there are no keys",
		"AWS_ACCESS_KEY_ID=id": "set both",
		"AWS_PROFILE=work AWS_ENDPOINT_URL=127.0.0.1:1":               "AWS_ENDPOINT_URL must be",
		"AWS_PROFILE=work AWS_ENDPOINT_URL=http://127.0.0.1:1/bucket": "with no path",
		"AWS_PROFILE=work AWS_CA_BUNDLE=" + os.DevNull:                "has no certificate",
	} {
		env := map[string]string{"HOME": home, "AWS_ENDPOINT_URL": "http://127.0.0.1:1/", "AWS_EC2_METADATA_DISABLED": "true"}
		for _, pair := range strings.Fields(variables) {
			name, value, _ := strings.Cut(pair, "=")
			env[name] = value
		}
		if _, err := dial(Location{bucket: "bucket"}, func(name string) string { return env[name] }, nil); want == "" {
			must(t, err)
		} else {
			fails(t, err, nil, want)
		}
	}
}

func TestListsAndDeletesSpanPages(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	m := newMachine(t, b, "a", longLease)
	const many = 2100
	for i := range many {
		b.Set(fmt.Sprint("p/heads/w", i), []byte("x"))
	}
	entries, err := m.List(t.Context())
	must(t, err)
	equal(t, "the entries", len(entries), many)
	m.Inject(fakebucket.Only(http.MethodPost, "", fakebucket.Down))
	fails(t, m.bucket.remove(t.Context(), headsFolder, []string{"w1"}), ErrUnavailable, "SlowDown")
	m.Inject(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { // S3 refuses each key, within a 200
		fmt.Fprint(w, "<DeleteResult><Error><Key>p/heads/w1</Key><Code>AccessDenied</Code><Message>no</Message></Error></DeleteResult>")
	})
	err = m.bucket.remove(t.Context(), headsFolder, []string{"w1"})
	fails(t, err, ErrUnavailable, "check the AWS keys")
	equal(t, "worth another try", passing(err), false)
	m.Inject(nil)
	m.Take()
	must(t, m.removeAll(t.Context(), headsFolder))
	keys, _ := b.Keys("")
	c := m.Take()
	equal(t, "the objects, lists and deletes", [3]int64{int64(len(keys)), c.Lists, c.Deletes}, [3]int64{0, 3, 3})
}

func TestDamageIsNamedAndNeverServed(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	first, second := newMachine(t, b, "a", longLease), newMachine(t, b, "b", longLease)
	o := first.open()
	for i := range 80 { // enough pages for an index, which compress well
		o.write(fmt.Sprint(i), bytes.Repeat(noise(i, 64), vfscore.ChunkSize/64))
	}
	want := o.contents()
	o.close()
	seen, err := second.readHead(t.Context(), name)
	must(t, err)
	table, err := second.loadTable(t.Context(), name, seen.head)
	must(t, err)
	folder := "p/" + seen.folder(name)
	index, pack := folder+seen.State.Index, folder+table.places.at(table.count()/2+1).pack.packName()

	for _, key := range []string{headKey, index, pack} {
		good := b.Get(key)
		bad := [][]byte{good[:len(good)/4], append(bytes.Clone(good[:len(good)/4]), bytes.Repeat([]byte{7}, len(good)-len(good)/4)...), {}}
		if flipped := bytes.Clone(good); key == pack {
			flipped[bytes.LastIndex(good, noise(40, 64)[:8])] ^= 1
			bad = append(bad, flipped)
		}
		if key != headKey {
			bad = append(bad, nil)
		}
		for _, data := range bad {
			b.Set(key, data)
			_, err := second.tryOpen(true)
			fails(t, err, vfscore.ErrDamaged, "s3://bucket/"+key)
			left, _ := os.ReadDir(filepath.Dir(second.path))
			equal(t, "the files left", len(left), 0)
		}
		b.Set(key, good)
	}

	// A current copy mends an index by itself, and anything else once the head is removed.
	for _, key := range []string{index, headKey} {
		b.Set(key, nil)
		first.open().close()
		equal(t, "the bucket, mended", second.stored(), want)
	}
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	m, newer := newMachine(t, b, "a", longLease), head{Format: format + 1}.encode()
	b.Set(headKey, newer)
	_, err := m.tryOpen(true)
	fails(t, err, vfscore.ErrNewerFormat, "upgrade durafs")
	equal(t, "the head", string(b.Get(headKey)), string(newer))
}

func TestLocalWorkspacesMeetTheBucket(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	first, second := newMachine(t, b, "a", longLease), newMachine(t, b, "b", longLease)
	_, err := first.tryOpen(false)
	fails(t, err, fs.ErrNotExist, "")
	equal(t, "the PUTs for a missing workspace", first.Take().Puts, 0)
	for _, m := range []*machine{first, second} {
		ws, err := vfscore.Open(m.path, vfscore.Options{Create: true})
		must(t, err)
		must(t, ws.Snapshot(vfscore.Ref{}, "of-"+m.opts.Self.Name))
		must(t, ws.Close())
		must(t, RefuseCopy(m.path))
	}
	want, other := contentsAt(t, first.path), contentsAt(t, second.path)
	o, err := first.tryOpen(false)
	must(t, err)
	backup := filepath.Join(t.TempDir(), "backup.db")
	must(t, o.Backup(t.Context(), backup))
	o.close()
	equal(t, "the bucket", first.stored(), want)
	fails(t, RefuseCopy(first.path), vfscore.ErrLocked, "is replicated to s3://bucket/p")

	_, err = second.tryOpen(true)
	fails(t, err, fs.ErrExist, "another workspace named demo")
	fails(t, second.Delete(t.Context(), name, second.path), fs.ErrExist, "")
	equal(t, "the other workspace", contentsAt(t, second.path), other)

	// A backup that is put back, even over an open file, takes the bucket back with it.
	o = first.open()
	o.write("later", noise(1, 1<<20))
	o.flush()
	must(t, os.Rename(backup, first.path))
	o.close()
	must(t, os.RemoveAll(first.path+"-wal"))
	first.open().close()
	equal(t, "the bucket, put back", first.stored(), want)
}
