package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
)

const sessionHeader = "Mcp-Session-Id"

// HTTP serves streamable HTTP. Each request gets a server of its own, and nothing is kept between them.
type HTTP struct {
	Version string
	// Local is for the daemon's own socket. No token limits an agent there, so it gets
	// the backends of `durafs mcp` unless the request names others.
	Local bool

	// calls has a context.CancelFunc for each callKey under way. Before the protocol's
	// version 2026-07-28, a client cancels by another request, which finds the call here.
	calls sync.Map
	// decoding is shared by the servers of all requests.
	decoding sync.Mutex
}

type callKey struct{ credentials, path, session, id string }

// envelope is what that needs of a message.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		RequestID json.RawMessage `json:"requestId"`
	} `json:"params"`
}

// Serve is a server.AgentHandler.
func (h *HTTP) Serve(w http.ResponseWriter, r *http.Request, c *client.Client, ref api.Ref) error {
	if err := http.NewCrossOriginProtection().Check(r); err != nil {
		return api.Errorf(api.CodeDenied, "a web page of another origin may not use the tools")
	}
	opts, err := optionsOf(r.URL.Query())
	if err != nil {
		return err
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, sdk.DefaultMaxRequestBodyBytes))
	if err != nil {
		return api.Errorf(api.CodeInvalid, "cannot read the message, which may have %d MiB: %v", sdk.DefaultMaxRequestBodyBytes>>20, err)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	life, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	defer h.track(w, r, body, cancel)()
	opts.Ref, opts.Version = ref, h.Version
	opts.Connect = func(context.Context) (*client.Client, func(), error) { return c, func() {}, nil }
	choose := namedBackends(opts.Backends)
	if opts.Backends == nil && !h.Local {
		choose = allBackends
	}
	s, err := newServer(life, opts, choose, &h.decoding)
	if err != nil {
		return err
	}
	// It returns when the call has ended, also if its client has gone.
	sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.Server }, &sdk.StreamableHTTPOptions{
		Stateless: true, PropagateRequestCancellation: true,
		// That would refuse a proxy on this machine, and a page that rebinds a name has no token.
		DisableLocalhostProtection: true,
	}).ServeHTTP(w, r)
	return nil
}

// optionsOf reads the parameters that stand for the flags of `durafs mcp`.
func optionsOf(query url.Values) (Options, error) {
	opts := Options{Umask: 0o022, Shell: cmp.Or(query.Get("shell"), api.ShellSh)}
	if opts.Shell != api.ShellSh && opts.Shell != api.ShellBash {
		return opts, api.Errorf(api.CodeInvalid, "shell must be sh or bash")
	}
	var err error
	if opts.ReadOnly, err = strconv.ParseBool(cmp.Or(query.Get("read_only"), "false")); err != nil {
		return opts, api.Errorf(api.CodeInvalid, "read_only must be true or false")
	}
	// An empty one leaves a list that is not nil, and so no backend.
	opts.Backends = slices.DeleteFunc(query["backend"], func(id string) bool { return id == "" })
	return opts, nil
}

// track lets one request cancel another. Clients that share a token number their calls
// alike, so each is given a session id to tell them apart, of which no record is kept.
func (h *HTTP) track(w http.ResponseWriter, r *http.Request, body []byte, cancel context.CancelFunc) (untrack func()) {
	var message envelope
	_ = json.Unmarshal(body, &message) // the SDK reports a fault
	key := callKey{r.Header.Get("Authorization"), r.URL.Path, r.Header.Get(sessionHeader), string(message.ID)}
	switch {
	case message.Method == "initialize":
		w.Header().Set(sessionHeader, rand.Text())
	case key.session == "":
	case message.Method == "notifications/cancelled":
		key.id = string(message.Params.RequestID)
		if cancel, found := h.calls.Load(key); found {
			cancel.(context.CancelFunc)()
		}
	case message.Method == "tools/call":
		h.calls.Store(key, cancel)
		return func() { h.calls.Delete(key) }
	}
	return func() {}
}
