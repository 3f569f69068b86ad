// Package child runs an interpreter in a process of its own, since each can be made to hang or
// to exhaust memory. The process has no host files and no network, where the system can see to
// that. It reaches the workspace through one socket, whose other end has the run's authority. Through another,
// it asks the daemon to make HTTP requests, to the domains that the backend allows (net_*.go).
//
// The daemon trusts nothing that a child sends.
package child
