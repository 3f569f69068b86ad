package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

// watcher is a running 'durafs events'.
type watcher struct {
	t     *testing.T
	lines *bufio.Scanner
}

func (u *user) watchEvents(args ...string) watcher {
	cmd := u.command(u.program, append([]string{"events", "--json"}, args...)...)
	w := watcher{u.t, bufio.NewScanner(expect.Value(cmd.StdoutPipe()))}
	must(u.t, cmd.Start())
	u.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return w
}

// next wants these events, in order, and returns the last. A tree may change any number of times in a row.
func (w watcher) next(wanted ...string) (e api.Event) {
	w.t.Helper()
	for _, want := range wanted {
		for got := ""; got != want; {
			if !w.lines.Scan() {
				w.t.Fatalf("the events end before %q", want)
			}
			e = api.Event{}
			must(w.t, json.Unmarshal(w.lines.Bytes(), &e))
			if got = strings.TrimSpace(e.Type + " " + e.Ref().String()); got != want && e.Type != api.EventTreeChanged {
				w.t.Fatalf("the next event is %s, and not %q", w.lines.Text(), want)
			}
		}
	}
	return e
}

func TestEventsComeFromEveryWayIn(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	a.put("before", "f", "")
	a.down(syscall.SIGTERM) // so that all is closed
	a.up()
	w := a.watchEvents("ws", "bef*")
	w.next("ready")
	equal(t, "the workspaces that a stream opens", len(a.status().Open), 0)

	a.put("unwatched", "f", "")
	a.put("ws", "f", "hello")
	e := w.next("workspace_created ws", "tree_changed ws:main")
	for e.LogicalBytes != 5 {
		e = w.next("tree_changed ws:main")
	}
	a.run("fork", "ws", "mounted")
	equal(t, "the fork's origin", w.next("branch_created ws:mounted").From, "ws:main")
	a.put("ws", "later", "")
	feed := a.text(fmt.Sprintf("/v1/workspaces/ws/changes?since=%d&epoch=%s", e.Rev, e.Epoch))
	contains(t, "the feed from an event", feed, `"/later"`)

	writeFile(t, a.mount("ws:mounted", "mnt")+"/g", "not even flushed")
	w.next("tree_changed ws:mounted")
	a.run("unmount", "mnt")
	a.try(nil, "exec", "before", "--backend", "shell", "--", "echo x > g; exit 4")
	equal(t, "the exit status", *w.next("run_started before:main", "tree_changed before:main", "run_ended before:main").Run.Exit, 4)

	a.run("fork", "ws", "mirrored")
	box := newUser(t)
	box.env = append(box.env, "DURAFS_TOKEN="+a.token)
	box.run("mirror", "ws:mirrored", "dir", "--server", a.relay)
	writeFile(t, box.path("dir", "h"), "pushed")
	box.run("unmount", "dir")
	w.next("branch_created ws:mirrored", "tree_changed ws:mirrored")

	a.run("snapshot", "before", "s")
	a.run("delete", "before@s")
	a.run("delete", "ws:mirrored")
	first := w.next("snapshot_created before:main@s", "snapshot_deleted before:main@s", "branch_deleted ws:mirrored")
	a.run("delete", "before")
	w.next("workspace_deleted before")
	a.run("undelete", "before")
	a.run("create", "befriended", "--from", "before")
	w.next("workspace_created before", "workspace_created befriended")
	eventually(t, "the stream keeps nothing in use", func() bool { return !a.usesAWorkspace() })
	contains(t, "what follows an id", a.run("events", "--after", first.ID, "--no-follow"), "workspace_deleted  before\n")

	// The change is on disk, and its event is lost with the daemon.
	a.put("ws", "last", "")
	a.down(syscall.SIGKILL)
	a.up()
	equal(t, "the reason", w.next("reset").Reason, api.ResetUnknownID)
	a.run("fork", "ws", "after")
	w.next("branch_created ws:after")
}

func TestEachDaemonOfAFleetTellsWhatItHasDone(t *testing.T) {
	t.Parallel()
	b := fakebucket.New()
	one, two := newMember(t, b), newMember(t, b)
	first := one.serve()
	two.serve()
	here, there := one.watchEvents(), two.watchEvents()
	id := here.next("ready").ID
	equal(t, "whether it says so", there.next("ready").Fleet, true)
	one.put("ws", "f", "")
	one.put("gone", "f", "")
	here.next("workspace_created ws", "workspace_created gone")
	equal(t, "the exit status", first.end(syscall.SIGTERM), 0)

	two.run("fork", "ws", "try")
	equal(t, "the reason", there.next("reset ws").Reason, api.ResetReplaced)
	two.run("delete", "gone")
	there.next("branch_created ws:try", "workspace_deleted gone")
	contains(t, "what follows another daemon's id", two.run("events", "--after", id, "--no-follow"), "reset")
}
