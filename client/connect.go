package client

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// An Option tells Connect which daemon to use. Of WithServer, WithHome and WithSocket, the last one counts.
type Option func(*choice)

type choice struct {
	open    func() (*transport.Conn, error)
	program string
}

// WithServer chooses the daemon at a URL, or a fleet at several with commas between. It sends no token but this one.
func WithServer(url, token string) Option {
	return func(c *choice) {
		c.open = func() (*transport.Conn, error) {
			access := transport.AccessFromEnv(url)
			access.Token = strings.TrimSpace(token)
			return transport.NewRemote(url, access)
		}
	}
}

// WithHome chooses this machine's daemon for a folder of workspaces, in place of DURAFS_HOME.
func WithHome(dir string) Option {
	return func(c *choice) {
		c.open = func() (*transport.Conn, error) { return c.local(dir) }
	}
}

// WithSocket chooses the daemon that listens on a Unix socket. The client never starts one.
func WithSocket(path string) Option {
	dial := func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", path) }
	return func(c *choice) {
		c.open = func() (*transport.Conn, error) { return transport.NewLocal(dial), nil }
	}
}

// WithProgram names the durafs program that starts this machine's daemon, in place of DURAFS_BIN or the one on PATH.
func WithProgram(path string) Option {
	return func(c *choice) { c.program = path }
}

// Connect returns a client of a daemon that has answered. ctx is for the connecting alone.
//
// With no options, that is the daemon at DURAFS_SERVER, with DURAFS_TOKEN, if the first is set. Otherwise it is
// this machine's, which the client starts whenever it is not running.
func Connect(ctx context.Context, options ...Option) (*Client, error) {
	var c choice
	if server := strings.TrimSpace(os.Getenv("DURAFS_SERVER")); server != "" {
		WithServer(server, transport.TokenFromEnv())(&c)
	} else {
		WithHome(os.Getenv("DURAFS_HOME"))(&c)
	}
	for _, option := range options {
		option(&c)
	}
	conn, err := c.open()
	if err != nil {
		return nil, err
	}
	if err := greet(ctx, conn); err != nil {
		conn.Close()
		return nil, err
	}
	conn.Persist(ctx)
	return (*Client)(conn), nil
}

// local settles the program and the home now, since the process may change its folder before the daemon is next started.
func (c *choice) local(home string) (*transport.Conn, error) {
	program, err := exec.LookPath(cmp.Or(c.program, os.Getenv("DURAFS_BIN"), "durafs"))
	if err != nil {
		return nil, fmt.Errorf("%w: install durafs, or name it in DURAFS_BIN, or name a server in DURAFS_SERVER", err)
	}
	if program, err = filepath.Abs(program); err == nil && home != "" {
		home, err = filepath.Abs(home)
	}
	if err != nil {
		return nil, err
	}
	starter := &transport.Starter{Program: program, Env: append(os.Environ(), "DURAFS_SERVER=", "DURAFS_HOME="+home)}
	return transport.NewLocal(starter.Dial), nil
}

func greet(ctx context.Context, conn *transport.Conn) error {
	hello, err := transport.Fetch[Hello](ctx, conn.Request(http.MethodGet, "/hello", nil))
	if err == nil && hello.Protocol != api.Protocol {
		return fmt.Errorf("the daemon is durafs %s with protocol %d, and this client needs protocol %d: upgrade the older", hello.Version, hello.Protocol, api.Protocol)
	}
	return err
}
