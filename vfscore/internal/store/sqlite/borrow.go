package sqlite

import (
	"syscall"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// Loan is the descriptor of one connection's log, through which others can read. SQLite reads a log by
// offset, takes no lock on it, and keeps its descriptor in one place.
//
// A database's descriptor must never be lent in this way. SQLite passes those from one connection to
// the next, and the one that a borrower would close may have the locks of the whole process.
//
// A borrower must be closed before its lender, and must never flush: the kernel reports a failed
// write once to each open file, and that report is for the lender's commit.
type Loan struct{ log int32 } // 0 if nothing is lent

// Lend is for a connection that keeps its log open until it is closed.
func (c *Conn) Lend() Loan { return c.vfs.opened }

// borrow gives a log that has just been opened the lender's descriptor in place of its own, if both are of one file.
func (v *vfs) borrow(f *file, handle uintptr, methods *lib.Tsqlite3_io_methods) {
	own, lent := &at[lib.TunixFile](handle).Fh, v.Borrowed.log
	if lent == 0 || lent == *own || !sameFile(*own, lent) {
		v.opened.log = *own
		return
	}
	_ = syscall.Close(int(*own)) // it has not been used
	*own = lent
	methods.FxClose = callback[plainMethod](v, func(tls *libc.TLS, handle uintptr) int32 {
		*own = -1
		return method[plainMethod](f.plain.FxClose)(tls, handle)
	})
}

func sameFile(a, b int32) bool {
	var one, other syscall.Stat_t
	return syscall.Fstat(int(a), &one) == nil && syscall.Fstat(int(b), &other) == nil && one.Dev == other.Dev && one.Ino == other.Ino
}
