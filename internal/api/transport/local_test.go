package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
)

// deadConn is a connection whose other end has gone, though no read has shown that yet.
type deadConn struct{ net.Conn }

func (deadConn) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestAChangeThatNeverLeftIsSentAgain(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}))
	defer server.Close()
	var dials atomic.Int32
	c := NewLocal(func(ctx context.Context) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
		if dials.Add(1) == 1 {
			return deadConn{conn}, err
		}
		return conn, err
	})
	defer c.Close()
	got, err := Upload[string](t.Context(), c.Request(http.MethodPost, "/append", nil), func(w io.Writer) error {
		_, err := io.WriteString(w, `"streamed"`)
		return err
	})
	expect.OK(t, err)
	expect.Equal(t, "the body", got, "streamed")
}

func TestOnlyADaemonThatKeepsToKeysGetsAChangeTwice(t *testing.T) {
	for _, old := range []bool{false, true} {
		keys := make(chan string, 9)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				keys <- r.Header.Get(api.IdempotencyHeader)
				panic(http.ErrAbortHandler)
			}
			if w.Header().Set("Connection", "close"); old {
				http.NotFound(w, r)
			}
		}))
		c, err := NewRemote(server.URL, api.Access{})
		expect.OK(t, err)
		c.Persist(t.Context())
		if err := Send(t.Context(), c.Tree("demo").Creation(t.Context(), api.Creation{}), nil); !errors.Is(err, ErrUnreachable) {
			t.Errorf("the creation gave %v", err)
		}
		server.Close()
		if first := <-keys; old && len(keys) != 0 || !old && (len(keys) != 1 || first == "" || first != <-keys) {
			t.Errorf("a daemon that is old (%v) got the key %q, and %d requests more", old, first, len(keys))
		}
	}
}

func TestAKeyGoesOnlyToARouteThatKeepsToIt(t *testing.T) {
	ctx := WithIdempotencyKey(t.Context(), "key")
	r, err := New(nil).Tree("demo").Request(http.MethodPost, "/undo", nil).build(ctx)
	expect.OK(t, err)
	// net/http repeats any request that has the header.
	expect.Equal(t, "the key of an undo", strings.Join(r.Header.Values(api.IdempotencyHeader), ""), "")
}
