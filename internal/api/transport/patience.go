package transport

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// MaxSilence is how long a stream may send nothing, where the daemon would have sent two signs of life.
const MaxSilence = time.Minute

// patience says when a call is given up. A server can be silent for long over a
// large round, so one that is gets asked, on another connection, whether it lives.
type patience struct {
	quiet time.Duration // before it is asked
	hello time.Duration // for its answer to that
	work  time.Duration // of silence from one that lives
	wait  time.Duration // for the answer to a wait, which is silent by design
}

func usualPatience() patience {
	return patience{quiet: 3 * time.Second, hello: 10 * time.Second, work: 3 * time.Minute, wait: 45 * time.Second}
}

// GiveUpIf ends a call once hopeless has an error for it, and the daemon ignores a
// greeting too. A call to a daemon that works may take any time.
func (c *Conn) GiveUpIf(hopeless func() error) { c.hopeless = hopeless }

// Patient returns the same client, but one that never gives up.
func (c *Conn) Patient() *Conn {
	patient := *c
	patient.hopeless = nil
	return &patient
}

// untilHopeless returns a context that ends as GiveUpIf says.
func (c *Conn) untilHopeless(ctx context.Context) (_ context.Context, done func()) {
	if c.hopeless == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() { cancel(c.awaitHopeless(ctx)) }()
	return ctx, func() { cancel(nil) }
}

// awaitHopeless returns nil when ctx ends first.
func (c *Conn) awaitHopeless(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(c.patience.quiet):
		}
		if c.hopeless() == nil {
			continue
		}
		greeting, cancel := context.WithTimeout(ctx, c.patience.quiet)
		answers := c.Patient().answers(greeting)
		cancel()
		if err := c.hopeless(); err != nil && !answers {
			return fmt.Errorf("%w; this command may then still take effect", err)
		}
	}
}

// Watched notes that bytes have moved.
type Watched struct {
	io.Reader
	Moved *atomic.Bool
}

func (w Watched) Read(p []byte) (int, error) {
	defer w.Moved.Store(true)
	return w.Reader.Read(p)
}

// Watch returns a context that ends when the server has stalled.
func (c *Conn) Watch(ctx context.Context, prompt bool) (_ context.Context, moved *atomic.Bool, done func()) {
	moved = new(atomic.Bool)
	if !prompt {
		ctx, done = context.WithTimeoutCause(ctx, c.patience.wait, ErrSilent(c.patience.wait))
		return ctx, moved, done
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() { cancel(c.awaitStall(ctx, moved)) }()
	return ctx, moved, func() { cancel(nil) }
}

func (c *Conn) awaitStall(ctx context.Context, moved *atomic.Bool) error {
	for last := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(c.patience.quiet):
		}
		lives := moved.Load() || time.Since(last) < c.patience.work && c.answers(ctx)
		if moved.Swap(false) {
			last = time.Now()
		} else if !lives {
			return ErrSilent(time.Since(last))
		}
	}
}

// answers takes a refusal for a sign of life too.
func (c *Conn) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, c.patience.hello)
	defer cancel()
	_, _ = Fetch[api.Hello](ctx, c.Request(http.MethodGet, "/hello", nil))
	return ctx.Err() == nil
}

// ErrSilent is the error for a daemon that has sent nothing for some time.
func ErrSilent(span time.Duration) error {
	return fmt.Errorf("%w: it has not answered in %v", ErrUnreachable, span.Round(time.Second))
}
