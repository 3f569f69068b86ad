package native

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// A filter is the seccomp policy of a run. Every filter refuses the kernel's keyrings, io_uring
// (whose operations no filter sees), and the sockets that no namespace holds, such as vsock.
type filter struct {
	// nests allows new user namespaces, which browsers and agents make for sandboxes of their own.
	// They bring capabilities back, though only over what is made in them.
	nests bool
	// unixSockets and internet allow sockets of these kinds. Connected pairs always work.
	unixSockets, internet bool
	// sharedHost refuses what would reach other processes where there are no namespaces.
	sharedHost bool
	// frozen refuses every change of a file's attributes, which Landlock does not govern.
	frozen bool
	// idleChown has a chown to another user or group succeed, and change nothing.
	idleChown bool
}

// programOf returns an assembled filter as the kernel takes it.
func programOf(code []byte) *unix.SockFprog {
	return &unix.SockFprog{Len: uint16(len(code) / unix.SizeofSockFilter), Filter: (*unix.SockFilter)(unsafe.Pointer(&code[0]))}
}
