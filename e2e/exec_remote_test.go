package e2e

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/runner"
)

// offering runs a test with a sandbox that offers the backend "far".
func offering(t *testing.T, test func(*testing.T, *authority, sandbox, coder)) {
	t.Helper()
	eachWay(t, func(t *testing.T, a *authority, s sandbox) {
		a.configure("[backends.far]\ntype = 'native'\nremote = true")
		s.refused("may not offer", s.mirrorArgs("--offer", "far")...)
		a.token = strings.TrimSpace(a.run("token", "create", "ws", "--offer", "far,native"))
		s = a.newSandbox(s.via)
		s.refused("no remote backend", s.mirrorArgs("--offer", "native")...)
		s.mirror("--offer", "far")
		c := coder{a.user, dialects()[0]}
		c.backend = "far"
		test(t, a, s, c)
	})
}

func TestARemoteRunIsBracketedBySync(t *testing.T) {
	offering(t, func(t *testing.T, a *authority, s sandbox, c coder) {
		a.put("ws", "given", "given")
		input := strings.Repeat("\x00\xff", 1<<18)
		equal(t, "the run", c.try(strings.NewReader(input), c.args(c.copy)...), result{"given", "!", 0})
		equal(t, "the sandbox's file", s.read("made"), input)

		s.crash() // between runs
		equal(t, "the file", a.made("ws"), input)
		next := a.newSandbox(s.via)
		next.mirror("--offer", "far")
		equal(t, "a new sandbox's view", c.exec(0, "wc -c < made").stdout, "524288\n")

		c.exec(7, "rm given; "+c.fail, "--atomic")
		equal(t, "after an atomic failure", a.cat("given")+next.read("given"), "givengiven")
		c.exec(0, "echo whole > made", "--atomic")
		equal(t, "after an atomic success", c.exec(0, "cat made").stdout, "whole\n")

		cmd, _, wait := c.begin(c.args(c.hang)...)
		c.exec(0, "echo beside")
		must(t, cmd.Process.Signal(syscall.SIGINT))
		equal(t, "the status after Ctrl-C", wait().status, 130)
		equal(t, "a cancelled run's file", a.made("ws"), "x\n")

		a.configure("[backends.far]\ntype = 'native'\nremote = true\nread_only = true")
		contains(t, "the error", strings.ToLower(c.exec(1, "touch new").stderr), "read-only")
	})
}

func TestARemoteCommandIsNeverRunTwice(t *testing.T) {
	offering(t, func(t *testing.T, a *authority, s sandbox, c coder) {
		_, _, wait := c.begin(c.args("echo once >> made; echo ready; sleep 600")...)
		spare := a.newSandbox(s.via)
		spare.mirror("--offer", "far")
		s.crash()
		r := wait()
		equal(t, "the status", r.status, 125)
		contains(t, "the report", r.stderr, "not run again", "sync is pending")
		equal(t, "the spare's file", spare.read("made"), "")
		if record := a.runs()[0]; record.State != runner.Failed || !record.SyncPending {
			t.Errorf("the record is %+v", record)
		}
	})
}

func TestARemoteRunSaysWhichSyncFailed(t *testing.T) {
	offering(t, func(t *testing.T, a *authority, s sandbox, c coder) {
		_, stdin, wait := c.begin(c.args("echo ready; cat; echo work > made")...)
		s.write(".durafsignore", "\xff\xfe*\x00") // which fails every round
		must(t, stdin.Close())
		r := wait()
		equal(t, "the status", r.status, 0)
		contains(t, "the report", r.stderr, "sync is pending")

		contains(t, "the report", c.exec(125, "touch started").stderr, "did not start")
		s.write(".durafsignore", "")
		equal(t, "the files", c.exec(0, "ls").stdout, "made\n")

		for _, line := range strings.Split(a.run("token", "list"), "\n")[1:3] {
			a.run("token", "revoke", strings.Fields(line)[0])
		}
		contains(t, "the report", c.exec(125, "true").stderr, "no sandbox offers")
	})
}

func TestAnAtomicRunThatIsCutOffLeavesNothingInItsSandbox(t *testing.T) {
	offering(t, func(t *testing.T, a *authority, s sandbox, c coder) {
		before := len(s.leftovers())
		_, _, wait := c.begin(c.args(c.hang, "--atomic")...)
		a.down(syscall.SIGKILL)
		wait()
		eventually(t, "its folder and store go", func() bool {
			folders, _ := filepath.Glob(filepath.Join(s.home, ".runs", "*"))
			return len(folders) == 0 && len(s.leftovers()) <= before
		})
		a.up()
		var next result
		eventually(t, "the sandbox offers itself again", func() bool {
			next = c.try(nil, c.args("ls")...)
			return !strings.Contains(next.stderr, "no sandbox offers")
		})
		equal(t, "the next run's status: "+next.stderr, next.status, 0)
		equal(t, "the next run", next.stdout, "")
	})
}

func TestAFileThatOneRunKeepsWritingStopsNoOther(t *testing.T) {
	offering(t, func(t *testing.T, a *authority, _ sandbox, c coder) {
		_, stdin, wait := c.begin(c.args("head -c 8000000 /dev/zero > log; while :; do echo >> log; done & echo ready; cat")...)
		a.put("ws", "given", "given")
		c.exec(0, "cp given made")
		equal(t, "the file", a.made("ws"), "given")
		must(t, stdin.Close())
		equal(t, "the writer", wait(), result{})
	})
}
