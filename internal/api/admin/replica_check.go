package admin

import (
	"context"
	"fmt"
	"net/http"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// CheckReplica reads and verifies all that the bucket has of the workspace. With mend, it sends again what is damaged.
func (w Workspace) CheckReplica(ctx context.Context, mend bool, progress func(done, total int64)) (report *api.ReplicaReport, err error) {
	route := "/replica/check"
	if mend {
		route = "/replica/mend"
	}
	err = transport.FetchLines(ctx, w.tree().Request(http.MethodPost, route, nil), func(line api.ReplicaCheckLine) error {
		progress(line.DoneBytes, line.TotalBytes)
		report = line.Report
		return nil
	})
	if err == nil && report == nil {
		err = fmt.Errorf("%w: its answer has no report", transport.ErrUnreachable)
	}
	return report, err
}
