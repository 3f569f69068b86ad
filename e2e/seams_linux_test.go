package e2e

import (
	"context"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/fusefs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/testenv"
	"github.com/durafs/durafs/vfscore"
)

var seamsRounds = flag.Int("seams.rounds", 4, "how many rounds TestSeams has; each kills both daemons")

// TestSeams has programs write through a mount, an export, two mirrors, the API
// and forks, all at once, while the authority and the mirrors' daemon are killed.
// A ledger for each path says what a reader may see. A path has one writer in a
// round, so every conflict is false. Rounds are measured in steps, not in time.
func TestSeams(t *testing.T) {
	t.Parallel()
	s := newSeams(t)
	defer s.sandbox.try(nil, "stop", "--force") // after a failure too, the mirrors go before their authority
	var before []string
	for s.round = range *seamsRounds {
		rng := rand.New(rand.NewPCG(*crashSeed, uint64(s.round)))
		s.deal(rng)
		s.storm(rng)
		after := s.settle()
		if s.round%2 == 0 {
			s.authority.run("snapshot", "ws", "agreed")
			before = after
		} else {
			s.restore("agreed", before)
		}
	}
	s.sandbox.run("stop")
	s.authority.run("unmount", "mnt")
	s.wantBareFoldersEmpty()
	t.Logf("count: %d kills; %d acknowledged writes, %d reads compared, %d syncs, %d merges",
		2**seamsRounds, s.acknowledged.Load(), s.reads.Load(), s.syncs.Load(), s.merges.Load())
}

// seams is an authority with a mount and an export, and a sandbox with two mirrors of it.
type seams struct {
	t         *testing.T
	authority *authority
	sandbox   *user
	bare      []*os.File // the folders under the mounts

	authorityLife, sandboxLife     lifeline
	authorityDaemon, sandboxDaemon atomic.Pointer[client.Client]

	api, mount, nfs, fuseMirror, plainMirror *door
	ledgers                                  []*ledger

	round int
	// sound ends with the first fault that an actor finds.
	sound context.Context
	fail  context.CancelCauseFunc

	names, acknowledged, reads, syncs, merges atomic.Int64
}

func newSeams(t *testing.T) *seams {
	testenv.NeedFUSE(t)
	testenv.NeedRoot(t) // for others the bare folder shows for a moment, and what lands there is moved in under a name of its own
	a := newAuthority(t)
	s := &seams{t: t, authority: a, sandbox: a.newSandbox("").user}
	s.sound, s.fail = context.WithCancelCause(context.Background())
	t.Cleanup(s.explainFailure)
	s.authorityDaemon.Store(a.client())

	s.openLedgers()
	mount, fuse, plain := hostFolder(a.path("mnt")), hostFolder(s.sandbox.path("fuse")), hostFolder(s.sandbox.path("plain"))
	for _, dir := range []hostFolder{mount, fuse} {
		must(t, os.Mkdir(string(dir), 0o755))
		bare, err := os.Open(string(dir))
		must(t, err)
		t.Cleanup(func() { _ = bare.Close() })
		s.bare = append(s.bare, bare)
	}
	a.mount("ws", "mnt")
	export := nfsFolder(a.exportOnSparePort("ws"))
	s.sandbox.run("mirror", "ws", "fuse", "--via", api.ViaFUSE, "--interval", "100ms")
	s.sandbox.run("mirror", "ws", "plain", "--via", api.ViaDir, "--interval", "5ms")
	s.sandboxDaemon.Store(s.sandbox.client())

	life := &s.authorityLife
	s.api = &door{name: "the API", life: life, load: s.downloadFrom(vfscore.Ref{}, 0)}
	s.mount = &door{name: "the mount", life: life, load: mount.load, files: mount}
	s.nfs = &door{name: "NFS", life: life, load: export.load, files: export}
	s.fuseMirror = &door{name: "the FUSE mirror", life: &s.sandboxLife, mirror: string(fuse), load: fuse.load, files: fuse}
	// No kill excuses a plain folder.
	s.plainMirror = &door{name: "the plain mirror", life: new(lifeline), mirror: string(plain), load: plain.load, files: plain}
	return s
}

// openLedgers puts the logs in the root, where a writer needs no folder that a bare one lacks.
func (s *seams) openLedgers() {
	for _, kind := range []struct {
		folder string
		habit  habit
		count  int
	}{{"", appending, 4}, {"out/", truncating, 12}, {"src/", renaming, 4}, {"src/", uploading, 1}, {"src/", merging, 1}} {
		for i := range kind.count {
			l := &ledger{name: fmt.Sprint(kind.folder, kind.habit, i), habit: kind.habit}
			must(s.t, s.upload(vfscore.Ref{}, l.name, ""))
			l.agree("", "made")
			s.ledgers = append(s.ledgers, l)
		}
	}
}

