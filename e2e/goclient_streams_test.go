package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/expect"
)

// answerCutter stands before a daemon, and breaks off some of its answers.
type answerCutter struct {
	// allow returns how many bytes of an answer's body pass, or a negative number for all. With 0, not even its headers do.
	allow func(*http.Request) int
	cuts  atomic.Int32
}

// connectThrough serves the user's home on the network, and returns a client whose requests pass c.
func (u *user) connectThrough(c *answerCutter) *client.Client {
	token := u.adminToken()
	daemon, err := url.Parse(u.listen())
	must(u.t, err)
	proxy := httputil.NewSingleHostReverseProxy(daemon)
	proxy.FlushInterval = -1
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if allowed := c.allow(r); allowed >= 0 {
			w = &cutWriter{w, c, allowed}
		}
		proxy.ServeHTTP(w, r)
	}))
	u.t.Cleanup(server.Close)
	return u.connect(client.WithServer(server.URL, token))
}

// cutWriter hides the Flush of what it holds, so that headers go only with the first bytes.
type cutWriter struct {
	http.ResponseWriter
	answerCutter *answerCutter
	left         int
}

func (w *cutWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p[:min(len(p), w.left)])
	if w.left -= n; n > 0 {
		_ = http.NewResponseController(w.ResponseWriter).Flush()
	}
	if n < len(p) {
		w.answerCutter.cuts.Add(1)
		panic(http.ErrAbortHandler)
	}
	return n, err
}

// cutting cuts each answer of the routes whose paths have some text.
func cutting(after int, routes ...string) *answerCutter {
	return &answerCutter{allow: func(r *http.Request) int {
		if slices.ContainsFunc(routes, func(route string) bool { return strings.Contains(r.URL.Path, route) }) {
			return after
		}
		return -1
	}}
}

// writerFunc is an io.Writer that takes everything.
type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func TestGoClientResumesADownloadOfOneVersion(t *testing.T) {
	t.Parallel()
	u, cuts, large := newUser(t), cutting(100_000, "/file"), string(expect.Noise(3, 1<<20))
	ws := u.connectThrough(cuts).Workspace("ws")
	u.put("ws", "f", large)
	equal(t, "ReadFile is right", contentOf(t, ws.FS(t.Context()), "f") == large, true)
	equal(t, "it was cut", cuts.cuts.Load() >= 10, true)

	var part strings.Builder
	must(t, ws.Cat(t.Context(), "f", 7, 250_000, &part))
	equal(t, "a part is right", part.String() == large[7:250_007], true)

	file, err := ws.FS(t.Context()).Open("f")
	must(t, err)
	defer file.Close()
	streamed, err := io.ReadAll(file)
	equal(t, "an open file is right", err == nil && string(streamed) == large, true)

	replace := sync.OnceFunc(func() { u.put("ws", "f", strings.Repeat("x", len(large))) })
	err = ws.Cat(t.Context(), "f", 0, -1, writerFunc(func([]byte) { replace() }))
	equal(t, "the code after a change", client.CodeOf(err), client.CodePrecondition)
}

func TestGoClientResumesARunsOutput(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// The first answer is lost whole, and the next two in the middle of the output. By then the run has ended.
	var answers atomic.Int32
	var direct client.Workspace
	cuts := &answerCutter{allow: func(r *http.Request) int {
		if !strings.Contains(r.URL.Path, "/exec") && !strings.Contains(r.URL.Path, "/runs/") || answers.Add(1) > 3 {
			return -1
		}
		if answers.Load() > 1 {
			_, _ = direct.Follow(r.Context(), 1, client.Output{})
		}
		return int(answers.Load()-1) * 100_000
	}}
	ws := u.connectThrough(cuts).Workspace("ws")
	direct = u.connect().Workspace("ws")
	var got, want strings.Builder
	run, err := ws.Exec(t.Context(), client.RunRequest{Backend: "shell", Source: "echo once >> count; seq 90000"}, nil, client.Output{Stdout: &got})
	must(t, err)
	for n := range 90000 {
		fmt.Fprintln(&want, n+1)
	}
	equal(t, "the output is right", got.String() == want.String(), true)
	equal(t, "the cuts", cuts.cuts.Load(), 3)
	equal(t, "the exit status", *run.Exit, 0)
	equal(t, "how often it ran", u.run("fs", "cat", "ws", "count"), "once\n")
}

func TestGoClientDoesNotRepeatAChangeWhoseAnswerIsLost(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	_, err := u.connectThrough(cutting(0, "/append")).Workspace("ws").Append(t.Context(), "log", strings.NewReader("line\n"))
	wantError(t, "the append", err, client.ErrUnreachable)
	equal(t, "the file", u.run("fs", "cat", "ws", "log"), "line\n")
}

func TestGoClientsContextEndsARun(t *testing.T) {
	t.Parallel()
	ws := newUser(t).connect().Workspace("ws")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	out := client.Output{Stdout: writerFunc(func([]byte) { cancel() })}
	run, err := ws.Exec(ctx, client.RunRequest{Backend: "shell", Source: "echo ready; sleep 1000"}, nil, out)
	wantError(t, "the run", err, context.Canceled)
	equal(t, "its state", run.State, client.StateCancelled)
}

func TestGoClientLearnsTheEndOfARunWhoseDaemonWasKilled(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	crash := sync.OnceFunc(u.crash)
	out := client.Output{Stdout: writerFunc(func([]byte) { crash() })}
	run, err := u.connect().Workspace("ws").Exec(t.Context(), client.RunRequest{Backend: "shell", Source: "echo ready; sleep 1000"}, nil, out)
	must(t, err)
	equal(t, "its state", run.State, client.StateFailed)
}

func TestGoClientResumesEvents(t *testing.T) {
	t.Parallel()
	u, cuts := newUser(t), cutting(1000, "/events")
	c, errDone := u.connectThrough(cuts), errors.New("done")
	var got, want []string
	err := c.Events(t.Context(), &client.Watch{Follow: true}, func(e client.Event) error {
		for e.Type == client.EventReady && len(want) < 8 {
			want = append(want, fmt.Sprint("ws", len(want)))
			u.run("create", want[len(want)-1])
		}
		if e.Type == client.EventWorkspaceCreated {
			got = append(got, e.Workspace)
		}
		if len(got) == len(want) {
			return errDone
		}
		return nil
	})
	wantError(t, "the stream", err, errDone)
	equal(t, "the new workspaces", fmt.Sprint(got), fmt.Sprint(want))
	equal(t, "it was cut", cuts.cuts.Load() > 0, true)
}

func TestGoClientIsToldOfTheEventsThatACrashLost(t *testing.T) {
	t.Parallel()
	u, errDone := newUser(t), errors.New("done")
	next := u.connect() // its connection will keep the next daemon from exiting
	watch := client.Watch{Follow: true, Lost: func() {
		_, err := next.Status(t.Context())
		must(t, err)
	}}
	err := u.connect().Events(t.Context(), &watch, func(e client.Event) error {
		if e.Type == client.EventReset {
			return errDone
		}
		u.crash()
		return nil
	})
	wantError(t, "the stream", err, errDone)
}
