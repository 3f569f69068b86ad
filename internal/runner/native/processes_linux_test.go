package native

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/testenv"
)

// strays starts processes that try to stay behind, and goes on once they all run.
const strays = `mkfifo $TMPDIR/up; exec 5<>$TMPDIR/up
stay='trap "" TERM HUP; echo >&5; exec sleep 999'
sh -c "$stay" & setsid sh -c "$stay" >/dev/null 2>&1 & (setsid sh -c "($stay) &" &)
read x <&5; read x <&5; read x <&5
`

// alive counts the host's processes that have the rig's environment.
func (r *rig) alive() (n int) {
	for _, pid := range names("/proc") {
		if env, _ := os.ReadFile("/proc/" + pid + "/environ"); strings.Contains(string(env), "HOST="+r.host+"\x00") {
			n++
		}
	}
	return n
}

func TestNothingOutlivesTheCommand(t *testing.T) {
	everywhere(t, func(r *rig) {
		for _, end := range []string{"exit", "kill -9 $$", "kill -9 $PPID"} {
			if got := r.run(strays + end); got.err != nil || r.alive() > 0 {
				r.Errorf("%s: got %+v, and %d processes live", end, got, r.alive())
			}
		}
	})
}

func TestCancelEndsTheTree(t *testing.T) {
	everywhere(t, func(r *rig) {
		cause := errors.New("the test's own")
		ctx, cancel := context.WithCancelCause(r.Context())
		got := r.job(ctx, runner.Job{Source: strays + "echo; sleep 999", Stdout: onWrite(func([]byte) {
			eventually(r, "the strays are seen", func() bool { return r.alive() >= 4 })
			cancel(cause)
		})})
		if !errors.Is(got.err, cause) || r.alive() > 0 {
			r.Errorf("got %+v, and %d processes live", got, r.alive())
		}

		// At each stage of the start.
		for spins := range 30 {
			ctx, cancel := context.WithCancelCause(r.Context())
			go func() {
				for range spins * spins * 100 {
					runtime.Gosched()
				}
				cancel(cause)
			}()
			if got := r.job(ctx, runner.Job{Source: "sleep 999"}); !errors.Is(got.err, cause) || r.alive() > 0 {
				r.Errorf("got %+v, and %d processes live", got, r.alive())
			}
		}
		if left := names(r.box.opts.Temp); len(left) > 0 {
			r.Errorf("left %v", left)
		}
	})
}

// daemon is a process of its own that runs source in the rig.
func (r *rig) daemon(source string) *exec.Cmd {
	source = "export HOST=" + rawtext.ShellWord(r.host) + "\n" + source
	return exec.CommandContext(r.Context(), r.box.opts.Self[0], "daemon", r.box.opts.Only, r.box.opts.Temp, r.dir, source)
}

func TestDeathOfTheDaemonEndsTheTree(t *testing.T) {
	everywhere(t, func(r *rig) {
		cmd := r.daemon(strays + "echo; exec sleep 999")
		stdout, err := cmd.StdoutPipe()
		check(r, err)
		check(r, cmd.Start())
		_, err = bufio.NewReader(stdout).ReadByte()
		check(r, err)
		eventually(r, "the strays are seen", func() bool { return r.alive() >= 4 })
		check(r, cmd.Process.Kill())
		_ = cmd.Wait()
		eventually(r, "the run is gone", func() bool { return r.alive() == 0 && len(names(r.box.opts.Temp)) == 0 })
	})
}

func TestDeathOfTheSupervisorIsAnError(t *testing.T) {
	everywhere(t, func(r *rig) {
		got := r.during("true", func() { check(r, unix.Kill(descendants(os.Getpid())[0].pid, unix.SIGKILL)) })
		wantError(r, got.err, "was ended before its command")
	})
}

func TestRunsSurviveTheEndOfOtherThreads(t *testing.T) {
	everywhere(t, func(r *rig) {
		var runs sync.WaitGroup
		for range 8 {
			runs.Go(func() {
				got := r.during("true", func() {
					for range 20 {
						check(r, onThread(func() error { return nil }, func() error { return nil }))
					}
				})
				if got != (result{}) {
					r.Errorf("got %+v", got)
				}
			})
		}
		runs.Wait()
	})
}

