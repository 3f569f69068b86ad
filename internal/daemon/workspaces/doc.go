// Package workspaces has a daemon's open workspaces, and knows who is using each.
//
// A workspace is known by the real path of its file, and a tree by a key: that path and the tree's selector.
// The [Registry] opens a workspace for its first user, and shares it with the rest. There are two kinds of user:
//
//   - A holder has a [Hold]. Commands, runs, mounts and NFS exports are holders. A workspace that is held
//     cannot be deleted, and only a forced stop closes it.
//   - A visitor follows a tree's changes, as a mirror or a feed does. It never ends by itself, and can resume.
//     So it keeps the workspace from closing for idleness, but a delete or a stop sends it away.
//
// A workspace is closed soon after its last user has gone, so that its file is whole by itself. A daemon that listens
// only lets it rest then (rest.go), and closes the least used when it needs their [Room] (room.go). A new workspace
// is removed again if all who held it have failed (holds.go). With a [Bucket],
// the home's workspaces are replicated: opening one takes its lease and may restore it, and closing it sends the
// last changes. So either can take any time.
//
// create.go builds a workspace out of sight and then renames it, and images.go keeps templates ready for that. properties.go has
// labels and expiry, which catalog.go repeats for lists. expiry.go deletes what is due, and trash.go keeps what is deleted.
//
// # Locks
//
// Each workspace has a gate and a door, and both may be held over I/O. The gate keeps a delete apart from whatever
// is starting on the workspace, and is taken before any other lock of the daemon's. The door is held to open, close
// or remove the workspace, and is taken after all others. The mutexes that span workspaces guard only tables.
//
// A context bounds the wait for a gate or a door. An open or a close that has begun goes on to its end, since the
// next caller would only begin it again.
package workspaces
