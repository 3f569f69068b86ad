package transport

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/durafs/durafs/internal/api"
)

func TestARequestThatWaitsShowsAnUpgrade(t *testing.T) {
	shown := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/status" {
			<-shown
			_ = json.NewEncoder(w).Encode([]api.Summary{})
			return
		}
		_ = json.NewEncoder(w).Encode(api.Status{Open: []api.Summary{{Name: "open"}, {Name: "old", Upgrade: &api.Upgrade{DoneBytes: 1, TotalBytes: 2}}}})
	}))
	defer server.Close()
	c, err := NewRemote(server.URL, api.Access{Token: "token"})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	var seen []*api.Summary
	answer := sync.OnceFunc(func() { close(shown) })
	c.WatchUpgrades(func(ws *api.Summary) {
		seen = append(seen, ws)
		answer()
	})
	if _, err := Fetch[[]api.Summary](t.Context(), c.Request(http.MethodGet, "/workspaces", nil)); err != nil {
		t.Fatal(err)
	}
	if len(seen) < 2 || seen[0] == nil || seen[0].Name != "old" || seen[len(seen)-1] != nil {
		t.Errorf("it showed %v", seen)
	}
}
