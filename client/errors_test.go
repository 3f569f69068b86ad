package client

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/durafs/durafs/internal/api/transport"
	"github.com/durafs/durafs/internal/expect"
)

func TestALostConnectionSaysNothingOfAFile(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("path") == "/cut in the body" {
			_, _ = io.WriteString(w, "part")
			_ = http.NewResponseController(w).Flush()
		}
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()
	for name, address := range map[string]net.Addr{
		"no socket":       &net.UnixAddr{Net: "unix", Name: filepath.Join(t.TempDir(), "s")},
		"no answer":       server.Listener.Addr(),
		"cut in the body": server.Listener.Addr(),
	} {
		c := (*Client)(transport.NewLocal(func(ctx context.Context) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, address.Network(), address.String())
		}))
		_, err := c.Workspace("ws").FS(t.Context()).ReadFile(name)
		expect.ErrorIs(t, err, ErrUnreachable)
		expect.Equal(t, name+": the code", CodeOf(err), CodeFailed)
		for _, other := range []error{fs.ErrNotExist, io.EOF, io.ErrUnexpectedEOF} {
			if errors.Is(err, other) {
				t.Errorf("%v passes for %q", err, other)
			}
		}
	}
}
