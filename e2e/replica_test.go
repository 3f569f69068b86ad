package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

const fleetToken = "the-token-of-the-fleet"

// shortLease is for tests that wait a lease out. A request to the bucket has a third of it, which must outlast a busy machine's stalls.
const shortLease = "12s"

// fleetMember is a user whose daemon replicates, through a door of its own.
type fleetMember struct {
	*user
	door *fakebucket.Door
}

func newMember(t *testing.T, b *fakebucket.Bucket) fleetMember {
	door := b.Open()
	t.Cleanup(door.Close)
	m := fleetMember{newUser(t), door}
	m.env = append(door.Env(), "DURAFS_REPLICA=s3://"+fakebucket.Name+"/p")
	return m
}

// advertise starts a daemon to which the others forward.
func (m fleetMember) advertise(flags ...string) *authority {
	address := fmt.Sprint("127.0.0.1:", freePorts(m.t, 1)[0])
	m.env = append(m.env, "DURAFS_TOKEN="+fleetToken)
	s := m.serve(append([]string{"--listen", address, "--advertise", "http://" + address}, flags...)...)
	return &authority{service: s, relay: s.url(), token: fleetToken}
}

func (a *authority) text(route string) string {
	text, err := io.ReadAll(a.get(route))
	must(a.t, err)
	return string(text)
}

func TestMachinesShareABucket(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	one, two := newMember(t, b), newMember(t, b)
	env := one.env
	one.env = nil
	one.put("ws", "old", "from before")
	one.refused("is not replicated", "flush", "ws")
	one.refused("is not replicated", "fs", "mkdir", "ws", "d", "--replicated")
	one.mount("ws", "mnt") // which keeps its daemon
	one.env = env
	one.refused("does not replicate there", "list")
	one.run("stop")

	one.serve("--lease", shortLease)
	one.run("fs", "mkdir", "ws", "d", "--replicated")
	contains(t, "the list", two.run("list"), "ws", "in the bucket")
	eventually(t, "the idle owner lets go", func() bool { return len(one.status().Open) == 0 })
	equal(t, "the files", two.run("fs", "ls", "ws"), "d\nold\n")
	two.mount("ws", "mnt")
	owner := fmt.Sprintf("(pid %d)", two.status().PID)
	one.refused(owner, "fs", "cat", "ws", "old")
	one.refused(owner, "delete", "ws")
	two.run("flush", "ws")
	contains(t, "the status", two.run("status", "ws"), "the bucket has every commit")

	// Its own lease does not keep a daemon that died from its mounts.
	two.crash()
	writeFile(t, two.path("new"), two.run("fs", "cat", "ws", "old"))
	two.shell("cp new mnt/; durafs unmount mnt")
	equal(t, "what the unmount sent", one.run("fs", "cat", "ws", "new"), "from before")
	one.put("./by-path.db", "f", "")
	one.refused("is not replicated", "flush", "./by-path.db")
	one.run("stop")

	one.env = nil
	one.refused("is replicated to s3://bucket/p", "fs", "ls", "ws")
	one.refused("is replicated to s3://bucket/p", "delete", "ws")
	one.run("stop")
	one.env = env
	two.run("delete", "ws")
	equal(t, "the list", one.run("list", "--json"), "[]\n")
	one.refused("does not exist", "fs", "ls", "ws")
	one.run("purge", "ws")
	keys, _ := b.Keys("")
	equal(t, "the objects", strings.Join(keys, " "), "p/heads/ws")
}

func TestAReplicaThatCannotBeUsed(t *testing.T) {
	t.Parallel()
	m := newMember(t, fakebucket.New())
	m.door.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		r.Header.Del("If-Match")
		store.ServeHTTP(w, r)
	})
	m.refused("does not honour If-Match", "serve")
	m.refused("does not honour If-Match", "list")
	for _, flags := range []string{"--replica bucket", "--lease 1s", "--advertise http://127.0.0.1:1", "--listen 127.0.0.1:0 --advertise here"} {
		equal(t, "the exit status with "+flags, m.try(nil, strings.Fields("serve "+flags)...).status, 2)
	}
}

func TestWhileTheBucketIsDown(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	m, other := newMember(t, b), newMember(t, b)
	m.env = append(m.env, "DURAFS_TOKEN="+fleetToken)
	s := m.serve("--lease", shortLease, "--listen", "127.0.0.1:0")
	a := &authority{service: s, relay: s.url(), token: fleetToken}
	root := m.mount("ws", "mnt")
	m.door.Inject(fakebucket.Down)
	writeFile(t, root+"/early", "accepted")
	m.refused("not in the bucket", "stop")
	eventually(t, "writes fail", func() bool { return errors.Is(os.Chmod(root+"/early", 0o600), syscall.EIO) })
	equal(t, "fsync's error", errors.Is(fsync(root+"/early"), syscall.EIO), true)
	m.refused("takes no changes until its lease is renewed", "fs", "mkdir", "ws", "d")
	m.refused("not in the bucket after 10ms", "flush", "ws", "--timeout", "10ms")
	equal(t, "a read", m.run("fs", "cat", "ws", "early"), "accepted")
	r := m.try(nil, "status")
	contains(t, "the status", r.stdout+r.stderr, "read-only until its lease is renewed", "behind", "503 SlowDown")
	metrics := a.text("/metrics")
	contains(t, "the metrics", metrics+a.text("/health"), `durafs_replica_workspaces{state="lapsed"} 1`, "durafs_replica_failing_workspaces 1", "degraded")
	if !strings.Contains(metrics, "durafs_replica_lag_seconds ") || strings.Contains(metrics, "durafs_replica_lag_seconds 0\n") {
		t.Errorf("no lag in:\n%s", metrics)
	}

	equal(t, "the exit status on SIGTERM", s.end(syscall.SIGTERM), 1)
	contains(t, "the log", s.log(), "are sent when it next opens the workspace")
	m.door.Inject(nil)
	m.run("flush", "ws")
	m.run("stop")
	equal(t, "the file, elsewhere", other.run("fs", "cat", "ws", "early"), "accepted")
}

