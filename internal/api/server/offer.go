package server

import (
	"github.com/coder/websocket"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/runner"
)

// mayOffer reads the token again, since an offer can wait for days.
func (c *call) mayOffer(spec runner.Spec) error {
	if c.token == nil {
		return nil
	}
	if err := c.token.MayOffer(spec.ID, spec.ReadOnly); err != nil {
		return err
	}
	return c.readmit()
}

// serveOffer only checks an offer that does not ask for a WebSocket.
func serveOffer(c *call) error {
	ref, err := c.ref()
	if err != nil {
		return err
	}
	config, err := c.runs.Config()
	if err != nil {
		return err
	}
	id := c.r.PathValue("backend")
	spec := config.Backends[id]
	spec.ID = id
	if err := c.mayOffer(spec); err != nil {
		return err
	}
	if !spec.Remote {
		return api.Missing("backend", `the server has no remote backend %.70q: declare it in the config.toml there, with type = "native" and remote = true`, id)
	}
	take, err := c.runs.Offer(ref, id, c.mayOffer)
	if err != nil || c.r.Header.Get("Upgrade") == "" {
		return err
	}
	c.begun = true
	if conn, err := websocket.Accept(c.w, c.r, &websocket.AcceptOptions{Subprotocols: []string{api.OfferProtocol}}); err == nil { // or it has answered
		take(conn)
	}
	return nil
}
