// Package tokens has the bearer tokens that admit clients over TCP, and decides what each may do.
//
//   - token.go: a Token. rights.go: every check of its rights. The server asks, and decides nothing itself.
//   - grant.go: what a new token may have, and which tokens an admin oversees.
//   - store.go: the folder that keeps the tokens of a home. record.go: its files.
//   - keeper.go: that folder as a daemon uses it. fleet.go: how daemons share tokens through a bucket.
//   - meter.go: counts what each tenant does, against its limits.
//
// Each token is one file, which never changes and has only the hash of its secret. So a
// change takes no lock and no daemon, and a revoked token fails its next request.
package tokens
