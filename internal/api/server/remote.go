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
	all := append(routes(), unknownRoute(mux), route{"GET /metrics", tokens.Read, func(c *call) error {
		body := c.stream("text/plain; version=0.0.4")
		counts.WritePrometheus(body)
		metrics.WriteProcessMetrics(body)
		return nil
	}, "", lenient}, route{agentRoute, tokens.Read, func(c *call) error { return c.serveAgent(agents, mux) }, "", lenient | inView})
	for _, route := range all {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			began := time.Now()
			c := newCall(service, limits, w, r)
			err := c.admit(route, find)
			if err == nil {
				err = c.serveOrForward(service, route)
			}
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

// admit checks a remote call's token, and narrows what it can reach to that.
func (c *call) admit(r route, find func(string) (tokens.Token, error)) error {
	if r.needs == tokens.Public {
		return nil
	}
	scheme, secret, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	token, err := find(strings.TrimSpace(secret))
	switch {
	case !strings.EqualFold(scheme, "Bearer"), errors.Is(err, fs.ErrNotExist):
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		c.w.Header().Set("Connection", "close") // a stranger keeps none of the limited connections
		return api.Errorf(api.CodeUnauthorized, "the token is missing, wrong or revoked: set DURAFS_TOKEN to one from 'durafs token create' on the server")
	case err != nil:
		return api.Errorf(api.CodeFailed, "the server cannot read its tokens: run 'durafs token list' there")
	}
	if err := token.May(r.needs); err != nil {
		return err
	}
	c.token, c.readOnly = &token, token.ReadOnly
	c.scope = &scope{token: token, all: c.areas, named: map[api.Ref]bool{}}
	c.areas = c.scope.areas()
	c.readmit = func() error {
		if _, err := find(strings.TrimSpace(secret)); err != nil {
			return api.Errorf(api.CodeUnauthorized, "the token has been revoked")
		}
		return nil
	}
	return nil
}
