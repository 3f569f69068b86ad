package connect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/api/transport"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/launch"
	"github.com/durafs/durafs/internal/daemon/records"
)

// greetingWait is how long a server may take to say who it is.
const greetingWait = 30 * time.Second

// UsageError is a fault in what the user asked for, and not one of the daemon or the network.
type UsageError struct{ error }

// Connector has one command's choice of daemon, and its connection. It is for one goroutine.
type Connector struct {
	// Server is the --server flag.
	Server string
	// Absolute makes a path of the host absolute.
	Absolute func(path string) (string, error)
	// Warn receives what the user should know of the daemon, such as what a new one has recovered.
	Warn func(message string)
	// Upgrading, if set, is given to [transport.Conn.WatchUpgrades].
	Upgrading func(*api.Summary)

	local  bool // whether DURAFS_SERVER is passed over
	client *client.Client
}

// Remote returns the URL of the daemon to use, or nothing for this machine's.
func (c *Connector) Remote() string {
	if c.Server != "" || c.local {
		return c.Server
	}
	return strings.TrimSpace(os.Getenv("DURAFS_SERVER"))
}

// RefuseServer is for a command that works only on this machine. It refuses the --server flag,
// but not the variable, which a server's own shell may well have.
func (c *Connector) RefuseServer() error {
	if c.Server != "" {
		return UsageError{errors.New("this command works only on the machine that it runs on: leave out --server")}
	}
	return nil
}

// HomeDir returns DURAFS_HOME as an absolute path, or nothing for the default home.
func (c *Connector) HomeDir() (string, error) {
	if dir := os.Getenv(home.Variable); dir != "" {
		return c.Absolute(dir)
	}
	return "", nil
}

// Home opens this machine's home. It refuses --server.
func (c *Connector) Home() (home.Dir, error) {
	if err := c.RefuseServer(); err != nil {
		return "", err
	}
	dir, err := c.HomeDir()
	if err != nil {
		return "", err
	}
	return home.Open(dir)
}

// Connect returns a client of the chosen daemon, and the same one until Close.
func (c *Connector) Connect(ctx context.Context) (*client.Client, error) {
	if c.client != nil {
		return c.client, nil
	}
	defer func() {
		if c.client != nil && c.Upgrading != nil {
			admin.Conn(c.client).WatchUpgrades(c.Upgrading)
		}
	}()
	var err error
	if server := c.Remote(); server != "" {
		c.client, err = connectRemote(ctx, server)
		return c.client, err
	}
	h, err := c.Home()
	if err != nil {
		return nil, err
	}
	c.client, err = launch.Connect(ctx, h, c.Warn)
	if err != nil {
		return nil, err
	}
	return c.client, checkReplica(ctx, c.client)
}

// ConnectHere is Connect for a command about this machine's folders. It passes over
// DURAFS_SERVER, which in a sandbox names the authority of its mirrors.
func (c *Connector) ConnectHere(ctx context.Context) (*client.Client, error) {
	if _, err := c.Home(); err != nil {
		return nil, err
	}
	c.local = true
	return c.Connect(ctx)
}

// PreferMirrors chooses this machine's daemon over DURAFS_SERVER if it has mirrors. The variable
// then names their authority, which may be down just when they need looking at.
func (c *Connector) PreferMirrors() {
	if dir, err := c.HomeDir(); err == nil && records.HasMirrors(dir) {
		c.local = true
	}
}

// EachTime gives a client for one use, and what to call after it.
type EachTime func(context.Context) (_ *client.Client, done func(), _ error)

// Reconnecting is Connect for a command that lasts. Between its uses it holds no connection to
// this machine's daemon, which may then exit, and is started again. The result is for any goroutine.
func (c *Connector) Reconnecting(ctx context.Context) (EachTime, error) {
	if c.Remote() != "" {
		remote, err := c.Connect(ctx)
		if err != nil {
			return nil, err
		}
		return func(context.Context) (*client.Client, func(), error) { return remote, func() {}, nil }, nil
	}
	h, err := c.Home()
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (*client.Client, func(), error) {
		local, err := launch.Connect(ctx, h, c.Warn)
		if err != nil {
			return nil, nil, err
		}
		return local, local.Close, nil
	}, nil
}

// Close drops the connection, so that an idle daemon may exit.
func (c *Connector) Close() {
	if c.client != nil {
		c.client.Close()
		c.client = nil
	}
}

func connectRemote(ctx context.Context, server string) (*client.Client, error) {
	remote, err := admin.NewRemoteClient(server, transport.AccessFromEnv(server))
	if err != nil {
		return nil, UsageError{err}
	}
	ctx, cancel := context.WithTimeout(ctx, greetingWait)
	defer cancel()
	hello, err := admin.Of(remote).Hello(ctx)
	switch {
	case api.CodeOf(err) == api.CodeUnauthorized:
		return nil, err
	case err != nil:
		cause := strings.TrimPrefix(err.Error(), client.ErrUnreachable.Error()+": ")
		return nil, fmt.Errorf("cannot reach %s: %s: check the URL, and that 'durafs serve --listen' runs there", server, cause)
	case hello.Protocol != api.Protocol:
		return nil, fmt.Errorf("the server is durafs %s with protocol %d, and this command needs protocol %d: upgrade the older", hello.Version, hello.Protocol, api.Protocol)
	}
	return remote, nil
}
