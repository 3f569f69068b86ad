package sqlite

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// frameHeaderSize is what precedes each page in the log. It starts with the page's number.
const frameHeaderSize = 24

// logHeaderSize is what precedes the first frame of the log.
const logHeaderSize = 32

// LogSize returns the length of a log that has some frames.
func LogSize(frames int64) int64 { return logHeaderSize + frames*(frameHeaderSize+PageSize) }

// The types of the methods that a vfs replaces.
type (
	openMethod     = func(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32
	transferMethod = func(tls *libc.TLS, file, buffer uintptr, size int32, offset int64) int32
	controlMethod  = func(tls *libc.TLS, file uintptr, op int32, arg uintptr) int32
	plainMethod    = func(tls *libc.TLS, file uintptr) int32
)

// vfs lies between one connection and SQLite's default VFS. It stamps each page that is
// written, to the file or to its log, and verifies each that is read.
type vfs struct {
	Options
	base, self, name uintptr
	callbacks        []any // SQLite has their addresses, which keep nothing alive
	opened           Loan  // its own descriptor of the log

	// The connection sets these between statements.
	salvaging bool   // a damaged page is handed over as it is, if it can be listed
	direct    bool   // the pages of a long value may be read in part, and so unverified
	onRead    func() // is called for each page

	damaged       []uint32 // the pages met since the last error, or in Salvage
	checkpointing bool
}

// install registers the VFS under a name of its own.
func (v *vfs) install(c *Conn) {
	v.base = lib.Xsqlite3_vfs_find(c.tls, 0)
	v.self = c.alloc(int(unsafe.Sizeof(lib.Tsqlite3_vfs{})))
	v.name = c.text(fmt.Sprintf("durafs-%x", v.self))
	self := at[lib.Tsqlite3_vfs](v.self)
	*self = *at[lib.Tsqlite3_vfs](v.base)
	self.FzName = v.name
	self.FszOsFile += int32(unsafe.Sizeof(lib.Tsqlite3_io_methods{}))
	self.FxOpen = callback[openMethod](v, v.open)
	lib.Xsqlite3_vfs_register(c.tls, v.self, 0)
}

func (v *vfs) remove(c *Conn) {
	lib.Xsqlite3_vfs_unregister(c.tls, v.self)
	c.free(v.self)
	c.free(v.name)
}

// open has the default VFS open a file. A database or a log then gets a copy of its
// methods, kept behind the file's own state, in which some are replaced.
func (v *vfs) open(tls *libc.TLS, _, name, handle uintptr, flags int32, outFlags uintptr) int32 {
	base := at[lib.Tsqlite3_vfs](v.base)
	code := method[openMethod](base.FxOpen)(tls, v.base, name, handle, flags, outFlags)
	if code != lib.SQLITE_OK || flags&(lib.SQLITE_OPEN_MAIN_DB|lib.SQLITE_OPEN_WAL) == 0 {
		return code
	}
	opened := at[lib.Tsqlite3_file](handle)
	f := &file{vfs: v, plain: *at[lib.Tsqlite3_io_methods](opened.FpMethods), stamped: v.Stamped, log: flags&lib.SQLITE_OPEN_WAL != 0}
	opened.FpMethods = handle + uintptr(base.FszOsFile)
	methods := at[lib.Tsqlite3_io_methods](opened.FpMethods)
	*methods = f.plain
	if f.log {
		v.borrow(f, handle, methods)
	}
	methods.FxRead = callback[transferMethod](v, f.read)
	if f.stamped {
		methods.FxWrite = callback[transferMethod](v, f.write)
		methods.FxFileControl = callback[controlMethod](v, f.control)
		methods.FxDeviceCharacteristics = callback[plainMethod](v, f.features)
	}
	return code
}

// file is a database or a log that is open.
type file struct {
	vfs          *vfs
	plain        lib.Tsqlite3_io_methods
	stamped, log bool

	// The header of a frame that was just written names the page that goes to nextAt.
	next   uint32
	nextAt int64
}

func (f *file) read(tls *libc.TLS, handle, buffer uintptr, size int32, offset int64) int32 {
	v := f.vfs
	if v.onRead != nil {
		v.onRead()
	}
	if f.stamped && !f.log && size < PageSize && offset+int64(size) <= PageSize {
		return f.readHeader(tls, handle, buffer, size, offset)
	}
	code := method[transferMethod](f.plain.FxRead)(tls, handle, buffer, size, offset)
	// A checkpoint copies pages as they are, so that damage keeps the stamp that shows it.
	if !f.stamped || v.checkpointing || code != lib.SQLITE_OK && code != lib.SQLITE_IOERR_SHORT_READ {
		return code
	}
	data, want := libc.GoBytes(buffer, int(size)), uint32(offset/PageSize+1)
	switch {
	case size == PageSize:
	case f.log && size == frameHeaderSize+PageSize:
		// Recovery would drop this frame for a flipped bit, and every commit after it.
		if number, verdict := Verify(data[frameHeaderSize:]); verdict == Mended {
			v.met(number, verdict)
		}
		return code
	case f.log, v.direct:
		return code
	default: // a damaged header has given SQLite another page size
		return v.refuse(want, code)
	}
	number, verdict := Verify(data)
	if f.log {
		if want = number; verdict == Damaged {
			want, _ = f.frameNumber(tls, handle, offset) // only for the message
		}
	}
	if verdict == Damaged || number != want {
		return v.refuse(want, code)
	}
	if verdict == Mended {
		v.met(number, verdict)
	}
	balance(data, 0, 0) // so that equal pages have equal bytes
	return code
}

// readHeader reads a part of the first page. It refuses none: SQLite looks at the header before
// it knows of the log, which may have that page whole. It then reads the page again.
func (f *file) readHeader(tls *libc.TLS, handle, buffer uintptr, size int32, offset int64) int32 {
	page := tls.Alloc(PageSize)
	defer tls.Free(PageSize)
	read := method[transferMethod](f.plain.FxRead)
	if read(tls, handle, page, PageSize, 0) != lib.SQLITE_OK {
		return read(tls, handle, buffer, size, offset)
	}
	Verify(libc.GoBytes(page, PageSize))
	copy(libc.GoBytes(buffer, int(size)), libc.GoBytes(page, PageSize)[offset:])
	return lib.SQLITE_OK
}

// refuse answers the read of a damaged page. An I/O error would end the transaction.
func (v *vfs) refuse(number uint32, code int32) int32 {
	const maxListed = 1 << 16
	if v.met(number, Damaged); len(v.damaged) < maxListed {
		if v.damaged = append(v.damaged, number); v.salvaging {
			return code
		}
	}
	if v.Lenient {
		return code
	}
	return lib.SQLITE_CORRUPT
}

func (v *vfs) met(number uint32, verdict Verdict) {
	if v.Met != nil {
		v.Met(number, verdict)
	}
}

func (f *file) write(tls *libc.TLS, handle, buffer uintptr, size int32, offset int64) int32 {
	data := libc.GoBytes(buffer, int(size))
	switch {
	case f.log && size == frameHeaderSize:
		f.next, f.nextAt = binary.BigEndian.Uint32(data), offset+frameHeaderSize
	case size != PageSize, f.vfs.checkpointing:
	case !f.log:
		Stamp(data, uint32(offset/PageSize+1))
	default:
		// A page that changes again in its transaction is written over its frame, without the header.
		number := f.next
		if offset != f.nextAt {
			var code int32
			if number, code = f.frameNumber(tls, handle, offset); code != lib.SQLITE_OK {
				return code
			}
		}
		f.nextAt = 0
		Stamp(data, number)
	}
	return method[transferMethod](f.plain.FxWrite)(tls, handle, buffer, size, offset)
}

// frameNumber reads the number of the page that is at an offset in the log.
func (f *file) frameNumber(tls *libc.TLS, handle uintptr, offset int64) (number uint32, code int32) {
	header := tls.Alloc(4)
	defer tls.Free(4)
	code = method[transferMethod](f.plain.FxRead)(tls, handle, header, 4, offset-frameHeaderSize)
	return binary.BigEndian.Uint32(libc.GoBytes(header, 4)), code
}

func (f *file) control(tls *libc.TLS, handle uintptr, op int32, arg uintptr) int32 {
	if op == lib.SQLITE_FCNTL_CKPT_START || op == lib.SQLITE_FCNTL_CKPT_DONE {
		f.vfs.checkpointing = op == lib.SQLITE_FCNTL_CKPT_START
	}
	return method[controlMethod](f.plain.FxFileControl)(tls, handle, op, arg)
}

// features is asked before each read of a part of a page.
func (f *file) features(tls *libc.TLS, handle uintptr) int32 {
	features := method[plainMethod](f.plain.FxDeviceCharacteristics)(tls, handle)
	if !f.vfs.direct {
		features &^= lib.SQLITE_IOCAP_SUBPAGE_READ
	}
	return features
}

// at returns the value at an address in SQLite's memory.
func at[T any](address uintptr) *T {
	var value T
	return (*T)(unsafe.Pointer(unsafe.SliceData(libc.GoBytes(address, int(unsafe.Sizeof(value))))))
}

// method and callback convert between a Go function and modernc's pointer to it, which is the same word.
func method[F any](pointer uintptr) F { return *(*F)(unsafe.Pointer(&pointer)) }

func callback[F any](v *vfs, function F) uintptr {
	v.callbacks = append(v.callbacks, function)
	return *(*uintptr)(unsafe.Pointer(&function))
}
