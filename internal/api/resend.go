package api

import (
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// maxResent is how much of a body is kept, to be sent again.
	maxResent = 256 << 10
	// ContinueWait is how long a longer body is held back, for the server to say that it will take it.
	ContinueWait = 5 * time.Second
)

var errResent = errors.New("the body has gone to another request")

// Resendable is a request's body that can be read again from its start, until more than maxResent has been read.
// It keeps only what is read, so it neither delays a stream nor holds a long one.
type Resendable struct {
	source io.Reader
	length int64

	reading sync.Mutex // held across a read, since an abandoned request may still be in one
	kept    []byte     // guarded by reading
	end     error      // guarded by reading: how source ended

	mu    sync.Mutex
	turn  int  // guarded by mu: which reader may go on
	spent bool // guarded by mu
}

// NewResendable takes over the reading of a body, which may be nil, but not its closing. An unknown length is 0 or less.
func NewResendable(body io.Reader, length int64) *Resendable {
	if body == http.NoBody {
		body = nil
	}
	return &Resendable{source: body, length: length}
}

// Rewind ends the readers that there are, and says whether a new one would have the whole body.
func (b *Resendable) Rewind() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.spent {
		b.turn++
	}
	return !b.spent
}

// Reader reads the body from its start, until the next Rewind. Without keep, a read of anything new is final.
func (b *Resendable) Reader(keep bool) io.ReadCloser {
	if b.source == nil {
		return http.NoBody
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return io.NopCloser(&resentReader{body: b, turn: b.turn, keep: keep})
}

// Attach gives the body to an outgoing request. One that may be too long to keep waits for the server's consent.
func (b *Resendable) Attach(out *http.Request) {
	out.Body, out.GetBody = b.Reader(true), nil
	if b.source != nil && (b.length <= 0 || b.length >= maxResent) {
		out.Header.Set("Expect", "100-continue")
	}
}

// admit says whether a reader may go on. If it is to read what will not be kept, no other can follow it.
func (b *Resendable) admit(turn int, unkept bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent = b.spent || unkept && turn == b.turn
	return turn == b.turn
}

type resentReader struct {
	body     *Resendable
	turn, at int
	keep     bool
}

func (r *resentReader) Read(p []byte) (n int, err error) {
	b := r.body
	b.reading.Lock()
	defer b.reading.Unlock()
	unkept := r.at == len(b.kept) && b.end == nil && (r.at == maxResent || !r.keep)
	switch {
	case !b.admit(r.turn, unkept):
		return 0, errResent
	case unkept:
		return b.source.Read(p)
	case r.at < len(b.kept):
		n = copy(p, b.kept[r.at:])
	case b.end != nil:
		return 0, b.end
	default:
		n, b.end = b.source.Read(p[:min(len(p), maxResent-r.at)])
		b.kept, err = append(b.kept, p[:n]...), b.end
	}
	r.at += n
	return n, err
}

// NeverSent says whether a request has failed before any server could see it.
func NeverSent(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}
