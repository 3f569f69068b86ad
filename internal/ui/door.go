package ui

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
)

const (
	signInPath = "/signin"
	cookieName = "durafs"
)

// contentPolicy lets a page use the server's own files, and nothing that is inline or from elsewhere.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// door has the secrets by which a browser gets in.
type door struct {
	// prefix starts the path of every page, and is the cookie's path. A browser sends a host's cookies to all of its
	// ports, so without a secret path, an agent's dev server on loopback would get the cookie when the user looked at it.
	prefix string
	// session is the cookie's value.
	session string

	mu   sync.Mutex
	code string // of the one link that works, or empty
}

func newDoor() *door { return &door{prefix: "/" + shortSecret(), session: rand.Text()} }

func (d *door) newCode() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.code = rand.Text()
	return d.code
}

// spend says whether code is the one that works, which it then no longer does.
func (d *door) spend(code string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if code == "" || !sameSecret(code, d.code) {
		return false
	}
	d.code = ""
	return true
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// Link returns the path and query of a link that signs one browser in. It replaces any earlier one.
func (s *Server) Link() string { return signInPath + "?code=" + s.door.newCode() }

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) {
	// A HEAD comes from something that only checks links.
	if r.Method != http.MethodGet || !s.door.spend(r.URL.Query().Get("code")) {
		s.refuse(w, r, failure{
			Status: http.StatusForbidden,
			Title:  "This link has been used",
			Next:   "Each link works once. The terminal in which “durafs ui” runs has printed a new one.",
		})
		return
	}
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: s.door.session, Path: s.door.prefix, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	http.Redirect(w, r, s.startLink(), http.StatusSeeOther)
	s.opts.SignedIn()
}

// signedInOnly refuses a stranger, and gives away no secret in doing so.
func (s *Server) signedInOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, cookie := range r.CookiesNamed(cookieName) {
			if sameSecret(cookie.Value, s.door.session) {
				next.ServeHTTP(w, r)
				return
			}
		}
		s.refuse(w, r, failure{
			Status: http.StatusUnauthorized,
			Title:  "Open the link from your terminal",
			Next:   "“durafs ui” prints a link that signs this browser in. It prints a new one each time that it starts.",
		})
	})
}

// guarded refuses what other sites can make a browser send, and sets the headers of every answer.
func (s *Server) guarded(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case !s.answersTo(r.Host):
			http.Error(w, "durafs ui does not answer to this host name: use its address, or give the name to --listen", http.StatusForbidden)
		case origins.Check(r) != nil:
			http.Error(w, "durafs ui takes no actions from other sites: use its own page", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// answersTo refuses any name that a stranger could have pointed at this machine. The port is free, for a tunnel.
func (s *Server) answersTo(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	return host != "" && (strings.EqualFold(host, "localhost") || strings.EqualFold(host, s.opts.Host))
}
