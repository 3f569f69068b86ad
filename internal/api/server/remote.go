package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/tokens"
)

// NewRemoteHandler returns the routes for clients on the network. find returns the
// token of a secret, or an error that matches fs.ErrNotExist.
func NewRemoteHandler(service Service, agents AgentHandler, find func(secret string) (tokens.Token, error)) http.Handler {
	mux, limits, counts := http.NewServeMux(), newBudgets(), newMetrics(service)
	all := append(routes(), unknownRoute(mux), linkRoute(), route{"GET /metrics", tokens.Read, func(c *call) error {
		body := c.stream("text/plain; version=0.0.4")
		counts.WritePrometheus(body)
		metrics.WriteProcessMetrics(body)
		return nil
	}, "", lenient}, agentRoute(agents, mux))
	for _, route := range all {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			began := time.Now()
			c := newCall(service, limits, w, r)
			err := c.serveToken(route, find, func() error { return c.serveOrForward(service, route) })
			outcome := c.outcome(err)
			c.noteAccess(route, outcome)
			counts.GetOrCreateCounter(fmt.Sprintf(`durafs_requests_total{route=%q,outcome=%q}`, route.pattern, outcome)).Inc()
			counts.GetOrCreatePrometheusHistogram(fmt.Sprintf(`durafs_request_seconds{route=%q}`, route.pattern)).UpdateDuration(began)
			countMessages(counts, route.pattern, c)
			if c.scope != nil && err != nil {
				err = c.scope.withoutHostPaths(err)
			}
			c.finish(err)
		})
	}
	return cutStalls(mux)
}

// serveToken serves a remote call within its token's rights, limits and life.
func (c *call) serveToken(r route, find func(string) (tokens.Token, error), serve func() error) error {
	if c.r.PathValue("link") != "" {
		return c.serveLinkHolder(r, serve)
	}
	if r.needs == tokens.Public {
		return serve()
	}
	scheme, secret, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return c.refuseStranger(fs.ErrNotExist)
	}
	secret = strings.TrimSpace(secret)
	token, err := find(secret)
	if err != nil {
		return c.refuseStranger(err)
	}
	return c.serveAs(token, r, serve, func() error {
		_, err := find(secret)
		return err
	})
}

// serveAs is serveToken for a token that has been found. findAgain fails once that has ended.
func (c *call) serveAs(token tokens.Token, r route, serve, findAgain func() error) (err error) {
	c.token = &token
	if c.r.Context().Value(agentKey{}) == nil {
		end, err := c.budgets.tenants.Begin(token)
		if err != nil {
			return err
		}
		defer end()
	}
	if err := r.admits(token); err != nil {
		return err
	}
	c.narrowTo(token, r, findAgain)
	stop := c.watchToken(findAgain)
	defer func() { err = stop(err) }()
	return serve()
}

// refuseStranger answers a call whose token was not found.
func (c *call) refuseStranger(err error) error {
	switch {
	case codeOf(err) == api.CodeUnavailable:
		return err
	case !errors.Is(err, fs.ErrNotExist):
		return api.Errorf(api.CodeFailed, "the server cannot read its tokens: run 'durafs token list' there")
	}
	c.w.Header().Set("WWW-Authenticate", "Bearer")
	c.w.Header().Set("Connection", "close") // a stranger keeps none of the limited connections
	if errors.Is(err, tokens.ErrExpired) {
		return api.Errorf(api.CodeUnauthorized, "the token has expired: ask for a new one")
	}
	return api.Errorf(api.CodeUnauthorized, "the token is missing, wrong or revoked: set DURAFS_TOKEN to one from 'durafs token create' on the server")
}

// narrowTo leaves the call only what a token may reach.
func (c *call) narrowTo(token tokens.Token, r route, findAgain func() error) {
	c.readOnly = token.May(tokens.Write) != nil
	c.scope = &scope{token: token, all: c.areas, named: map[api.Ref]bool{}, meter: c.budgets.tenants}
	if r.needs == tokens.Write {
		c.scope.written, _ = api.ParseRef(c.r.PathValue("ws")) // the route reports a bad one
	}
	c.areas = c.scope.areas()
	c.readmit = func() error {
		if err := findAgain(); err != nil && codeOf(err) != api.CodeUnavailable {
			return errLapsed()
		}
		return nil
	}
}
