package client

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/durafs/durafs/internal/api/transport"
)

func TestAGlobHoldsAgainstADaemonThatIgnoresIt(t *testing.T) {
	old := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if query := r.URL.Query(); query.Get("name") != "*.go" || query.Get("glob") != "src/*.go" {
			t.Errorf("the query is %v", query)
		}
		fmt.Fprintln(w, `{"path":"/a.go"}`)
		fmt.Fprintln(w, `{"path":"/src/b.go"}`)
	}))
	defer old.Close()
	c := transport.New(func(context.Context) (net.Conn, error) { return net.Dial("tcp", old.Listener.Addr().String()) })
	defer c.Close()
	ws := (*Client)(c).Workspace("demo")

	var got []string
	findErr := ws.Find(t.Context(), "/", FindOptions{Glob: "src/*.go"}, func(info Info) error {
		got = append(got, string(info.Path))
		return nil
	})
	grepErr := ws.Grep(t.Context(), "/", GrepOptions{Glob: "src/*.go"}, func(m Match) error {
		got = append(got, string(m.Path))
		return nil
	})
	if findErr != nil || grepErr != nil || !slices.Equal(got, []string{"/src/b.go", "/src/b.go"}) {
		t.Errorf("got %q (%v, %v)", got, findErr, grepErr)
	}
}
