package program_test

import (
	"context"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/runner/shell/awk"
	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/sed"
)

// fullDisk is the host's files, with no room to write in.
type fullDisk struct{ program.Files }

type fullFile struct{ program.File }

func (fullFile) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func (fullDisk) Open(name string) (program.File, error)    { return os.Open(name) }
func (fullDisk) Stat(name string) (fs.FileInfo, error)     { return os.Stat(name) }
func (fullDisk) Chmod(name string, mode fs.FileMode) error { return os.Chmod(name, mode) }
func (fullDisk) Rename(from, to string) error              { return os.Rename(from, to) }
func (fullDisk) Remove(name string) error                  { return os.Remove(name) }

func (fullDisk) OpenFile(name string, flag int, perm fs.FileMode) (program.File, error) {
	file, err := os.OpenFile(name, flag, perm)
	return fullFile{file}, err
}

func TestRewriteOnFullDisk(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, lines := range []int{1, 100_000} {
		content := strings.Repeat("line\n", lines)
		if err := os.WriteFile("f", []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		for _, c := range []struct {
			main program.Main
			args []string
		}{
			{sed.Programs()["sed"], []string{"-i.bak", "s/l/L/", "f"}},
			{awk.Programs()["awk"], []string{"-i", "inplace", "{print NR}", "f"}},
		} {
			var stderr strings.Builder
			exit := c.main(&program.Process{Ctx: context.Background(), Args: c.args, Files: fullDisk{}, Stderr: &stderr})
			if exit == 0 || strings.Count(stderr.String(), syscall.ENOSPC.Error()) != 1 {
				t.Errorf("%q: status %d, %q", c.args, exit, stderr.String())
			}
			left, _ := os.ReadDir(".")
			if got, _ := os.ReadFile("f"); string(got) != content || len(left) != 1 {
				t.Errorf("%q: %d bytes are left, among %v", c.args, len(got), left)
			}
		}
	}
}
