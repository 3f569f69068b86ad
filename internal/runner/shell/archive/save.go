package archive

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// bufferSize is large because each read and write of the workspace is a round trip.
const bufferSize = 256 << 10

// writeNew makes a file that must not exist yet, and takes it away again if it cannot be finished.
func writeNew(files program.Files, name string, perm fs.FileMode, write func(io.Writer) error) error {
	file, err := files.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if err = cmp.Or(write(file), file.Close()); err != nil {
		_ = files.Remove(name) // the first error is the one to report
	}
	return err
}

func buffered(write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		buffer := bufio.NewWriterSize(w, bufferSize)
		return cmp.Or(write(buffer), buffer.Flush())
	}
}

// replace has create make a node under another name, and only then lets it take the place of what name holds,
// which may be an empty folder.
func replace(files program.Files, name string, create func(at string) error) error {
	dir, _ := path.Split(name)
	temp := dir + ".durafs-" + rand.Text()
	defer files.Remove(temp) //nolint:errcheck // it is gone, unless the rename failed or joined two links of one file
	if err := create(temp); err != nil {
		return err
	}
	if old, err := files.Lstat(name); err == nil && old.IsDir() {
		if err := files.Remove(name); err != nil {
			return err
		}
	}
	return files.Rename(temp, name)
}

// readerLeft says whether an error is SIGPIPE, as in "zcat f | head". The shell sets the status, and nothing is said.
func readerLeft(err error) bool { return errors.Is(err, io.ErrClosedPipe) }

// An output is an archive that is being written.
type output struct {
	p     *program.Process
	paths []string // the real paths of the archive, and of the file that will become it
}

// save writes an archive to a file, a device or "-". A file that exists keeps its content if write fails.
func (o *output) save(name string, write func(io.Writer) error) error {
	files := o.p.Files
	write = buffered(write)
	if name == "-" {
		return write(o.p.Stdout)
	}
	create := func(at string) error {
		return writeNew(files, at, 0o666, func(w io.Writer) error {
			resolved, err := files.Realpath(at)
			o.paths = append(o.paths, resolved)
			return cmp.Or(err, write(w))
		})
	}
	old, err := files.Stat(name)
	if _, linkErr := files.Lstat(name); errors.Is(linkErr, fs.ErrNotExist) {
		return create(name)
	}
	resolved, resolveErr := files.Realpath(name)
	if err != nil || resolveErr != nil || !old.Mode().IsRegular() || strings.HasPrefix(name, "/dev/") {
		file, err := files.Create(name, 0o666)
		if err != nil {
			return err
		}
		return cmp.Or(write(file), file.Close())
	}
	o.paths = append(o.paths, resolved)
	return replace(files, resolved, func(at string) error {
		if err := create(at); err != nil {
			return err
		}
		return files.Chmod(at, old.Mode().Perm())
	})
}

// holds says whether a file is the archive, which must not be put into itself.
func (o *output) holds(name string) bool {
	for _, own := range o.paths {
		if path.Base(own) != path.Base(name) {
			continue
		}
		if resolved, _ := o.p.Files.Realpath(name); resolved == own {
			return true
		}
	}
	return false
}

// details gives what is known of a file outside the workspace, too.
func details(info fs.FileInfo) program.Details {
	if node, ok := info.(program.Node); ok {
		return node.Details()
	}
	return program.Details{Links: 1, UID: ownID, GID: ownID, Atime: info.ModTime()}
}

// The shell's one user, and its group.
const (
	ownID   = 1000
	ownName = "agent"
)
