package mcp

import (
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/runner"
)

func TestOnlyABackendThatHasTheRootNamesIt(t *testing.T) {
	for _, c := range []struct {
		kind, confinement string
		named             bool
	}{
		{runner.Shell, "interpreter", true}, {runner.JS, "interpreter", true}, {runner.Native, "bubblewrap", true},
		{runner.Native, "sandbox-exec", false}, {runner.Native, "landlock", false}, {runner.Native, "none", false}, {runner.Native, "remote", false},
	} {
		text := explainBackend(api.Backend{Type: c.kind, Confinement: &runner.Confinement{Name: c.confinement}}, "")
		if strings.Contains(text, runner.Root) != c.named || strings.Contains(text, "relative paths") == c.named {
			t.Errorf("%s under %s: %s", c.kind, c.confinement, text)
		}
	}
}
