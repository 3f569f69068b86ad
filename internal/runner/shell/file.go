package shell

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"
	"sync/atomic"

	gbfs "github.com/ewhauser/gbash/fs"
	"github.com/go-git/go-billy/v5"
)

// An openFile is what child.Files opens.
type openFile interface {
	billy.File
	io.WriterAt
	Stat() (fs.FileInfo, error)
}

// A file is an open file of the workspace.
type file struct {
	openFile
	name string
}

func newFile(f openFile, name string, flag int) gbfs.File {
	if flag == os.O_RDONLY {
		return &readAhead{file: file{f, name}, buf: bufio.NewReaderSize(f, 16<<10)}
	}
	return file{f, name}
}

func (f file) Write(p []byte) (int, error) {
	n, err := f.openFile.Write(p)
	return n, fail(f.name, err)
}

func (f file) Stat() (fs.FileInfo, error) {
	info, err := f.openFile.Stat()
	if err != nil {
		return nil, err
	}
	return describe(path.Base(f.name), info), nil
}

// readAhead saves a round trip for each byte that the read builtin takes.
type readAhead struct {
	file
	mu  sync.Mutex // jobs share open files
	buf *bufio.Reader
}

func (f *readAhead) Read(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.buf.Read(p)
}

func (f *readAhead) Seek(offset int64, whence int) (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if whence == io.SeekCurrent {
		offset -= int64(f.buf.Buffered())
	}
	at, err := f.file.Seek(offset, whence)
	if err == nil {
		f.buf.Reset(f.file)
	}
	return at, err
}

// A redirection is a file that a shell has opened for writing. gbash closes it when its statement ends, although a
// background job may still have it, so a later write opens it again.
type redirection struct {
	gbfs.File
	closed atomic.Bool
	reopen func() (gbfs.File, error)
}

func (r *redirection) Write(p []byte) (int, error) {
	if !r.closed.Load() {
		return r.File.Write(p)
	}
	file, err := r.reopen()
	if err != nil {
		return 0, err
	}
	n, err := file.Write(p)
	return n, errors.Join(err, file.Close())
}

func (r *redirection) Close() error {
	r.closed.Store(true)
	return r.File.Close()
}
