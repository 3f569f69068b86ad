package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
)

// newDeveloper returns a user who has a home folder of the test's, and works in a git repository there.
func newDeveloper(t *testing.T) *user {
	testenv.NeedProgram(t, "bwrap")
	testenv.NeedProgram(t, "git")
	u := newUser(t)
	u.env = []string{"HOME=" + u.path("me"), "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "XDG_CACHE_HOME="}
	u.dir = u.path("me", "app")
	must(t, os.MkdirAll(u.dir, 0o755))
	writeFile(t, u.path("..", ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[commit]\ngpgSign = true\n")
	u.shell("git init -q -b main; echo one > f; git add .; git -c commit.gpgSign=false commit -qm start")
	return u
}

func TestRunServesTheHostFromADevServer(t *testing.T) {
	t.Parallel()
	testenv.NeedProgram(t, "npm")
	u := newDeveloper(t)
	writeFile(t, u.path("package.json"), `{"name": "app", "scripts": {"dev": "node server.js"}, "dependencies": {"greeting": "file:greeting"}}`)
	writeFile(t, u.path("server.js"), `const server = require("http").createServer((_, response) => response.end(require("greeting")))
		server.listen(0, "127.0.0.1", () => console.log(server.address().port))`)
	u.shell(`mkdir greeting; echo '{"name": "greeting", "version": "1.0.0"}' > greeting/package.json; echo 'module.exports = "hello"' > greeting/index.js`)
	u.env = append(u.env, "npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false")
	u.run("run", "-q", "--as", "dev", "--", "npm", "install", "--silent", "--install-links")

	cmd := u.command("durafs", "run", "-q", "--as", "dev", "--", "npm", "run", "--silent", "dev")
	output := expect.Value(cmd.StdoutPipe())
	must(t, cmd.Start())
	url := "http://127.0.0.1:" + strings.TrimSpace(expect.Value(bufio.NewReader(output).ReadString('\n')))
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	equal(t, "the page", string(expect.Value(io.ReadAll(response.Body))), "hello")

	u.run("kill", ".", "2")
	_ = cmd.Wait()
	equal(t, "the status of a cancelled run", cmd.ProcessState.ExitCode(), 130)
	if response, err := http.Get(url); err == nil {
		response.Body.Close()
		t.Error("the server has outlived its run")
	}
	equal(t, "node_modules in the real folder", exists(u.path("node_modules")), false)
}

func TestRunHasTheFoldersVirtualenv(t *testing.T) {
	t.Parallel()
	u := newDeveloper(t)
	u.shell(testenv.NeedProgram(t, "/usr/bin/python3") + " -m venv .venv")
	got := u.run("run", "-q", "--", "sh", "-c", `. .venv/bin/activate; pip --version | grep -c "$PWD/.venv"
		python -c 'import site; open(site.getsitepackages()[0] + "/mine.py", "w").write("print(42)")'; python -m mine; git add f; git commit -q --allow-empty -m signed`)
	equal(t, "the output", got, "1\n42\n")
	equal(t, "the real one", u.shell(".venv/bin/python -m mine 2>/dev/null || echo lacks it"), "lacks it\n")
}

func TestRunReadsGosCacheAndAddsToItsOwn(t *testing.T) {
	t.Parallel()
	cache, err := exec.Command(testenv.NeedProgram(t, "go"), "env", "GOCACHE").Output()
	must(t, err)
	u := newDeveloper(t)
	u.env = append(u.env, "GOCACHE="+strings.TrimSpace(string(cache)), "GOFLAGS=", "GOTOOLCHAIN=local")
	writeFile(t, u.path("go.mod"), "module app\n")
	writeFile(t, u.path("app_test.go"), fmt.Sprintf("package app\nimport \"testing\"\nfunc TestIt(t *testing.T) { t.Log(%q) }\n", u.dir))
	for i, cached := range []bool{false, true} {
		got := u.run("run", "-q", "--", "go", "test", "./...")
		equal(t, fmt.Sprint("a cached result in run ", i, ": ", got), strings.Contains(got, "(cached)"), cached)
	}
	equal(t, "a cached result on the host", strings.Contains(u.shell("go test ./..."), "(cached)"), false)
}

// everyHostsScript is what must work whatever the host lacks. It prints whether the copy is at the folder's own path.
const everyHostsScript = `
trap 'cd /; durafs stop --force' EXIT
export HOME=$PWD/me; unset XDG_CACHE_HOME GOCACHE; mkdir -p me/app me/.ssh me/notes; cd me/app; echo key > ../.ssh/id; echo plain > ../notes/plain; echo one > f
durafs run -q --as a -- sh -c '[ "$PWD" = "$0" ] && echo same || echo elsewhere; cat f ~/notes/plain; echo two > f; mkdir d; echo new > d/g
  cache=${XDG_CACHE_HOME:-$HOME/.cache}; echo warm > "$cache/entry"
  for line in "cat ~/.ssh/id" "echo x > ~/notes/x" "ls $DURAFS_HOME/.daemon/run.lock $DURAFS_HOME/*.db && cat $DURAFS_HOME/*.db"; do sh -c "$line" >/dev/null 2>&1 || echo refused; done' "$PWD"
durafs run -q --as a -- sh -c '[ "$PWD" = "$0" ] || echo x > "$0/f"; cat "${XDG_CACHE_HOME:-$HOME/.cache}/entry"' "$PWD" 2>/dev/null
cat f; durafs apply a > /dev/null; cat f d/g; durafs undo . > /dev/null; cat f; ls
`

func TestRunWorksForAnOrdinaryUserWhateverTheHostLacks(t *testing.T) {
	const failing = `mkdir bin; printf '#!/bin/sh\n%s\n' > bin/bwrap; chmod +x bin/bwrap; PATH=$PWD/bin:$PATH;`
	bwrap := testenv.NeedProgram(t, "bwrap")
	for name, host := range map[string]struct{ script, place string }{
		"nothing":    {"", "same"},
		"FUSE":       {"", "same"},
		"layers":     {fmt.Sprintf(failing, `case "$*" in *--overlay*) exit 1; esac; exec `+bwrap+` "$@"`), "same"},
		"bubblewrap": {fmt.Sprintf(failing, "exit 1"), "elsewhere"},
	} {
		t.Run(name, func(t *testing.T) {
			prepare := ""
			if name == "FUSE" {
				prepare = `mknod() { touch "$3"; }` // which leaves /dev/fuse a plain file
			}
			got := runAsNobodyAfter(t, prepare, host.script+everyHostsScript)
			equal(t, "the output", got, host.place+"\none\nplain\nrefused\nrefused\nrefused\nwarm\none\ntwo\nnew\none\nf\n")
		})
	}
}

func TestAnApplyThatIsKilledIsFinishedAndKeepsEditsMadeMeanwhile(t *testing.T) {
	t.Parallel()
	const files = 3000
	u := newDeveloper(t)
	fill := func(text string) string {
		return fmt.Sprintf("mkdir -p d; for i in $(seq 1001 %d); do echo %s > d/$i; done", 1000+files, text)
	}
	u.shell(fill("old"))
	u.run("run", "-q", "--as", "a", "--", "sh", "-c", fill("new"))
	count := func(text string) string { return strings.TrimSpace(u.shell("cat d/* | grep -cx " + text + " || true")) }

	daemon := u.status().PID
	apply := u.command("durafs", "apply", "a")
	must(t, apply.Start())
	expect.Eventually(t, "the apply to reach the folder", func() bool {
		temps, _ := filepath.Glob(u.path("d", ".*"))
		return len(temps) > 0 || readFile(t, u.path("d", "1001")) == "new\n"
	})
	must(t, syscall.Kill(daemon, syscall.SIGKILL))
	_ = apply.Wait()
	last := u.path("d", fmt.Sprint(1000+files))
	writeFile(t, last, "mine\n")

	if r := u.try(nil, "check", "."); r.status != 0 {
		t.Fatal(r.stderr)
	}
	equal(t, "my edit", readFile(t, last), "mine\n")
	equal(t, "the old files", count("old"), "0")
	// The last file's new version lies beside mine, unless it was written before the kill.
	if got := count("new"); got != fmt.Sprint(files) && got != fmt.Sprint(files-1) {
		t.Errorf("%s files are new", got)
	}
	equal(t, "the temporary files", u.shell("ls -A d | grep -c '^[.]' || true"), "0\n")
}

func TestAnApplyThatTheFolderCannotTakeIsTakenBack(t *testing.T) {
	// Docker leaves folders of root's.
	const prepare = `mount() { command mount "$@"; if [ "${4-}" = mode=777 ]; then mkdir -p "$6/me/app/roots"; touch "$6/me/app/roots/k"; chown 65534 "$6/me" "$6/me/app"; fi; }`
	got := runAsNobodyAfter(t, prepare, `trap 'cd /; durafs stop --force' EXIT
		export HOME=$PWD/me; cd me/app; echo one > f
		durafs run -q --as a -- sh -c 'rm -r roots; echo two > f; echo new > n'
		durafs apply a 2>&1 | grep -c 'nothing has changed.*roots/k'; cat f; ls
		durafs apply a f n > /dev/null; cat f n
		mkdir -m 0 shut; durafs run -q --as b -- sh -c 'echo file > shut; echo three > f' 2>&1 | grep -c 'left out'
		durafs apply b 2>&1 | grep -c 'nothing has changed.*shut'; cat f
		durafs run -q -- cat f 2> /dev/null; durafs undo . > /dev/null; cat f`)
	equal(t, "the output", got, "1\none\nf\nroots\ntwo\nnew\n1\n1\ntwo\ntwo\none\n")
}

func TestRunPassesOverAPrivateSocket(t *testing.T) {
	t.Parallel()
	testenv.NeedRoot(t)
	u := newDeveloper(t)
	private := u.path("..", "private")
	must(t, os.Mkdir(private, 0o700))
	writeFile(t, private+"/log", "")
	listener, err := net.Listen("unix", private+"/s")
	must(t, err)
	defer listener.Close()
	must(t, os.Chown(private, 65534, 65534))
	equal(t, "the output", u.run("run", "-q", "--", "cat", "f"), "one\n")
}

func TestFiveRunsWorkAtOnce(t *testing.T) {
	t.Parallel()
	u := newDeveloper(t)
	// Each waits until all have started.
	got := u.shell(`mkdir ../meet
		for n in 1 2 3 4 5; do
			durafs run -q --as r$n --allow-write ../meet -- sh -c "touch made$n ../meet/$n; until [ \$(ls ../meet | wc -l) = 5 ]; do sleep 0.05; done; ls made* > saw$n" &
		done; wait
		for n in 1 2 3 4 5; do durafs apply r$n > /dev/null; done; cat saw*`)
	equal(t, "what each saw", got, "made1\nmade2\nmade3\nmade4\nmade5\n")
}

func TestNoTokenCanRunInAFolder(t *testing.T) {
	t.Parallel()
	u := newDeveloper(t)
	token := strings.TrimSpace(u.run("token", "create", "*", "--backend", "native"))
	request := expect.Value(http.NewRequest(http.MethodPost, u.listen()+"/v1/projects/runs", strings.NewReader(fmt.Sprintf(`{"folder": %q}`, u.dir))))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	equal(t, "the status", response.StatusCode, http.StatusForbidden)
}
