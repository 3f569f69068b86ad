// Package creating measures making a workspace from a template, beside importing the same files.
package creating

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/scenario"
	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/internal/api"
)

// GoalFiles is the size of the template for which the goal is set.
const GoalFiles = 10_000

const (
	template, made = "template", "made"
	fileBytes      = 1 << 10
	perFolder      = 100
)

// Measure keeps the template's files in dir.
func Measure(ctx context.Context, dir string, d *target.Daemon, files, rounds int) (*report.Suite, error) {
	suite := &report.Suite{Name: "create", Title: "Creating from a template", FullSize: files == GoalFiles, Caption: fmt.Sprintf(
		"`durafs create --from` with a label and a time to live, beside `durafs import` of the same %d files of 1 KiB: median (fastest–slowest).\n"+
			"Both return when the workspace is on disk. The first copy after each change to a template makes the image from which later ones are copied.", files)}
	if err := writeFiles(dir, files); err != nil {
		return nil, err
	}
	if _, err := d.Run(ctx, "import", template, dir); err != nil {
		return nil, err
	}
	b := &bench{d: d, files: files}
	importing := b.trial("import", made, dir)
	later := b.trial("create", made, "--from", template, "--label", "job=bench", "--ttl", "1h")
	first := func(ctx context.Context) (func() error, error) {
		if err := d.PutIn(ctx, template, pathOf(0), scenario.NewNoise().Fill(make([]byte, fileBytes))); err != nil {
			return nil, err
		}
		return later(ctx)
	}
	if err := suite.Compare(ctx, rounds, report.Comparison{Title: "the first copy of a version", Baseline: "import"}, importing, first); err != nil {
		return nil, err
	}
	if err := suite.Compare(ctx, rounds, report.Comparison{Title: "a later copy", Baseline: "import", MaxRatio: 0.1}, importing, later); err != nil {
		return nil, err
	}
	return suite, b.verifyAndDelete(ctx)
}

func pathOf(n int) string { return fmt.Sprintf("d%d/f%d", n/perFolder, n) }

func writeFiles(dir string, files int) error {
	noise, data := scenario.NewNoise(), make([]byte, fileBytes)
	for n := range files {
		path := filepath.Join(dir, pathOf(n))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, noise.Fill(data), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

type bench struct {
	d       *target.Daemon
	files   int
	hasMade bool
}

// trial times a command that makes the workspace.
func (b *bench) trial(command ...string) report.Trial {
	return func(ctx context.Context) (func() error, error) {
		return func() error {
			_, err := b.d.Run(ctx, command...)
			b.hasMade = true
			return err
		}, errors.Join(b.verifyAndDelete(ctx), b.d.Rest(ctx))
	}
}

// verifyAndDelete fails unless the last trial has left every file.
func (b *bench) verifyAndDelete(ctx context.Context) error {
	if !b.hasMade {
		return nil
	}
	b.hasMade = false
	out, err := b.d.Run(ctx, "check", made, "--json")
	var checked api.CheckReport
	if err := errors.Join(err, json.Unmarshal(out, &checked)); err != nil {
		return err
	}
	if want := int64(b.files * fileBytes); checked.Bytes != want {
		return fmt.Errorf("the new workspace has %d bytes, and not %d", checked.Bytes, want)
	}
	_, err = b.d.Run(ctx, "delete", made, "--purge")
	return err
}
