package hostcopy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/transfer"
)

// Export copies a folder of the tree into dir, which must be missing or empty unless overwrite is
// set. A path that does not arrive is no error: the result lists it, also beside an error.
func (c Copier) Export(ctx context.Context, folder, dir string, overwrite bool) (api.Transferred, error) {
	self, err := admin.In(c.Workspace).Locate(ctx)
	if err != nil {
		return api.Transferred{}, err
	}
	if err := c.checkExportFolder(dir, self, overwrite); err != nil {
		return api.Transferred{}, err
	}
	c.Progress.Start(func() int64 {
		if status, err := c.Workspace.Status(ctx); err == nil && folder == "/" {
			return status.LogicalBytes
		}
		return UnknownTotal
	})

	var result transfer.Result
	begun := false
	err = admin.In(c.Workspace).Export(ctx, folder, func(stream io.Reader) (err error) {
		if err := makeExportFolder(dir); err != nil {
			return err
		}
		begun = true
		result, err = transfer.ToHost(dir, transfer.Metered(transfer.Decode(stream), c.Progress.Add), overwrite)
		return err
	})
	if err != nil && begun {
		err = fmt.Errorf("the export is incomplete: %w", err)
	}
	return api.Transferred(result), err
}

// makeExportFolder keeps a new folder from others until the export gives it its mode.
func makeExportFolder(dir string) error {
	if above, _ := filepath.Split(strings.TrimRight(dir, "/")); above != "" {
		if err := os.MkdirAll(above, 0o777); err != nil { // less the user's umask
			return err
		}
	}
	return os.MkdirAll(dir, 0o700)
}

func (c Copier) checkExportFolder(dir string, ws api.Summary, overwrite bool) error {
	// The nearest folder that exists says where dir will be.
	existing, err := c.realPath(dir)
	missing := errors.Is(err, fs.ErrNotExist)
	for above := filepath.Clean(dir); errors.Is(err, fs.ErrNotExist) && above != filepath.Dir(above); {
		above = filepath.Dir(above)
		existing, err = c.realPath(above)
	}
	if err != nil {
		return err
	}
	if err := outsideOwnMounts(existing, ws); err != nil || missing {
		return err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a folder: choose an empty or a new folder", dir)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	if _, err := folder.Readdirnames(1); !errors.Is(err, io.EOF) && !overwrite {
		return fmt.Errorf("%s is not empty: choose an empty or a new folder, or add --overwrite", dir)
	}
	return nil
}
