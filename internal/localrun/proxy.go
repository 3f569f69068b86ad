package localrun

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/allownet"
)

// proxy is an HTTP proxy that admits some domains, on any port.
type proxy struct {
	allowed allownet.List
	// refused hears of each request for another host. It is called from many goroutines.
	refused func(host string)
}

func (p proxy) serve(listener net.Listener) {
	server := &http.Server{Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	_ = server.Serve(listener) // until this process ends
}

func (p proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch host := allownet.Canonical(r.URL.Hostname()); {
	case host == "":
		http.Error(w, "this is the proxy of a durafs run, and the request names no host", http.StatusBadRequest)
	case !p.allowed.Admits(host):
		p.refused(host)
		http.Error(w, fmt.Sprintf("durafs refused this request: start the run with --allow-net %s to admit it", host), http.StatusForbidden)
	case r.Method == http.MethodConnect:
		tunnel(w, r)
	default:
		relay := httputil.ReverseProxy{
			Rewrite: func(*httputil.ProxyRequest) {}, FlushInterval: -1, Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true},
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
				http.Error(w, err.Error(), http.StatusBadGateway)
			},
			ErrorLog: log.New(io.Discard, "", 0),
		}
		relay.ServeHTTP(w, r)
	}
}

func tunnel(w http.ResponseWriter, r *http.Request) {
	far, err := net.DialTimeout("tcp", r.URL.Host, time.Minute)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		_ = far.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(near, far)
}

// bypass returns the variables that keep a command's own servers, on its own loopback, apart
// from the proxy. A name that is allowed means the host's.
func (s Settings) bypass() []string {
	local := slices.DeleteFunc([]string{"localhost", "127.0.0.1", "::1"}, allownet.List(s.AllowNet).Admits)
	return []string{"no_proxy=" + strings.Join(local, ","), "NO_PROXY=" + strings.Join(local, ",")}
}
