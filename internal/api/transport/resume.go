package transport

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// resumePause lies between two tries to resume a stream.
const resumePause = 250 * time.Millisecond

// Persist is for a program's connection, as against a command's, whose user can just try again. A stream then waits
// for a daemon to come back, and a run or a creation gets a key, with which it is sent again. It comes before other calls.
func (c *Conn) Persist(ctx context.Context) {
	c.resumeFor = retryFor
	// A daemon that lacks this route ignores keys, and would do the work twice.
	err := Send(ctx, c.Request(http.MethodGet, "/events", url.Values{"follow": Bool(false)}), nil)
	if f, ok := c.http.Transport.(*failover); ok && (err == nil || api.CodeOf(err) == api.CodeDenied) {
		c.makesKeys, f.trustsKeys = true, true
	}
}

// Persists says whether Persist was called.
func (c *Conn) Persists() bool { return c.resumeFor > 0 }

// Keyed returns the request with the idempotency key of ctx, or else with a new one if mayMake is set and the connection persists.
func (r Request) Keyed(ctx context.Context, mayMake bool) Request {
	key, _ := ctx.Value(idempotencyKey{}).(string)
	if key == "" && mayMake && r.conn.makesKeys {
		key = rand.Text()
	}
	if key != "" {
		r = r.WithHeader(api.IdempotencyHeader, key)
	}
	return r
}

type idempotencyKey struct{}

// WithIdempotencyKey returns a context that has a key for [Request.Keyed].
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, idempotencyKey{}, key)
}

// Resumer decides whether a stream that has broken is asked for again.
type Resumer struct {
	patience time.Duration
	broken   time.Time // zero if the stream has moved since it last broke
}

// Resumer returns one for a new stream.
func (c *Conn) Resumer() Resumer { return Resumer{patience: c.resumeFor} }

// Moved notes that more of the stream has come.
func (r *Resumer) Moved() { r.broken = time.Time{} }

// Again says whether to try once more after an error, and first waits if the last try brought nothing.
func (r *Resumer) Again(ctx context.Context, err error) bool {
	switch {
	case !IsPassing(err) || ctx.Err() != nil:
		return false
	case r.broken.IsZero():
		r.broken = time.Now()
		return true
	}
	return time.Since(r.broken) < r.patience && Pause(ctx, resumePause) == nil
}

// Pause waits for some time, or returns why ctx has ended.
func Pause(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(span):
		return nil
	}
}
