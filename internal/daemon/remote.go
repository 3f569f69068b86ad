package daemon

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/daemon/crowd"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/mcp"
	"github.com/durafs/durafs/internal/tokens"
)

const minTokenLen = 16

// Remote says how to serve the API over TCP.
type Remote struct {
	// Listen is HOST:PORT, or empty for no TCP.
	Listen string
	// CertFile and KeyFile, in PEM, turn on TLS.
	CertFile, KeyFile string
	// Token, if set, is one more token, which may read and write every workspace.
	Token string
	// AccessLog, unless it is nil, gets a line for each request.
	AccessLog *slog.Logger
	Browsers  Browsers
}

// port is a TCP port, with or without TLS.
type port struct {
	net.Listener
	crowd *crowd.Listener // the same, beneath any TLS
}

// listenRemote opens the TCP port. It comes before all else, so that a mistake
// in its settings starts nothing.
func listenRemote(ctx context.Context, h home.Dir, r Remote, log *slog.Logger) (*port, error) {
	known, damaged, err := h.Tokens().List()
	for _, problem := range damaged {
		log.Warn("a token is damaged", "error", problem)
	}
	switch {
	case err != nil:
		return nil, err
	case r.Token == "" && len(known) == 0:
		return nil, errors.New("TCP needs a token, and there is none: make one with 'durafs token create WS', or set DURAFS_TOKEN")
	case r.Token != "" && len(r.Token) < minTokenLen:
		return nil, fmt.Errorf("DURAFS_TOKEN could be guessed: give it at least %d characters", minTokenLen)
	}
	var secure *tls.Config
	if r.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(r.CertFile, r.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("cannot use the certificate and its key, which must be PEM files: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", r.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w: give --listen a free HOST:PORT, such as 127.0.0.1:7070", err)
	}
	b := budgetOf(descriptorLimit(), true)
	limited := crowd.Limit(listener, b.requests, b.spareConnections)
	if secure != nil {
		return &port{tls.NewListener(limited, secure), limited}, nil
	}
	return &port{limited, limited}, nil
}

func (d *daemon) findToken(secret string) (tokens.Token, error) {
	if own := d.opts.Remote.Token; own != "" && subtle.ConstantTimeCompare([]byte(secret), []byte(own)) == 1 {
		return tokens.Token{Workspaces: []string{tokens.AllWorkspaces}}, nil
	}
	return d.tokens.Find(secret)
}

// serveRemote serves until stop is called, which lets the last answers out.
func (d *daemon) serveRemote(ctx context.Context, listener *port) (stop func()) {
	routes := server.NewRemoteHandler(d, (&mcp.HTTP{Version: d.opts.Version}).Serve, d.findToken)
	tcp := &http.Server{
		Handler:           server.LogAccess(server.AllowOrigins(routes, d.opts.Remote.Browsers.Origins), d.opts.Remote.AccessLog),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(d.log.Handler(), slog.LevelWarn),
	}
	listener.crowd.Guard(tcp, "/health")
	scheme := "https"
	if d.opts.Remote.CertFile == "" {
		if scheme = "http"; !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			d.log.Warn("tokens and files will cross the network unencrypted: add --tls-cert and --tls-key, unless you trust it")
		}
	}
	d.noteListener(scheme, listener)
	d.log.Info("listening", "url", scheme+"://"+listener.Addr().String())
	go func() {
		if err := tcp.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.log.Error("no longer listening on TCP", "error", err)
		}
	}()
	return func() { endServer(ctx, tcp) }
}
