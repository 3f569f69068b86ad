package projects

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/gitignore"
)

func TestAFolderPastALimitIsRefusedUnlessPartIsLeftOut(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"a", "b", "data"} {
		if err := os.WriteFile(filepath.Join(folder, name), make([]byte, 10), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	all, some := expect.Value(gitignore.OfGit(nil)), expect.Value(gitignore.OfGit([]byte("data\n")))
	for _, most := range [][2]int64{{2, 30}, {3, 29}} {
		if _, err := measure(t.Context(), folder, all, most[0], most[1]); err == nil || !strings.Contains(err.Error(), gitignore.File) {
			t.Errorf("%v: got %v", most, err)
		}
		if size, err := measure(t.Context(), folder, some, most[0], most[1]); size != 20 || err != nil {
			t.Errorf("%v, with a part left out: got %d, %v", most, size, err)
		}
	}
}
