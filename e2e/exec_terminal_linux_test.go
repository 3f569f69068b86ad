package e2e

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/creack/pty"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/replica/fakebucket"
	"github.com/durafs/durafs/internal/testenv"
)

const (
	innerShell = "-e PS1=$'\\x69nner> ' -- bash --norc"
	checkModes = "echo status $?; stty -g | cmp - modes && echo same $((1+1))\r"
)

func TestExecIsARealTerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.openScreen()
	s.press("stty -g > modes; durafs exec ws -t "+innerShell+"\r", "inner> ")
	s.press("stty size; echo $TERM\r", "24 200", "xterm\r", "inner> ")
	must(t, pty.Setsize(s.master, &pty.Winsize{Rows: 40, Cols: 150}))
	s.press("until [ \"$(stty size)\" != '24 200' ]; do sleep 0.02; done; stty size\r", "40 150", "inner> ")

	const waiter = "sh -c 'echo $((6*7)); exec cat'\r"
	s.press(waiter, "42")
	s.press("\x1a", "Stopped", "inner> ")
	s.press("fg\r", "exec cat")
	s.press("back\r", "back", "back") // bash names a job before it gives it the terminal, so wait for cat's copy
	s.press("\x03", "inner> ")
	s.press("kept=$((9*9)); echo $kept\r", "81", "inner> ")
	s.press("~.", "durafs attach ws 1", "host> ")
	s.press(checkModes, "status 0", "same 2", "host> ")

	s.press("durafs attach ws 1\r", "81", "inner> ")
	s.press("echo $kept > f; exit 9\r", "host> ")
	s.press(checkModes, "status 9", "same 2", "host> ")
	equal(t, "the file", u.run("fs", "cat", "ws", "f"), "81\n")
	contains(t, "the checkpoints", u.run("checkpoints", "ws"), "run 1: bash --norc")

	// However the command ends, the terminal is as it was.
	s.press("durafs exec ws -t --timeout 1s -- sleep 600\r", "timed out", "host> ")
	s.press(checkModes, "status 124", "same 2", "host> ")
	for signal, status := range map[string]string{"TERM": "status 130", "HUP": "status 1\r"} {
		s.press("sh -c 'echo $$ > pid; exec durafs exec ws -t -- \"echo \\$((6*7)); sleep 600\"'\r", "42")
		u.shell("kill -" + signal + " $(cat pid)")
		s.press("", "\x1b[?25h", "host> ")
		s.press(checkModes, status, "same 2", "host> ")
	}
	equal(t, "the runs that go on", u.status().Runs, 1)
}

func TestExecRunsAnEditor(t *testing.T) {
	t.Parallel()
	const enter, leave = "\x1b[?1049h", "\x1b[?1049l"
	u := newUser(t)
	u.put("ws", "f", "one\n")
	s := u.openScreen()
	s.press("durafs exec ws -t -- "+testenv.NeedProgram(t, "vi")+" -u NONE f\r", enter, "one")
	s.press("A more\x1b:wq\r", leave, "host> ")
	equal(t, "the file", u.run("fs", "cat", "ws", "f"), "one more\n")
}

func TestExecWithATerminalInAScript(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	contains(t, "the output", u.succeeded(u.try(strings.NewReader("a\nbc"), "exec", "ws", "-t", "--", "test -t 0 && wc -c"), "wc"), "4\r\n")
	equal(t, "the lines of a quick run", strings.Count(u.run("exec", "ws", "-t", "--", "seq 50000"), "\r\n"), 50_000)
	contains(t, "the JSON", u.run("exec", "ws", "-t", "--json", "--", "echo hi >&2"), `"terminal": true`, `"stdout": "hi\r\n"`)
	equal(t, "a run that nobody reads", u.shell("durafs exec ws -t -- yes | head -1 || echo $?"), "y\r\n141\n")
	equal(t, "the runs that go on", u.status().Runs, 0)
	u.refused("backend shell is of the type shell, which has no terminal", "exec", "other", "-t", "--backend", "shell", "--", "true")
	writeFile(t, u.home+"/config.toml", "[backends.far]\ntype = \"native\"\nremote = true\n")
	u.refused("backend far runs in a sandbox elsewhere", "exec", "other", "-t", "--backend", "far", "--", "true")
	u.refused("does not exist", "runs", "other")
}

// cutter relays connections to an address, and can break those that it has.
func cutter(t *testing.T, to string) (url string, cut func()) {
	listener := expect.Value(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	var conns sync.Map
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := new(net.Dialer).DialContext(t.Context(), "tcp", to); err == nil {
				conns.Store(client, true)
				go pass(client, server)
				go pass(server, client)
			}
		}
	}()
	return "http://" + listener.Addr().String(), func() {
		for conn := range conns.Range {
			_ = conn.(net.Conn).Close()
		}
	}
}

func TestATerminalIsForwardedAndOutlastsItsConnection(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	owner, other := newMember(t, b).advertise(), newMember(t, b).advertise()
	secret := strings.TrimSpace(owner.run("token", "create", "ws", "--backend", "native"))
	must(t, os.CopyFS(other.home+"/.daemon/tokens", os.DirFS(owner.home+"/.daemon/tokens")))
	owner.run("exec", "ws", "--detach", "--", "sleep 600") // which keeps the lease there
	url, cut := cutter(t, strings.TrimPrefix(other.relay, "http://"))
	u := newUser(t)
	u.env = append(u.env, "DURAFS_TOKEN="+secret)

	s := u.openScreen()
	s.press("stty -g > modes; durafs --server "+url+" exec ws -t "+innerShell+"\r", "inner> ")
	s.press("echo $((6*7)); until [ -e go ]; do sleep 0.05; done; echo $((9*9))\r", "42")
	cut()
	owner.put("ws", "go", "")
	s.press("", "81", "inner> ")
	equal(t, "the owner's runs", owner.status().Runs, 2)

	refusal := func(id, message string) string {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		header := http.Header{"Authorization": {"Bearer " + secret}, "Origin": {url}}
		conn, answer, err := websocket.Dial(ctx, url+"/v1/workspaces/ws/runs/"+id+"/terminal", &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial does
		if err != nil {
			return string(expect.Value(io.ReadAll(answer.Body)))
		}
		var last []byte
		for err = conn.Write(ctx, websocket.MessageText, []byte(message)); err == nil; {
			var data []byte
			if _, data, err = conn.Read(ctx); err == nil {
				last = data
			}
		}
		equal(t, "whether the server closed it", errors.As(err, new(websocket.CloseError)), true)
		return string(last)
	}
	contains(t, "the answer for a plain run", refusal("1", ""), "run 1 has no terminal")
	contains(t, "the answer to input as text", refusal("2", "ls\r"), `"type":"error"`, "send input as binary messages")
	contains(t, "the answer to a wrong signal", refusal("2", `{"type":"signal","signal":"9"}`), "is not a signal")

	must(t, errors.Join(os.RemoveAll(other.home+"/.daemon/tokens"), os.RemoveAll(owner.home+"/.daemon/tokens")))
	s.press("", "revoked", "host> ")
	s.press(checkModes, "status 1\r", "same 2")
	owner.run("kill", "ws", "1")
	owner.run("kill", "ws", "2")
}
