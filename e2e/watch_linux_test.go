package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/testenv"
)

// watching defines two functions. "watch DIR" starts a watcher. "saw EVENT NAME" waits for its next such event.
const watching = `
await() { for _ in $(seq 1200); do "$@" && return; sleep 0.05; done; echo "never: $*" >&2; cat events >&2; return 1; }
watch() {
	: > events; : > ready
	inotifywait -mr -e create,modify,attrib,close_write,delete --format '%e %f' "$1" >> events 2> ready &
	watcher=$!
	await grep -q established ready
}
saw() { await grep -qx "$1 $2" events; : > events; }
unwatch() { kill $watcher; wait $watcher || true; }
`

func newWatchingUser(t *testing.T) *user {
	t.Helper()
	testenv.NeedFUSE(t)
	testenv.NeedProgram(t, "inotifywait")
	return newUser(t)
}

func TestAWatcherSeesEveryWayIn(t *testing.T) {
	t.Parallel()
	for _, loop := range []string{"", "stock"} {
		u := newWatchingUser(t)
		u.env = append(u.env, "DURAFS_FUSE_LOOP="+loop)
		u.shell(watching + `
echo one | durafs fs put ws src/a > /dev/null
durafs snapshot ws first > /dev/null
durafs mount ws m --via fuse > /dev/null
durafs mount ws other --via fuse > /dev/null
watch m; trap unwatch EXIT
echo two | durafs fs put ws src/a > /dev/null;        saw CLOSE_WRITE,CLOSE a
durafs exec ws --backend shell -n -- 'echo 3 > src/b'; saw CREATE b
echo more >> other/src/b;                             saw MODIFY b
chmod 600 other/src/b;                                saw ATTRIB b
durafs fs mv ws src/b src/c > /dev/null;              saw CREATE c
durafs restore ws first > /dev/null;                  saw DELETE c
durafs fork ws try > /dev/null
echo new | durafs fs put ws:try src/d > /dev/null
durafs apply ws:try > /dev/null;                      saw CREATE d
`)
	}
}

func TestAWatcherSeesAMirrorsPull(t *testing.T) {
	t.Parallel()
	newWatchingUser(t).shell(watching + `
echo one | durafs fs put ws src/a > /dev/null
durafs mirror ws m --via fuse > /dev/null
watch m; trap unwatch EXIT
echo two | durafs fs put ws src/a > /dev/null; saw MODIFY a
echo new | durafs fs put ws src/b > /dev/null; saw CREATE b
durafs fs rm ws src/a > /dev/null;             saw DELETE a
durafs sync m > /dev/null
test "$(durafs fs ls ws src)" = b
`)
}

// The watcher has a pid namespace and a mount namespace of its own.
func TestAWatcherInARunSeesAnEditFromOutside(t *testing.T) {
	t.Parallel()
	testenv.NeedRoot(t)
	newWatchingUser(t).shell(watching + `
echo one | durafs fs put ws a > /dev/null
: > events
durafs exec ws -n -- 'inotifywait -e close_write --format "%e %f" . 2>&1' > events &
await grep -q established events
echo two | durafs fs put ws a > /dev/null
wait $!
saw CLOSE_WRITE,CLOSE a
`)
}

func TestAWatcherInASessionSeesAnEditFromOutside(t *testing.T) {
	t.Parallel()
	testenv.NeedFUSE(t)
	testenv.NeedProgram(t, "inotifywait")
	newDeveloper(t).shell(watching + `
: > events
durafs run -q --as dev -- sh -c 'inotifywait -e close_write --format "%e %f" . 2>&1; cat f' > events < /dev/null &
await grep -q established events
echo two | durafs fs put .:dev f > /dev/null
wait $!
grep -qx two events
saw CLOSE_WRITE,CLOSE f
`)
}

func TestAnOrdinaryUsersWatcher(t *testing.T) {
	testenv.NeedProgram(t, "inotifywait")
	runAsNobody(t, watching+`
trap 'cd /; durafs stop --force' EXIT
durafs mount ws m > /dev/null
durafs mount ws view --read-only > /dev/null
mkdir m/shut; chmod 555 m/shut
watch m
echo one | durafs fs put ws a > /dev/null;     saw CREATE a
durafs exec ws --backend shell -n -- 'echo two > a'; saw CLOSE_WRITE,CLOSE a
durafs exec ws --backend shell -n -- 'echo 3 > a; chmod 444 a'; saw MODIFY a
durafs fs rm ws a > /dev/null;                 saw DELETE a
echo x | durafs fs put ws shut/f > /dev/null;  saw ATTRIB,ISDIR shut
unwatch
test "$(cat view/shut/f)" = x
durafs unmount view; durafs unmount m
`)
}

// A process that is killed during a call into its own mount never exits.
func TestADaemonKilledDuringAReplayLeavesNoProcess(t *testing.T) {
	t.Parallel()
	u := newWatchingUser(t)
	u.mount("ws", "m", "--via", "fuse")
	for round := range 3 {
		u.shell(watching + fmt.Sprintf(`
watch m; trap unwatch EXIT
mkdir -p many; (cd many; rm -f ./*; seq -f %d-%%g 3000 | xargs touch)
durafs import ws many > /dev/null
await grep -q CREATE events`, round))
		daemon := u.status().PID
		announcers := childrenOf(t, daemon)
		if len(announcers) == 0 {
			t.Fatal("the daemon has no announcer")
		}
		must(t, syscall.Kill(daemon, syscall.SIGKILL))
		for _, pid := range append(announcers, fmt.Sprint(daemon)) {
			eventually(t, "process "+pid+" ends", func() bool {
				threads, _ := os.ReadDir("/proc/" + pid + "/task")
				return len(threads) <= 1 // nobody may have reaped it
			})
		}
		u.status() // which brings the mount back
	}
	u.run("unmount", "m")
	equal(t, "the folder beneath", u.shell("ls -A m"), "")
}

func childrenOf(t *testing.T, pid int) (children []string) {
	t.Helper()
	processes, err := os.ReadDir("/proc")
	must(t, err)
	for _, p := range processes {
		if status, _ := os.ReadFile("/proc/" + p.Name() + "/status"); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", pid)) {
			children = append(children, p.Name())
		}
	}
	return children
}
