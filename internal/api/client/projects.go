package client

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/api"
)

// RunInProject passes on the events of a run in a folder, to its end. The run outlasts a suspension of this process.
func (c *Client) RunInProject(ctx context.Context, run api.ProjectRun, emit func(api.ProjectEvent) error) error {
	body, err := json.Marshal(run)
	if err != nil {
		return err
	}
	return fetchLines(ctx, c.patient(), request{method: http.MethodPost, route: "/projects/runs", mediaType: api.MediaJSON, body: bytes.NewReader(body)}, emit)
}

// EndRun gives such a run the exit status of its command.
func (w Workspace) EndRun(ctx context.Context, id int64, exit int) error {
	r := w.onRun(http.MethodPost, id, "/stdin", nil)
	r.mediaType, r.body = api.MediaBytes, strings.NewReader(strconv.Itoa(exit))
	return w.c.send(ctx, r, nil)
}

// Branches describes the workspace's branches other than main, oldest first.
func (w Workspace) Branches(ctx context.Context) ([]api.Branch, error) {
	return fetch[[]api.Branch](ctx, w.c, w.request(http.MethodGet, "/branches", nil))
}
