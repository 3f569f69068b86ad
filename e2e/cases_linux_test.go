package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/moby/sys/mountinfo"

	"github.com/durafs/durafs/internal/testenv"
)

// apiFunction is shell code. `api METHOD PATH [CURL FLAG…]` sends a request below /v1/workspaces/.
const apiFunction = `api() {
	curl -s --unix-socket "${SOCKET:-$(durafs status --json | jq -r .socket)}" -X "$1" "http://durafs/v1/workspaces/$2" "${@:3}"
}
mcp-call() { # WS TOOL JSON [FLAG…] prints the text of one call of a tool
	coproc server { durafs mcp "$1" "${@:4}"; }
	local pid=$! in=${server[1]} reply
	echo '{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}' >&"$in"
	read -r reply <&"${server[0]}"
	echo '{"jsonrpc": "2.0", "method": "notifications/initialized"}' >&"$in"
	jq -cn --arg name "$2" --argjson arguments "$3" '{jsonrpc: "2.0", id: 2, method: "tools/call", params: {name: $name, arguments: $arguments}}' >&"$in"
	read -r reply <&"${server[0]}"
	exec {in}>&-; wait "$pid"
	jq -r '.result.content[].text' <<< "$reply"
}
`

// TestCLICases runs the cases that drive the command itself, as root, in an empty
// folder and with a new home. NAME.sh must print NAME.out, and nothing on standard error.
func TestCLICases(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob("testdata/cases/cli-*.sh")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, script := range scripts {
		stem := strings.TrimSuffix(script, ".sh")
		t.Run(filepath.Base(stem), func(t *testing.T) {
			t.Parallel()
			testenv.NeedRoot(t)
			testenv.NeedFUSE(t)
			for _, program := range []string{"curl", "git", "inotifywait", "jq", "python3", "unzip"} {
				testenv.NeedProgram(t, program)
			}
			// Cases act as other users too, who cannot enter the folder of a test.
			dir, err := os.MkdirTemp("", "case")
			must(t, err)
			must(t, os.Chmod(dir, 0o755))
			t.Cleanup(func() {
				unmountBelow(t, dir)
				must(t, os.RemoveAll(dir))
			})
			u := &user{t: t, dir: filepath.Join(dir, "work"), home: filepath.Join(dir, "home"), program: "durafs"}
			u.env = []string{"LC_ALL=C.UTF-8", "TZ=UTC", "GIT_CONFIG_GLOBAL=/dev/null",
				"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com"}
			must(t, os.Mkdir(u.dir, 0o755))
			if strings.Contains(stem, "cli-run-") { // which shows a command the user's own files
				must(t, os.Mkdir(filepath.Join(dir, "me"), 0o755))
				u.env = append(u.env, "HOME="+filepath.Join(dir, "me"), "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "XDG_CACHE_HOME=", "npm_config_cache=")
			}
			t.Cleanup(u.leave)

			r := outcome(u.command(testenv.NeedProgram(t, "bash"), "-c", apiFunction+readFile(t, script)))
			equal(t, "standard error", r.stderr, "")
			equal(t, "standard output", r.stdout, readFile(t, stem+".out"))
		})
	}
}

// unmountBelow detaches what a case has mounted for itself, such as a small disk.
func unmountBelow(t *testing.T, dir string) {
	t.Helper()
	mounts, err := mountinfo.GetMounts(mountinfo.PrefixFilter(dir))
	must(t, err)
	for _, m := range slices.Backward(mounts) {
		must(t, syscall.Unmount(m.Mountpoint, syscall.MNT_DETACH))
	}
}
