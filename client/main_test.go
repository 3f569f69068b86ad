package client_test

import (
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/durafs/durafs/internal/cli"
	"github.com/durafs/durafs/internal/daemon/runs"
)

// TestMain gives the examples a durafs program on PATH, which is this one.
func TestMain(m *testing.M) {
	durafs := func() { os.Exit(cli.Run(os.Args[1:])) }
	if len(os.Args) > 1 && os.Args[1] == runs.ChildCommand {
		durafs()
	}
	testscript.Main(inOwnHome{m}, map[string]func(){"durafs": durafs})
}

// inOwnHome keeps the examples away from the user's daemon and workspaces.
type inOwnHome struct{ *testing.M }

func (m inOwnHome) Run() int {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "DURAFS_") {
			check(os.Unsetenv(name))
		}
	}
	home := must(os.MkdirTemp("", "durafs-examples"))
	defer os.RemoveAll(home)
	check(os.Setenv("DURAFS_HOME", home))
	status := m.M.Run()
	if out, err := exec.Command("durafs", "stop", "--force").CombinedOutput(); err != nil {
		log.Printf("stop: %v: %s", err, out)
		return 1
	}
	return status
}
