package admin

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/coder/websocket"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

func (w Workspace) offer(backend string) transport.Request {
	return w.tree().Request(http.MethodGet, "/offers/"+url.PathEscape(backend), nil)
}

// CheckOffer says why the server would refuse an offer.
func (w Workspace) CheckOffer(ctx context.Context, backend string) error {
	ctx, _, done := w.conn().Watch(ctx, true)
	defer done()
	return transport.Send(ctx, w.offer(backend), nil)
}

// Offer opens a connection for package remote.
func (w Workspace) Offer(ctx context.Context, backend string) (*websocket.Conn, error) {
	return dial(ctx, w.offer(backend), api.OfferProtocol)
}

// dial opens a WebSocket.
func dial(ctx context.Context, r transport.Request, protocols ...string) (*websocket.Conn, error) {
	address, header, through, within := r.Handshake()
	dialling, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	conn, answer, err := websocket.Dial(dialling, address, &websocket.DialOptions{ //nolint:bodyclose // Dial does
		HTTPClient: through, HTTPHeader: header, Subprotocols: protocols,
	})
	if err == nil {
		return conn, nil
	}
	var refusal api.Error
	if answer != nil && answer.Body != nil && json.NewDecoder(answer.Body).Decode(&refusal) == nil && refusal.Code != "" {
		return nil, &refusal
	}
	return nil, transport.Unreachable(ctx, err)
}
