package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// socket serves the API to the home's own user, and knows how long it has been unused.
type socket struct {
	server   *http.Server
	listener net.Listener // only the goroutine of Serve uses it
	log      *slog.Logger

	opened         time.Time
	connections    atomic.Int64
	reads, changes atomic.Int64 // the requests under way, by their method
	lastUse        atomic.Int64 // when a connection last closed, as time since opened
}

func serveSocket(listener net.Listener, handler http.Handler, log *slog.Logger) *socket {
	s := &socket{listener: listener, log: log, opened: time.Now()}
	s.server = &http.Server{
		Handler:           s.countRequests(handler),
		ReadHeaderTimeout: time.Minute,
		MaxHeaderBytes:    256 << 10,
		ConnState:         s.count,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	go s.accept(listener)
	return s
}

func (s *socket) accept(listener net.Listener) {
	if err := s.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
		s.log.Error("no longer listening", "error", err)
	}
}

// moveTo keeps the connections that are open.
func (s *socket) moveTo(listener net.Listener) {
	_ = s.listener.Close()
	s.listener = listener
	go s.accept(listener)
}

func (s *socket) count(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.connections.Add(1)
	case http.StateClosed, http.StateHijacked:
		s.noteUse()
		s.connections.Add(-1)
	default:
	}
}

func (s *socket) countRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		count := &s.changes
		if r.Method == http.MethodGet {
			count = &s.reads
		}
		count.Add(1)
		defer count.Add(-1)
		next.ServeHTTP(w, r)
	})
}

func (s *socket) noteUse() { s.lastUse.Store(int64(time.Since(s.opened))) }

func (s *socket) unusedFor(d time.Duration) bool {
	return s.connections.Load() == 0 && time.Since(s.opened)-time.Duration(s.lastUse.Load()) > d
}

// endServer gives the last answers a moment to get out.
func endServer(ctx context.Context, s *http.Server) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if s.Shutdown(ctx) != nil {
		_ = s.Close()
	}
}
