package server

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/rs/cors"

	"github.com/durafs/durafs/internal/api"
)

// CheckOrigin refuses what no browser would send as an origin. "*" stands for all, and a host may start with "*.".
func CheckOrigin(origin string) error {
	plain := strings.Replace(origin, "://*.", "://", 1)
	u, err := url.Parse(plain)
	if origin == "*" || err == nil && u.Hostname() != "" && strings.EqualFold(plain, u.Scheme+"://"+u.Host) && !strings.Contains(plain, "*") {
		if u.Scheme == "https" && u.Port() == "443" || u.Scheme == "http" && u.Port() == "80" {
			return fmt.Errorf("a browser leaves the usual port out of an origin: write %q without it", origin)
		}
		return nil
	}
	return fmt.Errorf("%q is not an origin: write one such as https://app.example.com, with no path and no final slash", origin)
}

// AllowOrigins lets pages of some origins call next from a browser. They still need a token, but a preflight does not.
func AllowOrigins(next http.Handler, origins []string) http.Handler {
	if len(origins) == 0 {
		return next // the library would allow all
	}
	return cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete},
		AllowedHeaders: []string{"*"},
		ExposedHeaders: []string{
			"ETag", "Accept-Ranges", "Content-Range", "Content-Disposition", "Location", "Allow", "Retry-After", "WWW-Authenticate",
			"Mcp-Session-Id", api.ReplayedHeader, api.CursorHeader, api.WarningHeader, api.RequestIDHeader,
		},
		MaxAge: 600,
	}).Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// An origin that is allowed is settled. So a WebSocket does not refuse it, and a daemon to which the request
		// is forwarded does not add its headers a second time.
		if w.Header().Get("Access-Control-Allow-Origin") != "" {
			r.Header.Del("Origin")
		}
		next.ServeHTTP(w, r)
	}))
}
