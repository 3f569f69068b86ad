package client

import (
	"io/fs"
	"strconv"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// fileInfo is an Info as package fs has it.
type fileInfo struct {
	name string
	wire Info
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return i.wire.Size }
func (i fileInfo) ModTime() time.Time { return i.wire.Mtime }
func (i fileInfo) IsDir() bool        { return i.wire.Type == TypeDir }
func (i fileInfo) Sys() any           { return i.wire }
func (i fileInfo) String() string     { return fs.FormatFileInfo(i) }

func (i fileInfo) Mode() fs.FileMode {
	bits, _ := strconv.ParseUint(i.wire.Mode, 8, 12) // the daemon writes four octal digits
	mode := fs.FileMode(bits).Perm() | typeMode(i.wire.Type)
	for _, special := range specialBits() {
		if uint32(bits)&special.unix != 0 {
			mode |= special.mode
		}
	}
	return mode
}

func typeMode(t Type) fs.FileMode {
	switch t {
	case TypeFile:
		return 0
	case TypeDir:
		return fs.ModeDir
	case TypeSymlink:
		return fs.ModeSymlink
	case api.TypeFIFO:
		return fs.ModeNamedPipe
	case api.TypeSocket:
		return fs.ModeSocket
	case api.TypeChar:
		return fs.ModeDevice | fs.ModeCharDevice
	case api.TypeBlock:
		return fs.ModeDevice
	default:
		return fs.ModeIrregular
	}
}

// specialBit is a bit of a mode that package fs numbers otherwise than Unix does.
type specialBit struct {
	mode fs.FileMode
	unix uint32
}

func specialBits() [3]specialBit {
	return [3]specialBit{{fs.ModeSetuid, 0o4000}, {fs.ModeSetgid, 0o2000}, {fs.ModeSticky, 0o1000}}
}

func unixMode(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	for _, special := range specialBits() {
		if mode&special.mode != 0 {
			bits |= special.unix
		}
	}
	return bits
}
