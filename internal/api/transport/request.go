package transport

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// Request is one call of a route.
type Request struct {
	Query  url.Values
	Header http.Header
	// MediaType and Length are those of Body. Length is 0 or less if it is not known.
	MediaType string
	Body      io.Reader
	Length    int64

	conn          *Conn
	method, route string
	// err is a fault in the making of the request, which is then never sent.
	err error
}

// Request starts a request. query may be nil.
func (c *Conn) Request(method, route string, query url.Values) Request {
	return Request{conn: c, method: method, route: route, Query: query}
}

// WithJSON returns the request with a value for its body.
func (r Request) WithJSON(value any) Request {
	body, err := json.Marshal(value)
	r.MediaType, r.Body, r.Length, r.err = api.MediaJSON, bytes.NewReader(body), int64(len(body)), cmp.Or(r.err, err)
	return r
}

// WithHeader returns the request with a header set.
func (r Request) WithHeader(name, value string) Request {
	header := http.Header{}
	maps.Copy(header, r.Header)
	header.Set(name, value)
	r.Header = header
	return r
}

func (r Request) url() string { return r.conn.base + r.route + "?" + r.Query.Encode() }

// Handshake returns what it takes to make the request as a WebSocket's.
func (r Request) Handshake() (address string, _ http.Header, _ *http.Client, within time.Duration) {
	return r.url(), http.Header{"Authorization": {"Bearer " + r.conn.token}}, r.conn.http, r.conn.patience.hello
}

// Open sends a request, and returns its answer if that is a success. The caller closes it.
func Open(ctx context.Context, r Request) (_ *Answer, err error) {
	c := r.conn
	ctx, done := c.untilHopeless(ctx)
	defer func() {
		if err != nil {
			done()
		}
	}()
	req, err := r.build(ctx)
	if err != nil {
		return nil, err
	}
	stop := c.watchUpgrades(ctx)
	resp, err := c.http.Do(req) //nolint:bodyclose // the Answer does
	stop()
	if err != nil {
		return nil, Unreachable(ctx, err)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = resp.Body.Close() }()
		return nil, refusalOf(resp)
	}
	return &Answer{Header: resp.Header, ContentLength: resp.ContentLength, ctx: ctx, resp: resp, done: done}, nil
}

func (r Request) build(ctx context.Context) (*http.Request, error) {
	if r.err != nil {
		return nil, r.err
	}
	req, err := http.NewRequestWithContext(ctx, r.method, r.url(), r.Body)
	if err != nil {
		return nil, err
	}
	if r.conn.replicated && r.method != http.MethodGet {
		req.URL.RawQuery += "&replicated=true"
	}
	maps.Copy(req.Header, r.Header)
	req.ContentLength = max(req.ContentLength, r.Length)
	if r.conn.token == "" {
		// A proxy may drop trailers, but passes on a broken connection.
		req.Header.Set("TE", "trailers")
	} else {
		req.Header.Set("Authorization", "Bearer "+r.conn.token)
	}
	if r.Body != nil {
		req.Header.Set("Content-Type", r.MediaType)
	}
	return req, nil
}

// Bool is the value of a parameter.
func Bool(b bool) []string { return []string{strconv.FormatBool(b)} }

// Decimal is the value of a parameter.
func Decimal[N int | int64](n N) []string { return []string{strconv.FormatInt(int64(n), 10)} }

// Octal is the value of a parameter.
func Octal(n uint32) []string { return []string{strconv.FormatUint(uint64(n), 8)} }
