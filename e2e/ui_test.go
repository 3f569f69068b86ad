package e2e

import (
	"cmp"
	"os"
	"testing"

	"github.com/durafs/durafs/internal/testenv"
)

// TestWebPage drives `durafs ui` in a real browser.
func TestWebPage(t *testing.T) {
	t.Parallel()
	const dir = "../internal/ui/browser"
	testenv.NeedProgram(t, cmp.Or(os.Getenv("DURAFS_TEST_CHROMIUM"), "chromium"))
	u := newUser(t)
	u.installPackages(dir)
	u.suite(dir, "npm", "test")
}
