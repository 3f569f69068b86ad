package native

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
)

func TestStreamsAndStatus(t *testing.T) {
	everywhere(t, func(r *rig) {
		got := r.job(r.Context(), runner.Job{Source: "cat; echo out >/dev/stdout; echo err >/dev/stderr; exit 7", Stdin: strings.NewReader("in\x00\xff")})
		if want := (result{exit: 7, stdout: "in\x00\xffout\n", stderr: "err\n"}); got != want {
			r.Errorf("got %+v, want %+v", got, want)
		}
		for source, exit := range map[string]int{"": 0, "exit 1": 1, "exit 255": 255, "kill -9 $$": 137, "kill -INT $$": 130, "kill 0": 143} {
			if got := r.run(source); got != (result{exit: exit}) {
				r.Errorf("%q: got %+v, want only the status %d", source, got, exit)
			}
		}
	})
}

func TestWorkspaceIsTheWorkingFolder(t *testing.T) {
	everywhere(t, func(r *rig) {
		want := r.dir
		if r.namespaced() {
			want = runner.Root
		}
		defer syscall.Umask(syscall.Umask(0o077))
		r.prints("pwd; mkdir a b; echo hi >a/f; ln a/f b/g; mv a/f b; stat -c %a b/f", want+"\n644\n")
		if data, err := os.ReadFile(r.dir + "/b/f"); string(data) != "hi\n" {
			r.Errorf("the workspace has %q, %v", data, err)
		}
	})
}

func TestSourceIsText(t *testing.T) {
	var every []byte
	for b := 1; b < 256; b++ {
		every = append(every, byte(b))
	}
	everywhere(t, func(r *rig) {
		r.env = []string{"V=" + string(every)}
		source := `printf %s "$V" ` + rawtext.ShellWord(string(every)) + " #"
		for _, size := range []int{len(source), maxArgument, maxArgument + 1, 3 << 20} {
			r.prints(source+strings.Repeat("x", size-len(source)), string(every)+string(every))
		}
		if got := r.run("-x"); got.exit != 127 {
			r.Errorf("a source that looks like an option: %+v", got)
		}
		wantError(r, r.run("echo \x00").err, "NUL")
		for pair, want := range map[string]string{"A": "NAME=VALUE", "a.b=1": "NAME=VALUE", "=1": "NAME=VALUE", "1a=1": "NAME=VALUE",
			"A=\x00": "NUL", "A=" + strings.Repeat("x", maxArgument): "128 KiB"} {
			r.env = []string{pair}
			wantError(r, r.run("true").err, want)
		}
	})
}

func TestEnvironmentIsTheJobsAlone(t *testing.T) {
	t.Setenv("DAEMON_SECRET", "1")
	everywhere(t, func(r *rig) {
		r.env = []string{"A=1", "LANG=C"}
		r.prints(`env | cut -d= -f1 | grep -vxE 'PWD|SHLVL|_|GIT_CONFIG_NOSYSTEM' | sort | xargs; echo $LANG`, "A HOME LANG PATH TMPDIR\nC\n")

		// The loader complains once for each program that starts with this.
		r.env = []string{"LD_PRELOAD=/no/such.so", "MARK=mark-of-" + r.Name()}
		stdin, release := io.Pipe()
		got := r.job(r.Context(), runner.Job{Source: "echo; read x", Stdin: stdin, Stdout: onWrite(func([]byte) {
			defer release.Close()
			var marked []string
			for _, p := range descendants(os.Getpid()) {
				env, _ := os.ReadFile(p.task + "/environ")
				argv, _ := os.ReadFile(p.task + "/cmdline")
				if bytes.Contains(append(env, argv...), []byte(r.env[1])) {
					marked = append(marked, string(argv))
				}
			}
			if len(marked) != 1 || !strings.Contains(marked[0], "read x") {
				r.Errorf("the job's environment reached %q", marked)
			}
		})})
		if got.err != nil || strings.Count(got.stderr, "/no/such.so") != 1 {
			r.Errorf("got %+v", got)
		}
	})
}

func TestBlockedInputHoldsNothingUp(t *testing.T) {
	everywhere(t, func(r *rig) {
		stdin, release := io.Pipe()
		defer release.Close()
		if got := r.job(r.Context(), runner.Job{Source: "echo done", Stdin: stdin}); got != (result{stdout: "done\n"}) {
			r.Errorf("got %+v", got)
		}
	})
}

func TestOutputOutlastsTheCommand(t *testing.T) {
	everywhere(t, func(r *rig) {
		// The first write returns only after the command has ended, with the rest still in the pipe.
		var size int
		got := r.job(r.Context(), runner.Job{Source: "head -c 60000 /dev/zero", Stdout: onWrite(func(data []byte) {
			eventually(r, "the command ends", func() bool { return len(descendants(os.Getpid())) == 0 })
			size += len(data)
		})})
		if got != (result{}) || size != 60000 {
			r.Errorf("got %+v and %d bytes", got, size)
		}
	})
}

func TestFailedOutputEndsTheRun(t *testing.T) {
	everywhere(t, func(r *rig) {
		reader, stdout := io.Pipe()
		reader.Close()
		if got := r.job(r.Context(), runner.Job{Source: "yes", Stdout: stdout}); !errors.Is(got.err, io.ErrClosedPipe) {
			r.Errorf("got %+v", got)
		}
	})
}

func TestFailureToStartIsNotAnExitStatus(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.dir += "/missing"
		got := r.run("echo ran")
		wantError(r, got.err, r.dir)
		if got.stdout+got.stderr != "" {
			r.Errorf("got %+v", got)
		}
	})
}

func TestToolchainsWork(t *testing.T) {
	for program, source := range map[string]string{
		"git":     `git init -q -b main . && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m ok && git log --format=%s`,
		"python3": `python3 -c 'import asyncio, mimetypes, ssl, tempfile; mimetypes.init(); tempfile.mkdtemp(); asyncio.run(asyncio.sleep(0)); print("ok")'`,
		"node":    `node -e 'process.stdout.write(require("child_process").execSync("echo ok"))'`,
		"gcc":     `echo 'int puts(const char*); int main(){puts("ok");}' >m.c && cc m.c && ./a.out`,
		"java":    `echo 'class M { public static void main(String[] a) { System.out.println("ok"); } }' >M.java && java M.java`,
		"go":      `echo 'package main; func main() { println("ok") }' >m.go && go build -o m m.go && ./m 2>&1`,
	} {
		t.Run(program, func(t *testing.T) {
			if program == "go" && testing.Short() {
				t.Skip("builds the runtime")
			}
			for _, only := range []string{"bubblewrap", "landlock"} {
				t.Run(only, func(t *testing.T) {
					r := newRig(t, only)
					if r.run("command -v "+program).exit != 0 {
						t.Skipf("the system has no %s, and need not", program)
					}
					r.policy.Memory = 1 << 30 // far less than these runtimes reserve
					r.prints(source, "ok\n")
				})
			}
		})
	}
}
