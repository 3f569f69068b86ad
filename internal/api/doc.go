// Package api is what a daemon and its clients agree on. Package server beneath it answers the
// routes, and package client calls them.
//
//   - openapi/ describes the routes, with a file for each area, and http.go has their media types and limits.
//   - errors.go has the error that crosses the wire, and its codes.
//   - ref.go reads the WS of a command or a route, which selects a workspace and a tree in it.
//   - remote.go reads a server's URL, and has what it takes to use one.
//   - Each other file has the requests and answers of one area, such as files.go or runs.go. The
//     server and the client name their files after the same areas.
//
// Released programs read this JSON, so a field may be added, but never changed or removed. Of
// durafs, the package imports only rawtext.
package api
