package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/durafs/durafs/internal/runner"
)

const readingTools = "diff find grep ls read"

func TestMCPToolsSayWhatTheyDo(t *testing.T) {
	eachTransport(t, func(t *testing.T, a agent) {
		effects := map[string]string{}
		for _, tool := range a.tools() {
			effects[fmt.Sprint(tool.Annotations.ReadOnlyHint, *tool.Annotations.DestructiveHint)] += " " + tool.Name
			for name, property := range tool.InputSchema.(args)["properties"].(args) {
				if tool.Description == "" || property.(args)["description"] == nil {
					t.Errorf("%s or its %s has no description", tool.Name, name)
				}
			}
		}
		equal(t, "the tools, by read-only and destructive", fmt.Sprint(effects),
			"map[false false: snapshot false true: delete edit exec job restore undo write true false: "+readingTools+"]")
	})
}

func TestMCPExec(t *testing.T) {
	eachTransport(t, func(t *testing.T, a agent) {
		a.gets("exec", args{"source": "cat; echo hi > made; pwd"}, "/workspace\n[exit status 0]")
		a.gets("exec", args{"backend": "js", "source": `import fs from "node:fs"; export default () => fs.readFileSync("made", "utf8")`}, `"hi\n"`+"\n[exit status 0]")
		a.fails("exec", args{"source": "echo no > made; echo why >&2; exit 7", "atomic": true}, "why\n[Its changes are dropped.]\n[exit status 7]")
		equal(t, "the file", a.made("ws"), "hi\n")
		a.fails("exec", args{"source": "sleep 600", "timeout_seconds": 1}, "timed out")

		ctx, cancel := context.WithCancel(t.Context())
		go func() { _, _ = a.call(ctx, "exec", args{"source": "echo begun > made; sleep 600"}) }()
		eventually(t, "the run begins", func() bool { return a.made("ws") == "begun\n" })
		cancel()
		a.awaitCancelled()
	})
}

func TestMCPFollowsAndStopsBackgroundCommands(t *testing.T) {
	eachTransport(t, func(t *testing.T, a agent) {
		start := func(source string) string {
			return strings.Split(a.use("exec", args{"source": source, "background": true}), `"`)[1]
		}
		id := start("echo one; until [ -e go ]; do sleep 0.05; done; echo two; exit 4")
		eventually(t, "the first line is shown", func() bool {
			return a.use("job", args{"id": id, "wait_seconds": 1}) == "one\n[It is still running. For what follows, give offset=4.]"
		})
		a.use("write", args{"path": "go", "content": ""})
		a.gets("job", args{"id": id, "offset": 4, "wait_seconds": 50}, "two\n[exit status 4]")
		equal(t, "a stopped job's status", strings.HasSuffix(a.use("job", args{"id": start("sleep 600"), "stop": true, "wait_seconds": 50}), "[exit status 130]"), true)

		users := strings.TrimSpace(a.run("exec", "ws", "--backend", "shell", "--detach", "--", "echo secret"))
		a.fails("job", args{"id": users, "stop": true}, "no job")
	})
}

func TestMCPSearchesUTF16ThatHasNoZeroByte(t *testing.T) {
	u := newUser(t)
	u.put("ws", "f", "\xff\xfe\x60\x4f\x0a\x4e") // 你上, whose bytes hold a line feed and an N
	a := u.stdioAgent("ws")
	a.gets("grep", args{"pattern": "你"}, "f:1:你上\n")
	a.gets("grep", args{"pattern": "N"}, "[No line matches.]")
}

func (u *user) awaitCancelled() {
	u.t.Helper()
	eventually(u.t, "the run ends", func() bool { return u.status().Runs == 0 })
	runs := u.runs()
	equal(u.t, "its state", runs[len(runs)-1].State, runner.Cancelled)
}

// The SDK's client speaks a later version, which has no handshake and cancels by hanging up.
const (
	oldHello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	oldRun   = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"exec","arguments":{"source":"echo begun > made; sleep 600"}}}`
)

func TestMCPKillsItsRunsWhenItEnds(t *testing.T) {
	t.Parallel()
	for _, bySignal := range []bool{false, true} {
		u := newUser(t)
		cmd := u.command(u.program, "mcp", "ws")
		stdin, err := cmd.StdinPipe()
		must(t, err)
		must(t, cmd.Start())
		fmt.Fprint(stdin, oldHello+"\r\n\n"+`{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"+oldRun+"\n")
		eventually(t, "the run begins", func() bool { return u.made("ws") == "begun\n" })
		if bySignal {
			must(t, cmd.Process.Signal(syscall.SIGTERM))
		} else {
			must(t, stdin.Close())
		}
		must(t, cmd.Wait())
		u.awaitCancelled()
	}
}

