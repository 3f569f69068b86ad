package child

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/allownet"
	"github.com/durafs/durafs/internal/rawtext"
)

// netClient implements Task.Network, inside the child.
type netClient struct {
	// daemon is nil if the backend allows no domain.
	daemon func() (*http.ClientConn, error)
}

func newNetClient(served bool) netClient {
	if !served {
		return netClient{}
	}
	return netClient{sync.OnceValues(func() (*http.ClientConn, error) {
		transport := &http.Transport{
			Protocols: plainHTTP2(), HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: maxTransfer},
			DialContext: func(context.Context, string, string) (net.Conn, error) {
				socket := os.NewFile(fdNetwork, "network")
				defer socket.Close()
				return net.FileConn(socket)
			},
		}
		conn, err := transport.NewClientConn(context.Background(), "http", "daemon:80")
		if err != nil {
			return nil, err
		}
		// Once this is answered, the daemon's settings have come, with its limit on streams.
		hello, _ := http.NewRequest(http.MethodOptions, "http://daemon/", nil)
		answer, err := conn.RoundTrip(hello)
		if err != nil {
			return nil, err
		}
		return conn, answer.Body.Close()
	})}
}

func (c netClient) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context())
	stream, err := c.open(ctx, r)
	if err != nil {
		cancel()
		if r.Body != nil {
			_ = r.Body.Close()
		}
		return nil, err
	}
	body := &netBody{wire: newWire(duplex{stream, nil}, noLimit), stream: stream, cancel: cancel}
	var head netResponse
	if _, err = body.wire.receive(&head); err == nil && head.Failure != nil {
		err = head.Failure
	}
	if err != nil {
		_ = body.Close()
		return nil, err
	}
	response := &http.Response{
		Status: string(head.Status), StatusCode: head.Code, Proto: string(head.Proto), Header: head.Header.header(),
		ContentLength: head.Length, TransferEncoding: head.Encoding, Body: body, Request: r,
	}
	response.ProtoMajor, response.ProtoMinor, _ = http.ParseHTTPVersion(response.Proto)
	return response, nil
}

// open starts to send a request, and returns what comes back.
func (c netClient) open(ctx context.Context, r *http.Request) (io.ReadCloser, error) {
	if c.daemon == nil {
		return nil, netErrorOf(&allownet.Refusal{Host: allownet.Canonical(r.URL.Hostname())})
	}
	daemon, err := c.daemon()
	if err != nil {
		return nil, err
	}
	head := netRequest{
		Method: rawtext.String(r.Method), URL: rawtext.String(r.URL.String()), Host: rawtext.String(r.Host), Header: netHeaderOf(r.Header),
	}
	head.ConnectTimeout, _ = ctx.Value(connectTimeoutKey{}).(time.Duration)
	body := cmp.Or[io.ReadCloser](r.Body, http.NoBody)
	if body != http.NoBody {
		head.Length = cmp.Or(r.ContentLength, -1)
	}
	var frame bytes.Buffer
	if err := (&wire{out: &frame}).send(head, nil); err != nil {
		return nil, err
	}
	if frame.Len() > maxNetHead {
		return nil, &NetError{Text: "the request's URL and headers are too large: keep them under 700 KiB"}
	}
	outer, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://daemon/", struct {
		io.Reader
		io.Closer
	}{io.MultiReader(&frame, body), body})
	if err != nil {
		return nil, err
	}
	answer, err := daemon.RoundTrip(outer)
	if err != nil {
		return nil, err
	}
	return answer.Body, nil
}

// netBody is a response's body.
type netBody struct {
	wire   *wire
	stream io.Closer
	cancel func()

	unread []byte
	err    error // for when that has been read
}

func (b *netBody) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		var piece netPiece
		switch b.unread, b.err = b.wire.receive(&piece); {
		case b.err == io.EOF: //nolint:errorlint // never wrapped
			b.err = io.ErrUnexpectedEOF
		case piece.Failure != nil:
			b.err = piece.Failure
		case piece.EOF:
			b.err = io.EOF
		}
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

func (b *netBody) Close() error {
	b.cancel() // or Close would wait for the request's body to end
	_ = b.stream.Close()
	return nil
}

// duplex joins the two directions of a stream.
type duplex struct {
	io.Reader
	io.Writer
}
