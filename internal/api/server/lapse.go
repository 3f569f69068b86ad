package server

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// lapseCheck is how often a call under way makes sure that its token has not been revoked.
const lapseCheck = time.Second

func errLapsed() error {
	return api.Errorf(api.CodeUnauthorized, "the token has been revoked, or has expired")
}

// A lapseWatch ends a call whose token is revoked or expires, whatever the call is waiting for.
type lapseWatch struct {
	expires time.Time
	find    func() error
	end     func()

	mu      sync.Mutex // guards the rest
	timer   *time.Timer
	stopped bool
	lapsed  bool
}

// watchToken gives the call a context that ends with its token. Its body and its answer then fail too.
// The caller passes the route's outcome through stop, before it answers.
func (c *call) watchToken(find func() error) (stop func(error) error) {
	outer := c.r
	ctx, cancel := context.WithCancelCause(outer.Context())
	c.r = outer.WithContext(ctx)
	guard, guarded := c.w.(*stallGuard)
	w := &lapseWatch{expires: c.token.Expires, find: find, end: func() {
		if cancel(errLapsed()); guarded {
			guard.cutOff(errLapsed())
		}
	}}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(w.pause(), w.check)
	return func(err error) error {
		lapsed := w.stop()
		cancel(nil)
		if c.r = outer; !lapsed {
			return err
		}
		if guarded {
			guard.allowLastWords()
		}
		if err == nil {
			return nil
		}
		return errLapsed()
	}
}

func (w *lapseWatch) pause() time.Duration {
	if w.expires.IsZero() {
		return lapseCheck
	}
	return min(lapseCheck, time.Until(w.expires))
}

// check lets the call go on if the token cannot be read, as for want of a descriptor.
func (w *lapseWatch) check() {
	lapsed := !w.expires.IsZero() && !time.Now().Before(w.expires) || errors.Is(w.find(), fs.ErrNotExist)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.stopped:
	case lapsed:
		w.lapsed = true
		w.end()
	default:
		w.timer.Reset(w.pause())
	}
}

func (w *lapseWatch) stop() (lapsed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.timer.Stop()
	return w.lapsed
}
