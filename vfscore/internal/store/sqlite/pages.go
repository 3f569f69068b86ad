package sqlite

import (
	"context"
	"encoding/binary"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// Options say how a connection treats the pages of its file.
type Options struct {
	// Stamped says that they have stamps. A read of a damaged one fails with SQLITE_CORRUPT.
	Stamped bool
	// Lenient has damaged pages read as they are.
	Lenient bool
	// Met, if set, hears of each read of a page that is not sound.
	Met func(number uint32, v Verdict)
	// Borrowed spares a connection that only reads its own descriptor of the log.
	Borrowed Loan
}

// ReserveStamps makes room for stamps in a file that is still empty, and in copies.
func (c *Conn) ReserveStamps() {
	binary.NativeEndian.PutUint32(libc.GoBytes(c.window, 4), StampSize)
	lib.Xsqlite3_file_control(c.tls, c.db, 0, lib.SQLITE_FCNTL_RESERVE_BYTES, c.window)
}

// CopyStamped writes all rows into an empty file, with stamps even if this one has none.
func (c *Conn) CopyStamped(ctx context.Context, path string) error {
	c.ReserveStamps()
	// The file and its log are open by then, and go on as they are.
	if err := c.Script(ctx, `PRAGMA schema_version`); err != nil {
		return err
	}
	defer func(was bool) { c.vfs.Stamped = was }(c.vfs.Stamped)
	c.vfs.Stamped = true
	return c.Script(ctx, `VACUUM INTO ?`, path)
}

// OnFault sets Options.Met.
func (c *Conn) OnFault(met func(number uint32, v Verdict)) { c.vfs.Met = met }

// OnRead has count called for each read of a file.
func (c *Conn) OnRead(count func()) { c.vfs.onRead = count }

// Direct runs read, which may get the bytes of long values without their pages being verified
// or cached. That is faster, for a caller who has a checksum of its own.
func (c *Conn) Direct(read func() error) error {
	c.vfs.direct = true
	defer func() { c.vfs.direct = false }()
	return read()
}

// Salvage runs use with damaged pages read as they are, and lists those. None stays in
// the cache, unless use has changed it.
func (c *Conn) Salvage(use func() error) (damaged []uint32, err error) {
	c.vfs.salvaging, c.vfs.damaged = true, nil
	err = use()
	if c.vfs.salvaging, damaged, c.vfs.damaged = false, c.vfs.damaged, nil; len(damaged) > 0 {
		lib.Xsqlite3_db_release_memory(c.tls, c.db)
	}
	return damaged, err
}

// Tolerate sets Options.Lenient.
func (c *Conn) Tolerate() { c.vfs.Lenient = true }
