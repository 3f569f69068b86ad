package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/testenv"
)

// dialect has the same few programs for each type of backend.
type dialect struct {
	backend string
	// copy stores standard input as "made", and then prints "given", and "!" as an error.
	copy string
	// late leaves a write of "made" unawaited, fail exits 7 after one, and hang prints a line after one.
	late, fail, hang string
	printEnv         string
	flood, hoard     string
}

func dialects() []dialect {
	sh := dialect{
		copy: `cat > made && cat given && printf ! >&2`, late: `(sleep 0.3; echo late > made) &`, fail: `echo x > made; exit 7`,
		hang: `echo x > made; echo ready; while :; do :; done`, printEnv: `echo "$SET,$CALL,$PASSED,$SECRET"`,
		flood: `yes`, hoard: `s=0123456789; while :; do s=$s$s; done`,
	}
	native, shell := sh, sh
	native.backend, shell.backend = runner.Native, runner.Shell
	native.late = `(until [ -e go ]; do sleep 0.05; done; echo late > made) &` // however long its kill takes
	const fs = `import fs from "node:fs"; import {writeFile} from "node:fs/promises"; `
	return []dialect{native, shell, {
		backend: runner.JS,
		copy:    fs + `await writeFile("made", fs.readFileSync(0)); process.stdout.write(fs.readFileSync("given")); process.stderr.write("!")`,
		late:    fs + `setTimeout(() => writeFile("made", "late\n"), 300)`, fail: fs + `await writeFile("made", "x"); process.exit(7)`,
		hang:     fs + `await writeFile("made", "x\n"); console.log("ready"); Array.prototype.indexOf.call({length: 2**45}, 1)`,
		printEnv: `const e = process.env; console.log([e.SET, e.CALL, e.PASSED, e.SECRET].join())`,
		flood:    `for (;;) console.log("y".repeat(999))`, hoard: `for (const all = [];;) all.push(new Uint8Array(1 << 20).fill(1))`,
	}}
}

type coder struct {
	*user
	dialect
}

func eachBackend(t *testing.T, test func(*testing.T, coder)) {
	t.Helper()
	t.Parallel()
	for _, d := range dialects() {
		t.Run(d.backend, func(t *testing.T) {
			t.Parallel()
			c := coder{newUser(t), d}
			c.env = []string{"PASSED=inherited", "SECRET=leaked"}
			c.put("ws", "given", "given\xff\x00")
			test(t, c)
		})
	}
}

func (u *user) configure(text string) { writeFile(u.t, filepath.Join(u.home, "config.toml"), text) }

func (c coder) limit(keys string) { c.configure("[backends." + c.backend + "]\n" + keys) }

func (c coder) args(source string, flags ...string) []string {
	return append(append([]string{"exec", "ws", "--backend", c.backend}, flags...), "--", source)
}

func (c coder) exec(status int, source string, flags ...string) result {
	c.t.Helper()
	r := c.try(nil, c.args(source, flags...)...)
	if r.status != status {
		c.t.Fatalf("%s: exit status %d, want %d\n%.200s\n%s", source, r.status, status, r.stdout, r.stderr)
	}
	return r
}

func (u *user) made(ws string) string { return u.try(nil, "fs", "cat", ws, "made").stdout }

func (u *user) runs() (all []runner.Record) {
	u.t.Helper()
	must(u.t, json.Unmarshal([]byte(u.run("runs", "ws", "--json")), &all))
	return all
}

// begin returns once a command has printed the line "ready", which shows that output is live.
func (u *user) begin(args ...string) (cmd *exec.Cmd, stdin io.WriteCloser, wait func() result) {
	u.t.Helper()
	var stderr strings.Builder
	cmd = u.command(u.program, args...)
	cmd.Stderr = &stderr
	stdin, _ = cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	must(u.t, cmd.Start())
	lines := bufio.NewReader(out)
	wait = func() result {
		rest, _ := io.ReadAll(lines)
		_ = cmd.Wait()
		return result{string(rest), stderr.String(), cmd.ProcessState.ExitCode()}
	}
	if line, _ := lines.ReadString('\n'); line != "ready\n" {
		u.t.Fatalf("%v: printed %q, then %+v", args, line, wait())
	}
	return cmd, stdin, wait
}

