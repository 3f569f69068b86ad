package hostcopy

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

// oneWorkspace is a daemon that has one workspace, and says that it is mounted.
type oneWorkspace struct {
	server.Service
	ws    *vfscore.Workspace
	mount string
}

func (s oneWorkspace) Locate(api.Ref) (api.Summary, error) {
	return api.Summary{Path: rawtext.String(s.ws.Path()), Mounts: []rawtext.String{rawtext.String(s.mount)}}, nil
}

func (s oneWorkspace) Open(_ context.Context, ref api.Ref, _ bool) (server.Hold, error) {
	tree := s.ws.Main()
	return server.Hold{Workspace: s.ws, Ref: ref, Tree: tree, View: billyfs.New(tree, billyfs.Options{}), Release: func() {}, Abandon: func() {}}, nil
}

type tally struct{ bytes atomic.Int64 }

func (*tally) Start(func() int64) {}
func (t *tally) Add(bytes int64)  { t.bytes.Add(bytes) }

// newCopier returns a folder that has a file, the workspace's own file, and its mount with a file in it.
func newCopier(t *testing.T) (_ Copier, dir string) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(dir, fstest.MapFS{"kept": {Data: []byte("text")}, "mount/inside": {}}); err != nil {
		t.Fatal(err)
	}
	ws, err := vfscore.Open(filepath.Join(dir, "ws.db"), vfscore.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ws.Close() })
	daemon := httptest.NewServer(server.NewHandler(oneWorkspace{ws: ws, mount: filepath.Join(dir, "mount")}, nil))
	t.Cleanup(daemon.Close)
	c, err := admin.NewRemoteClient(daemon.URL, api.Access{})
	if err != nil {
		t.Fatal(err)
	}
	return Copier{Workspace: c.Workspace("ws"), Absolute: filepath.Abs, Progress: new(tally)}, dir
}

func TestAFolderComesBackWithoutTheWorkspaceItself(t *testing.T) {
	c, dir := newCopier(t)
	if in, err := c.Import(t.Context(), dir, "/"); err != nil || in.Files != 1 || in.Failed != 0 {
		t.Fatalf("the import gives %+v: %v", in, err)
	}
	out := filepath.Join(t.TempDir(), "new", "out")
	if result, err := c.Export(t.Context(), "/", out, false); err != nil || result.Files != 1 {
		t.Fatalf("the export gives %+v: %v", result, err)
	}
	if text, err := os.ReadFile(filepath.Join(out, "kept")); string(text) != "text" {
		t.Errorf("the file has %q: %v", text, err)
	}
	if got := c.Progress.(*tally).bytes.Load(); got != 2*int64(len("text")) {
		t.Errorf("the two copies count %d bytes", got)
	}
}

func TestWhatIsRefusedBeforeACopy(t *testing.T) {
	c, dir := newCopier(t)
	refused := func(what, want string, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", what, err)
		}
	}
	_, err := c.Import(t.Context(), filepath.Join(dir, "mount"), "/")
	refused("an import from its own mount", "own mount", err)
	for target, want := range map[string]string{"mount/new/out": "own mount", "kept": "not a folder", ".": "not empty"} {
		_, err := c.Export(t.Context(), "/", filepath.Join(dir, target), false)
		refused("an export to "+target, want, err)
	}
}
