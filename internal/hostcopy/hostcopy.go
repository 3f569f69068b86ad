// Package hostcopy carries out 'durafs import' and 'durafs export'. It runs in the command's
// process, so that the host's files are read and written with the user's own permissions, and it
// reaches the workspace through a client. Package transfer does the walking and the writing.
//
// import.go and export.go each have one direction, with what it refuses before it begins.
package hostcopy

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
)

// UnknownTotal is the total of a copy whose size is not known before its end.
const UnknownTotal = -1

// Progress learns how far a copy has got, in bytes.
type Progress interface {
	// Start need not call total, which may take work.
	Start(total func() int64)
	Add(bytes int64)
}

// Copier copies between this machine and one tree. Each field must be set.
type Copier struct {
	Workspace client.Workspace
	// Umask applies to the folders that an import has to make.
	Umask uint32
	// Delete, which need not be set, has an import remove what its source lacks.
	Delete bool
	// Absolute makes a path of the host absolute.
	Absolute func(path string) (string, error)
	Progress Progress
}

// realPath follows the symlinks in a path that exists.
func (c Copier) realPath(path string) (string, error) {
	path, err := c.Absolute(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func outsideOwnMounts(dir string, ws api.Summary) error {
	for _, mount := range ws.Mounts {
		if strings.HasPrefix(dir+"/", string(mount)+"/") {
			return fmt.Errorf("%s is in this workspace's own mount at %s: use cp to copy within a workspace", dir, mount)
		}
	}
	return nil
}
