package crowd

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"net"
	"net/http"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// seatWait is how long a request waits for a seat, unless its connection is needed sooner.
const seatWait = 10 * time.Second

type connKey struct{}

// Guard makes the requests of a server need seats, but for those of one path. The server
// must serve this listener, with or without TLS over it.
func (l *Listener) Guard(s *http.Server, exempt string) {
	s.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, connOf(c))
	}
	s.ConnState = func(c net.Conn, state http.ConnState) {
		if state == http.StateHijacked {
			l.mu.Lock()
			defer l.mu.Unlock()
			connOf(c).hijacked = true
		}
	}
	next := s.Handler
	s.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, ok := r.Context().Value(connKey{}).(*conn)
		if !ok {
			next.ServeHTTP(w, r)
			return
		}
		defer c.stand(nil)
		if len(l.places) > l.requests {
			// A client that is told to go loses no request, as one that is cut off might.
			w.Header().Set("Connection", "close")
		}
		if r.URL.Path == exempt {
			c.stand(nil)
		} else if !c.awaitSeat(r.Context()) {
			refuse(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func connOf(c net.Conn) *conn {
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	return c.(*conn)
}

func (c *conn) awaitSeat(ctx context.Context) bool {
	if c.l.seats.TryAcquire(1) {
		return c.sit()
	}
	ctx, cancel := context.WithTimeout(ctx, seatWait)
	defer cancel()
	c.stand(cancel)
	return c.l.seats.Acquire(ctx, 1) == nil && c.sit()
}

func refuse(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now()) // so that the rest of an upload is not waited for
	w.Header().Set("Connection", "close")
	w.Header().Set("Retry-After", "1")
	w.Header().Set("Content-Type", api.MediaJSON)
	w.WriteHeader(http.StatusServiceUnavailable)
	_ = json.NewEncoder(w).Encode(api.Error{Code: api.CodeUnavailable, Message: "the daemon is serving as many requests as it can, and did nothing with this one: try again"})
}
