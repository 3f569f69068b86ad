package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/cli"
	"github.com/durafs/durafs/internal/daemon/runs"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/replica/fakebucket"
	"github.com/durafs/durafs/internal/testenv"
)

// patience turns a hang into a failure. No test depends on how long it is.
const patience = expect.Patience

// raceOptions spares each process the race detector's second of sleep at exit.
const raceOptions = "GORACE=atexit_sleep_ms=0"

func TestMain(m *testing.M) {
	// The daemon starts its children by another name, under which testscript would run the tests again.
	if len(os.Args) > 1 && os.Args[1] == runs.ChildCommand {
		os.Exit(cli.Run(os.Args[1:]))
	}
	testscript.Main(m, map[string]func(){"durafs": func() { os.Exit(cli.Run(os.Args[1:])) }})
}

// user is someone with a working folder and a durafs home of their own.
type user struct {
	t       *testing.T
	dir     string
	home    string
	program string
	env     []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	u := &user{t: t, dir: dir, home: filepath.Join(dir, "home"), program: "durafs"}
	t.Cleanup(u.leave)
	return u
}

// leave stops the daemon, and fails the test if the daemon crashed by itself.
func (u *user) leave() {
	if r := u.try(nil, "stop", "--force"); r.status != 0 {
		u.t.Errorf("stop: %s", r.stderr)
	}
	if err := checkLog(u.home); err != nil {
		u.t.Error(err)
	}
}

func checkLog(home string) error {
	log, _ := os.ReadFile(filepath.Join(home, ".daemon", "log")) // there is none if no daemon ran
	for _, sign := range []string{"DATA RACE", "panic", "fatal error"} {
		if bytes.Contains(log, []byte(sign)) {
			return fmt.Errorf("the daemon's log has %q:\n%s", sign, log)
		}
	}
	return nil
}

func (u *user) path(elem ...string) string { return filepath.Join(u.dir, filepath.Join(elem...)) }

func (u *user) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = u.dir
	cmd.Env = append(fakebucket.Isolate(cmd.Environ()), "DURAFS_HOME="+u.home, "LC_ALL=C", raceOptions)
	cmd.Env = append(cmd.Env, u.env...)
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

type result struct {
	stdout, stderr string
	status         int
}

func outcome(cmd *exec.Cmd) result {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return result{stdout.String(), stderr.String() + err.Error(), -1}
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (u *user) try(stdin io.Reader, args ...string) result {
	cmd := u.command(u.program, args...)
	cmd.Stdin = stdin
	return outcome(cmd)
}

// run returns the output of a durafs command that must succeed in silence.
func (u *user) run(args ...string) string {
	u.t.Helper()
	return u.succeeded(u.try(nil, args...), args)
}

func (u *user) succeeded(r result, what any) string {
	u.t.Helper()
	if r.status != 0 || r.stderr != "" {
		u.t.Fatalf("%v: exit status %d\n%s%s", what, r.status, r.stdout, r.stderr)
	}
	return r.stdout
}

// refused runs a durafs command that must fail and say want.
func (u *user) refused(want string, args ...string) result {
	u.t.Helper()
	r := u.try(nil, args...)
	if r.status != 1 || !strings.Contains(r.stderr, want) {
		u.t.Fatalf("%v: exit status %d, want 1 and %q\n%s%s", args, r.status, want, r.stdout, r.stderr)
	}
	return r
}

func (u *user) put(ws, path, content string) {
	u.t.Helper()
	u.succeeded(u.try(strings.NewReader(content), "fs", "put", ws, path), "put "+path)
}

func (u *user) shell(script string) string {
	u.t.Helper()
	return u.succeeded(outcome(u.command(testenv.NeedProgram(u.t, "bash"), "-euo", "pipefail", "-c", script)), script)
}

func (u *user) status() (status api.Status) {
	u.t.Helper()
	must(u.t, json.Unmarshal([]byte(u.run("status", "--json")), &status))
	return status
}

// client calls the running daemon. Unlike a command, it never starts another.
func (u *user) client() *client.Client {
	u.t.Helper()
	socket := string(u.status().Socket)
	client := admin.NewClient(func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", socket) })
	u.t.Cleanup(client.Close)
	return client
}

// mount mounts a workspace on a folder of the user's, and returns its path.
func (u *user) mount(ws, dir string, flags ...string) string {
	u.t.Helper()
	testenv.NeedFUSE(u.t)
	u.run(append([]string{"mount", "--via", "fuse", ws, dir}, flags...)...)
	return u.path(dir)
}

// crash kills the daemon, and returns once it has stopped serving.
func (u *user) crash() {
	u.t.Helper()
	status := u.status()
	must(u.t, syscall.Kill(status.PID, syscall.SIGKILL))
	eventually(u.t, "the daemon dies", func() bool { return !listening(string(status.Socket)) })
}

func listening(socket string) bool {
	conn, err := new(net.Dialer).DialContext(context.Background(), "unix", socket)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// mounted reports whether dir is a mount point, alive or dead.
func mounted(t *testing.T, dir string) bool {
	t.Helper()
	return strings.Contains(readFile(t, "/proc/self/mountinfo"), " "+strings.ReplaceAll(dir, " ", `\040`)+" ")
}

var eventually = expect.Eventually

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

var must = expect.OK

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	expect.Equal(t, what, got, want)
}
