package e2e

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/testenv"
)

// guestPrelude runs each script of a folder in an empty folder of its own, and
// frames its output for guestOutputs. A script's `host COMMAND` runs on the
// host, as the user; its `restart` kills the daemon and starts the next.
const guestPrelude = `
host() {
	local line reply
	exec {line}<>"/dev/tcp/10.0.2.2/$CONTROL"
	printf '%s\n' "$*" >&"$line"
	while IFS= read -r reply <&"$line"; do printf '%s\n' "$reply"; done
	exec {line}>&-
}
restart() { host restart; }
export -f host restart
export GIT_CONFIG_GLOBAL=/dev/null
for script in "$@"; do
	name=$(basename "$script" .sh)
	echo "=== $name"
	mkdir "$name" && (cd "$name" && bash "$script" 2>&1) || true
done
`

// inGuest runs scripts on an export, through a real kernel's NFS client, and
// checks that NAME.sh prints NAME.out. Booting is slow, so they share a guest.
func (u *user) inGuest(export api.Export, scripts []string) {
	t := u.t
	if testing.Short() || runtime.GOARCH != "amd64" {
		t.Skip("boots an amd64 guest that runs this host's programs")
	}
	for _, program := range []string{"qemu-system-x86_64", "busybox", "cpio", "xz", "apt-get", "git", "sqlite3"} {
		testenv.NeedProgram(t, program)
	}
	control, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer control.Close()
	go u.obey(control)

	// The guest has its own /tmp, and sees all of the host under /run/host.
	const hostRoot = "/run/host"
	args := []string{
		strconv.Itoa(int(export.Port)), export.Path, "--opts", "actimeo=1,noacl", "--",
		"env", fmt.Sprint("CONTROL=", control.Addr().(*net.TCPAddr).Port), raceOptions,
		"PATH=" + hostRoot + filepath.Dir(testenv.NeedProgram(t, "durafs")) + ":" + os.Getenv("PATH"),
		"bash", "-c", guestPrelude, "bash",
	}
	for _, script := range scripts {
		path, err := filepath.Abs(script)
		must(t, err)
		args = append(args, hostRoot+path)
	}
	// The script has a time limit of its own, which suits an emulated machine.
	r := outcome(exec.CommandContext(t.Context(), "../scripts/nfs-guest", args...))
	if r.status != 0 {
		t.Errorf("the guest: exit status %d\n%s", r.status, r.stderr)
	}
	outputs := guestOutputs(r.stdout)
	for _, script := range scripts {
		name := strings.TrimSuffix(filepath.Base(script), ".sh")
		t.Run(name, func(t *testing.T) {
			equal(t, "output", outputs[name], readFile(t, strings.TrimSuffix(script, ".sh")+".out"))
		})
	}
}

func guestOutputs(stdout string) map[string]string {
	outputs := map[string]string{}
	for _, part := range strings.Split(stdout, "=== ")[1:] {
		name, output, _ := strings.Cut(part, "\n")
		outputs[name] = output
	}
	return outputs
}

func globScripts(t *testing.T, patterns ...string) (scripts []string) {
	for _, pattern := range patterns {
		found, err := filepath.Glob(pattern)
		if err != nil || len(found) == 0 {
			t.Fatalf("no script matches %s: %v", pattern, err)
		}
		scripts = append(scripts, found...)
	}
	return scripts
}

// obey runs the command lines that the guest sends, one for each connection.
func (u *user) obey(control net.Listener) {
	for {
		conn, err := control.Accept()
		if err != nil {
			return
		}
		line, _ := bufio.NewReader(conn).ReadString('\n')
		r := outcome(u.command("bash", "-c", "restart() { "+killAndRestart+"; }\n"+line))
		_, _ = fmt.Fprint(conn, r.stdout, r.stderr)
		_ = conn.Close()
	}
}

func TestKernelClient(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.mount("ws", "fuse")
	u.inGuest(u.exportOnSparePort("ws"), globScripts(t, "testdata/cases/mount-*.sh", "testdata/cases/restart-*.sh", "testdata/guest/nfs-*.sh"))
	u.run("check", "ws")
}

// The guest has an NFS client and no FUSE, as a Mac has. So there the daemon
// itself can mount.
func TestMountWhereThereIsNoFUSE(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.inGuest(u.export("unused"), globScripts(t, "testdata/guest/daemon-*.sh"))
}
