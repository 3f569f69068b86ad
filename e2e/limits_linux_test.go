package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/testenv"
)

// limitTools are what the scripts of limits share. Each runs in an empty folder
// of the mount, which the workspace ws has at $AT, with its size in $N.
const limitTools = `
rep() { awk -v s="$1" -v n="$2" 'BEGIN { while (n-- > 0) printf "%s", s }'; }
text() { head -c "$1" /dev/zero | tr '\0' x; }
# path BYTES has no name past the limit, and no slash at its end.
path() { rep "$(text 199)/" $((($1 - 1) / 200)); text $((($1 - 1) % 200 + 1)); }
api() { local route=$1; shift; curl -sS --fail-with-body -H "Authorization: Bearer $DURAFS_TOKEN" "$@" "$URL/v1/$route"; }
ping='{"jsonrpc":"2.0","id":1,"method":"ping"}'
# padded JSON BYTES
padded() { head -c $(($2 - ${#1})) /dev/zero | tr '\0' ' '; printf %s "$1"; }
mirrored() { durafs mirror "$AT" "$OUT/mirror" --via dir --interval 0 "$@"; durafs sync "$OUT/mirror"; }
`

// A limit is a row of docs/reference/limits.md. Its script works with N at max, and fails with N at max+1.
type limit struct {
	row     string
	max     int64
	script  string
	refusal string
}

func limits() []limit {
	const tooLong, noSpace = "File name too long", "No space left"
	return []limit{
		{"A name | 255 bytes", 255, `touch "$(text $N)"`, tooLong},
		{"A symlink's target | 4,095 bytes", 4095, `ln -s "$(text $N)" link`, tooLong},
		{"Symlinks in one path | 40", 40, `touch 0; for i in $(seq $N); do ln -s $((i - 1)) $i; done; durafs fs cat ws $AT/$N`, "too many levels"},
		{"A file | 1 PiB", 1 << 50, `printf x | dd of=f bs=1 seek=$((N - 1)) status=none; [[ $(tail -c1 f) = x ]]`, "File too large"},
		{"An extended attribute | 64 KiB", 64 << 10, `touch f; setfattr -n user.a -v "$(text $N)" f`, "too long"},
		{"A node's extended attributes | 1 MiB of values", 16, `touch f; for i in $(seq $N); do setfattr -n user.$i -v "$(text 65536)" f; done`, noSpace},
		{"A node's extended attributes | 1 MiB of values, and 64 KiB of names", 256, `touch f; x=$(text 247)
			{ echo '# file: f'; for i in $(seq 100 $((99 + N))); do echo "user.$i$x=\"\""; done; } | setfattr --restore=-`, noSpace},
		{"The name of a workspace, a branch or a snapshot | 128 bytes", 128, `durafs fs mkdir "$(text $N)" d`, "128"},
		{"The name of a workspace, a branch or a snapshot | 128 bytes", 128, `durafs fs mkdir $AT d; durafs snapshot $AT "$(text $N)"`, "128"},
		{"Forks of forks | 64", 64, `durafs fs mkdir $AT d; from=main
			for i in $(seq $N); do api "workspaces/$AT:$from/fork?name=b$i" -X POST > /dev/null || durafs fork $AT:$from b$i; api "workspaces/$AT:b$i/mkdir?path=$i" -X POST; from=b$i; done`, "forks deep"},
		{"A path in a command or a request | 16 KiB", 16 << 10, `durafs fs put $AT "$(path $N)" < /dev/null`, "the limit is"},
		{"A path in `import` or `export` | 16 KiB", 16 << 10, `touch f; tar -cf - --transform "s,f,$(path $N)," f | durafs import $AT -`, "longer than"},
		{"A pattern of `grep` | 8 KiB", 8 << 10, `text $N > f; durafs fs grep ws "$(text $N)" $AT`, "pattern"},
		{"A file that is edited | 16 MiB", 16 << 20, `{ printf a; text $((N - 1)); } > f; durafs fs edit ws $AT/f a b`, "16 MiB"},
		{"A JSON body, such as a run's source and input | 4 MiB", 4 << 20,
			`padded '{"backend":"shell","source":"true"}' $N | api workspaces/ws/exec --data-binary @-`, "too large"},
		{"A run's environment | 128 KiB", 128 << 10, `durafs exec ws -n --backend shell --env "A=$(text 65534)" --env "B=$(text $((N - 65538)))" -- true`, "environment"},
		{"`config.toml` | 1 MiB", 1 << 20, `export DURAFS_HOME=$OUT/home; mkdir $DURAFS_HOME; trap 'durafs stop' EXIT
			rep '#' $N > $DURAFS_HOME/config.toml; durafs backends`, "config.toml"},
		// net/http reads 4 KiB more than it is told to.
		{"A request's header | 64 KiB", 64, `api hello -H "X-Pad: $(text $((N > 64 ? 69 << 10 : N << 10)))"`, "431"},
		{"A message over HTTP | 4 MiB", 4 << 20, `padded "$ping" $N |
			api workspaces/ws/mcp -H 'Content-Type: application/json' -H 'Accept: application/json, text/event-stream' --data-binary @-`, "may have 4 MiB"},
		{"A message on standard input | 16 MiB", 16 << 20, `{ padded "$ping" $N; echo; } | durafs mcp ws`, "durafs:"},
		{"An ignore pattern | 1,024 bytes", 1024, `mirrored --ignore "$(text $N)"`, "1024"},
		{"Ignore patterns | 4,096", 4096, `seq $((N - 1)) | durafs fs put $AT .durafsignore; mirrored # beside node_modules`, "4096"},
		{"Ignore patterns | 4,096, and 256 KiB in `.durafsignore`", 256 << 10, `rep '#' $N | durafs fs put $AT .durafsignore; mirrored`, "256 KiB"},
		{"A synced path | 32 KiB", 32 << 10, `echo x | durafs fs put $AT "b/$(path 15999)"; durafs fs mkdir -p $AT "a/$(path 16000)"
			durafs fs mkdir -p $AT "c/$(path $((N - 32007)))"; durafs fs mv $AT b "a/$(path 16000)"; durafs fs mv $AT a "c/$(path $((N - 32007)))"
			mirrored --via fuse`, "past 32768"},
	}
}