func TestMCPRefusesWhatIsNoMessage(t *testing.T) {
	t.Parallel()
	r := newUser(t).try(strings.NewReader("ls\n"), "mcp", "ws")
	contains(t, "the error", r.stderr, "JSON-RPC")
	equal(t, "the status and output", fmt.Sprint(r.status, r.stdout), "1")
}

func TestMCPOverHTTPCancelsByAnotherRequest(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	client := http.Client{Transport: bearer(u.run("token", "create", "ws", "--backend", "shell"))}
	url := u.listen() + "/v1/workspaces/ws/mcp"
	post := func(session, message string) (status int, assigned string) {
		r, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(message))
		r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {session}}
		answer, err := client.Do(r)
		if err != nil {
			return 0, ""
		}
		defer answer.Body.Close()
		_, _ = io.Copy(io.Discard, answer.Body)
		return answer.StatusCode, answer.Header.Get("Mcp-Session-Id")
	}
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	_, mine := post("", oldHello)
	_, other := post("", oldHello)
	go post(mine, oldRun)
	eventually(t, "the run begins", func() bool { return u.made("ws") == "begun\n" })
	status, _ := post(other, cancel)
	equal(t, "the status", status, http.StatusAccepted)
	equal(t, "the runs, after another client's cancel", u.status().Runs, 1)
	post(mine, cancel)
	u.awaitCancelled()
}

func TestMCPAuthorityIsFixedAtTheStart(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.refused("ws", "mcp", "ws", "--read-only")
	u.refused(`no backend "nope"`, "mcp", "ws", "--backend", "nope")
	equal(t, "whether a refused command made the workspace", exists(filepath.Join(u.home, "ws.db")), false)
	u.put("ws", "f", "kept")
	u.run("snapshot", "ws", "s")
	contains(t, "the warning", u.try(nil, "mcp", "ws", "--read-only", "--backend", "shell").stderr, "shell is not read-only")
	for _, a := range []agent{u.stdioAgent("ws", "--read-only"), u.stdioAgent("ws", "--read-only", "--backend", "shell"), u.stdioAgent("ws@s")} {
		equal(t, "the tools", a.toolNames(), readingTools)
		a.gets("read", args{"path": "f"}, "1\tkept\n")
		if _, err := a.call(t.Context(), "write", args{"path": "f", "content": ""}); err == nil {
			t.Error("a tool that is not offered was called")
		}
	}
	u.stdioAgent("ws", "--backend", "js").fails("exec", args{"backend": "shell", "source": "rm f"}, "js")

	u.configure("[backends.look]\ntype = 'shell'\nread_only = true")
	a := u.stdioAgent("ws", "--read-only", "--backend", "look")
	a.gets("exec", args{"source": "cat f"}, "kept\n[exit status 0]")
	a.fails("exec", args{"source": "rm f"}, "ead-only")
	u.configure("[backends.look]\ntype = 'shell'")
	a.fails("exec", args{"source": "rm f"}, "nothing was run")

	u.configure("[backends.box]\ntype = 'js'")
	a = u.stdioAgent("ws", "--backend", "box")
	u.configure("[backends.box]\ntype = 'shell'")
	a.fails("exec", args{"source": "rm f"}, "nothing was run")
	equal(t, "the tools with no backend", u.stdioAgent("ws", "--backend", "").toolNames(), "delete diff edit find grep ls read restore snapshot undo write")
	equal(t, "the file", u.run("fs", "cat", "ws", "f"), "kept")
}

func TestMCPHasTheRightsOfItsToken(t *testing.T) {
	t.Parallel()
	u, elsewhere := newUser(t), newUser(t)
	writer, reader := u.run("token", "create", "ws"), u.run("token", "create", "ws", "--read-only", "--backend", "shell")
	url := u.listen()
	u.put("private", "f", "")
	for ws, token := range map[string]string{"ws": "wrong", "private": writer} {
		if _, err := u.connectAgent(overHTTP(url, ws, token)); err == nil {
			t.Errorf("token %q reached %s", token, ws)
		}
	}
	a := u.httpAgent(url, "ws", writer)
	equal(t, "the tools of a token with no backend", a.toolNames(), "delete diff edit find grep ls read restore snapshot undo write")
	equal(t, "a reader's tools", u.httpAgent(url, "ws", reader).toolNames(), readingTools)
	elsewhere.env = []string{"DURAFS_TOKEN=" + reader}
	equal(t, "its tools on stdio", elsewhere.stdioAgent("ws", "--server", url).toolNames(), readingTools)
	elsewhere.env = nil

	u.run("fork", "ws", "try")
	u.httpAgent(url, "ws:try", writer).use("write", args{"path": "made", "content": "forked"})
	equal(t, "the file on each branch", u.made("ws")+"/"+u.made("ws:try"), "/forked")
	for _, line := range strings.Split(strings.TrimSpace(u.run("token", "list")), "\n")[1:] {
		u.run("token", "revoke", strings.Fields(line)[0])
	}
	if _, err := a.call(t.Context(), "write", args{"path": "made", "content": "late"}); err == nil || u.made("ws") != "" {
		t.Errorf("a revoked token wrote: %v", err)
	}
}

