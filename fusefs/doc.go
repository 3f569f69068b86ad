// Package fusefs mounts a [billyfs.FS] through FUSE, on Linux. Root mounts
// directly; other users need fusermount3.
//
// # Caching
//
// A round trip to this process costs far more than the work that it asks for,
// so the kernel is told to cache attributes, names, missing names, listings,
// symlinks and file data for good, and not to report opens and closes. It checks
// permissions and keeps file locks itself. Writes are not cached: each reaches
// the tree before write(2) returns.
//
// The kernel's references to inodes are holds on the tree. They keep a removed
// file alive while it is open, and they say which changes made by other means
// the kernel must hear of. [billyfs.Inodes.Settle] waits until it has.
//
// Under gVisor, which has no notifications, nothing is cached. Its mounts have no
// mmap, and its fsync does not wait for the commit that it starts.
//
// # Watchers
//
// The kernel raises inotify events only for calls on the mount. With [Options.Announcer],
// each change that was made by other means is replayed as such a call, which changes nothing:
//
//	backlog.go          collecting the changes
//	replay_plan.go      choosing the calls that stand for them
//	replay.go           having them made, one at a time
//	audience.go         finding out whether anyone watches
//	announcer.go        the process that makes them, and its messages
//	announcer_calls.go  what that process does
//	replay_stage.go     answering its requests
//
// # Using a mount from its own process
//
// A process must not start a child whose working folder is in a mount that it
// serves itself: that deadlocks. Let the child change folder after exec.
package fusefs
