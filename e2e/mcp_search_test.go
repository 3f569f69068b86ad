package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestGrepTakesContextTypesAndGitignore(t *testing.T) {
	eachTransport(t, func(t *testing.T, a agent) {
		a.put("ws", ".gitignore", "dist/\n")
		a.put("ws", "dist/a.js", "hit\n")
		a.put("ws", "src/a.ts", "1\nhit\r\n3\n4\n5\nhit\nhit\n")
		a.put("ws", "src/b.go", "hit\n2")
		const around = "src/a.ts-1-1\nsrc/a.ts:2:hit\nsrc/a.ts-3-3\n--\nsrc/a.ts-5-5\nsrc/a.ts:6:hit\nsrc/a.ts:7:hit\n--\nsrc/b.go:1:hit\nsrc/b.go-2-2\n"
		a.gets("grep", args{"pattern": "hit", "context": 1, "gitignore": true}, around)
		a.gets("grep", args{"pattern": "3", "context": 1, "after": 2}, "src/a.ts-2-hit\nsrc/a.ts:3:3\nsrc/a.ts-4-4\nsrc/a.ts-5-5\n")
		a.gets("grep", args{"pattern": "hit", "type": "js, ts", "files_only": true, "context": 2}, "dist/a.js\nsrc/a.ts\n")
		a.gets("find", args{"glob": "a.*", "gitignore": true}, "src/a.ts\n")
		a.fails("grep", args{"pattern": "hit", "type": "golang"}, `"golang"`, "go, gradle")

		equal(t, "the command's lines", a.run("fs", "grep", "ws", "hit", "src", "-C1"), strings.Replace(around, "2:hit", "2:hit\r", 1))
		equal(t, "one side", a.run("fs", "grep", "ws", "4", "-C1", "-A0"), "/src/a.ts-3-3\n/src/a.ts:4:4\n")
		equal(t, "its paths", a.run("fs", "grep", "ws", "hit", "-lC1", "-t", "js,go", "--gitignore"), "/src/b.go\n")
		equal(t, "find's paths", a.run("fs", "find", "ws", "--name", "a.*", "--gitignore"), "/src/a.ts\n")
		contains(t, "an unknown type", a.try(nil, "fs", "grep", "ws", "hit", "-t", "golang").stderr, "go, gradle")

		var text, want strings.Builder
		for i := range 2000 {
			text.WriteString("before\nneedle\nfar\n")
			fmt.Fprintf(&want, "--\nmany-%d-before\nmany:%d:needle\n", 3*i+1, 3*i+2)
		}
		a.put("ws", "many", text.String())
		equal(t, "the pages", "--\n"+a.whole("grep", args{"pattern": "needle", "before": 1}), want.String())
	})
}

// savedPath returns the path that a result names for its output.
func savedPath(t *testing.T, result string) string {
	t.Helper()
	found := regexp.MustCompile(`saved as (\S+)`).FindStringSubmatch(result)
	if found == nil {
		t.Fatalf("no path is named in %.200q", result)
	}
	return found[1]
}

func TestMCPSavesLongOutput(t *testing.T) {
	eachTransport(t, func(t *testing.T, a agent) {
		a.use("snapshot", args{"name": "before"})
		saved := savedPath(t, a.use("exec", args{"source": `printf '\377\376a\0b\n'; seq 2 30000`}))
		var want strings.Builder
		want.WriteString("1\t" + `\xff\xfea\x00b` + "\n")
		for i := 2; i <= 30000; i++ {
			fmt.Fprintf(&want, "%d\t%[1]d\n", i)
		}
		equal(t, "the output", a.whole("read", args{"path": saved}), want.String())
		a.gets("grep", args{"path": saved, "pattern": "^9000$", "after": 1}, saved[1:]+":9000:9000\n"+saved[1:]+"-9001-9001\n")
		a.gets("diff", args{"from": "before"}, "[Nothing differs.]")
		a.fails("read", args{"path": "/durafs-output/1-0.log"}, "there is no output")

		id := strings.Split(a.use("exec", args{"source": "seq 30000; sleep 600", "background": true}), `"`)[1]
		var shown string
		eventually(t, "the job has written its lines", func() bool {
			shown = a.use("job", args{"id": id, "wait_seconds": 1})
			return strings.Contains(shown, "\n30000\n")
		})
		saved = savedPath(t, shown)
		a.gets("read", args{"path": saved, "start_line": 30000}, "30000\t30000\n")
		contains(t, "the ended job", a.use("job", args{"id": id, "stop": true, "wait_seconds": 50}), "1\n2\n3\n", saved)
		a.gets("grep", args{"path": saved, "pattern": "^7$"}, saved[1:]+":7:7\n")
	})
}

func TestSavedOutputIsForThoseWhoMayUseItsRun(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.configure("[backends.look]\ntype = 'shell'\nread_only = true")
	reader, other := u.run("token", "create", "ws", "--read-only", "--backend", "look"), u.run("token", "create", "ws", "--backend", "js")
	neighbour, url := u.run("token", "create", "next", "--backend", "look,shell"), u.listen()
	u.put("ws", "f", "")
	a := u.httpAgent(url, "ws", reader)
	line := args{"path": savedPath(t, a.use("exec", args{"source": "seq 30000"})), "end_line": 1}
	a.gets("read", line, "1\t1\n")
	u.httpAgent(url, "ws", other).fails("read", line, "there is no output")
	next := u.httpAgent(url, "next", neighbour)
	next.use("exec", args{"source": "true"})
	next.fails("read", line, "there is no output")

	local := u.stdioAgent("ws", "--backend", "look")
	u.run("stop", "--force")
	local.gets("read", line, "1\t1\n")
	u.shell(`rm "$DURAFS_HOME"/.daemon/outputs/*`)
	local.fails("read", line, "no longer kept")

	local.use("exec", args{"source": "seq 30000"})
	u.run("delete", "ws")
	equal(t, "what is saved of a deleted workspace", u.shell(`ls "$DURAFS_HOME"/.daemon/outputs`), "")
}
