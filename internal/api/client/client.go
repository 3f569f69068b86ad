package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"

	"github.com/durafs/durafs/internal/api"
)

// ErrUnreachable means that the daemon gave no answer, or only part of one. A
// change that was asked for may or may not have been made.
var ErrUnreachable = errors.New("lost the connection to the daemon")

// Client calls a daemon. The connection that it keeps open also keeps an idle
// daemon from exiting, until Close.
type Client struct {
	http     *http.Client
	base     string
	token    string
	patience patience
	// replicated asks that each change be in the bucket before it is answered.
	replicated bool
	// hopeless, if set, returns why the daemon cannot answer, or nil.
	hopeless func() error
	upgrades *upgradeWatch // nil unless they are shown
}

// New returns a client that reaches the daemon by dial.
func New(dial func(context.Context) (net.Conn, error)) *Client {
	transport := &http.Transport{
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		DisableCompression: true,
		ReadBufferSize:     64 << 10,
		WriteBufferSize:    64 << 10,
	}
	return &Client{http: &http.Client{Transport: transport}, base: "http://durafs/v1", patience: usualPatience()}
}

// NewWithToken is New, for a client that presents a token.
func NewWithToken(token string, dial func(context.Context) (net.Conn, error)) *Client {
	c := New(dial)
	c.token = token
	return c
}

// Close drops the client's connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

type request struct {
	method, route string
	query         url.Values
	header        http.Header
	mediaType     string
	body          io.Reader
	length        int64 // of the body, if it is known
}

// send passes the body of a successful answer to read, if read is not nil.
func (c *Client) send(ctx context.Context, r request, read func(io.Reader) error) error {
	return c.exchange(ctx, r, func(answer *answerBody) error {
		if read == nil {
			return nil
		}
		return read(answer)
	})
}

func (c *Client) exchange(ctx context.Context, r request, read func(*answerBody) error) error {
	if c.hopeless != nil {
		watched, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		go func() { cancel(c.awaitHopeless(watched)) }()
		ctx = watched
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+r.route+"?"+r.query.Encode(), r.body)
	if err != nil {
		return err
	}
	if c.replicated && r.method != http.MethodGet {
		req.URL.RawQuery += "&replicated=true"
	}
	maps.Copy(req.Header, r.header)
	req.ContentLength = max(req.ContentLength, r.length)
	if c.token == "" {
		// A proxy may drop trailers, but passes on a broken connection.
		req.Header.Set("TE", "trailers")
	} else {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	if r.body != nil {
		req.Header.Set("Content-Type", r.mediaType)
	}
	addIdempotencyKey(req)
	stop := c.watchUpgrades(ctx)
	resp, err := c.http.Do(req)
	stop()
	if err != nil {
		return unreachable(ctx, err)
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode >= http.StatusMultipleChoices {
		var e api.Error
		if json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&e) != nil || e.Code == "" {
			return api.Errorf(api.CodeFailed, "the daemon answered %s", resp.Status)
		}
		return &e
	}
	answer := &answerBody{ctx: ctx, resp: resp}
	if err := read(answer); answer.err != nil {
		return answer.err
	} else if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, answer)
	return err
}

func unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if urlErr := (*url.Error)(nil); errors.As(err, &urlErr) {
		err = urlErr.Err
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}

// answerBody ends with the error in the trailer, if there is one.
type answerBody struct {
	ctx  context.Context
	resp *http.Response
	err  error
}

func (b *answerBody) Read(p []byte) (int, error) {
	n, err := b.resp.Body.Read(p)
	switch {
	case err == nil:
		return n, nil
	case !errors.Is(err, io.EOF):
		b.err = unreachable(b.ctx, err)
	case b.resp.Trailer.Get(api.ErrorTrailer) == "":
		return n, io.EOF
	default:
		e := &api.Error{Code: api.CodeFailed, Message: "the daemon failed part of the way through its answer"}
		if encoded, err := url.QueryUnescape(b.resp.Trailer.Get(api.ErrorTrailer)); err == nil {
			_ = json.Unmarshal([]byte(encoded), e)
		}
		b.err = e
	}
	return n, b.err
}

func fetch[T any](ctx context.Context, c *Client, r request) (result T, err error) {
	err = c.send(ctx, r, func(body io.Reader) error { return json.NewDecoder(body).Decode(&result) })
	return result, err
}

func post[T any](ctx context.Context, c *Client, route string, value any) (result T, err error) {
	body, err := json.Marshal(value)
	if err != nil {
		return result, err
	}
	return fetch[T](ctx, c, request{method: http.MethodPost, route: route, mediaType: api.MediaJSON, body: bytes.NewReader(body)})
}

func fetchLines[T any](ctx context.Context, c *Client, r request, emit func(T) error) error {
	return c.send(ctx, r, func(body io.Reader) error {
		for dec := json.NewDecoder(body); ; {
			var item T
			if err := dec.Decode(&item); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if err := emit(item); err != nil {
				return err
			}
		}
	})
}

// upload sends what write produces. If write fails, the daemon sees a cut
// upload, and write's error is the one returned.
func upload[T any](ctx context.Context, c *Client, r request, write func(io.Writer) error) (T, error) {
	reader, writer := io.Pipe()
	failed := make(chan error, 1)
	go func() {
		err := write(writer)
		if err != nil && !errors.Is(err, io.ErrClosedPipe) {
			failed <- err
		}
		_ = writer.CloseWithError(err)
	}()
	r.body = reader
	result, err := fetch[T](ctx, c, r)
	_ = reader.Close()
	select {
	case err = <-failed:
	default:
	}
	return result, err
}

func boolean(b bool) []string { return []string{strconv.FormatBool(b)} }

func decimal[N int | int64](n N) []string { return []string{strconv.FormatInt(int64(n), 10)} }

func octal(n uint32) []string { return []string{strconv.FormatUint(uint64(n), 8)} }
