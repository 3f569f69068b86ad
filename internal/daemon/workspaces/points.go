package workspaces

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
)

// Points returns the moments to which the workspaces of a name can be recovered, oldest first. It opens none.
func (r *Registry) Points(ctx context.Context, name string) ([]api.Point, error) {
	stored, err := r.storedPoints(ctx, name)
	var points []api.Point
	for _, p := range stored {
		points = append(points, describePoint(p))
	}
	return points, err
}

func describePoint(p replica.Point) api.Point {
	return api.Point{Time: p.Time, Rev: p.Rev, Deleted: p.Deleted}
}

// storedPoints returns one at least.
func (r *Registry) storedPoints(ctx context.Context, name string) ([]replica.Point, error) {
	if r.bucket == nil || name == "" {
		return nil, api.Errorf(api.CodeInvalid, "points are kept in a replica: that takes a workspace's name, and a daemon with --replica or DURAFS_REPLICA")
	}
	points, err := r.bucket.store.Points(ctx, name)
	if err == nil && len(points) == 0 {
		err = api.Errorf(api.CodeNoWorkspace, "the bucket has nothing of workspace %s: 'durafs list' shows what it has", name)
	}
	return points, err
}

// PointAt returns the last point of a name that is no later than at, or for the zero time the last of all.
func (r *Registry) PointAt(ctx context.Context, name string, at time.Time) (api.Point, error) {
	p, err := r.pointAt(ctx, name, at)
	return describePoint(p), err
}

func (r *Registry) pointAt(ctx context.Context, name string, at time.Time) (found replica.Point, _ error) {
	points, err := r.storedPoints(ctx, name)
	if err != nil {
		return found, err
	}
	if !at.IsZero() && points[0].Time.After(at) {
		return found, api.Missing("point", "the oldest point of workspace %s is %s: choose a later time; --retain or DURAFS_RETAIN says how long points are kept",
			name, points[0].Time.Format(api.PointTime))
	}
	for _, p := range points {
		if at.IsZero() || !p.Time.After(at) {
			found = p
		}
	}
	return found, nil
}

// Recover makes a new workspace of the point that has a time. It takes no lease on the workspace of that name, and leaves it as it is.
func (r *Registry) Recover(ctx context.Context, name string, at time.Time, as api.Ref) error {
	p, err := r.pointAt(ctx, name, at)
	if err == nil && !p.Time.Equal(at) {
		err = replica.ErrPointGone
	}
	if err == nil {
		err = r.recoverAs(ctx, name, p, as)
	}
	if errors.Is(err, replica.ErrPointGone) {
		return api.Missing("point", "%v", replica.ErrPointGone)
	}
	return err
}

func (r *Registry) recoverAs(ctx context.Context, name string, p replica.Point, as api.Ref) error {
	path, err := r.placeFor(ctx, as)
	if err != nil {
		return err
	}
	staged, discard, err := r.stage()
	if err != nil {
		return err
	}
	defer discard()
	if err := r.bucket.store.RestorePoint(ctx, name, p, staged); err != nil {
		return fmt.Errorf("cannot recover workspace %s: %w", name, orNoSpace(err))
	}
	// A point's time to live may have been extended or cleared since, and was never meant for a rescued copy.
	always := func(time.Time) bool { return true }
	if err := r.install(ctx, staged, path, r.revive(staged, always)); err != nil {
		return err
	}
	r.log.Info("recovered", "workspace", path, "from", name, "at", p.Time)
	return nil
}
