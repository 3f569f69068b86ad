package e2e

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

// connect returns the public client, by default of the user's own daemon.
func (u *user) connect(options ...client.Option) *client.Client {
	u.t.Helper()
	c, err := client.Connect(u.t.Context(), append([]client.Option{client.WithProgram(u.program), client.WithHome(u.home)}, options...)...)
	must(u.t, err)
	u.t.Cleanup(c.Close)
	return c
}

// adminToken makes one that may do everything, and run code on the shell backend.
func (u *user) adminToken() string {
	return strings.TrimSpace(u.run("token", "create", "*", "--scope", "write,exec,history,admin", "--backend", "shell"))
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s gave %v, want %v", what, got, want)
	}
}

func contentOf(t *testing.T, files fs.FS, name string) string {
	t.Helper()
	data, err := fs.ReadFile(files, name)
	must(t, err)
	return string(data)
}

func TestGoClientStartsTheDaemonWheneverItIsGone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	c := u.connect()
	files := c.Workspace("ws").FS(t.Context())
	must(t, files.WriteFile("f", []byte("kept"), 0o644))

	u.crash()
	equal(t, "the file after a kill", contentOf(t, files, "f"), "kept")

	socket := string(u.status().Socket)
	c.Close()
	eventually(t, "the idle daemon exits", func() bool { return !exists(socket) })
	must(t, files.WriteFile("g", []byte("new"), 0o644))
	equal(t, "a write after that", u.run("fs", "cat", "ws", "g"), "new")
}

