package server

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"mime"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/getkin/kin-openapi/openapi3"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/sync"
	"github.com/durafs/durafs/vfscore"
)

// oneWorkspace serves the same workspace under any name. A call that would reach
// the host panics.
type oneWorkspace struct {
	Service
	ws      *vfscore.Workspace
	replica *replica.Workspace
	runner  *runner.Runner
}

func (oneWorkspace) Hello() (api.Hello, error) { return api.Hello{}, nil }
func (s oneWorkspace) Status() api.Status {
	open, _ := s.List(context.Background())
	return api.Status{Home: "/host", Socket: "/host/socket", Open: open, Mounts: []api.Mount{{Dir: "/host/work"}}}
}

func (oneWorkspace) List(context.Context) ([]api.Summary, error) {
	return []api.Summary{{Name: "demo", Path: "/host/demo.db"}, {Name: "private"}, {Name: "/host/other.db"}}, nil
}
func (oneWorkspace) Locate(api.Ref) (api.Summary, error) {
	return api.Summary{Path: "/host/demo.db"}, nil
}
func (oneWorkspace) Describe(context.Context, api.Ref) (api.WorkspaceStatus, error) {
	return api.WorkspaceStatus{Summary: api.Summary{Path: "/host/demo.db"}, Rows: map[string]int64{}}, nil
}
func (oneWorkspace) IsProject(string) bool                 { return false }
func (oneWorkspace) Delete(context.Context, api.Ref) error { return nil }
func (s oneWorkspace) Open(_ context.Context, ref api.Ref, _ bool) (Hold, error) {
	tree, err := s.ws.Tree(ref.Tree)
	if err != nil {
		return Hold{}, err
	}
	return Hold{Workspace: s.ws, Ref: ref, Tree: tree, View: billyfs.New(tree, billyfs.Options{}), Release: func() {}, Abandon: func() {}, Replica: s.replica}, nil
}

func (s oneWorkspace) Visit(ctx context.Context, ref api.Ref, use func(context.Context, Visit) error) error {
	tree, err := s.ws.Tree(ref.Tree)
	if err != nil {
		return err
	}
	return use(ctx, Visit{Workspace: s.ws, Tree: tree, Authority: echo{}})
}

func (oneWorkspace) Config() (runner.Config, error) {
	config, err := runner.LoadConfig("/host/config.toml")
	far := config.Backends["native"]
	far.ID, far.Remote, far.Paths = "far", true, []string{"/host"}
	config.Backends["far"] = far
	return config, err
}
func (s oneWorkspace) Confinement(spec runner.Spec) (runner.Confinement, error) {
	return s.runner.Check(spec)
}
func (s oneWorkspace) Runs(context.Context, api.Ref) ([]runner.Record, error) {
	return s.runner.List(s.ws)
}
func (s oneWorkspace) FindRun(_ context.Context, _ api.Ref, id int64) (*runner.Run, error) {
	return s.runner.Find(s.ws, id)
}
func (s oneWorkspace) Exec(_ context.Context, ref api.Ref, _ bool, config runner.Config, r runner.Request) (*runner.Run, error) {
	tree, err := s.ws.Tree(ref.Tree)
	if err != nil {
		return nil, err
	}
	return s.runner.Start(config, runner.Target{Workspace: s.ws, Ref: ref.Tree, Tree: tree, Release: func() {}}, r)
}

func (oneWorkspace) Offer(api.Ref, string, func(runner.Spec) error) (func(*websocket.Conn), error) {
	return func(*websocket.Conn) {}, nil
}

// echo answers a sync message, and a job, with itself.
type echo struct{}

func (echo) Check(runner.Spec) (runner.Confinement, error) {
	return runner.Confinement{Name: "echo"}, nil
}
func (echo) Run(_ context.Context, _ runner.Spec, _ runner.Target, job runner.Job) (runner.Outcome, error) {
	_, err := job.Stdout.Write([]byte(job.Source))
	return runner.Outcome{Result: job.Input}, err
}

func (echo) Call(_ context.Context, _ sync.Op, request []byte) ([]byte, error) { return request, nil }

// statRoot is an agent with one tool.
func statRoot(w http.ResponseWriter, r *http.Request, client *client.Client, ref api.Ref) error {
	info, err := client.Workspace(ref.String()).Stat(r.Context(), "/", false)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	return json.NewEncoder(w).Encode(info)
}

type caller func(token, method, target, body string, headers ...string) *httptest.ResponseRecorder

func newRemote(t *testing.T) (caller, *vfscore.Workspace) {
	t.Helper()
	ws, err := vfscore.Open(filepath.Join(t.TempDir(), "ws.db"), vfscore.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ws.Close() })
	return remoteOf(ws, nil), ws
}

