package server

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/tokens"
)

type route struct {
	pattern string
	needs   tokens.Right
	serve   func(*call) error
	// parameters has the names that its query may have, with spaces between.
	parameters string
	traits     trait
}

type trait uint8

const (
	// lenient is for a route that was released ignoring unknown parameters, and neither deletes nor rolls back.
	// It warns of them. All others refuse them.
	lenient trait = 1 << iota
	// inView is for a route that reaches files only through Hold.View.
	inView
	// conditional is for a route that changes something, and sees to If-Match and the like itself.
	conditional
	// repeatable is for a route that keeps to an idempotency key.
	repeatable
)

func routes() []route {
	return slices.Concat(
		daemonRoutes(),
		workspaceRoutes(),
		lifecycleRoutes(),
		replicaRoutes(),
		archiveRoutes(),
		historyRoutes(),
		reviewRoutes(),
		fileRoutes(),
		shareRoutes(),
		changeRoutes(),
		runRoutes(),
		terminalRoutes(),
		eventRoutes(),
		tokenRoutes(),
		attachmentRoutes(),
	)
}

// NewHandler returns the routes. It checks no credentials: whoever can reach it
// has the daemon's rights.
func NewHandler(service Service, agents AgentHandler) http.Handler {
	mux, limits := http.NewServeMux(), newBudgets()
	for _, route := range append(routes(), unknownRoute(mux), agentRoute(agents, mux)) {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			c := newCall(service, limits, w, r)
			c.finish(c.serveOrForward(service, route))
		})
	}
	return mux
}

// run serves a call, once its query and its headers have passed.
func (r route) run(c *call) error {
	known := append(strings.Fields(r.parameters), "replicated")
	for _, name := range slices.Sorted(maps.Keys(c.query)) {
		if slices.Contains(known, name) {
			continue
		}
		problem := "this route has no parameter " + strconv.QuoteToASCII(name[:min(len(name), 70)])
		if r.traits&lenient == 0 || slices.Contains(known, "delete") && c.flag("delete") {
			return api.Errorf(api.CodeInvalid, "%s, so nothing was done: it has %s", problem, strings.Join(known, ", "))
		}
		c.w.Header().Set(api.WarningHeader, problem+", and ignored it")
	}
	if err := r.checkSafeguards(c); err != nil {
		return err
	}
	return c.inviteRetry(r.serve(c))
}

// checkSafeguards lets no change pass in silence over a header on which its client relies.
func (r route) checkSafeguards(c *call) error {
	if c.r.Method == http.MethodGet || c.r.Method == http.MethodHead {
		return nil
	}
	if r.traits&conditional == 0 && conditionsOf(c.r.Header).boundChange() {
		if r.traits&lenient == 0 {
			return errUnconditional()
		}
		c.w.Header().Add(api.WarningHeader, noConditions+", and ignored it")
	}
	// Some clients send a key with every request, so no route refuses one.
	if r.traits&repeatable == 0 && c.r.Header.Get(api.IdempotencyHeader) != "" {
		c.w.Header().Add(api.WarningHeader, "this route takes no "+api.IdempotencyHeader+", and ignored it")
	}
	return nil
}

// unknownRoute answers what no other route of a mux does.
func unknownRoute(mux *http.ServeMux) route {
	return route{"/", tokens.Read, func(c *call) error {
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			other := c.r.Clone(c.r.Context())
			other.Method = method
			if _, pattern := mux.Handler(other); pattern != "/" {
				allowed = append(allowed, method)
			}
		}
		if allowed == nil {
			return api.Missing("route", "there is no route %s %s", c.r.Method, c.r.URL.EscapedPath())
		}
		c.w.Header().Set("Allow", strings.Join(allowed, ", "))
		// A released client takes the code not_found to mean that the server is older than the route.
		return api.Missing(missingMethod, "there is no route %s %s: that path takes %s", c.r.Method, c.r.URL.EscapedPath(), strings.Join(allowed, ", "))
	}, "", lenient | inView}
}

// missingMethod is what makes not_found a 405.
const missingMethod = "method"
