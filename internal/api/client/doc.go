// Package client calls the routes of a daemon. It brings nothing of the server or the core with it.
//
// [New] makes a [Client] of a daemon on this machine, given a way to dial it, and [NewRemote] makes
// one of a URL. [Client.Workspace] selects a tree. A failure that the daemon reports is an
// [api.Error], and one of the connection matches [ErrUnreachable].
//
//   - client.go sends a request and reads its answer.
//   - patience.go decides when to give up on a silent daemon.
//   - remote.go reaches a daemon over the network, and failover.go tries again, there or at another.
//   - follow.go follows a run to its end.
//   - Each other file has one method for each route of an area, such as history.go or mirrors.go.
//     Those for a tree's files are in workspace.go and search.go.
package client
