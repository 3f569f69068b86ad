package sqlite

import (
	"syscall"

	"modernc.org/libc"
	driver "modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"
)

// Loan is the descriptors of one connection, through which others can read. SQLite reads by offset,
// and counts a process's locks on a file by itself, so it does not mind whose descriptor it has.
//
// A borrower must be closed before its lender, and must never flush: the kernel reports a failed
// write once to each open file, and that report is for the lender's commit.
type Loan struct{ database, log int32 } // 0 for one that is not lent

// Lend returns the descriptors of a connection that has its log open, and so keeps both until it is closed.
func (c *Conn) Lend() Loan {
	loan := c.vfs.opened
	switch {
	case loan.log == 0:
		return Loan{}
	case !driver.OFDLockingEnabled():
		loan.database = 0 // a borrower closes the one that it opened, which would drop all POSIX locks on the file
	}
	return loan
}

func (l *Loan) of(f *file) *int32 {
	if f.log {
		return &l.log
	}
	return &l.database
}

// borrow gives a file that has just been opened the lender's descriptor in place of its own, if both are of one file.
func (v *vfs) borrow(f *file, handle uintptr, methods *lib.Tsqlite3_io_methods) {
	opened, lent := at[lib.TunixFile](handle), *v.Borrowed.of(f)
	own := &opened.Fh
	if lent == 0 || !sameFile(*own, lent) {
		*v.opened.of(f) = *own
		return
	}
	_ = syscall.Close(int(*own)) // it has not been used
	*own = lent
	// A database has the number a second time, for a close that must wait until no connection has a lock.
	if later := opened.FpPreallocatedUnused; later != 0 {
		at[lib.TUnixUnusedFd](later).Ffd = -1
	}
	methods.FxClose = callback[plainMethod](v, func(tls *libc.TLS, handle uintptr) int32 {
		*own = -1
		return method[plainMethod](f.plain.FxClose)(tls, handle)
	})
}

func sameFile(a, b int32) bool {
	var one, other syscall.Stat_t
	return syscall.Fstat(int(a), &one) == nil && syscall.Fstat(int(b), &other) == nil && one.Dev == other.Dev && one.Ino == other.Ino
}
