// Package client is the Go client of durafs. The durafs commands use it too.
//
// [Client.Workspace] selects a tree. A failure that the daemon reports is an [Error], and one of the
// connection matches [ErrUnreachable].
package client
