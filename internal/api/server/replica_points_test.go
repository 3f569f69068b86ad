package server

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
)

func (oneWorkspace) Points(context.Context, string) ([]api.Point, error) {
	return []api.Point{{Time: time.Unix(1, 0), Rev: 1}}, nil
}

func (oneWorkspace) PointAt(_ context.Context, _ string, at time.Time) (api.Point, error) {
	return api.Point{Time: at, Rev: 1}, nil
}

func (oneWorkspace) Recover(context.Context, string, time.Time, api.Ref) error { return nil }

func TestARecoveryKeepsToItsToken(t *testing.T) {
	call, _ := newRemote(t)
	for query, status := range map[string]int{
		"as=private": http.StatusForbidden, "as=/host/x.db": http.StatusForbidden, "": http.StatusForbidden,
		"as=demo:b": http.StatusBadRequest, "as=demo&at=": http.StatusBadRequest, "as=demo&at=yesterday": http.StatusBadRequest,
	} {
		if w := call("writer", "POST", demo+"/recover?"+query, ""); w.Code != status {
			t.Errorf("%s: %d %s", query, w.Code, w.Body)
		}
	}
}
