package git

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func pathError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (r *repo) exists(name string) bool {
	_, err := r.p.Files.Lstat(name)
	return err == nil
}

// read returns a file's content, or nil if there is no such file.
func (r *repo) read(name string) ([]byte, error) {
	data, err := r.p.ReadInput(name)
	if isMissing(err) || errors.Is(err, syscall.EISDIR) {
		return nil, nil
	}
	return data, pathError(name, err)
}

// list returns what a folder has, or nil if there is no such folder.
func (r *repo) list(dir string) ([]fs.FileInfo, error) {
	infos, err := r.p.Files.ReadDir(dir)
	if isMissing(err) {
		return nil, nil
	}
	return infos, pathError(dir, err)
}

// remove removes a file, if it is there.
func (r *repo) remove(name string) error {
	if err := r.p.Files.Remove(name); !isMissing(err) {
		return pathError(name, err)
	}
	return nil
}

// removeEmptyParents removes the folders above a path that are empty, up to but for root and the working folder.
func (r *repo) removeEmptyParents(name, root string) {
	for dir := path.Dir(name); len(dir) > len(root) && dir != r.dir && r.p.Files.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
}

// A draft is a new file that takes its real name only when it is whole. It is a lock if its name is agreed on.
type draft struct {
	files program.Files
	file  program.File
	name  string // empty once it is published or removed
}

func (r *repo) newDraft(name string, perm fs.FileMode) (*draft, error) {
	create := func() (program.File, error) { return r.p.Files.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm) }
	file, err := create()
	if errors.Is(err, fs.ErrNotExist) {
		if err = r.p.Files.MkdirAll(path.Dir(name), 0o777); err == nil {
			file, err = create()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("unable to create '%s': %w", name, err)
	}
	return &draft{r.p.Files, file, name}, nil
}

// temporary returns an unused name that starts with a path.
func temporary(start string) string { return start + rand.Text()[:12] }

// lock takes git's lock on a file.
func (r *repo) lock(name string) (*draft, error) {
	d, err := r.newDraft(name+".lock", 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil, fatal("Unable to create '%s.lock': File exists.\n\n"+
			"Another git process seems to be running in this repository. If none is, one was killed: remove the file to continue.", name)
	}
	return d, err
}

// fill writes the draft's content, and closes it.
func (d *draft) fill(write func(io.Writer) error) error {
	w := bufio.NewWriterSize(d.file, 64<<10)
	return pathError(d.name, cmp.Or(write(w), w.Flush(), d.file.Close()))
}

func (d *draft) publish(name string) error {
	err := d.files.Rename(d.name, name)
	if errors.Is(err, fs.ErrNotExist) {
		if err = d.files.MkdirAll(path.Dir(name), 0o777); err == nil {
			err = d.files.Rename(d.name, name)
		}
	}
	if err == nil {
		d.name = ""
	}
	return pathError(name, err)
}

// finish is fill and publish.
func (d *draft) finish(name string, write func(io.Writer) error) error {
	defer d.release()
	if err := d.fill(write); err != nil {
		return err
	}
	return d.publish(name)
}

// release removes a draft that was not published.
func (d *draft) release() {
	if d != nil && d.name != "" {
		_ = d.file.Close()
		_ = d.files.Remove(d.name) // the next git to want the lock says that it is left
		d.name = ""
	}
}

func content(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// rewrite changes a file under its lock. edit is given nil for one that is missing.
func (r *repo) rewrite(name string, edit func(old []byte) ([]byte, error)) error {
	lock, err := r.lock(name)
	if err != nil {
		return err
	}
	defer lock.release()
	old, err := r.read(name)
	if err != nil {
		return err
	}
	data, err := edit(old)
	if err != nil {
		return err
	}
	if info, err := r.p.Files.Stat(name); err == nil && !info.IsDir() { // a config file may be private
		if err := r.p.Files.Chmod(lock.name, info.Mode().Perm()); err != nil {
			return pathError(name, err)
		}
	}
	return lock.finish(name, content(data))
}

func (r *repo) replace(name, text string) error {
	return r.rewrite(name, func([]byte) ([]byte, error) { return []byte(text), nil })
}
