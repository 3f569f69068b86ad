package server

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/replica/fakebucket"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/vfscore"
)

func newReplicated(t *testing.T) *replica.Workspace {
	t.Helper()
	door := fakebucket.New().Open()
	t.Cleanup(door.Close)
	at, _ := replica.ParseLocation("s3://" + fakebucket.Name)
	store, err := replica.Connect(t.Context(), at, replica.Options{Lease: time.Hour, Getenv: door.Getenv, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	w, err := store.Open(t.Context(), "ws", filepath.Join(t.TempDir(), "ws.db"), vfscore.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = w.Close(context.Background(), true) })
	return w
}

// notTheOwner has a workspace open that another daemon has taken.
type notTheOwner struct {
	oneWorkspace
	url string
	tls bool
}

func (s *notTheOwner) ServesTLS() bool { return s.tls }

func (s *notTheOwner) OwnerOf(context.Context, api.Ref) (replica.Owner, bool) {
	return replica.Owner{Name: "other", URL: s.url}, true
}
func (*notTheOwner) ForgetOwner(string) {}
func (*notTheOwner) FleetToken() string { return "" }
func (*notTheOwner) Open(context.Context, api.Ref, bool) (Hold, error) {
	return Hold{}, replica.ErrLost
}

func TestWhatIsForwarded(t *testing.T) {
	var reached atomic.Int32
	owner := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if reached.Add(1); r.Header.Get("Authorization") != "Bearer known" || r.Header.Get(forwardedHeader) == "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer owner.Close()
	service := &notTheOwner{url: owner.URL}
	remote := NewRemoteHandler(service, statRoot, func(secret string) (tokens.Token, error) {
		return tokens.Token{Workspaces: []string{"demo"}, ReadOnly: secret == "reader"}, nil
	})
	const ws = "http://durafs/v1/workspaces/"
	for _, c := range []struct {
		why, token, request, header string
		forwarded                   bool
		status                      int
	}{
		{"a read", "known", "GET " + ws + "demo:branch/ls", "", true, http.StatusOK},
		{"a token that the owner lacks", "unknown", "GET " + ws + "demo/ls", "", true, http.StatusConflict},
		{"another workspace", "known", "GET " + ws + "private/ls", "", false, http.StatusForbidden},
		{"a write that is not allowed", "reader", "POST " + ws + "demo/mkdir?path=d", "", false, http.StatusForbidden},
		{"from TLS to none", "known", "GET https://durafs/v1/workspaces/demo/ls", "", false, http.StatusConflict},
		{"a second hop", "known", "GET " + ws + "demo/ls", forwardedHeader, false, http.StatusConflict},
		{"a flush of changes left here", "known", "POST " + ws + "demo/flush", "", false, http.StatusConflict},
		{"the socket, with no token to present", "", "GET " + ws + "demo/ls", "", false, http.StatusConflict},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		r, w, handler := httptest.NewRequest(method, target, nil), httptest.NewRecorder(), remote
		r.Header.Set("Authorization", "Bearer "+c.token)
		if service.tls = r.TLS != nil; c.header != "" {
			r.Header.Set(c.header, "1")
		}
		if c.token == "" {
			handler = NewHandler(service, nil)
		}
		handler.ServeHTTP(w, r)
		if forwarded := reached.Swap(0) > 0; forwarded != c.forwarded || w.Code != c.status {
			t.Errorf("%s: forwarded %v, %d %s", c.why, forwarded, w.Code, w.Body)
		}
	}
}
