package daemon

import (
	"log"
	"os"

	"github.com/durafs/durafs/fusefs"
	"github.com/durafs/durafs/internal/daemon/runs"
)

// announcerChild raises a FUSE mount's inotify events. The other children run code.
const announcerChild = "announcer"

// announcerCommand names this program by a path that outlasts an upgrade. Only Linux has FUSE mounts.
func announcerCommand() []string {
	return []string{"/proc/self/exe", runs.ChildCommand, announcerChild}
}

// Child is a process that was started with [runs.ChildCommand] and args. It does not return.
func Child(args []string) {
	if args[0] != announcerChild {
		runs.Child(args)
	}
	if err := fusefs.Announce(); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}
