package projects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/hostdir"
	"github.com/durafs/durafs/internal/review"
	"github.com/durafs/durafs/vfscore"
)

// write gives the folder main's last change. If some paths cannot be written, it takes that change back.
func (t *turn) write(ctx context.Context) error {
	obstacle, err := t.checkOut(ctx)
	if err == nil && obstacle != nil {
		var whole bool
		if whole, err = t.reverse(ctx); whole {
			obstacle = api.Errorf(api.CodeDenied, "nothing has changed in your folder, since some paths cannot be written; mend those, or name the paths to apply: %v", obstacle)
		} else {
			obstacle = api.Errorf(api.CodeDenied, "your folder has only a part of the change, since some paths cannot be written; 'durafs checkpoints .' has the state before it: %v", obstacle)
		}
	}
	if err != nil {
		return fmt.Errorf("the folder may have only a part of the last apply or undo, and the next run, apply or undo writes the rest: %w", err)
	}
	return cmp.Or(os.Remove(writingMark(t.Project)), obstacle)
}

// checkOut says what has kept some paths from the folder, if anything has. A file that was edited meanwhile stays, and main's version goes beside it.
func (t *turn) checkOut(ctx context.Context) (obstacle, err error) {
	if err := t.closeStep(); err != nil {
		return nil, err
	}
	isOfPaths := func(err error) bool { return err == nil || errors.As(err, new(hostdir.PathErrors)) }
	var unread error
	if err = t.folder.Checkout(ctx, t.unseen); err == nil && t.folder.Behind() {
		if _, unread = t.folder.Scan(ctx, t.unseen); !isOfPaths(unread) {
			return nil, unread
		}
		err = t.folder.Checkout(ctx, t.unseen)
	}
	switch {
	case !isOfPaths(err):
		return nil, err
	case t.folder.Behind():
		return cmp.Or(err, unread, errors.New("something that durafs does not copy is in the way of one, or it keeps changing")), nil
	}
	return err, nil
}

// reverse takes main's last change back, and out of the folder. If that fails too, main gives way to the folder as it is.
func (t *turn) reverse(ctx context.Context) (whole bool, err error) {
	points, err := t.ws.Checkpoints(vfscore.MainBranch)
	if err != nil {
		return false, err
	}
	if len(points) > 1 { // the first is the one that has closed the step
		if _, taken, err := review.TakeBack(ctx, t.ws, points[1].Undone); err == nil && taken.Applied {
			if obstacle, err := t.checkOut(ctx); obstacle == nil {
				return err == nil, err
			}
		}
	}
	t.folder.StartOver()
	if err := t.folder.Follow(ctx, t.unseen, nil); !errors.As(err, new(hostdir.PathErrors)) {
		return false, err
	}
	return false, nil
}
