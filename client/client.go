package client

import (
	"context"
	"net/http"

	"github.com/durafs/durafs/internal/api/transport"
)

// Client calls one daemon, or a fleet of them. Any number of goroutines may use it.
type Client transport.Conn

func (c *Client) conn() *transport.Conn { return (*transport.Conn)(c) }

// Close drops the client's idle connections, which keep an idle daemon from exiting.
func (c *Client) Close() { c.conn().Close() }

// Status describes the daemon.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return transport.Fetch[Status](ctx, c.conn().Request(http.MethodGet, "/status", nil))
}

// List returns the workspaces in the daemon's home, and any others it has open.
func (c *Client) List(ctx context.Context) ([]Summary, error) {
	return transport.Fetch[[]Summary](ctx, c.conn().Request(http.MethodGet, "/workspaces", nil))
}

// Backends lists those that the client may use.
func (c *Client) Backends(ctx context.Context) ([]Backend, error) {
	return transport.Fetch[[]Backend](ctx, c.conn().Request(http.MethodGet, "/backends", nil))
}
