package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/durable"
)

// exportArchive gives the file its name only once it is whole.
func (a *app) exportArchive(ctx context.Context, ws client.Workspace, folder, format, name string, overwrite bool) error {
	switch {
	case !slices.Contains([]string{"tar", "tar.gz", "zip"}, format):
		return usagef("--format must be tar, tar.gz or zip, not %q", format)
	case name == "-" && (a.json || isTerminal(os.Stdout)):
		return usagef("standard output is to take the archive: send it to a file or a pipe, and leave out --json")
	case name == "-":
		return ws.ExportArchive(ctx, folder, format, os.Stdout)
	}
	if there, err := os.Lstat(name); err == nil && !there.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file: name the archive to write, or give - for standard output", name)
	} else if err == nil && !overwrite {
		return fmt.Errorf("%s exists: choose another name, or give --overwrite", name)
	}
	partial, err := os.OpenFile(filepath.Join(filepath.Dir(name), ".durafs-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	err = ws.ExportArchive(ctx, folder, format, partial)
	written, statErr := partial.Stat()
	if err := errors.Join(err, statErr, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := durable.Rename(partial.Name(), name); err != nil || !a.json {
		return err
	}
	return a.printJSON(map[string]int64{"file_bytes": written.Size()})
}
