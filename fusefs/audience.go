//go:build linux

package fusefs

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// audience finds out whether any program watches a mount. Only /proc tells, and
// reading that is slow, so it is asked only before a step that programs could notice.
type audience struct {
	user uint32 // this process's
	// hidden says that a program uses the mount whose descriptors this process cannot see.
	hidden atomic.Bool

	lastFound string    // the fdinfo file of a watcher
	notBefore time.Time // of the next search
}

// note is called for requests that carry their caller. The kernel gives 0 for a thread outside this pid namespace.
func (a *audience) note(in *fuse.InHeader) {
	if in.Pid == 0 || a.user != 0 && in.Uid != a.user {
		a.hidden.Store(true)
	}
}

// watches says whether a program may be watching the file system with a minor device number.
func (a *audience) watches(minor int) bool {
	if a.hidden.Load() || hasWatch(a.lastFound, minor) {
		return true
	}
	time.Sleep(time.Until(a.notBefore))
	start := time.Now()
	a.lastFound = findWatcher(minor)
	a.notBefore = time.Now().Add(min(9*time.Since(start), 300*time.Millisecond)) // to spare the CPU
	return a.lastFound != ""
}

func findWatcher(minor int) (fdinfo string) {
	for _, pid := range namesIn("/proc") {
		if pid[0] < '0' || pid[0] > '9' {
			continue
		}
		for _, fd := range namesIn("/proc/" + pid + "/fd") {
			target, _ := os.Readlink("/proc/" + pid + "/fd/" + fd)
			fdinfo = "/proc/" + pid + "/fdinfo/" + fd
			if (target == "anon_inode:inotify" || target == "anon_inode:[fanotify]") && hasWatch(fdinfo, minor) {
				return fdinfo
			}
		}
	}
	return ""
}

// namesIn returns nothing for a process that has ended, or is another user's. Unlike
// os.ReadDir it never calls stat, and so it never reaches the files that are open.
func namesIn(dir string) []string {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(0)
	return names
}

// hasWatch reads a descriptor's line for each of its watches, which names the device in hex.
func hasWatch(fdinfo string, minor int) bool {
	f, err := os.Open(fdinfo)
	if err != nil {
		return false
	}
	defer f.Close()
	device := fmt.Sprintf(" sdev:%x ", minor)
	for lines := bufio.NewScanner(f); lines.Scan(); {
		if strings.Contains(lines.Text(), device) {
			return true
		}
	}
	return false
}
