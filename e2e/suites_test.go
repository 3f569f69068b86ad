package e2e

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/testenv"
)

// suitePatience is patience, for a whole suite of tests in another language.
const suitePatience = 20 * time.Minute

// suite runs a command in a folder of the checkout, and fails the test if that fails. The command has
// durafs on its PATH, the user's home, and the path of the OpenAPI file in DURAFS_OPENAPI.
func (u *user) suite(dir, program string, args ...string) {
	u.t.Helper()
	u.dependOn(dir)
	spec := u.path("openapi.yaml")
	writeFile(u.t, spec, api.OpenAPI())

	ctx, cancel := context.WithTimeout(u.t.Context(), suitePatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, testenv.NeedProgram(u.t, program), args...)
	cmd.Dir, cmd.WaitDelay = dir, 10*time.Second
	cmd.Env = u.command(program).Env
	cmd.Env = append(cmd.Env, "DURAFS_OPENAPI="+spec, "LC_ALL=C.UTF-8")
	output, err := cmd.CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output)
	}
	u.t.Logf("%s", output)
}

// dependOn looks at a folder's sources, so that go test runs the test again when one has changed.
func (u *user) dependOn(dir string) {
	must(u.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && (name == "node_modules" || name == "dist" || name == "__pycache__") {
			return filepath.SkipDir
		}
		_, err = os.Stat(path)
		return err
	}))
}

// installPackages gives a folder of the checkout the npm packages of its lock file, unless it has them.
func (u *user) installPackages(dir string) {
	u.t.Helper()
	lock := readFile(u.t, filepath.Join(dir, "package-lock.json"))
	installedFrom := filepath.Join(dir, "node_modules", ".installed-from")
	if installed, _ := os.ReadFile(installedFrom); bytes.Equal(installed, []byte(lock)) {
		return
	}
	u.suite(dir, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	writeFile(u.t, installedFrom, lock)
}
