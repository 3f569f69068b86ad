package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

// holdForGood starts a daemon of a fleet whose leases no test could wait out.
func (m fleetMember) holdForGood(flags ...string) *service {
	address := fmt.Sprint("127.0.0.1:", freePorts(m.t, 1)[0])
	m.env = append(m.env, "DURAFS_TOKEN="+fleetToken)
	return m.serve(append([]string{"--listen", address, "--advertise", "http://" + address, "--lease", "1h"}, flags...)...)
}

// once makes a request of the fleet, and does not retry.
func once(t *testing.T, method, url, body string) (status int, retryAfter string) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	r.Header.Set("Authorization", "Bearer "+fleetToken)
	answer, err := http.DefaultClient.Do(r)
	must(t, err)
	must(t, answer.Body.Close())
	return answer.StatusCode, answer.Header.Get("Retry-After")
}

func fleetClient(t *testing.T, servers string) *client.Client {
	c, err := admin.NewRemoteClient(servers, api.Access{Token: fleetToken})
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

// slowPut returns once the daemon is reading an upload. finish sends the rest.
func slowPut(s *service, ws string) (finish func() error) {
	body, feed := io.Pipe()
	target, ended := fleetClient(s.t, s.url()).Workspace(ws), make(chan error, 1)
	go func() {
		_, err := target.Put(s.t.Context(), "slow", body)
		ended <- err
	}()
	s.t.Cleanup(func() { _ = feed.Close() })
	for range 2 { // the client takes the second only when the daemon has asked for the first
		_, err := io.WriteString(feed, "part ")
		must(s.t, err)
	}
	return func() error {
		_ = feed.Close()
		return <-ended
	}
}

func (s *service) beginDrain() {
	must(s.t, s.cmd.Process.Signal(syscall.SIGTERM))
	eventually(s.t, "/health fails", func() bool {
		status, _ := once(s.t, "GET", s.url()+"/health", "")
		return status == http.StatusServiceUnavailable
	})
}

func TestADrainHandsEachWorkspaceOverWhenItsWorkIsDone(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	leaving, staying := newMember(t, b).holdForGood("--drain-timeout", "1h"), newMember(t, b).holdForGood()
	for _, ws := range []string{"idle", "large", "busy"} {
		leaving.put(ws, "f", "before")
	}
	finish := slowPut(leaving, "busy")
	leaving.beginDrain()
	eventually(t, "the idle workspaces are given up", func() bool { return len(leaving.status().Open) == 1 })

	status, retryAfter := once(t, "PUT", leaving.url()+"/v1/workspaces/idle/file?path=refused", "x")
	equal(t, "with no daemon to pass it to", fmt.Sprint(status, " ", retryAfter), "503 1")
	equal(t, "the files at the peer", staying.run("fs", "ls", "idle"), "f\n")
	status, _ = once(t, "PUT", leaving.url()+"/v1/workspaces/idle/file?path=passed", "x")
	equal(t, "once the peer has it", status, http.StatusOK)
	status, _ = once(t, "PUT", staying.url()+"/v1/workspaces/busy/file?path=meanwhile", "x")
	equal(t, "beside the slow upload", status, http.StatusOK)

	large := string(randomBytes([32]byte{2}, 2<<20))
	_, err := fleetClient(t, leaving.url()+","+staying.url()).Workspace("large").Put(t.Context(), "f", strings.NewReader(large))
	must(t, err)
	equal(t, "an upload that was refused first", staying.run("fs", "cat", "large", "f") == large, true)

	must(t, finish())
	must(t, leaving.cmd.Wait())
	equal(t, "the slow upload", staying.run("fs", "cat", "busy", "slow"), "part part ")
	equal(t, "the files", staying.run("fs", "ls", "busy"), "f\nmeanwhile\nslow\n")
}

func TestADrainLetsARunFinishAndStartsNoOther(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	leaving := newMember(t, b).holdForGood("--drain-timeout", "1h")
	run := leaving.command(leaving.program, "exec", "ws", "--backend", "shell", "touch began; until [ -e go ]; do sleep 0.05; done; echo done > result")
	must(t, run.Start())
	eventually(t, "the run begins", func() bool { return leaving.try(nil, "fs", "stat", "ws", "began").status == 0 })
	leaving.beginDrain()
	eventually(t, "another run is refused", func() bool {
		return strings.Contains(leaving.try(nil, "exec", "ws", "--backend", "shell", "true").stderr, "is draining")
	})
	leaving.put("ws", "go", "")
	must(t, run.Wait())
	must(t, leaving.cmd.Wait())
	equal(t, "its result, elsewhere", newMember(t, b).run("fs", "cat", "ws", "result"), "done\n")
}

func TestADrainEndsAtItsTimeoutOrAtAnotherSignal(t *testing.T) {
	t.Parallel()
	for _, timeout := range []string{"10ms", "1h"} {
		t.Run(timeout, func(t *testing.T) {
			t.Parallel()
			b := fakebucket.New()
			leaving := newMember(t, b).holdForGood("--drain-timeout", timeout)
			leaving.put("ws", "f", "kept")
			slowPut(leaving, "ws")
			if timeout == "1h" {
				leaving.beginDrain()
			}
			equal(t, "the exit status", leaving.end(syscall.SIGTERM), 0)
			equal(t, "the files, elsewhere", newMember(t, b).run("fs", "ls", "ws"), "f\n")
		})
	}
}