func TestMCPOutlivesItsDaemon(t *testing.T) {
	t.Parallel()
	a := newUser(t).stdioAgent("ws")
	a.use("write", args{"path": "f", "content": "one"})
	a.crash()
	must(t, a.server.Process.Signal(syscall.SIGPIPE)) // as a request that was being sent would have raised
	a.use("edit", args{"path": "f", "old_text": "one", "new_text": "two"})
	a.run("stop")
	a.gets("read", args{"path": "f"}, "1\ttwo\n")
}

func TestMCPBesideAMount(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	file, a := filepath.Join(u.mount("ws", "work"), "f"), u.stdioAgent("ws")
	writeFile(t, file, "one")
	equal(t, "the file", readFile(t, file), "one")
	a.use("edit", args{"path": "f", "old_text": "one", "new_text": "two"})
	equal(t, "the edited file", readFile(t, file), "two")
	a.use("delete", args{"path": "f"})
	equal(t, "whether it is there", exists(file), false)
}

func TestMCPReadsOneVersionDuringPuts(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	versions := []string{strings.Repeat("old\n", 1<<18), strings.Repeat("new\n", 1<<18)}
	u.put("ws", "f", versions[0])
	a, ws := u.stdioAgent("ws"), u.client().Workspace("ws")
	var done atomic.Bool
	var putting errgroup.Group
	putting.Go(func() (err error) {
		for i := 1; err == nil && !done.Load(); i++ {
			_, err = ws.Put(t.Context(), "f", strings.NewReader(versions[i%2]))
		}
		return err
	})
	for range 40 {
		// These two lines lie in different chunks.
		got := a.use("read", args{"path": "f", "start_line": 1 << 17, "end_line": 1<<17 + 1})
		if strings.Count(got, "old") != 2 && strings.Count(got, "new") != 2 {
			t.Errorf("it read %q", got)
		}
	}
	done.Store(true)
	must(t, putting.Wait())
}

// Only the first change from outside tells a mount that its kernel's sizes can be stale, so each round has a new one.
func TestMCPEditBesideAnAppenderLosesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, ws := range []string{"a", "b", "c"} {
		name, a := filepath.Join(u.mount(ws, ws), "log"), u.stdioAgent(ws)
		file, err := os.OpenFile(name, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
		must(t, err)
		_, err = file.WriteString("head\n")
		must(t, err)
		var edited atomic.Bool
		var appending errgroup.Group
		appended := 0
		appending.Go(func() (err error) {
			defer file.Close()
			for ; err == nil && !edited.Load(); appended++ {
				_, err = file.WriteString("line\n")
			}
			return err
		})
		answer, _ := a.answer("edit", args{"path": "log", "old_text": "head", "new_text": "a longer head"})
		edited.Store(true)
		must(t, appending.Wait())
		if got, want := u.run("fs", "cat", ws, "log"), "a longer head\n"+strings.Repeat("line\n", appended); got != want {
			t.Errorf("the file has %d bytes, want %d, after %q", len(got), len(want), answer)
		}
	}
}

// TestMCPWalkThrough runs the transcript in docs/guides/mcp.md, and compares every answer with it.
func TestMCPWalkThrough(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	must(t, os.CopyFS(u.path("docs", "example"), os.DirFS("../docs/example")))
	_, transcript, _ := strings.Cut(readFile(t, "../docs/guides/mcp.md"), "```console\n")
	transcript, _, _ = strings.Cut(transcript, "```")
	var a agent
	var replay strings.Builder
	for _, step := range regexp.MustCompile(`(?m)^([$>]) (\S+) (.*)$`).FindAllStringSubmatch(transcript, -1) {
		var output string
		switch words := strings.Fields(step[3]); {
		case step[1] == ">":
			output, _ = a.answer(step[2], json.RawMessage(step[3]))
		case words[0] == "mcp":
			a = u.stdioAgent(words[1:]...)
		default:
			output = u.run(words...)
		}
		replay.WriteString(strings.TrimSuffix(step[0]+"\n"+output, "\n") + "\n")
	}
	equal(t, "the transcript", replay.String(), transcript)
	contains(t, "the merged project", u.run("exec", "demo", "--backend", "js", "--", `import "./test.mjs"`), "ok")
}
