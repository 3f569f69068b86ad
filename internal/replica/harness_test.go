package replica

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-billy/v5/util"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/replica/fakebucket"
	"github.com/durafs/durafs/vfscore"
)

const (
	name    = "demo"
	headKey = "p/heads/" + name
	// longLease never lapses by accident. Tests that need one to run out age it, or take shortLease.
	longLease = time.Minute
	// shortLease is renewed after a third of its length, so it outlasts a stall of three seconds.
	shortLease = 6 * time.Second
)

// machine is a daemon's store, with its own home and its own way to the bucket.
type machine struct {
	*Store
	*fakebucket.Door
	t    *testing.T
	path string
}

func options(t *testing.T, door *fakebucket.Door, owner string, lease time.Duration) Options {
	return Options{
		Self: Owner{Name: owner, Home: owner}, Lease: lease, Unsent: filepath.Join(t.TempDir(), "unsent"),
		Getenv: door.Getenv, Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
}

func newMachine(t *testing.T, b *fakebucket.Bucket, owner string, lease time.Duration) *machine {
	t.Helper()
	m := &machine{Door: b.Open(), t: t, path: filepath.Join(t.TempDir(), name+".db")}
	t.Cleanup(m.Close)
	var err error
	m.Store, err = Connect(t.Context(), Location{fakebucket.Name, "p/"}, options(t, m.Door, owner, lease))
	must(t, err)
	m.Take()
	return m
}

// open is a workspace that a test has open.
type open struct {
	*Workspace
	t     *testing.T
	files *billyfs.FS
}

func (m *machine) tryOpen(create bool) (*open, error) {
	w, err := m.Open(context.Background(), name, m.path, vfscore.Options{Create: create})
	if err != nil {
		return nil, err
	}
	o := &open{w, m.t, billyfs.New(w.Main(), billyfs.Options{})}
	m.t.Cleanup(o.die)
	return o, nil
}

func (m *machine) open() *open {
	m.t.Helper()
	o, err := m.tryOpen(true)
	must(m.t, err)
	return o
}

// takeOver opens the workspace as if its owner's lease had run out.
func (m *machine) takeOver() *open {
	m.t.Helper()
	m.Inject(fakebucket.AnHourLater)
	defer m.Inject(nil)
	return m.open()
}

// loseAnswer does what is asked, and says that it failed.
func loseAnswer(w http.ResponseWriter, r *http.Request, store http.Handler) {
	store.ServeHTTP(httptest.NewRecorder(), r)
	fakebucket.Refuse(w, http.StatusInternalServerError, "InternalError")
}

// die ends a workspace with its commits on disk, and tells the bucket nothing.
func (o *open) die() {
	o.halt()
	must(o.t, o.Workspace.Workspace.Close())
}

// crashInto puts what a crash at this moment would leave into a folder.
func (o *open) crashInto(dir string) {
	o.t.Helper()
	var err error
	between := func(uint32) { err = os.CopyFS(dir, os.DirFS(filepath.Dir(o.path))) }
	must(o.t, o.ReadPages(between, func(*vfscore.Pages) error { return err }))
}

func (o *open) close() {
	o.t.Helper()
	_, err := o.Close(context.Background(), false)
	must(o.t, err)
}

func (o *open) write(path string, data []byte) {
	o.t.Helper()
	must(o.t, util.WriteFile(o.files, path, data, 0o644))
}

// writeLate is for an owner that has been replaced. An upload of its own upkeep may have told it so already.
func (o *open) writeLate(path string, data []byte) {
	o.t.Helper()
	if err := util.WriteFile(o.files, path, data, 0o644); err != nil {
		fails(o.t, err, ErrLost, "took it over")
	}
}

func (o *open) flush() {
	o.t.Helper()
	must(o.t, o.Flush(o.t.Context()))
}

// contents checks a workspace, and describes every file of every tree.
func contents(t *testing.T, ws *vfscore.Workspace) string {
	t.Helper()
	report, err := ws.Check(t.Context())
	if err != nil || len(report.Problems) > 0 {
		t.Fatalf("check: %v, %v", report.Problems, err)
	}
	refs, err := ws.Refs()
	must(t, err)
	var out strings.Builder
	for _, ref := range refs {
		tree, err := ws.Tree(ref)
		must(t, err)
		files := billyfs.New(tree, billyfs.Options{}).IOFS()
		must(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
			var data []byte
			if err == nil && !entry.IsDir() {
				data, err = fs.ReadFile(files, path)
			}
			fmt.Fprintf(&out, "%s %s %.8x\n", ref, path, sha256.Sum256(data))
			return err
		}))
	}
	return out.String()
}

func (o *open) contents() string {
	o.t.Helper()
	return contents(o.t, o.Workspace.Workspace)
}

func contentsAt(t *testing.T, path string) string {
	t.Helper()
	ws, err := vfscore.Open(path, vfscore.Options{})
	must(t, err)
	defer ws.Close()
	return contents(t, ws)
}

// stored describes what a restore would give now.
func (m *machine) stored() string {
	m.t.Helper()
	return contentsAt(m.t, m.restored())
}

// restored returns the path of a new copy. It takes no lease.
func (m *machine) restored() string {
	m.t.Helper()
	ctx, path := m.t.Context(), filepath.Join(m.t.TempDir(), "stored.db")
	seen, err := m.readHead(ctx, name)
	must(m.t, err)
	table, err := m.loadTable(ctx, name, seen.head)
	must(m.t, err)
	must(m.t, m.restore(ctx, name, seen.head, table, "", path))
	return path
}

var (
	noise      = expect.Noise
	eventually = expect.Eventually
	must       = expect.OK
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	expect.Equal(t, what, got, want)
}

// fails wants an error of a kind, if that is not nil, with a text in it.
func fails(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %v with %q", err, kind, text)
	}
}
