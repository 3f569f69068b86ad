package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/replica/fakebucket"
	"github.com/durafs/durafs/internal/testenv"
)

// newEnough is a script that fails in a Node.js which is too old for the client's development packages.
const newEnough = `const [major, minor] = process.versions.node.split(".").map(Number); process.exit(major * 1000 + minor >= 20019 ? 0 : 1)`

// TestTypeScriptClient runs the tests of clients/typescript, which start daemons of their own.
func TestTypeScriptClient(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	if u.command(testenv.NeedProgram(t, "node"), "-e", newEnough).Run() != nil {
		testenv.Unable(t, "the TypeScript client's tests need Node.js 20.19 or later")
	}
	testenv.NeedProgram(t, "openssl")

	door := fakebucket.New().Open()
	t.Cleanup(door.Close)
	bucket := append(door.Env(), "DURAFS_REPLICA=s3://"+fakebucket.Name+"/p")
	u.env = append(u.env, "DURAFS_TEST_BUCKET="+strings.Join(bucket, "\n"), "DURAFS_BIN=")

	dir := filepath.Join("..", "clients", "typescript")
	u.installPackages(dir)
	u.suite(dir, "npm", "test")
}
