package clients

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// program measures one client.
type program struct {
	title, baseline string
	command         []string
	// variant follows the name of each mode.
	variant string
	// lacks, unless it is empty, is what the host would need to run it.
	lacks string
}

// prepare builds the commands measure and peak in dir.
func prepare(ctx context.Context, dir string) ([]program, error) {
	const module = "github.com/durafs/durafs"
	out, err := output(ctx, "", "go", "list", "-m", "-f", "{{.Dir}}", module)
	if err != nil {
		return nil, err
	}
	checkout := strings.TrimSpace(string(out))
	if _, err := output(ctx, checkout, "go", "build", "-buildvcs=false", "-o", dir, "./bench/internal/clients/measure", "./bench/internal/clients/peak"); err != nil {
		return nil, err
	}
	script, err := typeScript(ctx, filepath.Join(checkout, "clients", "typescript"), dir)
	interpreter := cmp.Or(os.Getenv("DURAFS_TEST_PYTHON"), "python3") // as for the client's tests
	python := program{title: "Python", baseline: "httpx", command: []string{interpreter, filepath.Join(checkout, "clients", "python", "bench", "measure.py")}}
	if _, err := output(ctx, "", interpreter, "-c", "import httpx"); err != nil {
		python.lacks = "python3 with httpx"
	}
	async := python
	async.title, async.variant = "Python with asyncio", "-async"
	return []program{{title: "Go", baseline: "net/http", command: []string{filepath.Join(dir, "measure")}}, script, python, async}, err
}

// typeScript builds a copy of the client in dir, since tests may be using the checkout's own packages.
func typeScript(ctx context.Context, source, dir string) (program, error) {
	built := filepath.Join(dir, "typescript")
	p := program{title: "TypeScript", baseline: "node:http", command: []string{"node", filepath.Join(built, "bench", "measure.mjs")}}
	if _, err := exec.LookPath("npm"); err != nil {
		p.lacks = "node with npm"
		return p, nil //nolint:nilerr // the report says so
	}
	if err := os.CopyFS(built, sourcesOf{os.DirFS(source)}); err != nil {
		return p, err
	}
	if _, err := output(ctx, built, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"); err != nil {
		return p, err
	}
	_, err := output(ctx, built, "npm", "run", "build")
	return p, err
}

// sourcesOf hides what npm has put in a folder.
type sourcesOf struct{ fs.FS }

func (s sourcesOf) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.FS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "node_modules" || e.Name() == "dist" }), err
}

func output(ctx context.Context, dir string, command ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(os.Environ(), "CGO_ENABLED=0")
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", strings.Join(command, " "), err, out, &stderr)
	}
	return out, nil
}
