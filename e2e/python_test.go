package e2e

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/testenv"
)

// TestPythonClient runs the suite of clients/python, which also finds generated code that is out of date.
func TestPythonClient(t *testing.T) {
	t.Parallel()
	const dir = "../clients/python"
	u := newUser(t)
	python := testenv.NeedProgram(t, cmp.Or(os.Getenv("DURAFS_TEST_PYTHON"), "python3"))
	if r := outcome(u.command(python, "-c", pythonNeeds)); r.status != 0 {
		testenv.Unable(t, "%s lacks %s: run 'micromamba create --prefix DIR --file clients/python/environment.yml', "+
			"and set DURAFS_TEST_PYTHON to DIR/bin/python", python, strings.TrimSpace(r.stderr))
	}
	u.installPackages(dir + "/tools/types")
	u.suite(dir, python, "-m", "pytest", "--quiet", "--basetemp", u.path("py"))
}

// pythonNeeds fails with the names of what the suite needs and the interpreter lacks.
const pythonNeeds = `
import importlib.util, sys
lacks = [name for name in "httpx fsspec pandas pytest hatchling pip ruff".split() if not importlib.util.find_spec(name)]
lacks += ["version 3.11"] if sys.version_info < (3, 11) else []
sys.exit(", ".join(lacks) or 0)
`
