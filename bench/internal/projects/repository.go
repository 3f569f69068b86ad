package projects

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/durafs/durafs/bench/internal/host"
)

// Project is a git repository on the disk.
type Project struct {
	Dir string
	// Build and Test are lines for sh.
	Build, Test string
}

// Go makes one of Go's own repository, in dir. Git tracks its source. It ignores the toolchain, which builds
// that, and a copy of the modules that durafs needs, which stand for installed dependencies.
func Go(ctx context.Context, dir string) (Project, error) {
	const goCommand = "GOROOT= GOFLAGS= GOTOOLCHAIN=local CGO_ENABLED=0 bin/go "
	p := Project{
		Dir: filepath.Join(dir, "go"), Build: goCommand + "build std",
		Test: goCommand + "test -short -count=1 bufio bytes encoding/json go/parser regexp strings text/template",
	}
	source, err := host.SourceTree(ctx, "")
	if err != nil {
		return p, err
	}
	listed, err := host.Run(ctx, "", "go", "list", "-deps", "-test", "-f", "{{with .Module}}{{if not .Main}}{{.Dir}}{{end}}{{end}}", "github.com/durafs/durafs/...")
	if err == nil {
		err = os.CopyFS(p.Dir, os.DirFS(filepath.Dir(source)))
	}
	for i, module := range slices.Compact(slices.Sorted(strings.SplitSeq(string(listed), "\n"))) {
		if module != "" && err == nil {
			err = os.CopyFS(filepath.Join(p.Dir, "modules", fmt.Sprint(i)), os.DirFS(module))
		}
	}
	if err = errors.Join(err, os.WriteFile(filepath.Join(p.Dir, ".gitignore"), []byte("/bin\n/pkg\n/modules\n"), 0o644)); err != nil {
		return p, err
	}
	return p, p.commit(ctx)
}

// commit makes a repository of the folder, with one pack, as a clone has.
func (p Project) commit(ctx context.Context) error {
	for _, command := range []string{"init -qb main", "config gc.auto 0", "add .", "-c user.name=Bench -c user.email=bench@example.com commit -qm start", "gc -q"} {
		if _, err := host.Run(ctx, p.Dir, "git", strings.Fields(command)...); err != nil {
			return err
		}
	}
	return nil
}

// size counts the files in the folder.
func (p Project) size() (files int, bytes int64, err error) {
	err = filepath.WalkDir(p.Dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			files, bytes = files+1, bytes+info.Size()
		}
		return err
	})
	return files, bytes, err
}
