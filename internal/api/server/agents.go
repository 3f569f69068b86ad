package server

import (
	"context"
	"net"
	"net/http"
	"strings"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/tokens"
)

// agentPattern takes any method, since the protocol says how to refuse the others.
const agentPattern = "/v1/workspaces/{ws}/mcp"

func agentRoute(agents AgentHandler, routes http.Handler) route {
	serve := func(c *call) error { return c.serveAgent(agents, routes) }
	return route{agentPattern, tokens.Read, serve, "backend read_only shell", lenient | inView}
}

// AgentHandler answers a request of the Model Context Protocol about a tree. client has
// the rights of the request's token, and no others. An error means that it has not answered.
type AgentHandler func(w http.ResponseWriter, r *http.Request, client *client.Client, ref api.Ref) error

// agentKey marks the context of a request that a tool makes. The tool's own call has been counted against the tenant's limits.
type agentKey struct{}

// serveAgent gives agents a client of the routes, which it reaches within this process.
func (c *call) serveAgent(agents AgentHandler, routes http.Handler) error {
	ref, err := c.ref()
	if err != nil {
		return err
	}
	_, secret, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	forAgent := context.WithValue(context.Background(), agentKey{}, true)
	inProcess := admin.NewClientWithToken(strings.TrimSpace(secret), func(context.Context) (net.Conn, error) {
		near, far := net.Pipe()
		server := &http.Server{Handler: routes, BaseContext: func(net.Listener) context.Context { return forAgent }}
		go func() { _ = server.Serve(&oneConn{Conn: far}) }() // the connection outlasts it
		return near, nil
	})
	defer inProcess.Close()
	err = agents(c.w, c.r, inProcess, ref)
	c.begun = err == nil
	return err
}

// oneConn is a listener that has one connection.
type oneConn struct {
	net.Conn
	accepted bool
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.accepted {
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l.Conn, nil
}

func (l *oneConn) Addr() net.Addr { return l.LocalAddr() }
func (l *oneConn) Close() error   { return nil }
