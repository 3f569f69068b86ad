package client

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
	"github.com/durafs/durafs/internal/expect"
)

func TestOnlyWhatHasDoneNothingIsSentAgain(t *testing.T) {
	refuse := func(retryAfter string, readFirst bool) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if readFirst {
				_, _ = io.Copy(io.Discard, r.Body)
			}
			w.Header().Set("Connection", "close")
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}
	for name, c := range map[string]struct {
		first http.HandlerFunc
		size  int
		again bool
	}{
		"a long body that was not asked for": {refuse("0", false), 1 << 20, true},
		"a short body that was read":         {refuse("Sun, 06 Nov 1994 08:49:37 GMT", true), 1000, true},
		"a long body that was read":          {refuse("0", true), 1 << 20, false},
		"a limit": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		}, 1000, true},
		"no Retry-After":    {refuse("", false), 1000, false},
		"a wait of an hour": {refuse("3600", false), 1000, false},
		"no answer":         {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 1000, false},
	} {
		t.Run(name, func(t *testing.T) {
			content := string(expect.Noise(1, c.size))
			var calls atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if calls.Add(1) == 1 {
					c.first(w, r)
				} else if got, _ := io.ReadAll(r.Body); string(got) == content {
					_, _ = io.WriteString(w, "{}")
				}
			}))
			defer server.Close()
			gone := httptest.NewServer(nil)
			gone.Close()
			client, err := transport.NewRemote(gone.URL+","+server.URL, api.Access{})
			expect.OK(t, err)
			_, err = (*Client)(client).Workspace("ws").Put(t.Context(), "f", strings.NewReader(content))
			if (err == nil) != c.again || (calls.Load() == 2) != c.again {
				t.Errorf("%d calls gave %v", calls.Load(), err)
			}
		})
	}
}
