package shell

import (
	"bufio"
	"io"
	"os"
	"sync"
	"time"
)

// runInput is the standard input of a run. It is a pipe even if the run was given none, so to a tool that asks, it
// is there only if something comes through it.
type runInput struct {
	pipe *os.File
	mu   sync.Mutex // guards buf, since jobs share their input
	buf  *bufio.Reader
}

func newRunInput(pipe *os.File) *runInput { return &runInput{pipe: pipe, buf: bufio.NewReader(pipe)} }

func (in *runInput) Read(p []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.buf.Read(p)
}

func (in *runInput) hasMore() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	_, err := in.buf.Peek(1)
	return err == nil
}

// With these two, gbash takes a reader as it is, and does not copy it into a pipe.
func (in *runInput) Close() error                      { return in.pipe.Close() }
func (in *runInput) SetReadDeadline(t time.Time) error { return in.pipe.SetReadDeadline(t) }

// noInput is /dev/null, for a tool's child.
type noInput struct{}

func (noInput) Read([]byte) (int, error)        { return 0, io.EOF }
func (noInput) Close() error                    { return nil }
func (noInput) SetReadDeadline(time.Time) error { return nil }

// hasInput says whether a tool's standard input is a pipe or a file.
func hasInput(stdin io.Reader) bool {
	if file, ok := stdin.(interface{ RedirectPath() string }); ok && file.RedirectPath() != "" {
		return file.RedirectPath() != "/dev/null"
	}
	switch in := stdin.(type) {
	case nil, noInput:
		return false
	case *runInput:
		return in.hasMore()
	case interface{ UnderlyingReader() io.Reader }:
		return hasInput(in.UnderlyingReader())
	}
	return true
}
