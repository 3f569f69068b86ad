package client

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// writerBuffer gathers small writes, each of which would cost a system call.
const writerBuffer = 64 << 10

var errAbandoned = errors.New("the write was abandoned")

// Writer streams new content to a file. Nobody sees any of that until Close, which puts all of it in place in one step.
// It is for one goroutine, and must be closed or abandoned.
type Writer struct {
	name   string
	buffer *bufio.Writer
	pipe   *io.PipeWriter
	closed bool

	done chan struct{}
	err  error // of the upload, once done is closed
}

// Create starts to replace a file's content, or to make the file and the folders that lead to it.
// It does not wait for the daemon, whose refusal comes from a Write or from Close.
func (f *FS) Create(name string) (w *Writer, err error) {
	err = f.on("open", name, func(path string) error {
		content, pipe := io.Pipe()
		w = &Writer{name: name, buffer: bufio.NewWriterSize(pipe, writerBuffer), pipe: pipe, done: make(chan struct{})}
		go func() {
			defer close(w.done)
			r := f.ws.putting(path)
			r.MediaType = api.MediaBytes
			_, w.err = transport.UploadFrom[Info](f.ctx, r, content)
		}()
		return nil
	})
	return w, err
}

// Write implements io.Writer.
func (w *Writer) Write(p []byte) (int, error) {
	if w.closed {
		return 0, pathError("write", w.name, fs.ErrClosed)
	}
	n, err := w.buffer.Write(p)
	if err != nil {
		<-w.done // the upload has ended, and knows why
		err = cmp.Or(w.err, err)
	}
	return n, pathError("write", w.name, err)
}

// Close returns nil once the file has all that was written, on disk. After an error the file is as it was,
// unless that is ErrUnreachable or the context's: then it is either that or complete.
func (w *Writer) Close() error {
	if w.closed {
		return pathError("close", w.name, fs.ErrClosed)
	}
	err := w.buffer.Flush()
	w.finish(err)
	return pathError("close", w.name, cmp.Or(w.err, err))
}

// Abandon drops what was written, and leaves the file as it was. After Close it does nothing, so it can be deferred.
func (w *Writer) Abandon() {
	if !w.closed {
		w.finish(errAbandoned)
	}
}

// finish ends the upload, and cuts it off if there is a failure.
func (w *Writer) finish(failure error) {
	w.closed = true
	_ = w.pipe.CloseWithError(failure)
	<-w.done
}
