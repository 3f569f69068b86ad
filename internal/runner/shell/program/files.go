package program

import (
	"io"
	"io/fs"
	"time"
)

// Files is the run's file system. Its methods mean what package os's do, with paths taken from the process's
// folder, and the umask applied. An error's text is strerror's alone, such as "No such file or directory", and it
// wraps a syscall.Errno. In the workspace each call is a round trip to the daemon.
type Files interface {
	// Open and OpenFile refuse a folder, with EISDIR.
	Open(name string) (File, error)
	Create(name string, perm fs.FileMode) (File, error)
	OpenFile(name string, flag int, perm fs.FileMode) (File, error)
	// A FileInfo of the workspace is also a Node.
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	// ReadDir gives what Lstat would for each entry, sorted by name.
	ReadDir(name string) ([]fs.FileInfo, error)
	Readlink(name string) (string, error)
	Realpath(name string) (string, error)
	Mkdir(name string, perm fs.FileMode) error
	MkdirAll(name string, perm fs.FileMode) error
	Symlink(target, name string) error
	Link(oldName, newName string) error
	Rename(oldName, newName string) error
	Remove(name string) error
	RemoveAll(name string) error
	Chmod(name string, mode fs.FileMode) error
	Chtimes(name string, atime, mtime time.Time) error
}

// A File is open. One of the workspace is also an io.Seeker, io.ReaderAt and io.WriterAt, and has Truncate.
type File interface {
	io.ReadWriteCloser
	Stat() (fs.FileInfo, error)
}

// A Node says what a FileInfo leaves out.
type Node interface {
	Details() Details
}

// Details are the fields of stat(2) that a FileInfo leaves out.
type Details struct {
	Ino          uint64
	Links        uint32
	UID, GID     uint32
	Used         int64
	Atime, Ctime time.Time
}

// Permissions are the twelve bits that chmod sets.
func Permissions(info fs.FileInfo) uint32 {
	bits := uint32(info.Mode().Perm())
	for i, special := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if info.Mode()&special != 0 {
			bits |= 0o1000 << i
		}
	}
	return bits
}
