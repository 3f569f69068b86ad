package hosting

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/durafs/durafs/bench/internal/target"
)

// Each workspace starts with this file.
const (
	firstFile = "README.md"
	firstText = "This workspace is for one agent.\n"
)

// client calls the routes as a platform would, and never tries again.
type client struct {
	server target.Server
	http   *http.Client
}

func newClient(server target.Server, connections int) client {
	return client{server, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}}
}

func (c client) call(ctx context.Context, method, route, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.server.URL+"/v1/workspaces"+route, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.server.Token)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, route, response.Status, answer)
	}
	return answer, err
}

func (c client) read(ctx context.Context, ws, file, want string) error {
	got, err := c.call(ctx, http.MethodGet, "/"+ws+"/file?path="+file, "")
	if err == nil && string(got) != want {
		err = fmt.Errorf("%s in %s has %q, and should have %q", file, ws, got, want)
	}
	return err
}

func (c client) visit(ctx context.Context, ws, text string) error {
	if _, err := c.call(ctx, http.MethodPut, "/"+ws+"/file?path=notes", text); err != nil {
		return err
	}
	if err := c.read(ctx, ws, "notes", text); err != nil {
		return err
	}
	_, err := c.call(ctx, http.MethodGet, "/"+ws+"/changes", "")
	return err
}

func (c client) list(ctx context.Context, want int) error {
	answer, err := c.call(ctx, http.MethodGet, "", "")
	if err != nil {
		return err
	}
	var list []struct{}
	if err = json.Unmarshal(answer, &list); err == nil && len(list) != want {
		err = fmt.Errorf("%d workspaces are listed, of %d", len(list), want)
	}
	return err
}
