package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/tokens"
)

// CreateToken makes a token, as a child of the client's own.
func (c *Client) CreateToken(ctx context.Context, r tokens.Request) (tokens.Made, error) {
	return post[tokens.Made](ctx, c, "/tokens", r)
}

// Tokens lists those that the client's token oversees, oldest first.
func (c *Client) Tokens(ctx context.Context) ([]tokens.Token, error) {
	return fetch[[]tokens.Token](ctx, c, request{method: http.MethodGet, route: "/tokens"})
}

// RevokeToken ends a token, and all that descend from it.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.send(ctx, request{method: http.MethodDelete, route: "/tokens/" + url.PathEscape(id)}, nil)
}

type idempotencyKey struct{}

// WithIdempotencyKey returns a context in which Exec and a create carry a key, so that they are safe to repeat.
// Other routes pay it no heed. An empty key is none.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, idempotencyKey{}, key)
}

func addIdempotencyKey(r *http.Request) {
	if key, _ := r.Context().Value(idempotencyKey{}).(string); key != "" {
		r.Header.Set(api.IdempotencyHeader, key)
	}
}