func TestGoClientSaysWhyItHasNoDaemon(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	writeFile(t, u.path("file"), "")
	for want, options := range map[string][]client.Option{
		"DURAFS_BIN":      {client.WithHome(u.home), client.WithProgram(u.path("nothing"))},
		"not a directory": {client.WithHome(u.path("file", "home")), client.WithProgram(u.program)},
		"must be a URL":   {client.WithServer("host:7070", "token")},
		"dial unix":       {client.WithSocket(u.path("socket"))},
	} {
		if _, err := client.Connect(t.Context(), options...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestGoClientTakesItsServerFromTheEnvironment(t *testing.T) {
	u := newUser(t)
	token, url := u.adminToken(), u.listen()
	t.Setenv("DURAFS_SERVER", url)
	t.Setenv("DURAFS_TOKEN", token)
	c, err := client.Connect(t.Context())
	must(t, err)
	defer c.Close()
	must(t, c.Workspace("ws").FS(t.Context()).WriteFile("f", []byte("text"), 0o644))

	_, err = client.Connect(t.Context(), client.WithServer(url, ""))
	wantError(t, "a server that is named without a token", err, fs.ErrPermission)

	made, err := c.CreateToken(t.Context(), client.TokenRequest{Workspaces: []string{"ws"}, Scopes: []client.Scope{client.ScopeRead}})
	must(t, err)
	reader := u.connect(client.WithServer(url, made.Secret)).Workspace("ws").FS(t.Context())
	equal(t, "what a reader reads", contentOf(t, reader, "f"), "text")
	wantError(t, "a reader's write", reader.WriteFile("f", nil, 0o644), fs.ErrPermission)
	must(t, c.RevokeToken(t.Context(), made.ID))
	_, err = reader.ReadFile("f")
	wantError(t, "a read with a revoked token", err, fs.ErrPermission)
}

func TestGoClientFollowsAFleetsFailover(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	leaving, staying := newMember(t, b).holdForGood(), newMember(t, b).holdForGood()
	files := leaving.connect(client.WithServer(leaving.url()+","+staying.url(), fleetToken)).Workspace("ws").FS(t.Context())
	must(t, files.WriteFile("f", []byte("before"), 0o644))
	file, err := files.Open("f")
	must(t, err)
	defer file.Close()

	equal(t, "the exit status", leaving.end(syscall.SIGTERM), 0)
	data, err := io.ReadAll(file)
	must(t, err)
	equal(t, "a file that was opened at the first daemon", string(data), "before")
	must(t, files.WriteFile("f", []byte("after"), 0o644))
	equal(t, "the file at the second", staying.run("fs", "cat", "ws", "f"), "after")
}

func TestGoClientSelectsTreesAndPages(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	ctx, c := t.Context(), u.connect()
	main := c.Workspace("ws")
	_, err := main.Create(ctx, client.Creation{})
	must(t, err)
	_, err = main.Create(ctx, client.Creation{})
	wantError(t, "a second creation", err, fs.ErrExist)
	for _, name := range []string{"c", "a", "b"} {
		u.put("ws", name, name)
	}
	first, next, err := main.ListPage(ctx, "/", client.Page{Limit: 2})
	must(t, err)
	rest, last, err := main.ListPage(ctx, "/", client.Page{Limit: 2, Cursor: next})
	if err != nil || len(first) != 2 || len(rest) != 1 || rest[0].Name != "c" || last != "" {
		t.Errorf("the pages are %v and %v, then %q: %v", first, rest, last, err)
	}

	try, err := main.Fork(ctx, "try")
	must(t, err)
	equal(t, "the branch", try.String(), "ws:try")
	saved, err := try.Snapshot(ctx, "saved")
	must(t, err)
	must(t, try.FS(ctx).Remove("a"))
	equal(t, "the snapshot's file", contentOf(t, saved.FS(ctx), "a")+contentOf(t, try.At("saved").FS(ctx), "a"), "aa")
	wantError(t, "a write to a snapshot", saved.FS(ctx).Remove("a"), fs.ErrPermission)

	for _, bad := range []client.Workspace{c.Workspace(""), c.Workspace("../ws"), main.Branch("try@saved"), main.Branch(""), try.At("")} {
		wantError(t, "deleting "+bad.String(), bad.Delete(ctx), fs.ErrInvalid)
		wantError(t, "merging "+bad.String(), expect.ErrorOf(main.Merge(ctx, bad, "")), fs.ErrInvalid)
	}
}

func TestGoClientsTreeAtACheckpointDoesAllThatOthersDo(t *testing.T) {
	t.Parallel()
	ctx, main := t.Context(), newUser(t).connect().Workspace("ws").AtCheckpoint("mine")
	must(t, errors.Join(main.FS(ctx).WriteFile("f", []byte("one"), 0o644), main.FS(ctx).Rename("f", "g")))
	must(t, expect.ErrorOf(main.Undo(ctx, nil)))
	equal(t, "the file after an undo", contentOf(t, main.FS(ctx), "f"), "one")

	try, err := main.Fork(ctx, "try")
	must(t, err)
	try = try.AtCheckpoint("mine")
	must(t, expect.ErrorOf(try.Exec(ctx, client.RunRequest{Backend: "shell", Source: "echo two > f"}, nil, client.Output{})))
	must(t, expect.ErrorOf(try.Review(ctx, client.Selection{}, client.ReviewOptions{})))
	must(t, expect.ErrorOf(try.Apply(ctx, client.ApplyOptions{})))
	equal(t, "the file after an apply", contentOf(t, main.FS(ctx), "f"), "two\n")
}

func TestGoClientMakesEachOfManyChangesOnceThroughAKill(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	ws := u.connect().Workspace("ws")
	u.put("ws", "log", "")
	pid := u.status().PID
	var outcomes [16][8]error
	var writers sync.WaitGroup
	for writer := range outcomes {
		writers.Go(func() {
			for n := range outcomes[writer] {
				if writer == 0 && n == 2 {
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
				_, outcomes[writer][n] = ws.Append(t.Context(), "log", strings.NewReader(fmt.Sprintf("<%d %d>", writer, n)))
			}
		})
	}
	writers.Wait()
	log := u.run("fs", "cat", "ws", "log")
	for writer := range outcomes {
		for n, err := range outcomes[writer] {
			if count := strings.Count(log, fmt.Sprintf("<%d %d>", writer, n)); count > 1 || err == nil && count == 0 {
				t.Errorf("an append that gave %v was made %d times", err, count)
			} else if err != nil {
				wantError(t, "an append", err, client.ErrUnreachable)
			}
		}
	}
}

func TestGoClientsFirstExampleRunsInAnotherModule(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	checkout, err := filepath.Abs("..")
	must(t, err)
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```.*?```text\n(.*?)```").FindStringSubmatch(readFile(t, "../docs/reference/go-client.md"))
	writeFile(t, u.path("main.go"), blocks[1])
	// With the checkout's own requirements, the build needs no network.
	requirements := strings.Replace(readFile(t, "../go.mod"), "module github.com/durafs/durafs", "module example.com/agent", 1)
	writeFile(t, u.path("go.mod"), fmt.Sprintf("%s\nrequire github.com/durafs/durafs v0.0.0\nreplace github.com/durafs/durafs => %q\n", requirements, checkout))
	writeFile(t, u.path("go.sum"), readFile(t, "../go.sum"))
	u.dependOn("../client")
	u.suite(u.dir, "go", "build", "-buildvcs=false", "-o", "agent")
	equal(t, "its output", u.succeeded(outcome(u.command(u.path("agent"))), "the example"), blocks[2])
}
