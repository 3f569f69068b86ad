package admin

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// RunInProject passes on the events of a run in a folder, to its end. The run outlasts a suspension of this process.
func (c *Daemon) RunInProject(ctx context.Context, run api.ProjectRun, emit func(api.ProjectEvent) error) error {
	return transport.FetchLines(ctx, c.conn().Patient().Request(http.MethodPost, "/projects/runs", nil).WithJSON(run), emit)
}

// EndRun gives such a run the exit status of its command.
func (w Workspace) EndRun(ctx context.Context, id int64, exit int) error {
	r := w.tree().OnRun(http.MethodPost, id, "/stdin", nil)
	r.MediaType, r.Body = api.MediaBytes, strings.NewReader(strconv.Itoa(exit))
	return transport.Send(ctx, r, nil)
}
