package replica

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// lease is this daemon's hold on a head.
type lease struct {
	s    *Store
	name string

	writing sync.Mutex // held across a PUT
	// head is what the bucket has, or is to have. It never goes back, since a PUT that
	// seemed to fail may arrive later.
	head head
	etag string

	mu      sync.Mutex
	renewed time.Time // when the last PUT that succeeded set out
	failure error     // of the last PUT
	lost    *lostError
}

// lostError says what became of a head.
type lostError struct {
	name string
	to   sighting
}

func (e *lostError) Error() string {
	cause := "another daemon has opened it since"
	switch {
	case e.to.etag == ifAbsent:
		cause = "its head is gone from the bucket"
	case e.to.Deleted:
		cause = "it was deleted"
	case e.to.Owner != nil:
		cause = e.to.Owner.Name + " took it over"
	}
	return fmt.Sprintf("%v on workspace %s: %s", ErrLost, e.name, cause)
}

func (*lostError) Unwrap() error { return ErrLost }

// replace puts next in place of the head that was seen, as a new term. It fails with
// ErrLost if another daemon was quicker.
func (s *Store) replace(ctx context.Context, name string, seen sighting, next head) (*lease, error) {
	next.Format, next.Term, next.Claim = format, seen.Term+1, token()
	next.RetainMS = s.retainMS(seen.head)
	l := &lease{s: s, name: name, head: next, etag: seen.etag}
	return l, s.briefly(ctx, func() error { return l.put(ctx, nil) })
}

// put tries once to store the head, after a change if there is one. That renews the lease.
func (l *lease) put(ctx context.Context, change func(*head)) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.loss(); err != nil {
		return err
	}
	if change != nil {
		change(&l.head)
	}
	l.head.Nonce = token()
	began := time.Now()
	limited, cancel := context.WithTimeout(ctx, l.s.patience())
	defer cancel()
	etag, err := l.s.bucket.put(limited, headsFolder+l.name, l.head.encode(), l.etag)
	if err == nil {
		l.etag = etag
	} else {
		err = l.resolve(ctx, err)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure = err; err == nil {
		l.renewed = began
	}
	l.lost, _ = errors.AsType[*lostError](err)
	return err
}

// resolve finds out what a PUT that failed has done. Its answer may have been lost, and
// the condition may have failed for an earlier PUT of this daemon's that came late.
func (l *lease) resolve(ctx context.Context, failure error) error {
	if errors.Is(failure, errCondition) {
		failure = &bucketError{text: "PUT " + l.s.bucket.of(headsFolder+l.name) + ": " + failure.Error()}
	}
	seen, err := l.s.readHead(ctx, l.name)
	switch {
	case errors.Is(err, ErrUnavailable):
		return failure
	case err != nil:
		return err
	case seen.Nonce == l.head.Nonce:
		l.etag = seen.etag
		return nil
	case seen.etag == l.etag, seen.Claim == l.head.Claim:
		l.etag = seen.etag
		return failure
	}
	return &lostError{l.name, seen}
}

func (l *lease) current() head {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.head
}

// keep renews the lease until ctx ends or it is lost.
func (l *lease) keep(ctx context.Context) {
	for l.loss() == nil && sleep(ctx, l.s.patience()-l.age()) {
		warned := false
		err := l.s.retry(ctx, func() error {
			if l.age() < l.s.patience() {
				return nil // a commit has renewed it
			}
			return l.put(ctx, nil)
		}, func(err error) bool {
			if !warned && l.loss() == nil {
				warned = true
				l.s.log.Warn("cannot renew the lease, and will try again", "workspace", l.name, "error", err)
			}
			return l.loss() == nil
		})
		if err == nil && warned {
			l.s.log.Info("renewed the lease", "workspace", l.name)
		}
	}
}

// age goes by both clocks: the monotonic one stops while the machine sleeps, and the other can be set back.
func (l *lease) age() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	return max(now.Sub(l.renewed), now.Round(0).Sub(l.renewed))
}

func (l *lease) loss() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lost == nil {
		return nil
	}
	return l.lost
}

func (l *lease) lastFailure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

// refusal is nil while no other daemon can have taken the workspace. The last fifteenth
// of the lease is left for clocks that run at different rates.
func (l *lease) refusal() error {
	if err := l.loss(); err != nil || l.age() < l.s.opts.Lease-l.s.opts.Lease/15 {
		return err
	}
	text := fmt.Sprintf("workspace %s takes no changes until its lease is renewed", l.name)
	if err := l.lastFailure(); err != nil {
		text += ": " + err.Error()
	}
	return &bucketError{text: text}
}

// release lets another daemon in at once. If it fails, the lease runs out by itself.
func (l *lease) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, l.s.patience())
	defer cancel()
	err := l.s.briefly(ctx, func() error { return l.put(ctx, func(h *head) { h.Owner, h.LeaseMS = nil, 0 }) })
	if err != nil && !errors.Is(err, ErrLost) {
		l.s.log.Warn("cannot give up the lease, so other daemons must wait for it to run out", "workspace", l.name, "error", err)
	}
}