func TestUnprivilegedDaemon(t *testing.T) {
	testenv.NeedRoot(t)
	everywhere(t, func(r *rig) {
		const nobody = 65534
		program, err := os.ReadFile(r.box.opts.Self[0])
		check(r, err)
		r.box.opts.Self[0] = r.write("program", string(program))
		check(r, filepath.WalkDir(filepath.Dir(r.host), func(path string, _ os.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }))
		run := func(source string) string {
			cmd := r.daemon(source)
			cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
			out, _ := cmd.CombinedOutput()
			return string(out)
		}
		out := run(strays + `id -u >f; cat f /proc/self/oom_score_adj; cd; mkdir -p a/b; ln -s $HOST a/b/link; chmod 0 a/b a; chmod 500 . $TMPDIR`)
		if strings.Contains(out, "namespace") {
			testenv.Unable(r, "needs user namespaces: %s", out)
		}
		if left := names(r.box.opts.Temp); out != "65534\n1000\n" || len(left) > 0 || r.alive() > 0 {
			r.Errorf("got %q, with %v left and %d processes alive", out, left, r.alive())
		}
		if out := run(r.python(`x = b"x" * (128 << 20); time.sleep(20)`)); out != runner.ErrMemory.Error() {
			r.Errorf("past the limit: %q", out)
		}
		if !r.namespaced() {
			return
		}
		if out := run(`head -c 128M /dev/zero >/tmp/f; sleep 20`); out != runner.ErrMemory.Error() {
			r.Errorf("past the limit in /tmp: %q", out)
		}
	})
}

func TestNoPrivilegeIsKept(t *testing.T) {
	confined(t, func(r *rig) {
		r.prints(`grep -E '^(Cap(Prm|Eff|Amb)|NoNewPrivs)' /proc/self/status | cut -f2 | xargs`, strings.Repeat("0000000000000000 ", 3)+"1\n")
		// A session of its own has no terminal. Under bubblewrap, the host's session would read 0.
		session, err := unix.Getsid(0)
		check(r, err)
		r.prints(fmt.Sprintf(`set -- $(cat /proc/self/stat); test $6 = $PPID -a $6 != %d -o $6 = 1 && echo $7`, session), "0\n")
		r.need("unshare")
		r.fails(`unshare --user true`, r.python(`socket.socket(socket.AF_VSOCK)`))
		for _, call := range []int{unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_CLONE3} {
			r.prints(r.python(fmt.Sprintf(`ctypes.CDLL(None, use_errno=True).syscall(%d, -1, 0, 0); print(ctypes.get_errno())`, call)), fmt.Sprintln(int(unix.ENOSYS)))
		}
	})
}

func TestOtherProcessesAreOutOfReach(t *testing.T) {
	confined(t, func(r *rig) {
		// Another run is a process of the same user, with no more capabilities.
		newRig(r.T, "landlock").during("true", func() {
			tree := descendants(os.Getpid())
			pid := tree[len(tree)-1].pid
			r.fails(fmt.Sprintf("cat /proc/%d/environ", pid), r.python(fmt.Sprintf(`import resource; resource.prlimit(%d, resource.RLIMIT_CORE, (0, 0))`, pid)))
			if r.namespaced() || r.abi() >= abiScopes {
				r.fails(fmt.Sprint("kill -0 ", pid))
			}
		})
		id, err := unix.SysvShmGet(unix.IPC_PRIVATE, 4096, 0o600)
		check(r, err)
		defer unix.SysvShmCtl(id, unix.IPC_RMID, nil) //nolint:errcheck // cleanup
		r.prints(r.python(fmt.Sprintf(`print(ctypes.CDLL(None).shmat(%d, None, 0))`, id)), "-1\n")
	})
}

func TestSupervisorIsOutsideTheLandlockDomain(t *testing.T) {
	r := newRig(t, "landlock")
	if r.abi() < abiScopes {
		t.Skip("this kernel's Landlock does not govern signals")
	}
	r.prints(`set -- $(cat /proc/$PPID/stat); ls /proc/$4/task | while read tid; do kill -0 $tid 2>/dev/null && echo $tid; done; test -d /proc/$4/task`, "")
}