func (s *seams) tree(tree vfscore.Ref) client.Workspace {
	return s.authorityDaemon.Load().Workspace(api.Ref{Name: "ws", Tree: tree}.String())
}

func (s *seams) ledgersOf(h habit) []*ledger {
	return slices.DeleteFunc(slices.Clone(s.ledgers), func(l *ledger) bool { return l.habit != h })
}

// deal gives each path a writer. Each door gets a path of each habit, and the
// plain mirror the rest, since it has to find changes by itself.
func (s *seams) deal(rng *rand.Rand) {
	for _, l := range s.ledgers {
		l.writer = s.api
	}
	doors := []*door{s.mount, s.nfs, s.fuseMirror, s.plainMirror}
	for _, h := range []habit{appending, truncating, renaming} {
		ledgers := s.ledgersOf(h)
		for i, pick := range rng.Perm(len(ledgers)) {
			ledgers[pick].writer = doors[min(i, len(doors)-1)]
		}
	}
}

// storm runs the actors, and kills each daemon once.
func (s *seams) storm(rng *rand.Rand) {
	actors := []func(*rand.Rand) error{s.download, s.snapshot}
	for _, l := range s.ledgers {
		actors = append(actors, func(rng *rand.Rand) error { return s.write(l, rng) })
	}
	for _, mirror := range []*door{s.fuseMirror, s.plainMirror} {
		actors = append(actors, func(rng *rand.Rand) error {
			dawdle(rng, 100*time.Millisecond, 400*time.Millisecond)
			_ = s.push(mirror) // settle wants one to succeed
			return nil
		})
	}
	work, stop := s.start(actors, rng)
	defer stop()

	victims := []func() (revive func()){s.killAuthority, s.killSandbox}
	rng.Shuffle(len(victims), func(i, j int) { victims[i], victims[j] = victims[j], victims[i] })
	work()
	reviveFirst := victims[0]()
	dawdle(rng, 0, 200*time.Millisecond)
	if rng.IntN(3) > 0 { // or else both are down at once
		reviveFirst()
		reviveFirst = func() {}
		work()
	}
	reviveSecond := victims[1]()
	dawdle(rng, 0, 200*time.Millisecond)
	reviveFirst()
	reviveSecond()
	work()
}

// start repeats each actor until stop. work returns when each has taken some more steps.
func (s *seams) start(actors []func(*rand.Rand) error, rng *rand.Rand) (work, stop func()) {
	running, end := context.WithCancel(s.sound)
	var group sync.WaitGroup
	steps := make([]atomic.Int64, len(actors))
	for i, actor := range actors {
		own := rand.New(rand.NewPCG(rng.Uint64(), 0))
		group.Go(func() {
			for ; running.Err() == nil; steps[i].Add(1) {
				if err := actor(own); err != nil {
					s.fail(err)
				}
			}
		})
	}
	work = func() {
		for i := range steps {
			steps[i].Store(0)
		}
		for i := range steps {
			eventually(s.t, fmt.Sprint("actor ", i, " goes on"), func() bool { return steps[i].Load() >= 3 || s.sound.Err() != nil })
		}
		must(s.t, context.Cause(s.sound))
		dawdle(rng, 0, 100*time.Millisecond)
	}
	return work, func() {
		end()
		group.Wait()
	}
}

func (s *seams) announce(event string) {
	for _, l := range s.ledgers {
		l.remark(event)
	}
}

func (s *seams) killAuthority() (revive func()) {
	s.announce("the authority is killed")
	s.authorityLife.Add(1)
	// Killed while it notifies the kernel, a daemon cannot exit until its mount is aborted.
	mount := s.authority.path("mnt")
	aborted := make(chan struct{})
	stuck := time.AfterFunc(2*time.Second, func() {
		_ = fusefs.Abort(mount)
		close(aborted)
	})
	s.authority.down(syscall.SIGKILL)
	if !stuck.Stop() {
		<-aborted
	}
	return func() {
		s.authority.up()
		s.wantMounted(mount)
		s.authorityDaemon.Store(s.authority.client())
		s.authorityLife.Add(1)
		s.announce("the authority is back")
	}
}

func (s *seams) killSandbox() (revive func()) {
	hello, err := admin.Of(s.sandboxDaemon.Load()).Hello(s.t.Context())
	must(s.t, err)
	s.announce("the mirrors' daemon is killed")
	s.sandboxLife.Add(1)
	must(s.t, syscall.Kill(hello.PID, syscall.SIGKILL))
	return func() {
		s.sandboxDaemon.Store(s.sandbox.client()) // its command brings the daemon back
		s.wantMounted(s.fuseMirror.mirror)
		s.sandboxLife.Add(1)
		s.announce("the mirrors' daemon is back")
	}
}

func (s *seams) wantMounted(dir string) {
	s.wantBareFoldersEmpty()
	if err := syscall.Statfs(dir, new(syscall.Statfs_t)); err != nil || !mounted(s.t, dir) {
		s.t.Fatalf("the mount at %s did not come back: %v", dir, err)
	}
}

