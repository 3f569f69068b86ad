//go:build !unix

package transport

// isOurs is false on a system that has no daemon, and can only call one elsewhere.
func isOurs(string) bool { return false }
