package server

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/tokens"
)

const (
	// forwardedHeader keeps a request from going round in a circle.
	forwardedHeader = "Durafs-Forwarded"
	// movedHeader tells the daemon that forwarded a request that nothing was done, and the workspace is not here.
	movedHeader = "Durafs-Moved"
	// maxMoves is how often a request follows a lease that changes hands.
	maxMoves = 4
)

// Fleet is a Service that shares its workspaces with other daemons.
type Fleet interface {
	// OwnerOf returns the other daemon that has a workspace's lease, if there is one, and
	// whether this one still has the workspace open from before.
	OwnerOf(ctx context.Context, ref api.Ref) (owner replica.Owner, open bool)
	// ForgetOwner makes the next OwnerOf ask the bucket.
	ForgetOwner(name string)
	// FleetToken is what the daemon's own user presents to the others, if anything.
	FleetToken() string
	// ServesTLS says that its clients' tokens may go on only over TLS.
	ServesTLS() bool
}

// forwarding is a call that may be served by whichever daemon has its workspace.
type forwarding struct {
	*call
	fleet         Fleet
	route         route
	ref           api.Ref
	authorization string
	body          *api.Resendable
}

// serveOrForward passes a workspace's route on to its owner, if that has an address. The call has been admitted.
func (c *call) serveOrForward(service Service, r route) error {
	drain := drainOf(service)
	defer drain.count(r)()
	if c.draining = drain.isAnnounced(); c.draining && c.r.Header.Get("Upgrade") == "" {
		c.w.Header().Set("Connection", "close") // or the client's next request could meet the daemon's end
	}
	ref, _ := api.ParseRef(c.r.PathValue("ws")) // the route reports a bad one
	ref = c.orTemplate(r, ref)
	if f := c.forwardingOf(service, r, ref); f != nil {
		return f.follow(drain)
	}
	moved, err := c.serveHere(drain, r, ref)
	if moved && c.r.Header.Get(forwardedHeader) != "" {
		c.w.Header().Set(movedHeader, "1")
	}
	return err
}

// serveHere says moved if it has done nothing, since this daemon is giving the workspace up or another has taken it.
func (c *call) serveHere(drain *Drain, r route, ref api.Ref) (moved bool, err error) {
	leave := drain.enter(c.r.Context(), ref.Name, r)
	if leave == nil {
		return true, c.errDraining()
	}
	defer leave()
	err = r.run(c)
	owned, taken := errors.AsType[*replica.OwnedError](err)
	return taken && owned.Workspace == ref.Name && !c.begun, err
}

// forwardingOf returns nil for a call that must be served here.
func (c *call) forwardingOf(service Service, r route, ref api.Ref) *forwarding {
	fleet, ok := service.(Fleet)
	if !ok || ref.Name == "" || r.needs == tokens.Host || r.needsNoLease() || c.r.Header.Get(forwardedHeader) != "" {
		return nil
	}
	f := &forwarding{call: c, fleet: fleet, route: r, ref: ref, authorization: c.r.Header.Get("Authorization")}
	if c.token == nil && fleet.FleetToken() != "" {
		f.authorization = "Bearer " + fleet.FleetToken()
	} else if c.token == nil || !c.token.Covers(ref.Name) {
		return nil
	}
	if f.body = api.NewResendable(c.r.Body, c.r.ContentLength); c.r.ContentLength == 0 {
		f.body = api.NewResendable(nil, 0)
	}
	return f
}

// follow has the call served where its workspace is, and looks again if that has just changed.
func (f *forwarding) follow(drain *Drain) (err error) {
	for range maxMoves {
		f.w.Header().Del("Retry-After")
		var moved bool
		owner, open := f.fleet.OwnerOf(f.r.Context(), f.ref)
		if to := f.addressOf(owner, open); to != nil {
			moved, err = f.passTo(owner, to)
		} else {
			f.r = f.r.WithContext(f.r.Context()) // a copy, since net/http looks at its own request's body
			// Routes read a short body before they open the workspace, which another daemon may take meanwhile.
			f.r.Body = f.body.Reader(!open && f.r.ContentLength > 0 && f.r.ContentLength <= piece)
			moved, err = f.serveHere(drain, f.route, f.ref)
		}
		if !moved || !f.body.Rewind() {
			break
		}
		f.fleet.ForgetOwner(f.ref.Name)
		if now, _ := f.fleet.OwnerOf(f.r.Context(), f.ref); now == owner {
			break
		}
	}
	return err
}

// addressOf returns nil if the call cannot go to that owner.
func (f *forwarding) addressOf(owner replica.Owner, open bool) *url.URL {
	to, err := api.ParseServer(owner.URL)
	// Another daemon's flush would vouch for changes that were left behind here.
	if err != nil || f.fleet.ServesTLS() && to[0].Scheme != "https" || open && f.route.endsIn("/flush") {
		return nil
	}
	return to[0]
}

// needsNoLease is true of the routes that any daemon can serve.
func (r route) needsNoLease() bool { return r.endsIn("/locate", "/points", "/recover") }

func (r route) endsIn(ends ...string) bool {
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(r.pattern, end) })
}
