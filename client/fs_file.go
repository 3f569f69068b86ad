package client

import (
	"context"
	"io"
	"io/fs"
	"path"
	"sync"
	"syscall"
)

// File is a file or a folder that is open for reading. Read streams it, and holds little of it in memory.
//
// A File never mixes two versions. If the file changes after Open, a read that needs a new request fails
// with CodePrecondition. Any number of goroutines may use it, and Close ends the reads that are under way.
type File struct {
	fs   *FS // whose context ends with Close
	end  context.CancelCauseFunc
	name string
	info fileInfo

	mu      sync.Mutex
	closed  bool          // guarded by mu
	offset  int64         // guarded by mu
	stream  *download     // guarded by mu; nil until the first Read
	entries []fs.DirEntry // guarded by mu: those that ReadDir has yet to give
	listed  bool          // guarded by mu
}

var _ interface {
	fs.ReadDirFile
	io.Seeker
	io.ReaderAt
} = (*File)(nil)

func newFile(in FS, name string, info fileInfo) *File {
	f := &File{fs: &in, name: name, info: info}
	in.ctx, f.end = context.WithCancelCause(in.ctx)
	return f
}

// Stat describes the file as it was at Open.
func (f *File) Stat() (fs.FileInfo, error) {
	return orNil(f.info, pathError("stat", f.name, context.Cause(f.fs.ctx)))
}

// Read implements io.Reader. It fills p, unless the file ends or the read fails.
func (f *File) Read(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	want, err := f.wanted(p, f.offset)
	if len(want) == 0 {
		return 0, err
	}
	if f.stream == nil || f.stream.offset != f.offset {
		f.dropStream()
		f.stream = f.download(f.offset, f.info.Size()-f.offset)
	}
	n, err := f.stream.fill(want)
	f.offset += int64(n)
	return n, pathError("read", f.name, err)
}

// ReadAt implements io.ReaderAt, with one request for each call.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	want, err := f.wanted(p, offset)
	if len(want) == 0 {
		return 0, err
	}
	part := f.download(offset, int64(len(want)))
	defer part.close()
	n, err := part.fill(want)
	if err == nil && n < len(p) {
		return n, io.EOF
	}
	return n, pathError("read", f.name, err)
}

// wanted returns the part of p that a read at an offset fills, or why there is none.
func (f *File) wanted(p []byte, offset int64) ([]byte, error) {
	switch err := context.Cause(f.fs.ctx); {
	case err != nil:
		return nil, pathError("read", f.name, err)
	case f.info.IsDir():
		return nil, pathError("read", f.name, syscall.EISDIR)
	case offset < 0:
		return nil, pathError("read", f.name, fs.ErrInvalid)
	case len(p) == 0:
		return nil, nil
	case offset >= f.info.Size():
		return nil, io.EOF
	}
	return p[:min(int64(len(p)), f.info.Size()-offset)], nil
}

func (f *File) download(offset, length int64) *download {
	return f.fs.ws.download(f.fs.ctx, path.Join(f.fs.root, f.name), f.info.wire.ETag, offset, length)
}

func (f *File) dropStream() {
	if f.stream != nil {
		f.stream.close()
	}
}

// Seek implements io.Seeker, and makes no request. In a folder, a seek to the start begins its listing again.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += f.info.Size()
	default:
		offset = -1
	}
	switch {
	case f.closed:
		return 0, pathError("seek", f.name, fs.ErrClosed)
	case offset < 0:
		return 0, pathError("seek", f.name, fs.ErrInvalid)
	case offset == 0 && whence == io.SeekStart:
		f.listed = false
	}
	f.offset = offset
	return offset, nil
}

// ReadDir implements fs.ReadDirFile. Its first call lists the whole folder.
func (f *File) ReadDir(n int) ([]fs.DirEntry, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.listed || f.closed {
		entries, err := f.fs.ReadDir(f.name)
		if err != nil {
			return nil, err
		}
		f.entries, f.listed = entries, true
	}
	if n > 0 && len(f.entries) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.entries) {
		n = len(f.entries)
	}
	given := f.entries[:n:n]
	f.entries = f.entries[n:]
	return given, nil
}

// Close drops the rest of any download.
func (f *File) Close() error {
	f.end(fs.ErrClosed)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return pathError("close", f.name, fs.ErrClosed)
	}
	f.closed = true
	f.dropStream()
	return nil
}