func (s *seams) wantBareFoldersEmpty() {
	for _, bare := range s.bare {
		_, err := bare.Seek(0, io.SeekStart)
		must(s.t, err)
		names, err := bare.Readdirnames(0)
		must(s.t, err)
		if len(names) > 0 {
			s.t.Fatal(s.faultAt(names[0], "it landed in the bare folder under %s", bare.Name()))
		}
	}
}

// settle syncs when nobody writes, and compares the end state with the ledgers.
// It returns the content of each, on which all doors agree.
func (s *seams) settle() (contents []string) {
	for _, mirror := range []*door{s.fuseMirror, s.plainMirror, s.fuseMirror} {
		s.await(func() error { return s.push(mirror) })
	}
	must(s.t, context.Cause(s.sound))
	s.wantNoStrays()
	s.authority.run("check", "ws") // which flushes
	for _, l := range s.ledgers {
		content, err := s.api.read(l.name)
		must(s.t, err)
		must(s.t, l.judge("the authority, in the end,", content, l.promised(s.api)))
		for _, at := range []*door{s.mount, s.nfs, s.fuseMirror, s.plainMirror} {
			s.await(func() error { // a kernel drops its cache a moment after a change
				if seen, err := at.read(l.name); err != nil || seen != content {
					return l.fault("%s shows %s (%v)\nand the authority %s", at.name, sketch(seen), err, sketch(content))
				}
				return nil
			})
		}
		l.agree(content, "all agree")
		contents = append(contents, content)
	}
	s.checkMirrorStores()
	s.deleteLeftTrees()
	return contents
}

// await is eventually, with the last error as its message.
func (s *seams) await(try func() error) {
	s.t.Helper()
	err := try()
	for deadline := time.Now().Add(patience); err != nil && time.Now().Before(deadline); err = try() {
		time.Sleep(10 * time.Millisecond)
	}
	must(s.t, err)
}

// wantNoStrays finds conflict copies, of which a killed daemon may not tell, and temporary files.
func (s *seams) wantNoStrays() {
	known := func(name string) error {
		if name = strings.TrimSuffix(name, draftSuffix); slices.ContainsFunc(s.ledgers, func(l *ledger) bool { return l.name == name }) {
			return nil
		}
		return s.faultAt(name, "nobody wrote %s", name)
	}
	must(s.t, s.tree(vfscore.Ref{}).Find(s.t.Context(), "/", filetools.FindOptions{Type: filetools.TypeFile}, func(info filetools.Info) error {
		return known(strings.TrimPrefix(string(info.Path), "/"))
	}))
	for _, mirror := range []*door{s.fuseMirror, s.plainMirror} {
		s.await(func() error {
			return fs.WalkDir(os.DirFS(mirror.mirror), ".", func(name string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				return known(name)
			})
		})
	}
}

func (s *seams) checkMirrorStores() {
	daemon := s.sandboxDaemon.Load()
	mirrors, err := admin.Of(daemon).Mirrors(s.t.Context(), "")
	must(s.t, err)
	equal(s.t, "the number of mirrors", len(mirrors), 2)
	for _, mirror := range mirrors {
		s.sandbox.shell("DURAFS_SERVER= durafs check " + string(mirror.Store))
	}
}

// deleteLeftTrees clears up after the actors whom a kill cut short.
func (s *seams) deleteLeftTrees() {
	trees, err := s.tree(vfscore.Ref{}).Trees(s.t.Context())
	must(s.t, err)
	for _, name := range trees {
		if _, tree := api.SplitRef("ws" + name); name != ":main" && name != "@agreed" {
			must(s.t, s.tree(tree).Delete(s.t.Context()))
		}
	}
}

// restore takes the main branch back, under its mount and its mirrors.
func (s *seams) restore(snapshot string, contents []string) {
	s.authority.run("restore", "ws", snapshot)
	s.authority.run("delete", "ws@"+snapshot)
	for i, l := range s.ledgers {
		l.agree(contents[i], "restored")
	}
	s.settle()
}

// faultAt adds the history of the path to which a name belongs, as a draft or a conflict copy does.
func (s *seams) faultAt(name, format string, args ...any) error {
	path, _, _ := strings.Cut(name, ".")
	if i := slices.IndexFunc(s.ledgers, func(l *ledger) bool { return l.name == path }); i >= 0 {
		return s.ledgers[i].fault(format, args...)
	}
	return fmt.Errorf(format, args...)
}

func (s *seams) explainFailure() {
	if !s.t.Failed() {
		return
	}
	s.t.Logf("-crash.seed %d failed in round %d", *crashSeed, s.round)
	logComplaints(s.t, s.authority.path("serve.log"))
	logComplaints(s.t, filepath.Join(s.sandbox.home, ".daemon", "log"))
}
