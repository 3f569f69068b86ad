package archive

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A target is a folder that members are extracted into. It works on real paths, and follows a symlink only to a
// folder inside itself, so no member can be led outside.
type target struct {
	files program.Files
	root  string
	rules
	folders   map[string]string      // the real paths of folders that have been checked, by member name
	unsettled map[string]*tar.Header // folders whose mode and time wait until they are filled, by real path
}

type rules struct {
	umask   fs.FileMode
	exact   bool // give members their modes whatever the umask
	keepOld bool // fail with fs.ErrExist rather than replace anything
	touch   bool // leave the times at now
}

var (
	errDotDot  = errors.New("Member name contains '..'")                              //nolint:staticcheck // GNU's words
	errOutside = errors.New("A symbolic link would lead it out of the target folder") //nolint:staticcheck // as GNU's are
)

func newTarget(files program.Files, dir string, r rules) (*target, error) {
	root, err := files.Realpath(dir + "/")
	return &target{files, root, r, map[string]string{}, map[string]*tar.Header{}}, err
}

// locate returns the real path for a member's name, whose last part is not followed. It makes the folders above.
func (t *target) locate(name string) (string, error) {
	if slices.Contains(strings.Split(name, "/"), "..") {
		return "", errDotDot
	}
	if name = path.Clean("/" + name); name == "/" {
		return t.root, nil
	}
	dir, err := t.folder(path.Dir(name))
	return path.Join(dir, path.Base(name)), err
}

func (t *target) folder(name string) (string, error) {
	if resolved, ok := t.folders[name]; ok {
		return resolved, nil
	}
	at, err := t.locate(name)
	if err != nil {
		return "", err
	}
	resolved, err := t.files.Realpath(at + "/")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		resolved, err = at, t.files.Mkdir(at, fs.ModePerm)
	case err == nil && !strings.HasPrefix(resolved+"/", strings.TrimSuffix(t.root, "/")+"/"):
		err = errOutside
	}
	if err == nil {
		t.folders[name] = resolved
	}
	return resolved, err
}

// put extracts one member.
func (t *target) put(h *tar.Header, content io.Reader) error {
	name, err := t.locate(h.Name)
	switch {
	case err != nil:
		return err
	case h.Typeflag == tar.TypeDir:
		return t.putFolder(name, h)
	case name == t.root:
		return syscall.EISDIR
	}
	create, err := t.creator(h, content)
	if err != nil {
		return err
	}
	if err = create(name); errors.Is(err, syscall.EISDIR) {
		err = fs.ErrExist
	}
	if !errors.Is(err, fs.ErrExist) || t.keepOld {
		return err
	}
	clear(t.folders) // one of them, or a symlink on the way to one, may be what is replaced
	delete(t.unsettled, name)
	return replace(t.files, name, create)
}

// creator returns a function that makes a member. Where the name is taken, it fails before it reads the content.
func (t *target) creator(h *tar.Header, content io.Reader) (func(at string) error, error) {
	switch h.Typeflag {
	case tar.TypeSymlink:
		return func(at string) error { return t.files.Symlink(h.Linkname, at) }, nil
	case tar.TypeLink:
		first, err := t.locate(h.Linkname)
		return func(at string) error { return t.files.Link(first, at) }, err
	case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		return func(at string) error {
			err := writeNew(t.files, at, h.FileInfo().Mode().Perm(), func(w io.Writer) error { return copyAll(w, content, h.Size) })
			if err != nil {
				return err
			}
			return t.settle(at, h)
		}, nil
	}
	return nil, program.Unsupported("extracting a device or a pipe")
}

// copyAll writes in large pieces, however small those that a decompressor gives.
func copyAll(w io.Writer, r io.Reader, sizeHint int64) error {
	buffer := bufio.NewWriterSize(struct{ io.Writer }{w}, int(min(max(sizeHint, 0)+1, bufferSize)))
	if _, err := buffer.ReadFrom(r); err != nil {
		return err
	}
	return buffer.Flush()
}

func (t *target) putFolder(name string, h *tar.Header) error {
	err := t.files.Mkdir(name, fs.ModePerm)
	if errors.Is(err, fs.ErrExist) {
		var old fs.FileInfo
		if old, err = t.files.Lstat(name); err != nil || t.keepOld {
			return err
		}
		if !old.IsDir() {
			clear(t.folders)
			if err = t.files.Remove(name); err == nil {
				err = t.files.Mkdir(name, fs.ModePerm)
			}
		}
	}
	if err == nil {
		t.unsettled[name] = h
	}
	return err
}

// settle gives a file or a folder its mode and time.
func (t *target) settle(name string, h *tar.Header) error {
	mode := h.FileInfo().Mode() &^ fs.ModeType
	if !t.exact {
		mode = mode.Perm() &^ t.umask
	}
	if t.exact || h.Typeflag == tar.TypeDir {
		if err := t.files.Chmod(name, mode); err != nil {
			return err
		}
	}
	if t.touch {
		return nil
	}
	return t.files.Chtimes(name, time.Now(), h.ModTime)
}

// finish settles the folders, the deepest first.
func (t *target) finish(report func(name string, err error)) {
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(t.unsettled))) {
		if err := t.settle(name, t.unsettled[name]); err != nil {
			report(t.unsettled[name].Name, err)
		}
	}
}
