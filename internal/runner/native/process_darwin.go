package native

import (
	"fmt"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const samplePeriod = 250 * time.Millisecond

// The requests for a terminal's modes.
const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

// meter returns a function that samples the launcher's process group. Without cgo,
// only ps can tell the size of another process.
func (r *run) meter(_, launcher int) func() usage {
	return func() (u usage) {
		table, _ := exec.Command("/bin/ps", "-axo", "pgid=,rss=").Output()
		for line := range strings.Lines(string(table)) {
			var group, size int64
			if _, err := fmt.Sscan(line, &group, &size); err == nil && group == int64(launcher) {
				u.processes++
				u.memory += size << 10
			}
		}
		return u
	}
}

// macOS has no subreaper, PID namespace or OOM score, so a run is its process group.

func adoptOrphans() error { return nil }
func shield() error       { return nil }
func killDescendants()    {}
func awaitDeath(int)      {}
func demote(int)          {}

func sealDescriptors() { sealListed() }

func onThread(_, f func() error) error { return f() }

// restriction is nil, since sandbox-exec confines the launcher.
func (order) restriction() func() error { return nil }

// Admits is for FUSE mounts, which macOS does not have.
func (*Sandbox) Admits(string, int) bool { return false }
