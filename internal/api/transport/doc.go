// Package transport carries requests to a daemon, for the public package client and for package admin.
//
// Their types are defined as this package's [Conn] and [Tree], so a conversion leads from one to another.
// A program outside the module cannot name these, and so cannot make that conversion.
//
//   - conn.go reaches a daemon by a dialer, and remote.go one on the network.
//   - request.go sends a request, tree.go makes those for a tree, and answer.go and fetch.go read what comes back.
//   - failover.go tries again, there or at another server.
//   - patience.go decides when to give up on a silent daemon, and upgrades.go tells why one is slow.
package transport
