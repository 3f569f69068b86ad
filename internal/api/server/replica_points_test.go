package server

import (
	"context"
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
