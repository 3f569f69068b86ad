package server

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"regexp"
	"time"

	"github.com/felixge/httpsnoop"

	"github.com/durafs/durafs/internal/api"
)

// An access is what a route tells the access log of a request.
type access struct {
	route, workspace, token string
	outcome                 api.Code
}

type accessKey struct{}

// noteAccess gives the access log, if there is one, what only a route knows.
func (c *call) noteAccess(r route, outcome api.Code) {
	if a, ok := c.r.Context().Value(accessKey{}).(*access); ok {
		a.route, a.workspace, a.outcome = r.pattern, c.r.PathValue("ws"), outcome
		if c.token != nil {
			a.token = c.token.ID
		}
	}
}

var usableID = regexp.MustCompile(`^[\w.:=/+-]+$`)

// LogAccess gives each request an id, and logs it when it has ended, unless log is nil. A line has the route's
// pattern, and never the URL or a header, since paths, search patterns and share links may be secret.
func LogAccess(next http.Handler, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get(api.RequestIDHeader)
		if len(id) > 128 || !usableID.MatchString(id) {
			id = rand.Text()
		}
		r.Header.Set(api.RequestIDHeader, id) // for the daemon that it may be forwarded to
		w.Header().Set(api.RequestIDHeader, id)
		if log == nil {
			next.ServeHTTP(w, r)
			return
		}
		var a access
		began, answer := time.Now(), httpsnoop.Metrics{Code: http.StatusOK}
		defer func() { // also for an answer that is broken off, which is a panic
			log.Info("request", "id", id, "client", r.RemoteAddr, "token", a.token, "method", r.Method, "route", a.route,
				"workspace", a.workspace[:min(len(a.workspace), 256)], "status", answer.Code, "outcome", a.outcome,
				"sent_bytes", answer.Written, "ms", float64(time.Since(began).Microseconds())/1000)
		}()
		answer.CaptureMetrics(w, func(w http.ResponseWriter) {
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), accessKey{}, &a)))
		})
	})
}
