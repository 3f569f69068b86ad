package shell

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// output gathers a tool's writes. gbash's tools write a word or even a byte at a time, and each write costs a
// system call or a round trip.
type output struct {
	// ctx is the tool's. Once that is killed, it says nothing more.
	ctx context.Context
	w   io.Writer
	// live sends what waits after a moment, since the tool may be waiting too.
	live bool

	mu      sync.Mutex // guards the rest
	pending []byte
	timer   *time.Timer
	err     error
}

func (o *output) Write(p []byte) (int, error) {
	if err := o.ctx.Err(); err != nil {
		return 0, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.pending = append(o.pending, p...); len(o.pending) >= 64<<10 {
		o.flushLocked()
	} else if o.live && o.timer == nil {
		o.timer = time.AfterFunc(2*time.Millisecond, func() { _ = o.Flush() }) // the error is kept
	}
	if o.err != nil {
		return 0, o.err
	}
	return len(p), nil
}

func (o *output) Flush() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flushLocked()
	return o.err
}

func (o *output) flushLocked() {
	if o.timer != nil {
		o.timer.Stop()
		o.timer = nil
	}
	if o.err == nil && len(o.pending) > 0 {
		_, o.err = o.w.Write(o.pending)
	}
	o.pending = o.pending[:0]
}

// UnderlyingWriter gives gbash the file that output is redirected to, if any, so that cat f >> f is refused.
func (o *output) UnderlyingWriter() io.Writer {
	for w := o.w; ; {
		if file, ok := w.(interface{ RedirectPath() string }); ok && file.RedirectPath() != "" {
			return w
		}
		wrapper, ok := w.(interface{ UnderlyingWriter() io.Writer })
		if !ok || wrapper.UnderlyingWriter() == w {
			return nil
		}
		w = wrapper.UnderlyingWriter()
	}
}

// redirectPath returns the path of the file that a tool's output goes to, or "".
func redirectPath(stdout io.Writer) string {
	if o, ok := stdout.(*output); ok {
		if file, ok := o.UnderlyingWriter().(interface{ RedirectPath() string }); ok {
			return file.RedirectPath()
		}
	}
	return ""
}

// messages is a tool's standard error, kept in order with its output.
type messages struct {
	w      io.Writer
	stdout *output
	used   atomic.Bool
}

func (m *messages) Write(p []byte) (int, error) {
	if err := m.stdout.ctx.Err(); err != nil {
		return 0, err
	}
	m.used.Store(true)
	_ = m.stdout.Flush() // the error is kept
	return m.w.Write(p)
}

// locked lets the children of xargs -P share a writer.
type locked struct {
	w  io.Writer
	mu *sync.Mutex
}

func (l locked) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