func TestExecCarriesBytesAndCommitsBeforeItEnds(t *testing.T) {
	eachBackend(t, func(t *testing.T, c coder) {
		input := strings.Repeat("\x00\xff\r\n", 1<<18)
		equal(t, "the run", c.try(strings.NewReader(input), c.args(c.copy)...), result{"given\xff\x00", "!", 0})
		c.crash()
		equal(t, "the file", c.made("ws"), input)
		equal(t, "its kept output", c.try(nil, "attach", "ws", "1"), result{"given\xff\x00", "!", 0})
		c.put("ws", "given", "changed")
		equal(t, "the next run", c.exec(0, c.copy).stdout, "changed")
		c.put("ws", "given", "changed again")
		equal(t, "a warm run", c.exec(0, c.copy).stdout, "changed again")
		equal(t, "the files", c.run("fs", "ls", "ws"), "given\nmade\n")
		equal(t, "the mounts", len(c.status().Mounts), 0)
		c.run("delete", "ws")
	})
}

func TestNothingChangesTheTreeAfterTheExitStatus(t *testing.T) {
	eachBackend(t, func(t *testing.T, c coder) {
		c.exec(0, c.late)
		atExit := c.made("ws")
		equal(t, "whether the write was waited for, and not killed", atExit != "", c.backend != runner.Native)
		c.run("exec", "ws", "--", "touch go; sleep 0.6")
		equal(t, "the file", c.made("ws"), atExit)
	})
}

func TestAReadOnlyBackendOrASnapshotTakesNoWrite(t *testing.T) {
	eachBackend(t, func(t *testing.T, c coder) {
		c.run("snapshot", "ws", "s")
		onSnapshot := c.try(nil, "exec", "ws@s", "--backend", c.backend, "--", c.copy)
		c.limit("read_only = true")
		for _, r := range []result{onSnapshot, c.try(nil, c.args(c.copy)...)} {
			if contains(t, "the error", strings.ToLower(r.stderr), "read-only"); r.status == 0 {
				t.Errorf("the write succeeded")
			}
		}
		c.refused("read-only", c.args(c.copy, "--atomic")...)
		c.refused("nothing", "exec", "nothing", "--backend", c.backend, "--", c.copy)
		equal(t, "the files", c.run("fs", "ls", "ws"), "given\n")
	})
}

func TestCodeSeesOnlyTheVariablesThatItIsGiven(t *testing.T) {
	eachBackend(t, func(t *testing.T, c coder) {
		c.limit("env = { SET = 'fixed' }\ninherit_env = ['PASSED']")
		equal(t, "the variables", c.exec(0, c.printEnv, "-e", "CALL=a b", "-e", "SET=mine").stdout, "fixed,a b,inherited,\n")
	})
}

func TestLimitsEndOneRunAndSpareTheRest(t *testing.T) {
	eachBackend(t, func(t *testing.T, c coder) {
		c.limit("output = '1MiB'\nmemory = '96MiB'")
		_, stdin, bystander := c.begin("exec", "ws", "--backend", "shell", "--", "echo ready; cat")
		daemon := c.status().PID

		contains(t, "the error", c.exec(124, c.hang, "--timeout", "300ms").stderr, "timed out")
		contains(t, "the error", c.exec(137, c.hoard).stderr, "more memory")
		flood := c.exec(137, c.flood)
		contains(t, "the error", flood.stderr, "more output")
		equal(t, "the output's size", len(flood.stdout), 1<<20)
		c.refused("raise its timeout", c.args(c.copy, "--timeout", "11m")...)

		_, _ = io.WriteString(stdin, "unharmed")
		must(t, stdin.Close())
		equal(t, "the other run", bystander(), result{"unharmed", "", 0})
		equal(t, "the daemon", c.status().PID, daemon)
		tail := c.try(nil, "attach", "ws", "4")
		if contains(t, "the warning", tail.stderr, "not kept"); len(tail.stdout) > 64<<10 || !strings.HasSuffix(flood.stdout, tail.stdout) {
			t.Errorf("the record has %d bytes of output, or not the last", len(tail.stdout))
		}
	})
}