func remoteOf(ws *vfscore.Workspace, replicated *replica.Workspace) caller {
	handler := NewRemoteHandler(oneWorkspace{ws: ws, replica: replicated, runner: &runner.Runner{Backends: map[string]runner.Backend{"js": echo{}, "remote": echo{}}}}, statRoot, func(secret string) (tokens.Token, error) {
		if secret != "writer" && secret != "reader" {
			return spelledToken(secret)
		}
		return tokens.Token{Workspaces: []string{"demo"}, ReadOnly: secret == "reader", Backends: []string{"js", "far"}, Offers: []string{"far"}}, nil
	})
	return callerOf(handler)
}

func callerOf(handler http.Handler) caller {
	return func(token, method, target, body string, headers ...string) *httptest.ResponseRecorder {
		r := httptest.NewRequest(method, target, strings.NewReader(body))
		r.Header.Set("Authorization", "Bearer "+token)
		for i := 0; i < len(headers); i += 2 {
			r.Header.Set(headers[i], headers[i+1])
		}
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		return w
	}
}

// walkThrough has a working request for each operation, in an order that works.
func walkThrough() [][3]string {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	_, _ = w.WriteHeader(&tar.Header{Name: "../refused"}), w.Close()
	const ws = "/v1/workspaces/{ws}"
	return append(attachmentSteps(), [][3]string{
		{"GET /health"}, {"GET /metrics"}, {"GET /v1/openapi.yaml"}, {"GET /v1/hello"}, {"GET /v1/status"}, {"GET /v1/workspaces"},
		{"POST " + ws + "/snapshot", "name=s"}, {"POST " + ws + "/fork", "name=b"},
		{"PUT " + ws + "/file", "path=f%FF&mode=600&umask=022", "some text"}, {"GET " + ws + "/file", "path=f%FF&offset=1&length=2"},
		{"POST " + ws + "/edit", "path=f%FF", `{"old_text": "some", "new_text": "more"}`},
		{"POST " + ws + "/append", "path=log&umask=022&parents=false", "line"}, {"POST " + ws + "/copy", "path=log&to=copy&from=demo&no_replace=true"},
		{"POST " + ws + "/chmod", "path=log&mode=600"}, {"POST " + ws + "/times", "path=log&mtime=2026-01-05T10:00:00Z"},
		{"POST " + ws + "/symlink", "path=soft&target=log"}, {"POST " + ws + "/link", "path=log&to=hard"},
		{"POST " + ws + "/shares", "path=log&expires_in=1h"}, {"GET " + ws + "/shares"}, {followLink, "list=true"}, {"DELETE " + ws + "/shares/{id}"},
		{"POST " + ws + "/mkdir", "path=d&parents=true&replicated=true"}, {"POST " + ws + "/mv", "path=d&to=e&no_replace=true"},
		{"GET " + ws + "/ls", "unsorted=true"}, {"GET " + ws + "/stat", "path=e&follow=true"}, {"GET " + ws + "/find", "type=file&max_depth=2&name=*&glob=**"},
		{"GET " + ws + "/grep", "pattern=text&fixed=true&ignore_case=true&max_count=1&glob=**"},
		{"GET " + ws + "/diff", "to=demo@s"}, {"GET " + ws + "/patch", "to=demo@s"}, {"GET " + ws + "/log"}, {"GET " + ws + "/trees"},
		{"POST " + ws + "/import", "path=in", archive.String()}, {"GET " + ws + "/export"},
		{"DELETE " + ws + "/file", "path=e&recursive=true"},
		{"GET " + ws + "/changes", "since=0&epoch=0&follow=false"}, {"POST " + ws + "/sync/open", "create=true"},
		{"POST " + ws + "/sync/pull", "", "m"}, {"POST " + ws + "/sync/fetch", "", "m"}, {"POST " + ws + "/sync/wait", "", "m"}, {"POST " + ws + "/sync/push", "", "m"},
		{"GET /v1/events", "workspace=demo&last_event_id=old&follow=false"},
		{"GET /v1/backends"}, {"POST " + ws + "/exec", "detach=false", `{"backend": "js", "source": "s", "input": [1]}`},
		{"GET " + ws + "/runs/{id}/terminal", "offset=0"},
		{"GET " + ws + "/runs"}, {"GET " + ws + "/runs/{id}", "offset=0"}, {"POST " + ws + "/runs/{id}/stdin"}, {"POST " + ws + "/runs/{id}/kill"},
		{"GET " + ws + "/offers/{backend}"}, {"POST " + ws + "/mcp"},
		{"GET " + ws + "/review", "into=demo:b&path=/&all=true&patches=true&limit=2"}, {"GET " + ws + "/review/patch", "into=demo:b&brief=true"},
		{"GET " + ws + "/review/summary", "against=demo@s"}, {"GET " + ws + "/review/conflicts", "into=demo:b"},
		{"GET " + ws + "/review/file", "into=demo:b&path=log&side=new"},
		{"POST " + ws + "/apply", "into=demo:b&dry_run=false&markers=true"}, {"GET " + ws + "/origin"},
		{"POST " + ws + "/merge", "from=demo:b&prefer=from"}, {"POST " + ws + "/restore", "snapshot=s"},
		{"POST " + ws + "/undo"}, {"POST " + ws + "/redo"}, {"GET " + ws + "/checkpoints"}, {"POST " + ws + "/restore/paths", "snapshot=s&path=/"},
		{"GET " + ws + "/branches"}, {"GET " + ws + "/deleted"}, {"POST " + ws + "/undelete", "as=back"},
		{"POST /v1/tokens", "", `{"workspaces": ["demo"], "branch": "b", "folder": "d", "expires_in": "1h", "limits": {"runs": 1}}`},
		{"GET /v1/whoami"}, {"GET /v1/tokens", "limit=9"}, {"DELETE /v1/tokens/{token}"},
		{"POST " + ws + "/create", "from=demo&label=a=b&label=c=&quota=4194304&ttl=7d&umask=022"}, {"PUT " + ws + "/ttl", "ttl=90m"},
		{"PATCH " + ws + "/labels", "", `{"a": "b", "c": null}`}, {"GET /v1/trash"}, {"POST /v1/trash/{ws}/undelete", "id=new&as=demo"}, {"DELETE /v1/trash/{ws}", "id=new"},
		{"POST " + ws + "/replica/check"}, {"POST " + ws + "/replica/mend"},
		{"GET " + ws + "/points", "limit=9"}, {"POST " + ws + "/recover", "at=2026-01-31T09:30:00Z&as=demo"},
		{"POST " + ws + "/check"}, {"POST " + ws + "/gc"}, {"POST " + ws + "/flush"}, {"GET " + ws + "/quota"}, {"GET " + ws + "/locate"}, {"GET " + ws}, {"DELETE " + ws},
	}...)
}

