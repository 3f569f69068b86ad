package shell

import (
	"io/fs"
	"os"
	"time"

	gbfs "github.com/ewhauser/gbash/fs"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/vfscore"
)

// stat has the fields of a syscall.Stat_t that gbash looks for, by name.
type stat struct {
	Dev, Ino, Nlink, Blocks uint64
	Atim, Ctim, Btim        timespec
}

// FileIdentity is for the shell's -ef.
func (s stat) FileIdentity() (dev, ino uint64) { return s.Dev, s.Ino }

type timespec struct{ Sec, Nsec int64 }

func timespecOf(t time.Time) timespec { return timespec{t.Unix(), int64(t.Nanosecond())} }

// fileInfo describes a node of the workspace as gbash wants.
type fileInfo struct {
	fs.FileInfo
	name string
	attr vfscore.Attr
}

func describe(name string, info fs.FileInfo) fs.FileInfo {
	if attr, ok := info.Sys().(vfscore.Attr); ok {
		return fileInfo{info, name, attr}
	}
	return info
}

func (i fileInfo) Name() string { return i.name }

func (i fileInfo) Sys() any {
	a := i.attr
	return stat{
		Dev: 1, Ino: uint64(a.Ino), Nlink: uint64(a.Nlink), Blocks: uint64(a.Used+511) / 512,
		Atim: timespecOf(a.Atime), Ctim: timespecOf(a.Ctime), Btim: timespecOf(a.Btime),
	}
}

func (i fileInfo) Ownership() (gbfs.FileOwnership, bool) {
	return gbfs.FileOwnership{
		UID: uint32(swapID(int(i.attr.UID), os.Getuid())),
		GID: uint32(swapID(int(i.attr.GID), os.Getgid())),
	}, true
}

func (i fileInfo) Details() program.Details {
	owner, _ := i.Ownership()
	return program.Details{
		Ino: uint64(i.attr.Ino), Links: i.attr.Nlink, UID: owner.UID, GID: owner.GID, Used: i.attr.Used,
		Atime: i.attr.Atime, Ctime: i.attr.Ctime,
	}
}

// swapID exchanges this process's user or group with gbash's fixed one, so that scripts own what they make.
func swapID(id, own int) int {
	switch id {
	case own:
		return int(gbfs.DefaultOwnerUID)
	case int(gbfs.DefaultOwnerUID):
		return own
	}
	return id
}