func TestTheNextDaemonSendsWhatWasLeft(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	m, other := newMember(t, b), newMember(t, b)
	s := m.serve()
	m.run("fs", "mkdir", "ws", "d", "--replicated")
	m.door.Inject(fakebucket.Down)
	m.put("ws", "f", "left behind")
	s.end(syscall.SIGKILL)
	m.door.Inject(nil)
	m.run("list")
	m.run("stop")
	other.door.Inject(fakebucket.AnHourLater)
	equal(t, "the file, elsewhere", other.run("fs", "cat", "ws", "f"), "left behind")
}

func TestClientsAndMirrorsFollowTheOwner(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		b := fakebucket.New()
		first, second := newMember(t, b), newMember(t, b)
		old, heir := first.advertise(), second.advertise()
		old.put("ws", "f", "at first")
		s := old.newSandbox(api.ViaDir)
		// One mirror has lost its first server for good. The other's forwards to one that never answers.
		s.env = append(s.env, "DURAFS_SERVER="+map[syscall.Signal]string{syscall.SIGKILL: old.relay + "," + heir.relay, syscall.SIGSTOP: heir.relay}[signal])
		s.run("mirror", "ws", "work", "--via", "dir", "--interval", "20ms")

		heir.put("ws", "local", "from the socket")
		equal(t, "a forwarded client", s.shell("export DURAFS_SERVER="+heir.relay+`
			echo remote | durafs fs put ws remote --replicated; durafs fs cat ws remote local`),
			"remote\nfrom the socket")
		coder := strings.TrimSpace(old.run("token", "create", "ws", "--backend", "shell"))
		equal(t, "a forwarded run, with its input", s.shell(fmt.Sprintf(`cp -r %s/.daemon/tokens %s/.daemon/
			echo piped | DURAFS_TOKEN=%s durafs exec ws --server %s --backend shell -- cat - f`, old.home, heir.home, coder, heir.relay)), "piped\nat first")
		heir.httpAgent(heir.relay, "ws", coder).use("read", args{"path": "f"})
		equal(t, "the workspaces that the forwarder has open", len(heir.status().Open), 0)

		first.door.Inject(fakebucket.Only(http.MethodPut, ".pack", fakebucket.Down))
		unsent := string(randomBytes([32]byte{1}, 1<<20))
		s.write("unsent", unsent)
		s.sync(0)
		must(t, old.cmd.Process.Signal(signal))
		second.door.Inject(fakebucket.AnHourLater)
		s.write("later", "written meanwhile")
		eventually(t, "the mirror has sent both", func() bool {
			return len(heir.status().Open) == 1 && heir.cat("later") != "" && heir.cat("unsent") == unsent
		})
		equal(t, "the conflicts", len(s.sync(0).Conflicts), 0)
		equal(t, "the files", heir.run("fs", "ls", "ws"), "f\nlater\nlocal\nremote\nunsent\n")
		s.run("unmount", "work")
		old.end(syscall.SIGKILL)
	}
}

func TestARunFailsIfItsLeaseLapses(t *testing.T) {
	t.Parallel()
	m := newMember(t, fakebucket.New())
	m.serve("--lease", shortLease)
	input, feed := io.Pipe()
	ended := make(chan result)
	go func() { ended <- m.try(input, "exec", "ws", "--backend", "shell", "--", "echo x > made; cat") }()
	eventually(t, "the run has written", func() bool { return m.try(nil, "fs", "cat", "ws", "made").stdout != "" })
	m.door.Inject(fakebucket.Down)
	defer m.door.Inject(nil)
	eventually(t, "the lease lapses", func() bool { return strings.Contains(m.try(nil, "status").stdout, "until its lease is renewed") })
	must(t, feed.Close())
	r := <-ended
	equal(t, "the exit status", r.status, 125)
	contains(t, "the error", r.stderr, "its changes may not last", "lease")

	m.door.Inject(nil)
	eventually(t, "the bucket catches up, for an orderly stop", func() bool { return m.try(nil, "flush", "ws").status == 0 })
}

func TestAWaitForTheBucketStallsNoOtherWorkspace(t *testing.T) {
	t.Parallel()
	m := newMember(t, fakebucket.New())
	m.serve("--lease", "3m") // so that the daemon does not give up on a request that is held back
	m.mount("other", "other")
	for _, command := range []string{"mount slow mnt --via fuse", "unmount mnt", "nfs slow --listen 127.0.0.1:0", "nfs --stop slow", "delete slow"} {
		asked, answer := make(chan struct{}), make(chan struct{})
		ask := sync.OnceFunc(func() { close(asked) })
		m.door.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/heads/slow") {
				ask()
				<-answer
			}
			store.ServeHTTP(w, r)
		})
		ended := make(chan result, 1)
		go func() { ended <- m.try(nil, strings.Fields(command)...) }()
		<-asked
		mount, unmount := m.try(nil, "mount", "other", "second", "--via", "fuse"), m.try(nil, "unmount", "second")
		waited := len(ended) > 0
		close(answer)
		m.succeeded(mount, "the mount beside "+command)
		m.succeeded(unmount, "the unmount beside "+command)
		equal(t, "they waited for "+command, waited, false)
		equal(t, "the exit status of "+command, (<-ended).status, 0)
	}
}
