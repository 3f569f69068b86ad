package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api/transport"
)

// Whoami says what the client may do: what its token allows, or on the daemon's own socket, everything.
func (c *Client) Whoami(ctx context.Context) (Identity, error) {
	return transport.Fetch[Identity](ctx, c.conn().Request(http.MethodGet, "/whoami", nil))
}

// CreateToken makes a token, as a child of the client's own.
func (c *Client) CreateToken(ctx context.Context, r TokenRequest) (NewToken, error) {
	return transport.Fetch[NewToken](ctx, c.conn().Request(http.MethodPost, "/tokens", nil).WithJSON(r))
}

// Tokens lists those that the client's token oversees, oldest first.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	return transport.Fetch[[]Token](ctx, c.conn().Request(http.MethodGet, "/tokens", nil))
}

// RevokeToken ends a token, and all that descend from it.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return transport.Send(ctx, c.conn().Request(http.MethodDelete, "/tokens/"+url.PathEscape(id), nil), nil)
}

// WithIdempotencyKey returns a context in which Exec, Start and Create carry a key, so that a program can safely repeat
// them, even after its own restart. Without it, a client from Connect makes a key for each call. An empty key is none.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return transport.WithIdempotencyKey(ctx, key)
}
