package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/nfsclient"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
)

var errLost = errors.New("acknowledged work is lost")

// rig is a workspace that is mounted, exported and mirrored. A workload changes
// it through both mounts, while chores go on beside that.
type rig struct {
	*user
	ws, root, socket string
	ref              api.Ref
	exported         api.Export
	tree             model
	daemon           *client.Client

	operations int
	// done is the index of the state after the last operation that returned, and flushed
	// that of the last state known to be on disk.
	done, flushed atomic.Int64
	// Each chore counts up from 1. These are the last numbers that were acknowledged.
	runs, syncs, snapshots int
}

func newRig(u *user, ws string) *rig {
	r := &rig{user: u, ws: ws, root: u.mount(ws, "mnt"), exported: u.exportOnSparePort(ws), socket: string(u.status().Socket), tree: model{}}
	u.run(append([]string{"fs", "mkdir", ws, "runs", "syncs"}, modelFolders()...)...)
	u.run("mirror", ws, "mirror", "--via", "fuse", "--interval", "0")
	var err error
	r.ref, err = api.ParseRef(ws)
	must(u.t, err)
	u.t.Cleanup(func() {
		if u.t.Failed() {
			logComplaints(u.t, filepath.Join(u.home, ".daemon", "log"))
		}
	})
	return r
}

// exportOnSparePort makes an export that can come back after the daemon has been dead.
func (u *user) exportOnSparePort(ws string) (export api.Export) {
	u.t.Helper()
	address := fmt.Sprint("127.0.0.1:", freePorts(u.t, 1)[0])
	must(u.t, json.Unmarshal([]byte(u.run("nfs", ws, "--json", "--listen", address)), &export))
	return export
}

func (r *rig) String() string {
	return fmt.Sprintf("%d operations, %d runs, %d syncs, %d snapshots and collections", r.operations, r.runs, r.syncs, r.snapshots)
}

func (r *rig) connect(rng *rand.Rand) (load *workload, pid int, disconnect func()) {
	r.daemon = admin.NewClient(func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", r.socket) })
	hello, err := admin.Of(r.daemon).Hello(r.t.Context())
	must(r.t, err)
	nfs, err := nfsclient.Mount(r.exported.Listen, r.exported.Path)
	must(r.t, err)
	return &workload{root: r.root, ws: r.daemon.Workspace(r.ref.String()), tree: r.tree, rng: rng, nfs: nfs}, hello.PID, func() {
		nfs.Disconnect()
		r.daemon.Close()
	}
}

// flushing runs a call whose success says that every change before it is on disk.
func (r *rig) flushing(call func() error) error {
	before := r.done.Load()
	err := call()
	if err == nil {
		r.noteFlushed(before)
	}
	return err
}

func (r *rig) noteFlushed(state int64) {
	for known := r.flushed.Load(); known < state && !r.flushed.CompareAndSwap(known, state); {
		known = r.flushed.Load()
	}
}

// startChores repeats each until it fails, which it may only do once ended is set.
func (r *rig) startChores(group *sync.WaitGroup, ended *atomic.Bool) {
	for count, chore := range map[*int]func(context.Context, int) error{&r.runs: r.runOnce, &r.syncs: r.syncOnce, &r.snapshots: r.snapshotOnce} {
		group.Go(func() {
			for !ended.Load() {
				if err := r.flushing(func() error { return chore(r.t.Context(), *count+1) }); err != nil {
					if !ended.Load() {
						r.t.Errorf("a chore failed: %v", err)
					}
					return
				}
				*count++
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
}

func (r *rig) runOnce(ctx context.Context, n int) error {
	source := fmt.Sprintf("printf %d > runs/new && mv runs/new runs/last", n)
	_, err := r.daemon.Workspace(r.ref.String()).Exec(ctx, runner.Request{Backend: "shell", Source: rawtext.String(source)}, nil, client.Output{})
	return err
}

func (r *rig) syncOnce(ctx context.Context, n int) error {
	next := r.path("mirror", "syncs", "new")
	err := os.WriteFile(next, []byte(strconv.Itoa(n)), 0o644)
	if err == nil {
		err = os.Rename(next, r.path("mirror", "syncs", "last"))
	}
	if err != nil {
		return err
	}
	synced, err := admin.Of(r.daemon).SyncMirror(ctx, r.path("mirror"))
	if len(synced.Conflicts) > 0 {
		r.t.Errorf("conflicts, though only the mirror writes there: %v", synced.Conflicts)
	}
	return err
}

// snapshotOnce deletes all but the snapshot before, so that layers are folded.
func (r *rig) snapshotOnce(ctx context.Context, n int) error {
	ws := r.daemon.Workspace(r.ref.String())
	trees, err := ws.Trees(ctx)
	for _, tree := range trees {
		if name, ok := strings.CutPrefix(tree, "@"); ok && err == nil && name != fmt.Sprint("s", n-1) {
			old := r.ref
			old.Tree.Snapshot = name
			err = r.daemon.Workspace(old.String()).Delete(ctx)
		}
	}
	if err == nil {
		_, err = admin.In(ws).GC(ctx, false)
	}
	if err == nil {
		_, err = ws.Snapshot(ctx, fmt.Sprint("s", n))
	}
	return err
}

func (r *rig) verifyChores() error {
	for folder, acknowledged := range map[string]int{"runs": r.runs, "syncs": r.syncs} {
		last, _ := os.ReadFile(r.path("mnt", folder, "last"))
		if n, _ := strconv.Atoi(string(last)); n < acknowledged {
			return fmt.Errorf("%w: %s/last has %q, after %d", errLost, folder, last, acknowledged)
		}
	}
	defer r.daemon.Close()
	trees, err := r.daemon.Workspace(r.ref.String()).Trees(r.t.Context())
	if err == nil && r.snapshots > 0 && !slices.Contains(trees, fmt.Sprint("@s", r.snapshots)) {
		return fmt.Errorf("%w: snapshot s%d is not among %q", errLost, r.snapshots, trees)
	}
	return err
}

// logComplaints shows the last warnings and errors of a daemon's log, which goes with the test's folder.
func logComplaints(t *testing.T, path string) {
	log, _ := os.ReadFile(path)
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(string(log))), func(line string) bool {
		return strings.Contains(line, "level=INFO") || strings.Contains(line, "cannot reach") // as after each kill
	})
	t.Logf("the last complaints in %s:\n%s", path, strings.Join(lines[max(0, len(lines)-40):], ""))
}
