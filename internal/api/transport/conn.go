package transport

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"
)

// ErrUnreachable means that the daemon gave no answer, or only part of one. A
// change that was asked for may or may not have been made.
var ErrUnreachable = errors.New("lost the connection to the daemon")

// Conn calls a daemon. The connection that it keeps open also keeps an idle
// daemon from exiting, until Close.
type Conn struct {
	http     *http.Client
	base     string
	token    string
	patience patience
	// replicated asks that each change be in the bucket before it is answered.
	replicated bool
	// resumeFor is how long a broken stream waits for the daemon, and makesKeys gives idempotency keys to the requests that take them.
	resumeFor time.Duration
	makesKeys bool
	// hopeless, if set, returns why the daemon cannot answer, or nil.
	hopeless func() error
	upgrades *upgradeWatch // nil unless they are shown
}

// New returns a client that reaches the daemon by dial.
func New(dial func(context.Context) (net.Conn, error)) *Conn {
	transport := &http.Transport{
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		DisableCompression: true,
		ReadBufferSize:     64 << 10,
		WriteBufferSize:    64 << 10,
	}
	return &Conn{http: &http.Client{Transport: transport}, base: "http://durafs/v1", patience: usualPatience()}
}

// NewWithToken is New, for a client that presents a token.
func NewWithToken(token string, dial func(context.Context) (net.Conn, error)) *Conn {
	c := New(dial)
	c.token = token
	return c
}

// Close drops the client's connections.
func (c *Conn) Close() { c.http.CloseIdleConnections() }

// URL returns what the daemon's routes start with, or nothing for a daemon that is reached without a token.
func (c *Conn) URL() string {
	if c.token == "" {
		return ""
	}
	return strings.TrimSuffix(c.base, "/v1")
}

// AwaitReplica makes each later change return only when it is in the bucket.
func (c *Conn) AwaitReplica() { c.replicated = true }
