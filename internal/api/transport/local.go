package transport

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// greetingWait is how long a daemon may be silent before the durafs program is asked what is the matter.
const greetingWait = 3 * time.Second

// NewLocal returns a connection to a daemon on this machine, which repeats a request that has done nothing.
func NewLocal(dial func(context.Context) (net.Conn, error)) *Conn {
	c := New(func(ctx context.Context) (net.Conn, error) {
		conn, err := dial(ctx)
		if err != nil {
			return nil, err
		}
		return &countedConn{Conn: conn}, nil
	})
	transport := c.http.Transport.(*http.Transport)
	transport.ExpectContinueTimeout, transport.MaxIdleConnsPerHost = api.ContinueWait, maxIdle
	c.http.Transport = newFailover(transport, api.Servers{&url.URL{Scheme: "http", Host: "durafs"}})
	return c
}

// Starter dials the daemon of a home. When none listens, it has the durafs program start one.
type Starter struct {
	// Program is the path of durafs, and Env its environment.
	Program string
	Env     []string

	mu     sync.Mutex // held while a daemon is started, so that the others wait for that one
	socket string     // guarded by mu; empty until the program has named it
}

type neverStart struct{}

// NeverStart returns a context whose requests fail when no daemon is running.
func NeverStart(ctx context.Context) context.Context {
	return context.WithValue(ctx, neverStart{}, true)
}

// Dial connects to the daemon.
func (s *Starter) Dial(ctx context.Context) (net.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	conn, err := s.dialSocket(ctx)
	if ctx.Value(neverStart{}) != nil || err == nil && greets(conn) {
		return conn, err
	}
	if err == nil {
		_ = conn.Close()
	}
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	return s.dialSocket(ctx)
}

// greets is false for a daemon that is just leaving. One that has answered stays for as long as the connection does.
func greets(conn net.Conn) bool {
	_ = conn.SetDeadline(time.Now().Add(greetingWait))
	defer conn.SetDeadline(time.Time{}) //nolint:errcheck // the connection's next use says what is wrong
	if _, err := io.WriteString(conn, "GET /v1/hello HTTP/1.1\r\nHost: durafs\r\n\r\n"); err != nil {
		return false
	}
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	return err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK && !answer.Close
}

// dialSocket looks at the socket's folder first. That may be under /tmp, where anyone can take its name once the daemon has left.
func (s *Starter) dialSocket(ctx context.Context) (net.Conn, error) {
	if s.socket == "" || !isOurs(filepath.Dir(s.socket)) {
		return nil, errors.New("no daemon is running")
	}
	return new(net.Dialer).DialContext(ctx, "unix", s.socket)
}

func (s *Starter) start(ctx context.Context) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, s.Program, "status", "--json")
	cmd.Env, cmd.Stderr = s.Env, &stderr
	var status api.Status
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &status)
	}
	if err != nil {
		return fmt.Errorf("'%s status --json' did not start one (%w): %s", s.Program, err, bytes.TrimSpace(stderr.Bytes()))
	}
	s.socket = string(status.Socket)
	return nil
}
