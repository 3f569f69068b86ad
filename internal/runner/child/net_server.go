package child

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"time"

	"github.com/durafs/durafs/internal/allownet"
	"github.com/durafs/durafs/internal/rawtext"
)

// serveNetwork makes a child's requests, until stop ends them all.
func serveNetwork(socket *os.File, allowed allownet.List) (stop func(), err error) {
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	transport := allowed.Transport()
	ctx, cancel := context.WithCancel(context.Background())
	server := &http.Server{
		Handler: relay{transport}, Protocols: plainHTTP2(), ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
		HTTP2: &http.HTTP2Config{ // so that an upload that stalls holds up no other
			MaxConcurrentStreams: maxRequests, MaxReceiveBufferPerStream: uploadWindow, MaxReceiveBufferPerConnection: (maxRequests + 1) * uploadWindow,
		},
	}
	_ = server.Serve(&oneConn{Conn: conn}) // returns at once, and the connection is still served
	return func() {
		cancel()
		_ = conn.Close()
		transport.Close()
	}, nil
}

// oneConn is a listener that has one connection to give.
type oneConn struct {
	net.Conn
	given bool
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.given {
		return nil, net.ErrClosed
	}
	l.given = true
	return l.Conn, nil
}

func (l *oneConn) Addr() net.Addr { return l.LocalAddr() }
func (l *oneConn) Close() error   { return nil }

// relay answers one stream of a child's.
type relay struct{ transport http.RoundTripper }

func (s relay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	stream := newWire(duplex{r.Body, w}, maxNetHead)
	var head netRequest
	if _, err := stream.receive(&head); err != nil {
		return
	}
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	if head.ConnectTimeout > 0 {
		timer := time.AfterFunc(head.ConnectTimeout, func() { cancel(&NetError{NetTimeout, "the connection timed out"}) })
		defer timer.Stop()
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { timer.Stop() }})
	}
	response, err := s.request(ctx, head, stream.in)
	if err != nil {
		_ = stream.send(netResponse{Failure: netErrorOf(err)}, nil)
		return
	}
	defer response.Body.Close()
	defer context.AfterFunc(ctx, func() { _ = response.Body.Close() })() // after an upgrade, ctx alone does not end a read
	err = stream.send(netResponse{
		Status: rawtext.String(response.Status), Code: response.StatusCode, Proto: rawtext.String(response.Proto),
		Header: netHeaderOf(response.Header), Length: response.ContentLength, Encoding: response.TransferEncoding,
	}, nil)
	if err == nil {
		sendBody(stream, w.(http.Flusher), response.Body)
	}
}

func (s relay) request(ctx context.Context, head netRequest, body io.Reader) (*http.Response, error) {
	if head.Length == 0 {
		body = nil
	}
	request, err := http.NewRequestWithContext(ctx, string(head.Method), string(head.URL), body)
	if err != nil {
		return nil, err
	}
	request.Host, request.Header, request.ContentLength = string(head.Host), head.Header.header(), head.Length
	return s.transport.RoundTrip(request)
}

// sendBody passes on each piece as it comes.
func sendBody(stream *wire, sent http.Flusher, body io.Reader) {
	buffer := make([]byte, 64<<10)
	for {
		sent.Flush()
		n, err := body.Read(buffer)
		piece := netPiece{EOF: err == io.EOF} //nolint:errorlint // never wrapped
		if err != nil && !piece.EOF {
			piece.Failure = netErrorOf(err)
		}
		if stream.send(piece, buffer[:n]) != nil || err != nil {
			return
		}
	}
}
