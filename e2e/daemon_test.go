package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/testenv"
	"github.com/durafs/durafs/vfscore"
)

func TestCommandsRaceToStartOneDaemon(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	results := make([]result, 8)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() { results[i] = u.try(strings.NewReader("x"), "fs", "put", "ws", fmt.Sprint("d/", i)) })
	}
	group.Wait()
	for _, r := range results {
		u.succeeded(r, "put")
	}
	equal(t, "the files", u.run("fs", "ls", "ws", "d"), "0\n1\n2\n3\n4\n5\n6\n7\n")
	equal(t, "daemons started", strings.Count(readFile(t, string(u.status().Log)), "msg=serving"), 1)
}

func TestIdleDaemonClosesUpAndExits(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.put("ws", "f", "kept")
	log := string(u.status().Log)
	eventually(t, "the daemon exits", func() bool { return strings.Contains(readFile(t, log), "msg=stopped") })
	left, err := filepath.Glob(filepath.Join(u.home, "ws*"))
	must(t, err)
	equal(t, "files left", len(left), 1)
	equal(t, "the file", u.run("fs", "cat", "ws", "f"), "kept")
}

func TestDaemonInheritsNoDescriptor(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	reader, writer, err := os.Pipe()
	must(t, err)
	cmd := u.command(u.program, "status")
	cmd.ExtraFiles = []*os.File{writer, writer, writer}
	first := u.succeeded(outcome(cmd), "status")
	client := u.client()
	_, err = admin.Of(client).Hello(t.Context()) // its connection keeps the daemon from exiting
	must(t, err)

	must(t, writer.Close())
	must(t, reader.SetReadDeadline(time.Now().Add(patience)))
	_, err = io.ReadAll(reader)
	must(t, err)
	equal(t, "the daemon", u.run("status"), first)
}

func TestSocket(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.home = u.path(strings.Repeat("a long folder name ", 10), "home")
	client := u.client()
	before, err := client.Status(t.Context())
	must(t, err)
	info, err := os.Stat(filepath.Dir(string(before.Socket)))
	must(t, err)
	equal(t, "the mode of the socket's folder", info.Mode().Perm(), 0o700)

	// As a cleaner of /tmp would, but in one step, since the daemon may put its socket back at any moment.
	swept := filepath.Dir(string(before.Socket)) + ".swept"
	must(t, os.Rename(filepath.Dir(string(before.Socket)), swept))
	must(t, os.RemoveAll(swept))
	after := u.status()
	equal(t, "the daemon", after.PID, before.PID)
	u.run("stop")
	equal(t, "the socket's folder is left", exists(filepath.Dir(string(after.Socket))), false)
}

func TestServeInTheForeground(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	serve := u.command(u.program, "serve")
	must(t, serve.Start())
	eventually(t, "it listens", func() bool { return exists(filepath.Join(u.home, ".daemon", "socket")) })
	equal(t, "the daemon", u.status().PID, serve.Process.Pid)
	u.refused("already running", "serve")

	work := u.mount("ws", "work")
	writeFile(t, filepath.Join(work, "f"), "never flushed by its writer")
	must(t, serve.Process.Signal(syscall.SIGTERM))
	must(t, serve.Wait())
	equal(t, "still mounted", mounted(t, work), false)
	equal(t, "the file", u.run("fs", "cat", "ws", "f"), "never flushed by its writer")
}