func TestRunsCanBeListedReattachedAndKilled(t *testing.T) {
	eachBackend(t, func(t *testing.T, c coder) {
		equal(t, "the id", c.run(c.args(c.hang, "--detach")...), "1\n")
		_, _, attached := c.begin("attach", "ws", "1")
		contains(t, "the list", c.run("runs", "ws"), "running")
		c.refused("code is running", "delete", "ws")
		c.refused("durafs kill", "stop")
		equal(t, "kill", c.run("kill", "ws", "1"), "run 1: cancelled\n")
		equal(t, "the attached status", attached().status, 130)

		cmd, _, wait := c.begin(c.args(c.hang)...)
		must(t, cmd.Process.Signal(syscall.SIGINT))
		equal(t, "the status after Ctrl-C", wait().status, 130)

		_, _, wait = c.begin(c.args(c.hang)...)
		c.crash()
		contains(t, "the error", wait().stderr, "durafs attach ws 3")
		for range 2 { // as it was left, and once it has been filed
			var states []string
			for _, r := range c.runs()[:3] {
				states = append(states, fmt.Sprint(r.State, *r.Exit))
			}
			equal(t, "the runs", strings.Join(states, " "), "cancelled130 cancelled130 failed125")
			c.exec(7, c.fail)
		}
		c.refused("no run 9", "kill", "ws", "9")

		_, _, wait = c.begin(c.args(c.hang)...)
		c.run("stop", "--force")
		equal(t, "the status after a stop", wait().status, 130)
		left, _ := filepath.Glob(filepath.Join(c.home, ".runs", "*"))
		equal(t, "the folders left", len(left), 0)
	})
}

func TestAtomicRunsMergeOnlyOnSuccess(t *testing.T) {
	eachBackend(t, func(t *testing.T, c coder) {
		c.exec(7, c.fail, "--atomic")
		cmd, _, wait := c.begin(c.args(c.hang, "--atomic")...)
		equal(t, "the files during the run", c.run("fs", "ls", "ws"), "given\n")
		must(t, cmd.Process.Signal(syscall.SIGTERM))
		wait()
		equal(t, "the files after failures", c.run("fs", "ls", "ws"), "given\n")
		equal(t, "the status", c.try(strings.NewReader("whole"), c.args(c.copy, "--atomic")...).status, 0)
		equal(t, "the file", c.made("ws"), "whole")
		if log := c.run("log", "ws"); strings.Contains(log, "run-") {
			t.Errorf("a fork is left:\n%s", log)
		}
	})
}

func TestAnAtomicRunInConflictKeepsItsFork(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	_, stdin, wait := u.begin("exec", "ws", "--atomic", "--", "echo run > made; echo run > other; echo ready; cat")
	u.put("ws", "made", "outside")
	must(t, stdin.Close())
	r := wait()
	equal(t, "the status", r.status, 3)
	fork := "ws:" + u.runs()[0].Branch
	contains(t, "the report", r.stderr, "conflict: made", fork)
	equal(t, "the two versions", u.made("ws")+u.made(fork)+u.run("fs", "ls", "ws"), "outsiderun\nmade\n")
}

func TestInputThatBreaksOffCancelsTheRun(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	cmd, stdin, wait := u.begin("exec", "ws", "--", "echo ready; cat > part; echo done > made")
	_, _ = io.WriteString(stdin, "part")
	eventually(t, "the part arrives", func() bool { return u.try(nil, "fs", "cat", "ws", "part").stdout == "part" })
	must(t, cmd.Process.Kill())
	wait()
	equal(t, "the status", u.try(nil, "attach", "ws", "1").status, 130)
	equal(t, "the files", u.run("fs", "ls", "ws"), "part\n")
}

func TestTheRunPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	sleeper := []string{"exec", "ws", "--detach", "--", "sleep", "600"}
	for range 24 {
		u.run(sleeper...)
	}
	u.refused("EEXEC_BUSY", sleeper...)
	u.run("kill", "ws", "1")
	u.run(sleeper...)
	u.configure("max_runs = 25")
	u.run(sleeper...)
	u.refused("EEXEC_BUSY", sleeper...)
}

func TestExecTakesSourceAndArgumentsAsTheyAre(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.refused("takes no input", "exec", "typo", "--input", "1", "--", "true")
	u.refused("does not exist", "runs", "typo")
	contains(t, "the error", u.try(nil, "exec", "ws", "ls", "-l").stderr, "put -- before")
	equal(t, "arguments", u.run("exec", "ws", "--", "printf", "[%s]", "a b", "", "it's $HOME; *", "\xff"), "[a b][][it's $HOME; *][\xff]")
	equal(t, "a result", u.run("exec", "ws", "--backend", "js", "--input", `{"n":2}`, "--", "export default async ({n}) => ({n: n * 21})"), `{"n":42}`+"\n")
	contains(t, "--json", u.try(nil, "exec", "ws", "--json", "--", "pwd; exit 2").stdout, `"exit": 2`, `"state": "exited"`, `"stdout": "/`)
	u.refused("no backend", "exec", "ws", "--backend", "python", "--", "true")
	u.shell(`durafs exec ws -- 'while :; do echo y; sleep 0.01; done' | head -1 || test $? = 141`)
	equal(t, "a run that nobody reads", u.runs()[3].State, runner.Cancelled)
	u.shell(`test "$(durafs exec ws -- 'head -c 5 | wc -c' < /dev/zero)" -eq 5`)
	for _, hidden := range []string{u.home, string(u.status().Socket)} {
		if r := u.try(nil, "exec", "ws", "--", "ls", hidden); r.status == 0 {
			t.Errorf("a command sees %s", hidden)
		}
	}
}

func TestAFaultyConfigRunsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.configure("[backends.native]\nreadonly = true\n")
	u.refused(`no key "backends.native.readonly"`, "exec", "ws", "--", "touch made")
	u.put("ws", "file", "other commands work")
	u.run("stop")
	u.refused("config.toml", "serve")
}

func TestATokenUsesOnlyTheBackendsThatItLists(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	a.configure("[backends.look]\ntype = 'shell'\nread_only = true")
	a.run("exec", "ws", "--detach", "--", "sleep 600")
	as := func(rights ...string) *user {
		a.token = strings.TrimSpace(a.run(append([]string{"token", "create", "ws"}, rights...)...))
		return a.newSandbox("").user
	}
	plain, reader, shell := as(), as("--read-only", "--backend", "shell,look,native"), as("--backend", "shell")
	plain.refused("may not use backend", "exec", "ws", "--backend", "shell", "--", "true")
	shell.refused("may not use backend", "exec", "ws", "--", "true")
	shell.refused("may not use backend", "attach", "ws", "1")
	shell.refused("does not cover", "exec", "other", "--backend", "shell", "--", "true")
	reader.refused("read-only", "exec", "ws", "--backend", "shell", "--", "true")
	reader.refused("read-only", "kill", "ws", "1")
	shell.succeeded(shell.try(strings.NewReader("by token"), "exec", "ws", "--backend", "shell", "--", "cat > made"), "a write")
	equal(t, "a read", reader.run("exec", "ws", "--backend", "look", "--", "cat made"), "by token")
	equal(t, "the runs that each sees", fmt.Sprint(len(plain.runs()), len(shell.runs()), len(reader.runs()), len(a.runs())), "0 1 1 3")
	a.run("kill", "ws", "1") // or the server's drain would wait for it
}

func TestNativeRunsUseAPlainFolderWhereNothingCanBeMounted(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	unshare := testenv.NeedProgram(t, "unshare")
	// As in a container, root of a user namespace may mount nothing in the host's tree.
	if r := outcome(u.command(unshare, "--user", "--map-root-user", "true")); r.status != 0 {
		t.Skipf("needs user namespaces: %s", r.stderr)
	}
	u.succeeded(outcome(u.command(unshare, "--user", "--map-root-user", u.program, "exec", "ws", "--", "mkdir node_modules")), "the first run")
	u.put("ws", ".durafsignore", "made\n")
	u.put("ws", "node_modules/given", "given")
	u.run("exec", "ws", "--", "mv node_modules/given made; chmod 500 node_modules")
	equal(t, "the files", u.made("ws")+u.run("fs", "ls", "ws", "node_modules"), "given")
	equal(t, "the way", u.status().Mirrors[0].Via, api.ViaDir)
	equal(t, "an atomic failure", u.try(nil, "exec", "ws", "--atomic", "--", "rm made; false").status, 1)
	u.run("exec", "ws", "--atomic", "--", "echo ! >> made")
	equal(t, "the file", u.run("exec", "ws", "--", "cat made"), "given!\n")
	u.run("delete", "ws")
	left, _ := filepath.Glob(filepath.Join(u.home, ".runs", "*"))
	equal(t, "the folders and stores left", len(left)+len(sandbox{user: u}.leftovers()), 0)
}

func TestAFileThatNobodyMayReadDoesNotStopPlainFolderRuns(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	unshare := testenv.NeedProgram(t, "unshare")
	if r := outcome(u.command(unshare, "--user", "--map-user=1000", "--map-group=1000", u.program, "list")); r.status != 0 {
		t.Skipf("needs user namespaces: %s", r.stderr)
	}
	u.run("exec", "ws", "--backend", "shell", "--", "mkdir given; echo given > given/f; chmod 0 given/f given")
	equal(t, "the run", u.try(nil, "exec", "ws", "-n", "--", "mkdir \xff; echo work > \xff/f; chmod 0 \xff/f \xff ."), result{})
	equal(t, "its file", u.run("fs", "cat", "ws", "\xff/f"), "work\n")
	equal(t, "the next run", u.run("exec", "ws", "--", "chmod -R u+rwX .; cat given/f"), "given\n")
}
