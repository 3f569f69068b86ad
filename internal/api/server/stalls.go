package server

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxStall is how long a remote client may neither send nor take anything. Meanwhile it
	// holds a connection, a workspace, and perhaps a read that keeps its log growing.
	maxStall = 5 * time.Minute
	// maxDrain is how long net/http may wait for the rest of a body that has had its answer.
	maxDrain = 10 * time.Second
)

// cutStalls ends the requests of clients that have stalled. Slow ones may take any time.
func cutStalls(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s := &stallGuard{ResponseWriter: w, ReadCloser: r.Body, control: http.NewResponseController(w)}
		if r.ContentLength != 0 {
			// If the route does not read the body, its first write does.
			_ = s.control.SetReadDeadline(time.Now().Add(maxStall))
			defer func() { _ = s.control.SetReadDeadline(time.Now().Add(maxDrain)) }()
		}
		defer func() { _ = s.control.SetWriteDeadline(time.Now().Add(maxStall)) }() // for what is buffered
		guarded := *r
		guarded.Body = s
		next.ServeHTTP(s, &guarded)
	})
}

// stallGuard is a request's body and its answer, with a deadline for each step.
type stallGuard struct {
	http.ResponseWriter
	io.ReadCloser
	control *http.ResponseController
	off     bool // for a route that sets deadlines of its own
	// cut is why the body and the answer fail from now on.
	cut atomic.Pointer[error]
}

func (s *stallGuard) Unwrap() http.ResponseWriter { return s.ResponseWriter }

// cutOff fails reads and writes, also those that are waiting. Any goroutine may call it while the route runs.
func (s *stallGuard) cutOff(why error) {
	s.cut.Store(&why)
	_, _ = s.control.SetReadDeadline(time.Now()), s.control.SetWriteDeadline(time.Now())
}

// allowLastWords lets the client be told why it was cut off.
func (s *stallGuard) allowLastWords() {
	s.cut.Store(nil)
	s.Header().Set("Connection", "close")
	_ = s.control.SetWriteDeadline(time.Now().Add(maxDrain))
}

// allowSilence lets the body stall until something has ended. Call restore before the route returns.
func (s *stallGuard) allowSilence(until <-chan struct{}) (restore func()) {
	s.off = true
	_ = s.control.SetReadDeadline(time.Time{})
	returning := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-until:
			_ = s.control.SetReadDeadline(time.Now().Add(maxDrain))
		case <-returning:
		}
	})
	return func() {
		close(returning)
		watching.Wait()
		s.off = false
	}
}

func (s *stallGuard) Read(p []byte) (int, error) {
	if !s.off {
		_ = s.control.SetReadDeadline(time.Now().Add(maxStall))
	}
	if why := s.cut.Load(); why != nil { // after the deadline is set, which must not undo a cut
		return 0, *why
	}
	n, err := s.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		// net/http now watches for a hang-up, and would take the deadline for one.
		_ = s.control.SetReadDeadline(time.Time{})
	}
	return n, err
}

func (s *stallGuard) Write(p []byte) (int, error) {
	if err := s.beforeWrite(); err != nil {
		return 0, err
	}
	return s.ResponseWriter.Write(p)
}

// FlushError is for http.ResponseController.
func (s *stallGuard) FlushError() error {
	if err := s.beforeWrite(); err != nil {
		return err
	}
	return s.control.Flush()
}

func (s *stallGuard) beforeWrite() error {
	if !s.off {
		_ = s.control.SetWriteDeadline(time.Now().Add(maxStall))
	}
	if why := s.cut.Load(); why != nil {
		return *why
	}
	return nil
}
