//go:build amd64 || arm64

package native

import (
	"encoding/binary"
	"os"
	"slices"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. An argument's low half comes first on both CPUs.
const (
	offsetNumber = 0
	offsetArch   = 4
	offsetArgs   = 16
)

const (
	x32Bit          = 0x40000000
	socketTypeMask  = 0xf
	ioctlFSSetXattr = 0x401c5820
	unchangedID     = 0xffffffff
	// An ACL is a header and at least three entries, of these sizes.
	aclHeader, aclEntry = 4, 8
)

type block = []bpf.Instruction

// assemble returns the filter as an array of struct sock_filter.
func (f filter) assemble() ([]byte, error) {
	allow, denied, absent := verdict(0), verdict(unix.EPERM), verdict(unix.ENOSYS)
	// Other calling conventions number their calls otherwise, and so would slip past.
	code := block{
		bpf.LoadAbsolute{Off: offsetArch, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: auditArch, SkipTrue: 1}, absent,
		bpf.LoadAbsolute{Off: offsetNumber, Size: 4}, bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32Bit, SkipTrue: 1}, absent,
	}
	// on adds a body, which ends in a verdict, for each of the calls.
	on := func(body block, calls ...uint32) {
		for _, call := range calls {
			code = append(append(code, bpf.JumpIf{Cond: bpf.JumpEqual, Val: call, SkipFalse: uint8(len(body))}), body...)
		}
	}

	// Libraries fall back on ENOSYS.
	on(block{absent}, unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY)
	if !f.nests {
		on(block{absent}, unix.SYS_CLONE3) // it keeps its flags in memory, out of sight
		on(block{argument(0), bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: unix.CLONE_NEWUSER, SkipFalse: 1}, denied, allow}, unix.SYS_CLONE, unix.SYS_UNSHARE)
	}

	var families []uint32
	if f.internet {
		families = append(families, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)
	}
	if f.unixSockets {
		families = append(families, unix.AF_UNIX)
	} else {
		// One of a pair of datagram sockets can still send to any address.
		kind := block{argument(1), bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: socketTypeMask}}
		on(choose(kind, []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET}, allow, denied), unix.SYS_SOCKETPAIR)
	}
	on(choose(block{argument(0)}, families, allow, denied), unix.SYS_SOCKET)

	if f.sharedHost {
		on(block{denied}, unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
			unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK)
		// A limit on another process can kill it. 0 means the caller.
		on(choose(block{argument(0)}, []uint32{0}, allow, denied), unix.SYS_PRLIMIT64)
	}
	if f.frozen {
		on(block{denied}, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT,
			unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT, unix.SYS_FILE_SETATTR,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT)
		on(block{denied}, olderAttributeCalls()...)
		on(choose(block{argument(1)}, []uint32{unix.FS_IOC_SETFLAGS, ioctlFSSetXattr, unix.FS_IOC_ENABLE_VERITY}, denied, allow), unix.SYS_IOCTL)
	}

	if f.idleChown {
		code = append(code, onChown(bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO})...) // an errno of 0 is a success
	}
	return encode(append(code, allow))
}

// notifier returns a filter that asks its listener about each chown to another user or group, and each change of an extended
// attribute that may be an ACL: a signal can end a call that is asked about. It leaves other calling conventions to the run's own filter, whose refusal comes first.
func notifier() ([]byte, error) {
	ask := bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}
	code := append(block{bpf.LoadAbsolute{Off: offsetNumber, Size: 4}}, onChown(ask)...)
	// A filter cannot see an attribute's name, but it can see the size of its value.
	ifACL := block{
		argument(3), bpf.JumpIf{Cond: bpf.JumpLessThan, Val: aclHeader + 3*aclEntry, SkipTrue: 3},
		bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: aclEntry - 1}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: aclHeader, SkipFalse: 1}, ask, verdict(0),
	}
	for _, call := range xattrCalls() {
		body := block{ask}
		if slices.Contains([]uint32{unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR}, call.number) {
			body = ifACL
		}
		code = append(append(code, bpf.JumpIf{Cond: bpf.JumpEqual, Val: call.number, SkipFalse: uint8(len(body))}), body...)
	}
	return encode(append(code, verdict(0)))
}

// onChown gives a verdict on each chown that names a user or a group other than this process's.
func onChown(foreign bpf.Instruction) (code block) {
	for _, call := range chownCalls() {
		var body block
		for i, own := range []int{os.Geteuid(), os.Getegid()} {
			body = append(body, argument(uint32(call.what+i)),
				bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(own), SkipTrue: 2}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: unchangedID, SkipTrue: 1}, foreign)
		}
		body = append(body, verdict(0))
		code = append(append(code, bpf.JumpIf{Cond: bpf.JumpEqual, Val: call.number, SkipFalse: uint8(len(body))}), body...)
	}
	return code
}

func chownCalls() []fileCall {
	return append(olderChownCalls(),
		fileCall{number: unix.SYS_FCHOWN, fd: 0, path: -1, what: 1}, fileCall{number: unix.SYS_FCHOWNAT, fd: 0, path: 1, what: 2})
}

func xattrCalls() []fileCall {
	return []fileCall{
		{number: unix.SYS_SETXATTR, fd: -1, path: 0, what: 1}, {number: unix.SYS_REMOVEXATTR, fd: -1, path: 0, what: 1},
		{number: unix.SYS_LSETXATTR, fd: -1, path: 0, what: 1, onLink: true}, {number: unix.SYS_LREMOVEXATTR, fd: -1, path: 0, what: 1, onLink: true},
		{number: unix.SYS_FSETXATTR, fd: 0, path: -1, what: 1}, {number: unix.SYS_FREMOVEXATTR, fd: 0, path: -1, what: 1},
	}
}

func encode(code block) ([]byte, error) {
	raw, err := bpf.Assemble(code)
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.NativeEndian, raw)
}

// verdict fails a call with errno, or allows it for 0.
func verdict(errno unix.Errno) bpf.Instruction {
	if errno == 0 {
		return bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	}
	return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}

func argument(i uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offsetArgs + 8*i, Size: 4} }

// choose gives the verdict match if load yields one of the values.
func choose(load block, values []uint32, match, otherwise bpf.Instruction) block {
	code := slices.Clone(load)
	for _, value := range values {
		code = append(code, bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipFalse: 1}, match)
	}
	return append(code, otherwise)
}