func TestDaemonOfAnotherVersion(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	home, err := os.MkdirTemp("/tmp", "durafs-test") // short enough for a socket
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	stranger := &user{t: t, dir: u.dir, home: home, program: u.program}
	must(t, os.Mkdir(filepath.Join(home, ".daemon"), 0o700))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", filepath.Join(home, ".daemon", "socket"))
	must(t, err)
	server := &http.Server{ReadHeaderTimeout: patience, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"pid": 1, "protocol": %d, "version": "v99"}`, api.Protocol+1)
	})}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()

	stranger.refused("run 'durafs stop'", "list")
	stranger.run("stop")
}

func TestSuspendedDaemon(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("exec", "ws", "--detach", "--backend", "shell", "--", "sleep 100")
	attach := u.command(u.program, "exec", "ws", "--backend", "shell", "--", "echo begun; sleep 100")
	var stderr strings.Builder
	attach.Stderr = &stderr
	stdout, err := attach.StdoutPipe()
	must(t, err)
	must(t, attach.Start())
	_, err = stdout.Read(make([]byte, 1))
	must(t, err)

	pid := u.status().PID
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
	step := fmt.Sprintf("kill -CONT %d", pid)
	u.refused(step, "status")
	u.refused(step, "stop")
	contains(t, "doctor's advice", u.try(nil, "doctor").stdout, step)
	equal(t, "the command that was under way fails", attach.Wait() != nil, true)
	contains(t, "its error", stderr.String(), step)

	must(t, syscall.Kill(pid, syscall.SIGCONT))
	equal(t, "the runs", u.status().Runs, 2)
}

func TestDamagedToken(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for range 3 {
		u.run("token", "create", "ws")
	}
	files, err := filepath.Glob(filepath.Join(u.home, ".daemon", "tokens", "*.json"))
	must(t, err)
	id := func(i int) string { return filepath.Base(files[i])[:12] }
	writeFile(t, files[0], "{")

	u.run("token", "revoke", id(2))
	r := u.try(nil, "token", "list")
	contains(t, "the list", r.stdout, id(1))
	contains(t, "its warning", r.stderr, id(0), "revoke it")
	u.serve("--listen", "127.0.0.1:0")
	u.run("token", "revoke", id(0))
	equal(t, "the lines of the list", strings.Count(u.run("token", "list"), "\n"), 2)
}

// Whatever starts on a branch as that is deleted, exactly one of the two is refused.
func TestDeleteRacesWithAStart(t *testing.T) {
	t.Parallel()
	testenv.NeedFUSE(t)
	u := newUser(t)
	u.put("ws", "f", "")
	client, ctx := u.client(), t.Context()
	for name, start := range map[string]func(ref api.Ref, dir rawtext.String) error{
		"run": func(ref api.Ref, _ rawtext.String) error {
			_, err := client.Workspace(ref.String()).Start(ctx, runner.Request{Backend: runner.Shell, Source: "sleep 100"})
			return err
		},
		"mount": func(ref api.Ref, dir rawtext.String) error {
			_, err := admin.Of(client).Mount(ctx, api.Mount{Workspace: rawtext.String(ref.String()), Dir: dir, Via: api.ViaFUSE})
			return err
		},
		"export": func(ref api.Ref, _ rawtext.String) error {
			_, err := admin.Of(client).Export(ctx, api.ExportSpec{Workspace: rawtext.String(ref.String()), Listen: "127.0.0.1:0"})
			return err
		},
		"mirror": func(ref api.Ref, dir rawtext.String) error {
			_, err := admin.Of(client).Mirror(ctx, api.MirrorRequest{MirrorSpec: api.MirrorSpec{Workspace: rawtext.String(ref.String()), Dir: dir, Via: api.ViaDir}})
			return err
		},
	} {
		for i := range 8 {
			ref := api.Ref{Name: "ws", Tree: vfscore.Ref{Branch: fmt.Sprint(name, i)}}
			u.run("fork", "ws", ref.Tree.Branch)
			deleted := make(chan error)
			go func() { deleted <- client.Workspace(ref.String()).Delete(ctx) }()
			time.Sleep(time.Duration(i) * 20 * time.Microsecond)
			startErr := start(ref, rawtext.String(u.path(ref.Tree.Branch)))
			if deleteErr := <-deleted; (startErr == nil) == (deleteErr == nil) {
				t.Errorf("%s: the start has the error %v, and the delete %v", ref, startErr, deleteErr)
			}
		}
	}
}
