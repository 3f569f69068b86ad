package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/coder/websocket"

	"github.com/durafs/durafs/internal/api"
)

// Backends lists those that the client may use.
func (c *Client) Backends(ctx context.Context) ([]api.Backend, error) {
	return fetch[[]api.Backend](ctx, c, request{method: http.MethodGet, route: "/backends"})
}

// Exec starts a run, and passes on its events: to its end, or with detach only the first.
func (w Workspace) Exec(ctx context.Context, run api.RunRequest, detach bool, emit func(api.RunEvent) error) error {
	var body bytes.Buffer
	enc := json.NewEncoder(&body)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(run); err != nil {
		return err
	}
	if body.Len() > api.MaxJSONBody {
		return api.Errorf(api.CodeInvalid, "the source and its input have more than %d MiB: put them in files of the workspace", api.MaxJSONBody>>20)
	}
	r := w.request(http.MethodPost, "/exec", url.Values{"detach": boolean(detach), "save_output": boolean(run.SaveOutput)})
	r.mediaType, r.body = api.MediaJSON, &body
	return fetchLines(ctx, w.c, r, emit)
}

func (w Workspace) onRun(method string, id int64, route string, query url.Values) request {
	return w.request(method, "/runs/"+strconv.FormatInt(id, 10)+route, query)
}

// Runs lists the workspace's runs, oldest first.
func (w Workspace) Runs(ctx context.Context) ([]api.RunRecord, error) {
	return fetch[[]api.RunRecord](ctx, w.c, w.request(http.MethodGet, "/runs", nil))
}

// Attach passes on a run's events, with its output from an offset.
func (w Workspace) Attach(ctx context.Context, id, offset int64, emit func(api.RunEvent) error) error {
	return fetchLines(ctx, w.c, w.onRun(http.MethodGet, id, "", url.Values{"offset": decimal(offset)}), emit)
}

// Feed gives a run its standard input.
func (w Workspace) Feed(ctx context.Context, id int64, stdin io.Reader) error {
	r := w.onRun(http.MethodPost, id, "/stdin", nil)
	r.mediaType, r.body, r.length = api.MediaBytes, io.NopCloser(stdin), -1
	return w.c.send(ctx, r, nil)
}

// Kill returns when the run has ended.
func (w Workspace) Kill(ctx context.Context, id int64) (api.RunRecord, error) {
	return fetch[api.RunRecord](ctx, w.c, w.onRun(http.MethodPost, id, "/kill", nil))
}

func (w Workspace) offer(backend string) request {
	return w.request(http.MethodGet, "/offers/"+url.PathEscape(backend), nil)
}

// CheckOffer says why the server would refuse an offer.
func (w Workspace) CheckOffer(ctx context.Context, backend string) error {
	ctx, _, done := w.c.watch(ctx, true)
	defer done()
	return w.c.send(ctx, w.offer(backend), nil)
}

// Offer opens a connection for package remote.
func (w Workspace) Offer(ctx context.Context, backend string) (*websocket.Conn, error) {
	return w.c.dial(ctx, w.offer(backend), api.OfferProtocol)
}

// dial opens a WebSocket.
func (c *Client) dial(ctx context.Context, r request, protocols ...string) (*websocket.Conn, error) {
	dialling, cancel := context.WithTimeout(ctx, c.patience.hello)
	defer cancel()
	conn, answer, err := websocket.Dial(dialling, c.base+r.route+"?"+r.query.Encode(), &websocket.DialOptions{ //nolint:bodyclose // Dial does
		HTTPClient: c.http, HTTPHeader: http.Header{"Authorization": {"Bearer " + c.token}}, Subprotocols: protocols,
	})
	if err == nil {
		return conn, nil
	}
	var refusal api.Error
	if answer != nil && answer.Body != nil && json.NewDecoder(answer.Body).Decode(&refusal) == nil && refusal.Code != "" {
		return nil, &refusal
	}
	return nil, unreachable(ctx, err)
}
