package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
)

// recheckOwner is how often a forwarded request makes sure that it still waits on the owner.
const recheckOwner = 2 * time.Second

// newPeerTransport reaches the other daemons of a bucket.
func newPeerTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// It lets a connection go before the other end does, which could be just as a request sets out.
	transport.ExpectContinueTimeout, transport.IdleConnTimeout = api.ContinueWait, 30*time.Second
	return transport
}

// passTo relays the call and its answer. It says moved, and has not answered, if the owner has done nothing and is leaving or gone.
func (f *forwarding) passTo(owner replica.Owner, to *url.URL) (moved bool, err error) {
	ctx, cancel := context.WithCancelCause(f.r.Context())
	defer cancel(nil)
	go f.watchOwner(ctx, owner, cancel)
	var failure error
	proxy := httputil.ReverseProxy{
		Transport: within{ctx, f.budgets.peers},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(to)
			r.Out.Header.Set("Authorization", f.authorization)
			r.Out.Header.Set(forwardedHeader, "1")
			f.body.Attach(r.Out)
		},
		ModifyResponse: func(answer *http.Response) error {
			moved = answer.Header.Get(movedHeader) != ""
			return f.screen(answer, moved)
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = cmp.Or(context.Cause(ctx), err) },
		ErrorLog:     log.New(io.Discard, "", 0), // the client sees a broken answer
	}
	proxy.ServeHTTP(f.w, f.r.WithContext(ctx))
	if f.begun = failure == nil; f.begun || moved {
		return moved, failure
	}
	return api.NeverSent(failure), api.Errorf(api.CodeOwned,
		"workspace %s is owned by %s, and forwarding to %s failed: %v; if that daemon has gone, try again when its lease has run out",
		f.ref.Name, owner.Name, owner.URL, failure)
}

// screen fails for an answer that is not to be relayed as it is.
func (f *forwarding) screen(answer *http.Response, moved bool) error {
	answer.Header.Del(api.RequestIDHeader) // this daemon has set it
	if answer.StatusCode == http.StatusUnauthorized {
		return errors.New("it does not know the token: give all the daemons of a bucket the same tokens")
	}
	if !moved {
		return nil
	}
	if answer.StatusCode == http.StatusServiceUnavailable {
		return f.errDraining()
	}
	refusal := &api.Error{Code: api.CodeOwned, Message: "the workspace has moved to another daemon: try again"}
	_ = json.NewDecoder(io.LimitReader(answer.Body, api.MaxJSONBody)).Decode(refusal) // which would only say more
	return refusal
}

// watchOwner ends a call to a daemon that has lost the lease, since one that is paused would never answer.
func (f *forwarding) watchOwner(ctx context.Context, owner replica.Owner, cancel context.CancelCauseFunc) {
	for tick := time.Tick(recheckOwner); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if now, _ := f.fleet.OwnerOf(ctx, f.ref); now != owner {
			time.AfterFunc(recheckOwner, func() { cancel(errors.New("it no longer has the lease")) }) // a delete ends with its own lease
			return
		}
	}
}

// within sends requests under its own context. The proxy's would relay a 100 Continue, and drop the headers set so far.
type within struct {
	ctx  context.Context
	next http.RoundTripper
}

func (w within) RoundTrip(r *http.Request) (*http.Response, error) {
	return w.next.RoundTrip(r.WithContext(w.ctx))
}
