// Package transport carries requests to a daemon, for the public package client and for package admin.
//
// Their types are defined as this package's [Conn] and [Tree], so a conversion leads from one to another.
// A program outside the module cannot name these, and so cannot make that conversion.
//
//   - conn.go reaches a daemon by a dialer, local.go one that it may have to start, and remote.go one on the network.
//   - request.go sends a request, tree.go makes those for a tree, and answer.go, refusal.go and fetch.go read what comes back.
//   - failover.go tries again, there or at another server, with unsent.go. resume.go does so for streams.
//   - patience.go decides when to give up on a silent daemon, and upgrades.go tells why one is slow.
package transport
