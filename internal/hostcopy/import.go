package hostcopy

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/transfer"
)

// Import copies what a folder or a tar file of the host holds into the folder dest. A path that
// does not arrive is no error: the result lists it.
func (c Copier) Import(ctx context.Context, from, dest string) (api.Transferred, error) {
	file, err := os.Open(from)
	if err != nil {
		return api.Transferred{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return api.Transferred{}, err
	}
	if !info.IsDir() {
		return c.ImportTar(ctx, file, from, dest)
	}
	src, err := c.folderSource(ctx, from)
	if err != nil {
		return api.Transferred{}, err
	}
	return c.send(ctx, src, dest)
}

// ImportTar is Import for a tar file that is open, such as standard input. name is for messages.
func (c Copier) ImportTar(ctx context.Context, file *os.File, name, dest string) (api.Transferred, error) {
	src, err := c.tarSource(file, name)
	if err != nil {
		return api.Transferred{}, err
	}
	return c.send(ctx, src, dest)
}

// CreateFromTar makes the workspace with all that a tar file holds, or not at all.
func (c Copier) CreateFromTar(ctx context.Context, file *os.File, name string, spec api.Creation) (api.Summary, error) {
	src, err := c.tarSource(file, name)
	if err != nil {
		return api.Summary{}, err
	}
	return admin.In(c.Workspace).CreateFromTree(ctx, spec, c.Umask, func(w io.Writer) error { return transfer.Encode(w, src) })
}

func (c Copier) tarSource(file *os.File, name string) (transfer.Source, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	c.Progress.Start(func() int64 {
		if info.Mode().IsRegular() {
			return info.Size()
		}
		return UnknownTotal
	})
	src, err := transfer.FromTar(io.TeeReader(file, counter{c.Progress}))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return src, nil
}

// counter adds what is written to it to a Progress.
type counter struct{ progress Progress }

func (c counter) Write(data []byte) (int, error) {
	c.progress.Add(int64(len(data)))
	return len(data), nil
}

func (c Copier) send(ctx context.Context, src transfer.Source, dest string) (api.Transferred, error) {
	result, err := admin.In(c.Workspace).Import(ctx, dest, c.Umask, c.Delete, func(w io.Writer) error { return transfer.Encode(w, src) })
	if err != nil {
		return result, fmt.Errorf("the import is incomplete: %w", err)
	}
	return result, nil
}

// folderSource keeps the workspace itself out of what is imported: through its
// own mount, the import would never run out of files.
func (c Copier) folderSource(ctx context.Context, dir string) (transfer.Source, error) {
	dir, err := c.realPath(dir)
	if err != nil {
		return nil, err
	}
	self, err := admin.In(c.Workspace).Locate(ctx)
	if err != nil {
		return nil, err
	}
	exclude := map[string]string{}
	for _, suffix := range []string{"", "-wal", "-shm", "-lock"} {
		exclude[string(self.Path)+suffix] = "it is the workspace's own file"
	}
	for _, mount := range self.Mounts {
		exclude[string(mount)] = "it is the workspace's own mount"
	}
	if err := outsideOwnMounts(dir, self); err != nil {
		return nil, err
	}
	// The workspace must exist before the walk, which could otherwise meet the
	// temporary file from which it is made.
	if err := c.Workspace.WithUmask(c.Umask).Mkdir(ctx, "/", true); err != nil {
		return nil, err
	}
	c.Progress.Start(func() int64 { return folderBytes(dir, exclude) })
	return transfer.Metered(transfer.FromHost(dir, exclude), c.Progress.Add), nil
}

// folderBytes is an estimate, for the progress c.Progress.
func folderBytes(dir string, exclude map[string]string) (total int64) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil:
		case exclude[path] != "" && entry.IsDir():
			return fs.SkipDir
		case exclude[path] == "" && entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}
