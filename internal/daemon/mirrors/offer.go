package mirrors

import (
	"context"
	"errors"

	"github.com/coder/websocket"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/sync"
)

// Backend runs, on this machine, the commands that a mirror's authority sends.
type Backend interface {
	// ServeOffer returns when ctx has ended, and the commands with it.
	ServeOffer(ctx context.Context, offer Offer)
}

// Offer is a mirror that has offered to run commands in its folder.
type Offer struct {
	Dir string
	// Request returns what would start the same mirror, with its latest token.
	Request func() api.MirrorRequest
	// Dial makes the offer to the authority.
	Dial  func(context.Context) (*websocket.Conn, error)
	Round Round
}

// offer runs the authority's commands until ctx ends. It does not take life, since pause waits for it.
func (m *mirror) offer(ctx context.Context, engine *sync.Mirror) {
	round := func(ctx context.Context) (sync.Report, error) { return m.note(m.syncForRun(ctx, engine)) }
	m.backend.ServeOffer(ctx, Offer{Dir: m.dir, Request: m.request, Dial: m.dialOffer, Round: round})
}

func (m *mirror) dialOffer(ctx context.Context) (conn *websocket.Conn, err error) {
	r := m.request()
	err = onAuthority(r, func(ws client.Workspace) (err error) {
		conn, err = admin.In(ws).Offer(ctx, r.Offer)
		return err
	})
	return conn, err
}

func (m *mirror) request() (r api.MirrorRequest) {
	m.locked(func() { r = api.MirrorRequest{MirrorSpec: m.record.MirrorSpec, Access: m.record.Access} })
	return r
}

// checkOffer leaves a server that cannot be reached to the mirror, which may start without it.
func checkOffer(ctx context.Context, r api.MirrorRequest) error {
	if r.Offer == "" {
		return nil
	}
	if r.Server == "" {
		return api.Errorf(api.CodeInvalid, "a backend is offered to a server: add --server")
	}
	if err := api.CheckBackendID(r.Offer); err != nil {
		return err
	}
	err := onAuthority(r, func(ws client.Workspace) error { return admin.In(ws).CheckOffer(ctx, r.Offer) })
	if errors.Is(err, client.ErrUnreachable) {
		return nil
	}
	return err
}

// onAuthority calls the server of a mirror.
func onAuthority(r api.MirrorRequest, call func(client.Workspace) error) error {
	ref, err := api.ParseRef(string(r.Workspace))
	if err != nil {
		return err
	}
	client, err := admin.NewRemoteClient(r.Server, r.Access)
	if err != nil {
		return api.Errorf(api.CodeInvalid, "%v", err)
	}
	defer client.Close()
	return call(client.Workspace(ref.String()))
}
