package child

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/durafs/durafs/internal/allownet"
	"github.com/durafs/durafs/internal/rawtext"
)

// The socket fdNetwork carries HTTP/2, for its streams and their flow control. Each request of the child's is one
// stream. Up it go a frame with a netRequest, and then the body as it is. Down come a frame with a netResponse, and
// then frames with a netPiece and some of the body.

const (
	maxRequests = 32 // at once; more wait their turn
	maxNetHead  = 1 << 20
	// uploadWindow is what the daemon holds of one request's body.
	uploadWindow = 96 << 10
)

type netRequest struct {
	Method, URL, Host rawtext.String
	Header            netHeader
	Length            int64 // -1 if it is not known
	ConnectTimeout    time.Duration
}

type netResponse struct {
	Failure       *NetError `json:",omitempty"`
	Status, Proto rawtext.String
	Code          int
	Header        netHeader
	Length        int64
	Encoding      []string
}

type netPiece struct {
	Failure *NetError `json:",omitempty"`
	EOF     bool      `json:",omitempty"`
}

// netHeader is an http.Header whose values need not be UTF-8.
type netHeader map[string][][]byte

func netHeaderOf(header http.Header) netHeader {
	h := netHeader{}
	for name, values := range header {
		for _, value := range values {
			h[name] = append(h[name], []byte(value))
		}
	}
	return h
}

func (h netHeader) header() http.Header {
	header := http.Header{}
	for name, values := range h {
		for _, value := range values {
			header[name] = append(header[name], string(value))
		}
	}
	return header
}

func plainHTTP2() *http.Protocols {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	return &protocols
}

// A NetError is why the daemon could not make a request, or read all of its answer.
type NetError struct {
	Kind NetErrorKind
	Text string
}

func (e *NetError) Error() string { return e.Text }

// NetErrorKind says which step of a request failed.
type NetErrorKind int

// The kinds of NetError.
const (
	NetOther       NetErrorKind = iota
	NetRefused                  // the backend does not allow the host
	NetResolve                  // its name has no address
	NetConnect                  // nothing answers there
	NetTimeout                  // see WithConnectTimeout
	NetCertificate              // it is not trusted
	NetHandshake                // the server does not speak TLS
	NetCutShort                 // the server closed the connection too soon
)

func netErrorOf(err error) *NetError {
	if own, ok := errors.AsType[*NetError](err); ok {
		return own
	}
	if refusal, ok := errors.AsType[*allownet.Refusal](err); ok {
		return &NetError{NetRefused, refusal.Error()}
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok { // whose own text names the host's resolver
		return &NetError{NetResolve, "cannot resolve " + lookup.Name}
	}
	kind := NetOther
	switch op, _ := errors.AsType[*net.OpError](err); {
	case op != nil && op.Op == "dial":
		kind = NetConnect
	case errors.As(err, new(*tls.CertificateVerificationError)):
		kind = NetCertificate
	case errors.As(err, new(tls.RecordHeaderError)), op != nil && op.Op == "remote error":
		kind = NetHandshake
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		kind = NetCutShort
	}
	return &NetError{kind, err.Error()}
}

type connectTimeoutKey struct{}

// WithConnectTimeout bounds how long a request through Task.Network may take to get its connection. Zero is no bound.
func WithConnectTimeout(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, connectTimeoutKey{}, limit)
}
