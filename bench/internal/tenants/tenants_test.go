package tenants

import (
	"context"
	"testing"

	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
)

func TestOnlyTheBusyTenantIsRefused(t *testing.T) {
	testenv.NeedProgram(t, "go")
	dir := t.TempDir()
	d := expect.Value(target.NewDaemon(expect.Value(target.BuildDurafs(t.Context(), dir)), dir))
	t.Cleanup(func() { expect.OK(t, d.Close(context.Background())) })
	suite, err := Measure(t.Context(), d, Size{Requests: 30, Rounds: 1})
	expect.OK(t, err)
	for _, figure := range suite.Figures {
		if figure.Measured <= 0 {
			t.Errorf("%s: %v", figure.Title, figure.Measured)
		}
	}
}
