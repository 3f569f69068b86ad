package native

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// maxTasks is how many threads a run may add to those that the host has when it starts.
const maxTasks = 8192

// The requests for a terminal's modes.
const getTermios, setTermios = unix.TCGETS, unix.TCSETS

type process struct {
	pid int
	// task is the folder in /proc of one of its threads. The first thread
	// can end before the others, and then shows no memory.
	task string
}

// descendants returns the processes under pid. One that is moving to a new parent may be missed.
func descendants(pid int) []process {
	tree, seen := []process{{pid: pid}}, map[int]bool{}
	for i := 0; i < len(tree); i++ {
		tasks := fmt.Sprintf("/proc/%d/task/", tree[i].pid)
		for _, tid := range names(tasks) {
			tree[i].task = tasks + tid
			children, _ := os.ReadFile(tasks + tid + "/children")
			for field := range strings.FieldsSeq(string(children)) {
				if child, err := strconv.Atoi(field); err == nil && !seen[child] {
					seen[child] = true
					tree = append(tree, process{pid: child})
				}
			}
		}
	}
	return tree[1:]
}

// names lists a folder of /proc, which is empty if its process has ended.
func names(path string) []string {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	list, _ := dir.Readdirnames(0)
	return list
}

// adoptOrphans makes this process the parent of each descendant that loses its own.
func adoptOrphans() error {
	if os.Getpid() == 1 {
		return nil
	}
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return fmt.Errorf("this kernel does not list the children of a process: %w", err)
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

func killDescendants() {
	if os.Getpid() == 1 {
		_ = unix.Kill(-1, unix.SIGKILL) // all the others of its PID namespace
		return
	}
	for _, p := range descendants(os.Getpid()) {
		// The group too: that signal cannot be outrun by forking. It is the run's own,
		// since the launcher leads a session and a group never spans two.
		if group, err := unix.Getpgid(p.pid); err == nil && group > 1 && group != unix.Getpgrp() {
			_ = unix.Kill(-group, unix.SIGKILL)
		}
		_ = unix.Kill(p.pid, unix.SIGKILL)
	}
}

// awaitDeath waits for a process that is not a child of this one.
func awaitDeath(pid int) {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	for err = unix.EINTR; err == unix.EINTR; { //nolint:errorlint // a bare errno
		_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 10_000)
	}
}

// demote backs the sampled limits up: the OOM killer takes the run before the daemon, and
// a fork bomb fails to fork, unless it is root's. A host may forbid either.
func demote(pid int) {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0)
	// RLIMIT_NPROC may count all the user's threads, so it has to leave room for those.
	load, _ := os.ReadFile("/proc/loadavg")
	_, rest, _ := strings.Cut(string(load), "/")
	var tasks uint64
	if _, err := fmt.Sscan(rest, &tasks); err == nil {
		_ = unix.Prlimit(pid, unix.RLIMIT_NPROC, &unix.Rlimit{Cur: tasks + maxTasks, Max: tasks + maxTasks}, nil)
	}
}

// sealDescriptors keeps what this process inherited from its children. Go closes only its own.
func sealDescriptors() {
	if unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) != nil {
		sealListed()
	}
}

// onThread calls f on one thread that lives as long as f does: a parent-death signal follows
// the thread that forked. If restrict is set, it goes first, and the thread is gone on return.
func onThread(restrict, f func() error) error {
	runtime.LockOSThread() // also keeps the goroutine below off this thread
	defer runtime.UnlockOSThread()
	if restrict == nil {
		return f()
	}
	var tid int
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // Go never ends the main thread
			defer runtime.UnlockOSThread()
			result <- onThread(restrict, f)
			return
		}
		tid = unix.Gettid()
		err := restrict()
		if err == nil {
			err = f()
		}
		result <- err
	}()
	err := <-result
	for tid != 0 && unix.Tgkill(unix.Getpid(), tid, 0) == nil {
		time.Sleep(50 * time.Microsecond)
	}
	return err
}

// shield keeps the user's other processes from tracing this one, and from its descriptors.
func shield() error { return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)) }
