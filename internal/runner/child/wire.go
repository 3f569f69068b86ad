package child

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"slices"
	"syscall"
	"time"

	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

// A child's descriptors. Its standard error is for a crash of the process itself.
const (
	fdSocket = 3 + iota
	fdStdin
	fdStdout
	fdStderr
	fdNetwork
)

const (
	maxTransfer = 1 << 20 // bytes of one read or write
	maxResult   = 4 << 20
	pageOfNames = 256
	maxOpen     = 4096
	// exitMemory is the status of a child that has found itself past its limit.
	exitMemory = 99
)

// start is the first frame to a child. Its data is the source.
type start struct {
	Input  json.RawMessage `json:",omitempty"`
	Env    []rawtext.String
	Memory int64
	// Network says that the daemon serves fdNetwork.
	Network bool `json:",omitempty"`
}

type op int

const (
	opOpen op = iota
	opStat
	opLstat
	opAccess
	opReadDir // with an N of 1, the next page of the last
	opReadlink
	opMkdir
	opMkdirAll
	opSymlink
	opLink
	opRename
	opRemove
	opRemoveAll
	opChmod
	opLchown
	opChtimes

	opRead // from here on, they are for an open File
	opReadAt
	opWrite
	opWriteAt
	opSeek
	opTruncate
	opFileStat
	opClose

	opExit // with the status in N and the result as data, or the failure in Path
)

type request struct {
	Op           op
	Path, Other  rawtext.String `json:",omitempty"`
	Mode         fs.FileMode    `json:",omitempty"`
	File, N, Off int64          `json:",omitempty"`
	Atime, Mtime *moment        `json:",omitempty"`
}

// moment is any time, where JSON's own form ends with the year 9999.
type moment struct{ Seconds, Nanos int64 }

func momentOf(t time.Time) *moment { return &moment{t.Unix(), int64(t.Nanosecond())} }

func (m *moment) time() time.Time {
	if m == nil {
		return time.Time{}
	}
	return time.Unix(m.Seconds, m.Nanos)
}

type reply struct {
	Errno syscall.Errno `json:",omitempty"`
	EOF   bool          `json:",omitempty"`
	N     int64         `json:",omitempty"`
	Infos []info        `json:",omitempty"`
}

// info is an fs.FileInfo.
type info struct {
	Base rawtext.String
	Bits fs.FileMode
	Attr vfscore.Attr
}

func (i info) Name() string       { return string(i.Base) }
func (i info) Size() int64        { return i.Attr.Size }
func (i info) Mode() fs.FileMode  { return i.Bits }
func (i info) ModTime() time.Time { return i.Attr.Mtime }
func (i info) IsDir() bool        { return i.Bits.IsDir() }
func (i info) Sys() any           { return i.Attr }

// wire carries frames: two lengths, a head in JSON, and raw data.
type wire struct {
	in    *bufio.Reader
	out   io.Writer
	limit uint32 // of each part of a frame that arrives

	sent, received []byte
}

func newWire(socket io.ReadWriter, limit uint32) *wire {
	return &wire{in: bufio.NewReaderSize(socket, 64<<10), out: socket, limit: limit}
}

const noLimit = math.MaxUint32

func (w *wire) send(head any, data []byte) error {
	text, err := json.Marshal(head)
	if err != nil {
		return err
	}
	w.sent = binary.LittleEndian.AppendUint32(w.sent[:0], uint32(len(text)))
	w.sent = binary.LittleEndian.AppendUint32(w.sent, uint32(len(data)))
	w.sent = append(append(w.sent, text...), data...)
	_, err = w.out.Write(w.sent)
	return err
}

// receive returns data that lasts until the next call.
func (w *wire) receive(head any) ([]byte, error) {
	var lengths [2]uint32
	if err := binary.Read(w.in, binary.LittleEndian, lengths[:]); err != nil {
		return nil, err
	}
	if max(lengths[0], lengths[1]) > w.limit {
		return nil, errors.New("it sent too large a frame")
	}
	size := int(lengths[0]) + int(lengths[1])
	w.received = slices.Grow(w.received[:0], size)[:size]
	if _, err := io.ReadFull(w.in, w.received); err != nil {
		return nil, err
	}
	return w.received[lengths[0]:], json.Unmarshal(w.received[:lengths[0]], head)
}