func TestOpenAPIDescribesExactlyTheRemoteRoutes(t *testing.T) {
	spec, err := openapi3.NewLoader().LoadFromData([]byte(api.OpenAPI()))
	if err == nil {
		err = spec.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	// Clients must allow new fields, but this test must notice them.
	for _, schema := range spec.Components.Schemas {
		schema.Value.AdditionalProperties.Has = new(schema.Value.Properties == nil)
	}
	described, served := map[string]*openapi3.Operation{}, []string{"GET /metrics", "POST " + agentPattern, followLink}
	for path, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			described[method+" "+path] = operation
		}
	}
	for _, r := range routes() {
		if r.needs != tokens.Host {
			served = append(served, r.pattern)
		}
		if operation := described[r.pattern]; operation != nil {
			var names []string
			for _, p := range operation.Parameters {
				if p.Value.In == openapi3.ParameterInQuery && p.Value.Name != "replicated" {
					names = append(names, p.Value.Name)
				}
			}
			// restore takes path only to refuse it with advice.
			if strings.HasSuffix(r.pattern, "/restore") {
				names = append(names, "path")
			}
			if has := strings.Fields(r.parameters); !slices.Equal(slices.Sorted(slices.Values(has)), slices.Sorted(slices.Values(names))) {
				t.Errorf("%s takes %q, and the file has %q", r.pattern, has, names)
			}
		}
	}
	if slices.Sort(served); !slices.Equal(served, slices.Sorted(maps.Keys(described))) || len(served) != len(walkThrough()) {
		t.Fatalf("the routes are %q, and the file has %q", served, slices.Sorted(maps.Keys(described)))
	}

	replicated := newReplicated(t)
	call := remoteOf(replicated.Workspace, replicated)
	addReleasedToken(t, replicated.Workspace)
	link := addShare(t, replicated.Workspace)
	if err := errors.Join(replicated.Fork(vfscore.Ref{}, "gone"), replicated.Discard(vfscore.Ref{Branch: "gone"})); err != nil {
		t.Fatal(err)
	}
	for _, step := range walkThrough() {
		_, inWorkspace, _ := strings.Cut(step[0], "/workspaces/{ws}/")
		tree := map[string]string{"origin": ":b", "undelete": ":gone"}[inWorkspace]
		method, path, _ := strings.Cut(filled(strings.Replace(step[0], "{link}/{path}", link+"/", 1), "demo"+tree), " ")
		w, operation := call(secretFor(step[0]), method, path+"?"+step[1], step[2]), described[step[0]]
		for name := range httptest.NewRequest(method, "/?"+step[1], nil).URL.Query() {
			if operation.Parameters.GetByInAndName("query", name) == nil {
				t.Errorf("%s: the file lacks the parameter %s", step[0], name)
			}
		}
		response := operation.Responses.Value(strconv.Itoa(w.Code))
		if response == nil || strings.Contains(w.Body.String(), "/host") || strings.Contains(w.Body.String(), "private") {
			t.Errorf("%s: %d %s", step[0], w.Code, w.Body)
		} else if w.Code != http.StatusNoContent {
			checkBody(t, step[0], response.Value, w)
		}
	}
	checkBody(t, "an error", spec.Components.Responses["Error"].Value, call("nobody", "GET", "/v1/hello", ""))
}

