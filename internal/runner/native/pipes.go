package native

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// pipes are all that joins a run to this process: a command never gets one of the
// caller's own descriptors, which might be a terminal.
type pipes struct {
	ours, theirs []*os.File
	outputs      []*os.File
	copying      errgroup.Group
	// err is the first failure to make a pipe. After it, the ends are nil.
	err error
}

// to makes a pipe that the run reads.
func (p *pipes) to() (ours, theirs *os.File) {
	r, w := p.pipe()
	p.ours, p.theirs = append(p.ours, w), append(p.theirs, r)
	return w, r
}

// from makes a pipe that the run writes.
func (p *pipes) from() (ours, theirs *os.File) {
	r, w := p.pipe()
	p.ours, p.theirs = append(p.ours, r), append(p.theirs, w)
	return r, w
}

func (p *pipes) pipe() (r, w *os.File) {
	if p.err == nil {
		r, w, p.err = os.Pipe()
	}
	return r, w
}

// output makes a pipe that is copied to w until drain.
func (p *pipes) output(w io.Writer) *os.File {
	ours, theirs := p.from()
	if p.err == nil {
		p.copyUntilDrain(w, ours)
	}
	return theirs
}

func (p *pipes) copyUntilDrain(w io.Writer, r *os.File) {
	p.outputs = append(p.outputs, r)
	p.copying.Go(func() error { return copyOutput(w, r) })
}

// drain delivers what the run wrote. It waits for no end of file, which a
// process that escaped a weak mechanism could withhold for ever.
func (p *pipes) drain() error {
	for _, f := range p.outputs {
		_ = f.SetReadDeadline(time.Now()) // fails if the copy has ended
	}
	return p.copying.Wait()
}

func copyOutput(w io.Writer, r *os.File) error {
	defer r.Close()
	if _, err := io.Copy(struct{ io.Writer }{w}, r); errors.Is(err, syscall.EIO) {
		return nil // which is how a terminal that was hung up ends
	} else if !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	raw, err := r.SyscallConn()
	if err != nil {
		return err
	}
	var failed error
	err = raw.Control(func(fd uintptr) { _, failed = io.Copy(w, io.LimitReader(buffered(fd), maxPipe)) })
	return errors.Join(err, failed)
}

// maxPipe is more than any pipe holds.
const maxPipe = 64 << 20

// buffered reads what a non-blocking pipe holds now.
type buffered int

func (fd buffered) Read(data []byte) (int, error) {
	if n, _ := syscall.Read(int(fd), data); n > 0 {
		return n, nil
	}
	return 0, io.EOF
}

// feed copies r to the run in the background, for as long as that takes.
func feed(w *os.File, r io.Reader) {
	go func() {
		_, _ = io.Copy(struct{ io.Writer }{w}, r) // a command need not read its input
		w.Close()
	}()
}

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// sealListed marks each descriptor that /dev/fd lists as close-on-exec, but for the standard three.
func sealListed() {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}

// prefix keeps the start of what is written to it.
type prefix struct{ kept []byte }

func (p *prefix) Write(data []byte) (int, error) {
	p.kept = append(p.kept, data[:min(len(data), 4096-len(p.kept))]...)
	return len(data), nil
}

func (p *prefix) String() string { return string(bytes.TrimSpace(p.kept)) }
