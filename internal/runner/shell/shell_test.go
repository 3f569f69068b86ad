package shell_test

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/runner"
)

func TestLayout(t *testing.T) {
	r := newRig(t)
	r.expect(t, `echo $PWD $HOME $PATH $LANG $(umask); ls -A; ls /`,
		result{stdout: "/workspace /home/agent /usr/bin:/bin C.UTF-8 0022\nbin\ndev\nhome\ntmp\nusr\nworkspace\n"})
	r.expect(t, `echo a > /tmp/a; echo b > ~/b; cat /tmp/a ~/b`, result{stdout: "a\nb\n"})
	r.expect(t, `ls -A /tmp/a ~/b 2>&1 | grep -c 'No such'`, result{stdout: "2\n"})
	r.expect(t, `mkdir d; echo x > d/f; ln -s /workspace/d abs; ln -s /tmp tmp; ln -s /workspace /tmp/ws; cat abs/f tmp/ws/abs/f; realpath abs/f`,
		result{stdout: "x\nx\n/workspace/d/f\n"})
}

func TestNothingIsWrittenWhereItWouldBeLost(t *testing.T) {
	r := newRig(t)
	r.expect(t, `echo x > ../out`, result{stderr: "../out: Read-only file system\n", exit: 1})
	r.expect(t, `echo x > f; mv f .. 2> /dev/null; cat f`, result{stdout: "x\n"})
	r.expect(t, `mkfifo /tmp/p; mv /tmp/p f 2> /dev/null; cat f; ls -A`, result{stdout: "x\nf\n"})
}

func TestNoHost(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	check(t, os.WriteFile(secret, []byte("secret"), 0o644))
	t.Setenv("HOST_ONLY", "secret")
	got := newRig(t).run(t, runner.Job{
		Source: `echo "$GIVEN[$HOST_ONLY]"; ln -s "$FILE" link; cat "$FILE" link; command -v perl`,
		Env:    []string{"GIVEN=old", "GIVEN=a=b", "FILE=" + secret},
	})
	if got.stdout != "a=b[]\n" || got.exit != 1 || strings.Count(got.stderr, "No such file") != 2 {
		t.Errorf("got %#v", got)
	}
}

func TestNoStubsInTheWorkspace(t *testing.T) {
	r := newRig(t)
	got := r.run(t, runner.Job{
		Source: `mkdir bin; env true; sh -c 'cd /dev; env true'; echo | xargs true; find bin -exec true \; ; timeout 5 true; find .`,
		Env:    []string{"PATH=/workspace/bin:/workspace/none:/workspace:/bin", "HOME=/workspace/home"},
	})
	if want := (result{stdout: ".\n./bin\n"}); got != want {
		t.Errorf("got %#v", got)
	}
}

func TestReadOnly(t *testing.T) {
	r := newRig(t)
	r.expect(t, `mkdir d; echo x > f`, result{})
	before := snapshot(t, r.view)
	r.view = billyfs.New(r.tree, billyfs.Options{SeenAt: runner.Root, ReadOnly: true})
	for _, script := range []string{
		"echo y > f", "echo y >> new", "rm f", "rm -rf d", "rmdir d", "mkdir e", "mkdir -p e/f", "touch f", "touch new", "mv f g", "mv f /tmp",
		"cp f g", "ln f g", "ln -s f g", "chmod 600 f", "sed -i s/x/y/ f", "echo | tee f", "truncate -s 0 f", "sort -o f f", "gzip f",
		"tar -cf t f", "find . -name f -delete", `awk '{print > "g"}' f`, "dd if=f of=g",
	} {
		if got := r.run(t, runner.Job{Source: script}); got.exit == 0 || !strings.Contains(got.stderr, "Read-only file system") {
			t.Errorf("%s: got %#v", script, got)
		}
	}
	r.expect(t, `echo y > f || cp f /tmp && cat /tmp/f`, result{stdout: "x\n", stderr: "f: Read-only file system\n"})
	if after := snapshot(t, r.view); !maps.Equal(after, before) {
		t.Error(diffTrees(after, before))
	}
}

// Each script answers a line before its input ends, and exits while that is still open.
func TestStreams(t *testing.T) {
	r := newRig(t)
	const echo = `printf 'ready\n'; read -r line; echo "$line"`
	for _, script := range []string{echo, `bash -c "$ECHO"`, `env timeout 50 sh -c "$ECHO" | cat`, `find . -exec sh -c "$ECHO" \;`} {
		stdin, toStdin := io.Pipe()
		fromStdout, stdout := io.Pipe()
		lines := make(chan string, 2)
		go func() {
			for scanner := bufio.NewScanner(fromStdout); scanner.Scan(); {
				if lines <- scanner.Text(); scanner.Text() == "ready" {
					fmt.Fprintln(toStdin, "\xff\xfe")
				}
			}
		}()
		got := r.run(t, runner.Job{Source: script, Env: []string{"ECHO=" + echo}, Stdin: stdin, Stdout: stdout})
		if got != (result{}) {
			t.Fatalf("%s: got %#v", script, got)
		}
		if first, second := <-lines, <-lines; first != "ready" || second != "\xff\xfe" {
			t.Errorf("%s: got %q, %q", script, first, second)
		}
		check(t, toStdin.Close())
		check(t, stdout.Close())
	}
}

type counter struct{ n int }

func (c *counter) Write(p []byte) (int, error) {
	c.n += len(p)
	return len(p), nil
}

func TestOutputLargerThanMemory(t *testing.T) {
	r := newRig(t)
	r.memory = 128 << 20
	var stdout counter
	got := r.run(t, runner.Job{Source: `env bash -c 'head -c 200M /dev/zero' | tee`, Stdout: &stdout})
	if got != (result{}) || stdout.n != 200<<20 {
		t.Errorf("got %#v, and %d bytes", got, stdout.n)
	}
}
