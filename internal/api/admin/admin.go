package admin

import (
	"context"
	"net"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Daemon has the routes about a daemon and its host.
type Daemon transport.Conn

// Workspace has those about one workspace.
type Workspace transport.Tree

// Of returns the daemon of a client.
func Of(c *client.Client) *Daemon { return (*Daemon)(c) }

// In returns the same tree, with this package's routes.
func In(w client.Workspace) Workspace { return Workspace(w) }

// Conn returns a client's connection, which has its settings.
func Conn(c *client.Client) *transport.Conn { return (*transport.Conn)(c) }

// NewClient returns a client that reaches a daemon by dial. It never starts one.
func NewClient(dial func(context.Context) (net.Conn, error)) *client.Client {
	return (*client.Client)(transport.New(dial))
}

// NewClientWithToken is NewClient, for one that presents a token.
func NewClientWithToken(token string, dial func(context.Context) (net.Conn, error)) *client.Client {
	return (*client.Client)(transport.NewWithToken(token, dial))
}

// NewRemoteClient returns a client of the daemon at a URL, without asking that anything.
func NewRemoteClient(server string, access api.Access) (*client.Client, error) {
	conn, err := transport.NewRemote(server, access)
	return (*client.Client)(conn), err
}

// Sibling selects another tree of the same workspace.
func (w Workspace) Sibling(tree api.Tree) client.Workspace {
	return client.Workspace(w.tree().Sibling(tree))
}

// Make is Fork or Snapshot, as kind says, with all of the daemon's answer.
func (w Workspace) Make(ctx context.Context, kind, name string) (api.Made, error) {
	return w.tree().Make(ctx, kind, name)
}

func (c *Daemon) conn() *transport.Conn   { return (*transport.Conn)(c) }
func (w Workspace) tree() transport.Tree  { return transport.Tree(w) }
func (w Workspace) conn() *transport.Conn { return w.tree().Conn() }