// TestLimits has one daemon take them all, within the time that each command has and a bound on its memory.
func TestLimits(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"curl", "setfattr", "awk"} {
		testenv.NeedProgram(t, program)
	}
	u, table := newUser(t), readFile(t, "../docs/reference/limits.md")
	token := strings.TrimSpace(u.run("token", "create", "*", "--backend", "shell"))
	url := u.listen()
	work := u.mount("ws", "work")
	for i, l := range limits() {
		if !strings.Contains(table, "| "+l.row) {
			t.Errorf("docs/reference/limits.md has no row %q", l.row)
		}
		for _, n := range []int64{l.max, l.max + 1} {
			at := fmt.Sprint("case", i, "-", n)
			must(t, os.Mkdir(work+"/"+at, 0o755))
			cmd := u.command("bash", "-euo", "pipefail", "-c", limitTools+"cd work/$AT\n"+l.script)
			cmd.Env = append(cmd.Env, fmt.Sprint("N=", n), "AT="+at, "URL="+url, "DURAFS_TOKEN="+token, "OUT="+u.path(at))
			must(t, os.Mkdir(u.path(at), 0o755))
			r := outcome(cmd)
			if past := n > l.max; past != (r.status != 0) || past && !strings.Contains(r.stdout+r.stderr, l.refusal) {
				t.Errorf("%s, at %d: exit status %d\n%.300s\n%.600s", l.row, n, r.status, r.stdout, r.stderr)
			}
			if exists(u.path(at, "mirror")) {
				u.try(nil, "unmount", "--force", u.path(at, "mirror"))
			}
		}
	}
	u.run("check", "ws")
	u.wantBoundedMemory()
}

func TestTheRequestPastTheLimitWaits(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	h := u.host(4096)
	h.on("PUT", "/ws/file?path=f", "")
	ask := func() net.Conn {
		return h.begin("GET /v1/workspaces/ws/changes?follow=true HTTP/1.1\r\nHost: durafs\r\nAuthorization: Bearer " + h.token + "\r\n\r\n")
	}
	answered := func(conn net.Conn, wait time.Duration) bool {
		must(t, conn.SetReadDeadline(time.Now().Add(wait)))
		resp, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // it has no end
		return err == nil && resp.StatusCode == http.StatusOK
	}
	var last net.Conn
	for range 1024 {
		last = ask()
		equal(t, "one within the limit is served", answered(last, patience), true)
	}
	extra := ask()
	equal(t, "the one past it is served", answered(extra, 200*time.Millisecond), false)
	health, _, _ := h.ask("GET", "/health", "")
	equal(t, "the health", health, http.StatusOK)
	must(t, last.Close())
	equal(t, "it is served once another ends", answered(extra, patience), true)
	u.wantBoundedMemory()
}

func (u *user) wantBoundedMemory() {
	u.t.Helper()
	status := readFile(u.t, "/proc/"+strconv.Itoa(u.status().PID)+"/status")
	peak, err := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindStringSubmatch(status)[1])
	must(u.t, err)
	if u.t.Logf("peak: %d MiB", peak>>10); peak >= 256<<10 {
		u.t.Error("the daemon passed 256 MiB")
	}
}
