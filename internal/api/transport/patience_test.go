package transport

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
)

func TestOddServersAndTokensAreNamed(t *testing.T) {
	if _, err := NewRemote("http://127.0.0.1:1?", api.Access{}); err == nil {
		t.Error("a URL with an empty query is taken")
	}
	if _, err := NewRemote("http://127.0.0.1:1", api.Access{Token: "two\r\nlines"}); err == nil || !strings.Contains(err.Error(), "DURAFS_TOKEN") {
		t.Errorf("a token of two lines: %v", err)
	}
}

func TestOnlyAServerThatIsDeadIsGivenUp(t *testing.T) {
	for _, lives := range []bool{true, false} {
		asked := make(chan struct{})
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			switch {
			case !lives:
				<-r.Context().Done()
			case r.URL.Path == "/v1/hello":
				select {
				case asked <- struct{}{}:
				case <-r.Context().Done():
				}
			default:
				<-asked
				<-asked
				_, _ = io.WriteString(w, `"late"`)
			}
		}))
		client, err := NewRemote(server.URL, api.Access{Token: "token"})
		if err != nil {
			t.Fatal(err)
		}
		if client.patience.quiet = time.Millisecond; !lives {
			client.patience.hello = time.Millisecond
		}
		ctx, _, done := client.Watch(t.Context(), true)
		reply, err := Fetch[string](ctx, client.Request(http.MethodPost, "/sync/push", nil))
		done()
		if lives && reply != "late" || !lives && !errors.Is(err, ErrUnreachable) {
			t.Errorf("a silent server that lives (%v): %q, %v", lives, reply, err)
		}
		server.Close()
	}
}
