package e2e

import (
	"context"
	"net"
	"net/http"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// overSocket reaches the route of the workspace "ws" on the daemon's socket.
func (u *user) overSocket(query string) sdk.Transport {
	socket := string(u.status().Socket)
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	client := &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
	return &sdk.StreamableClientTransport{Endpoint: "http://durafs/v1/workspaces/ws/mcp" + query, HTTPClient: client}
}

func TestMCPRouteTakesTheFlagsOfTheCommand(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.put("ws", "f", "kept")
	token := u.run("token", "create", "ws", "--backend", "js")
	server := u.listen() // which also keeps the daemon from exiting
	connect := func(transport sdk.Transport) agent {
		a, err := u.connectAgent(transport)
		must(t, err)
		return a
	}
	plain := connect(u.overSocket(""))
	plain.gets("exec", args{"source": "cat f"}, "kept\n[exit status 0]")
	plain.fails("exec", args{"backend": "native", "source": "rm f"}, "shell js")
	connect(u.overSocket("?backend=js")).fails("exec", args{"backend": "shell", "source": "rm f"}, "js")
	equal(t, "the tools that only read", connect(u.overSocket("?read_only=true")).toolNames(), readingTools)
	equal(t, "the tools with no backend", connect(u.overSocket("?backend=")).toolNames(), u.stdioAgent("ws", "--backend", "").toolNames())

	remote := &sdk.StreamableClientTransport{
		Endpoint:   server + "/v1/workspaces/ws/mcp?backend=shell",
		HTTPClient: &http.Client{Transport: bearer(token)},
	}
	for what, transport := range map[string]sdk.Transport{
		"a backend that the token lacks": remote,
		"an unknown backend":             u.overSocket("?backend=nope"),
		"an unknown shell":               u.overSocket("?shell=zsh"),
		"a flag that is not one":         u.overSocket("?read_only=yes"),
	} {
		if _, err := u.connectAgent(transport); err == nil {
			t.Errorf("%s was accepted", what)
		}
	}
}
