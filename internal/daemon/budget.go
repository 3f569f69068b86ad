package daemon

import (
	"syscall"

	"github.com/durafs/durafs/internal/daemon/workspaces"
)

const (
	// maxRemoteRequests bounds the memory of remote clients.
	maxRemoteRequests = 1024

	// What one of each holds, beside its workspace.
	runDescriptors   = 10
	mountDescriptors = 2
)

// budget shares out the process's descriptors, so that no kind of use can take those of another.
type budget struct {
	// requests is how many are served at once over TCP, and spareConnections how many more can be open.
	requests, spareConnections int
	room                       workspaces.Room
}

// budgetOf leaves an eighth of a limit for what is open only briefly, and for the home's own socket.
func budgetOf(limit int, listening bool) budget {
	const own, leastRoom = 32, 32
	var b budget
	if listening {
		b.requests = min(maxRemoteRequests, limit/4)
		b.spareConnections = max(8, b.requests/8)
	}
	left := limit - own - limit/8 - b.requests - b.spareConnections
	b.room = workspaces.Room{Descriptors: int64(max(leastRoom, left)), Keep: listening}
	return b
}

// descriptorLimit is the soft limit, which Go has raised as far as the hard one allows.
func descriptorLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 1024 // the usual one
	}
	return int(min(limit.Cur, 1<<24))
}
