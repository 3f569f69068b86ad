package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/patch"
	"github.com/durafs/durafs/vfscore"
)

const (
	// A record lists this many changed paths, if their text is within keptText.
	keptChanges = 100
	// compareSteps bounds the wait at a run's end. A changed path takes about one.
	compareSteps = 5000
)

var errTooManyChanges = errors.New("too many paths have changed")

// noteCheckpoint works beside the run, which need not wait for it. The first checkpoint since the run's start has the
// files that it began with. The cause would not tell which that is, since another step may already have replaced it.
func (r *Run) noteCheckpoint() {
	started := r.Record().Started
	points, _ := r.target.Workspace.Checkpoints(r.target.Ref.Branch) // the record then names none
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, point := range points {
		if !point.Created.Before(started) {
			r.checkpoint = point.Name
		}
	}
}

// changes compares the branch with the run's checkpoint. It returns nil if there is none, or that fails.
func (r *Run) changes() *api.RunChanges {
	r.noting.Wait()
	checkpoint := r.Record().Checkpoint
	if checkpoint == "" {
		return nil
	}
	if r.leftAlone() {
		return &api.RunChanges{Paths: []api.Difference{}}
	}
	var all []api.Difference
	err := r.target.Workspace.Diff(withSteps(compareSteps), vfscore.Ref{Snapshot: checkpoint}, r.target.Ref, func(d vfscore.Difference) error {
		if !d.Carried || d.Modified {
			all = append(all, patch.Describe(d))
		}
		return nil
	})
	switch {
	case errors.Is(err, errTooManyChanges):
		return &api.RunChanges{Paths: []api.Difference{}, TooMany: true}
	case err != nil:
		return nil
	}
	all = withoutParents(all)
	return &api.RunChanges{Count: len(all), Paths: mostTelling(all)}
}

// leftAlone says that nothing was written to the branch during the run. That is much cheaper to find out than a diff.
func (r *Run) leftAlone() bool {
	in, err := r.target.Tree.Instant()
	if err != nil {
		return false
	}
	defer in.Close()
	changed, err := in.ChangedSince(r.startRev)
	return !changed && err == nil
}

// withoutParents drops each folder that came or went with what it holds. The differences are in the order of a walk.
func withoutParents(all []api.Difference) (kept []api.Difference) {
	for i, d := range all {
		cameOrWent := d.Type == string(api.TypeDir) && (d.Status == api.StatusAdded || d.Status == api.StatusRemoved)
		if !cameOrWent || i+1 == len(all) || !strings.HasPrefix(string(all[i+1].Path), string(d.Path)+"/") {
			kept = append(kept, d)
		}
	}
	return kept
}

// mostTelling returns those that fit a record, by path. It prefers the top folders that have
// the fewest, so that an edited source is not lost among the files of node_modules.
func mostTelling(all []api.Difference) []api.Difference {
	topOf := func(d api.Difference) string {
		top, _, _ := strings.Cut(string(d.Path[1:]), "/")
		return top
	}
	counts := map[string]int{}
	for _, d := range all {
		counts[topOf(d)]++
	}
	slices.SortStableFunc(all, func(a, b api.Difference) int { return counts[topOf(a)] - counts[topOf(b)] })
	kept, room := []api.Difference{}, keptText
	for _, d := range all {
		if size := len(d.Path) + len(d.OldPath); size <= room && len(kept) < keptChanges {
			kept, room = append(kept, d), room-size
		}
	}
	slices.SortStableFunc(kept, func(a, b api.Difference) int { return cmp.Compare(a.Path, b.Path) })
	return kept
}

// steps is a context that ends when it has been asked a number of times, which a diff does for each path.
// Unlike a deadline, it gives the same record however busy the machine is. It is for one goroutine.
type steps struct {
	context.Context
	left int
}

func withSteps(n int) context.Context { return &steps{context.Background(), n} }

func (s *steps) Err() error {
	if s.left--; s.left < 0 {
		return errTooManyChanges
	}
	return nil
}
