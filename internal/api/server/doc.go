// Package server answers the daemon's routes. It knows nothing of sockets or processes: the daemon
// supplies a [Service], and listens with [NewHandler] or [NewRemoteHandler].
//
// A request passes through these files in turn:
//
//   - accesslog.go gives it an id, and routes.go finds its route and checks its query. Each area lists its own
//     routes, with the right that each asks of a token.
//   - remote.go admits a token, and scope.go narrows the daemon to what that may see: with confine.go, to one branch
//     or one folder. lapse.go ends a call with its token, and idempotency.go answers a retry.
//   - forward.go and proxy.go pass the request on, if another daemon holds the workspace's lease. If none does,
//     drain.go lets it in, unless the daemon is about to stop.
//   - call.go reads parameters, opens the workspace and writes the answer, and paging.go cuts a list into pages.
//   - The file of its area, such as files.go, history.go or runs.go, does the work. It asks the
//     daemon through the interfaces in service.go.
//   - errors.go gives a failure its code and status, and remote_errors.go takes the host's paths out.
//
// conditions.go evaluates If-Match and its kin, download.go sends a file, and media.go makes that harmless to a browser.
// shares.go manages share links, shares_link.go serves those who follow one, and cors.go admits pages of other origins.
//
// stalls.go cuts off clients that have stalled, while relay.go and spool.go keep a slow one from
// holding a transaction open. agents.go serves MCP, and metrics.go serves Prometheus.
// events.go streams what happens to many workspaces, and terminal.go joins a WebSocket to a run's terminal.
//
// A new route takes its types in package api, a line in its area's list, an entry in api/openapi, and
// a method in package client.
package server