func filled(pattern, workspace string) string {
	return strings.NewReplacer("{ws}", workspace, "{id}", "1", "{token}", releasedID, "{backend}", "far").Replace(pattern)
}

func checkBody(t *testing.T, what string, response *openapi3.Response, w *httptest.ResponseRecorder) {
	t.Helper()
	mediaType, _, _ := mime.ParseMediaType(w.Header().Get("Content-Type"))
	content := response.Content[mediaType]
	if content == nil || w.Body.Len() == 0 {
		t.Fatalf("%s answers %d bytes of %s", what, w.Body.Len(), mediaType)
	}
	schema := content.Schema
	if mediaType == api.MediaEvents && schema.Value.Items != nil {
		w.Body, mediaType = eventData(w.Body.String()), api.MediaLines
	}
	if mediaType == api.MediaLines {
		if schema = schema.Value.Items; schema == nil {
			t.Fatalf("%s is a stream: describe it as {type: array, items: ITEM}", what)
		}
	}
	for values := json.NewDecoder(w.Body); strings.HasSuffix(mediaType, "json") && values.More(); {
		var value any
		if err := values.Decode(&value); err != nil {
			t.Fatal(err)
		}
		if err := schema.Value.VisitJSON(value); err != nil {
			t.Errorf("%s: %v", what, err)
		}
	}
}

func TestEachRouteKeepsToItsToken(t *testing.T) {
	call, ws := newRemote(t)
	requests := map[string][3]string{}
	for _, step := range walkThrough() {
		requests[step[0]] = step
	}
	call("writer", "POST", "/v1/workspaces/demo/exec", requests["POST /v1/workspaces/{ws}/exec"][2]) // a run to aim at
	before, _ := ws.Stats()
	for _, r := range routes() {
		method, path, _ := strings.Cut(r.pattern, " ")
		want := func(status int, token, workspace string) {
			t.Helper()
			target := filled(path, workspace) + "?" + requests[r.pattern][1]
			if w := call(token, method, target, requests[r.pattern][2]); w.Code != status {
				t.Errorf("%s %s as %q: %d %s", method, target, token, w.Code, w.Body)
			}
		}
		if r.pattern == "GET /health" {
			continue
		}
		want(http.StatusUnauthorized, "", "demo")
		want(http.StatusUnauthorized, "wrong", "demo")
		if _, remote := requests[r.pattern]; !remote {
			want(http.StatusForbidden, "writer", "demo")
		} else if strings.Contains(path, "/sync/") && !strings.HasSuffix(path, "/push") {
			want(http.StatusOK, "reader", "demo")
		} else if method != http.MethodGet && !strings.HasSuffix(path, "/check") || strings.HasSuffix(path, "}") && !strings.HasSuffix(path, "{ws}") {
			want(http.StatusForbidden, "reader", "demo")
		}
		if strings.Contains(path, "{ws}") {
			want(http.StatusForbidden, "writer", "private")
			want(http.StatusForbidden, "writer", "%2Fhost%2Fdemo.db")
		}
	}
	for _, other := range []string{"private", "/host/demo.db"} {
		if w := call("reader", "GET", "/v1/workspaces/demo/patch?to="+other, ""); w.Code != http.StatusForbidden {
			t.Errorf("a diff with %s: %d %s", other, w.Code, w.Body)
		}
	}
	if stats, err := ws.Stats(); err != nil || stats.Rev != before.Rev {
		t.Errorf("the refused calls left %+v: %v", stats, err)
	}
}

func TestRangesOfAFile(t *testing.T) {
	call, _ := newRemote(t)
	const file = "/v1/workspaces/demo/file?path=f"
	call("writer", "PUT", file, "0123456789")
	first := call("reader", "GET", file, "", "Range", "bytes=-3")
	if first.Code != http.StatusPartialContent || first.Body.String() != "789" {
		t.Errorf("the last three bytes: %d %s", first.Code, first.Body)
	}
	if w := call("reader", "GET", file, "", "Range", "bytes=10-"); w.Code != http.StatusRequestedRangeNotSatisfiable {
		t.Errorf("past the end: %d %s", w.Code, w.Body)
	}
	call("writer", "PUT", file, "new")
	if w := call("reader", "GET", file, "", "Range", "bytes=1-", "If-Range", first.Header().Get("ETag")); w.Body.String() != "new" {
		t.Errorf("resuming a file that has changed: %d %s", w.Code, w.Body)
	}
}
