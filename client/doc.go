// Package client is the Go client of durafs, a workspace file system with branches, review and undo.
// The durafs commands use it too. It brings nothing of the daemon with it.
//
// [Connect] finds or starts this machine's daemon, or reaches one at a URL. [Client.Workspace] selects a
// tree, which is a branch or a snapshot of a workspace. A [Workspace] has a method for each thing that can be
// done to a tree, and [Workspace.FS] gives its files as an io/fs file system that can also be written.
//
// # Errors
//
// A failure that the daemon reports holds an [Error], and matches fs.ErrNotExist, fs.ErrExist, fs.ErrPermission
// or fs.ErrInvalid where one of those fits. A failure of the connection matches [ErrUnreachable].
//
// The client sends a request again only when that cannot do anything twice. Downloads, a run's output and events
// go on where they broke off. An answer that cannot be completed is an error, and never a short result.
//
// # The files
//
//   - connect.go chooses a daemon, and client.go and workspace.go have the two types that call it.
//   - fs.go and the files fs_*.go make a tree a file system.
//   - download.go, follow.go and events.go have the streams that resume.
//   - types.go, constants.go and errors.go name what crosses the wire.
//   - Each other file has the methods of one area, such as history.go or tokens.go.
package client
