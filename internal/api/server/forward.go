package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/tokens"
)

const (
	// forwardedHeader keeps a request from going round in a circle.
	forwardedHeader = "Durafs-Forwarded"
	// recheckOwner is how often a forwarded request makes sure that it still waits on the owner.
	recheckOwner = 2 * time.Second
)

// Fleet is a Service that shares its workspaces with other daemons.
type Fleet interface {
	// OwnerOf returns the other daemon that has a workspace's lease, if there is one, and
	// whether this one still has the workspace open from before.
	OwnerOf(ctx context.Context, ref api.Ref) (owner replica.Owner, open bool)
	// FleetToken is what the daemon's own user presents to the others, if anything.
	FleetToken() string
	// ServesTLS says that its clients' tokens may go on only over TLS.
	ServesTLS() bool
}

// serveOrForward passes a workspace's route on to its owner, if that has an address. The call has been admitted.
func (c *call) serveOrForward(service Service, r route) error {
	fleet, ok := service.(Fleet)
	ref, err := api.ParseRef(c.r.PathValue("ws"))
	if !ok || err != nil || ref.Name == "" || r.needs == tokens.Host || strings.HasSuffix(r.pattern, "/locate") || c.r.Header.Get(forwardedHeader) != "" {
		return r.run(c)
	}
	authorization := c.r.Header.Get("Authorization")
	if c.token == nil && fleet.FleetToken() != "" {
		authorization = "Bearer " + fleet.FleetToken()
	} else if c.token == nil || !c.token.Covers(ref.Name) {
		return r.run(c)
	}
	owner, open := fleet.OwnerOf(c.r.Context(), ref)
	to, err := api.ParseServer(owner.URL)
	// Another daemon's flush would vouch for changes that were left behind here.
	if err != nil || fleet.ServesTLS() && to[0].Scheme != "https" || open && strings.HasSuffix(r.pattern, "/flush") {
		return r.run(c)
	}

	ctx, cancel := context.WithCancelCause(c.r.Context())
	defer cancel(nil)
	go func() {
		for tick := time.Tick(recheckOwner); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			// One that is paused would never answer.
			if now, _ := fleet.OwnerOf(ctx, ref); now != owner {
				time.AfterFunc(recheckOwner, func() { cancel(errors.New("it no longer has the lease")) }) // a delete ends with its own lease
				return
			}
		}
	}()
	var failure error
	proxy := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(to[0])
			r.Out.Header.Set("Authorization", authorization)
			r.Out.Header.Set(forwardedHeader, "1")
		},
		ModifyResponse: func(answer *http.Response) error {
			answer.Header.Del(api.RequestIDHeader) // this daemon has set it
			if answer.StatusCode == http.StatusUnauthorized {
				return errors.New("it does not know the token: give all the daemons of a bucket the same tokens")
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = cmp.Or(context.Cause(ctx), err) },
		ErrorLog:     log.New(io.Discard, "", 0), // the client sees a broken answer
	}
	if proxy.ServeHTTP(c.w, c.r.WithContext(ctx)); failure != nil {
		return api.Errorf(api.CodeOwned, "workspace %s is owned by %s, and forwarding to %s failed: %v; if that daemon has gone, try again when its lease has run out",
			ref.Name, owner.Name, owner.URL, failure)
	}
	c.begun = true
	return nil
}
