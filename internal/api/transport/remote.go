package transport

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/durafs/durafs/internal/api"
)

// maxIdle is how many connections are kept for later calls.
const maxIdle = 16

// NewRemote returns a client of the daemon at a URL.
func NewRemote(server string, access api.Access) (*Conn, error) {
	servers, err := api.ParseServer(server)
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(access.Token, unicode.IsControl) {
		return nil, errors.New("DURAFS_TOKEN holds a line break or another control character: give it one token, from 'durafs token create'")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression, transport.Proxy = true, nil
	transport.ReadBufferSize, transport.WriteBufferSize = 64<<10, 64<<10
	// A mirror makes several calls at once. It lets a connection go before the
	// server does, which could be just as a request sets out.
	transport.MaxIdleConnsPerHost, transport.IdleConnTimeout = maxIdle, 30*time.Second
	if access.Proxy != "" {
		proxy, err := url.Parse(access.Proxy)
		if err != nil {
			return nil, errors.New("the proxy is not a URL")
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	if access.Roots != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		roots.AppendCertsFromPEM([]byte(access.Roots))
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	// Following a redirect would turn a change into a GET, which then succeeds.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	transport.ExpectContinueTimeout = api.ContinueWait
	client := &http.Client{Transport: newFailover(transport, servers), CheckRedirect: stay}
	return &Conn{http: client, base: servers[0].JoinPath("v1").String(), token: access.Token, patience: usualPatience()}, nil
}

// TokenFromEnv returns DURAFS_TOKEN. It allows for the line end of a file that the variable was read from.
func TokenFromEnv() string { return strings.TrimSpace(os.Getenv("DURAFS_TOKEN")) }

// AccessFromEnv returns what this process's environment has for reaching a server.
func AccessFromEnv(server string) api.Access {
	access := api.Access{Token: TokenFromEnv()}
	u, err := api.ParseServer(server)
	if err != nil {
		return access // and whoever uses the URL says so
	}
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: u[0]}); proxy != nil {
		access.Proxy = proxy.String()
	}
	if u[0].Scheme == "https" {
		roots, _ := os.ReadFile(os.Getenv("SSL_CERT_FILE")) // as crypto/x509 passes over a missing one
		access.Roots = string(roots)
	}
	return access
}
