package transport

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// retryFor is how long a request is tried again, for servers that ask for that. It allows for a drain and a restart.
const retryFor = 45 * time.Second

// failover sends what is addressed to the first of some servers to one that takes it.
//
// It repeats a request that has done nothing: a GET, one that reached no server, and one that was refused
// with Retry-After. Anything else may have been done.
type failover struct {
	*http.Transport
	servers api.Servers
	at      atomic.Int32
	// retryFor is 0 for a client that never waits.
	retryFor time.Duration
	// trustsKeys says that the servers keep to idempotency keys, so that a request with one is repeated too.
	trustsKeys bool
}

func newFailover(transport *http.Transport, servers api.Servers) *failover {
	return &failover{Transport: transport, servers: servers, retryFor: retryFor}
}

// NeverWait makes a client return a refusal that it would otherwise wait out. It comes before the first call.
func (c *Conn) NeverWait() {
	if f, ok := c.http.Transport.(*failover); ok {
		f.retryFor = 0
	}
}

// RoundTrip asks each server in turn. If one of them has named a time, it waits so long and asks again.
func (f *failover) RoundTrip(r *http.Request) (*http.Response, error) {
	body := api.NewResendable(r.Body, r.ContentLength)
	giveUp := time.Now().Add(f.retryFor)
	var pause time.Duration
	for tries := 1; ; tries++ {
		at := f.at.Load()
		answer, harmless, err := f.sendTo(at, r, body)
		wait, refused := retryAfter(r, answer)
		if !refused && (err == nil || errors.Is(context.Cause(r.Context()), context.Canceled)) {
			return answer, err
		}
		// A tenant's limit is waited out where it was met.
		limited := refused && answer.StatusCode == http.StatusTooManyRequests
		if !limited {
			f.at.CompareAndSwap(at, (at+1)%int32(len(f.servers)))
		}
		if refused {
			pause = wait
		}
		safe, askedAll := refused || harmless, limited || tries%len(f.servers) == 0
		// A lone server whose connection has broken gets a second try, on a new one.
		broke := tries == 1 && !refused && !api.NeverSent(err)
		hopeless := askedAll && !broke && (pause == 0 || time.Until(giveUp) < pause)
		if !safe || hopeless || r.Context().Err() != nil || !body.Rewind() {
			return answer, err
		}
		if refused {
			_ = answer.Body.Close()
		}
		if askedAll {
			if err := Pause(r.Context(), pause); err != nil {
				return nil, err
			}
		}
	}
}

// sendTo also says whether a request that has failed can be sent again without doing anything twice.
// It leaves r's own body open. The client's bodies need no closing, or are closed by their makers.
func (f *failover) sendTo(server int32, r *http.Request, body *api.Resendable) (_ *http.Response, harmless bool, err error) {
	if server == 0 && r.Method == http.MethodGet {
		answer, err := f.Transport.RoundTrip(r)
		return answer, true, err
	}
	ctx, unsent := traceWrites(r.Context())
	out := r.Clone(ctx)
	if out.URL, err = r.URL.Parse(f.servers[server].String() + strings.TrimPrefix(r.URL.String(), f.servers[0].String())); err != nil {
		return nil, false, err
	}
	out.Host = out.URL.Host
	body.Attach(out)
	out.GetBody = r.GetBody // with which the transport repeats what it could not begin to write
	answer, err := f.Transport.RoundTrip(out)
	keyed := f.trustsKeys && r.Header.Get(api.IdempotencyHeader) != ""
	return answer, err != nil && (r.Method == http.MethodGet || keyed || api.NeverSent(err) || unsent()), err
}

// retryAfter reads the refusal of a server that has done nothing, and asks to be tried again.
// A run that is past a limit is left refused, since runs are not queued.
func retryAfter(r *http.Request, answer *http.Response) (wait time.Duration, refused bool) {
	if answer == nil {
		return 0, false
	}
	limited := answer.StatusCode == http.StatusTooManyRequests && !strings.HasSuffix(r.URL.Path, "/exec")
	if !limited && answer.StatusCode != http.StatusServiceUnavailable {
		return 0, false
	}
	const least = 100 * time.Millisecond
	text := answer.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 31); err == nil {
		return max(time.Duration(seconds)*time.Second, least), true
	}
	date, err := http.ParseTime(text)
	return max(time.Until(date), least), err == nil
}

// IsPassing says that a call failed in a way that connecting again may mend.
func IsPassing(err error) bool {
	switch api.CodeOf(err) {
	case api.CodeStopping, api.CodeOwned, api.CodeUnavailable:
		return true
	default:
		return errors.Is(err, ErrUnreachable)
	}
}
