package workspaces_test

import (
	"testing"
	"time"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

func TestARecoveredWorkspaceHasItsLabelsButNoTimeToLive(t *testing.T) {
	r, _, _ := replicated(t, fakebucket.New())
	label(t, r, "w", "kept")
	expireIn(t, r, time.Hour)
	point := expect.Value(r.PointAt(t.Context(), "w", time.Time{}))
	expect.OK(t, r.Recover(t.Context(), "w", point.Time, named("rescued")))
	rescued := listed(t, r, "rescued")
	expect.Equal(t, "its label", rescued.Labels["k"], "kept")
	expect.Equal(t, "when it expires", rescued.Expires, time.Time{})
}
