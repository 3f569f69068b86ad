package hostdir

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/vfscore"
)

// Folder keeps a folder of the host in step with a tree. Its index is in that tree's notes, under "dir/".
// Scan and Checkout must be called one at a time.
type Folder struct {
	// KeepsUnsaved has a checkout leave a removed folder in place while that holds paths which are ignored, or are never saved.
	KeepsUnsaved bool

	tree   *vfscore.Tree
	dir    string
	policy Policy
	log    *slog.Logger

	index *Index
	clock clock
	// behind says that the tree has changes that a checkout could not write yet.
	behind bool
	warned map[string]bool
	// leads and read are set during Follow.
	leads bool
	read  func(bytes int)
}

// Track makes dir if it is missing, and adopts it if it is new.
// The tree must not change between a crash and this call, or what a checkout wrote may pass for edits.
func Track(tree *vfscore.Tree, dir string, policy Policy, log *slog.Logger) (*Folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	f := &Folder{tree: tree, dir: dir, policy: policy, log: log, warned: map[string]bool{}}
	if f.index, err = LoadIndex(tree); err != nil {
		return nil, err
	}
	host, err := Open(dir)
	if err != nil {
		return nil, err
	}
	defer host.Close()
	if err = f.identify(host); errors.Is(err, ErrReplaced) {
		err = f.adopt(host)
	}
	if err == nil {
		err = f.resume()
	}
	return f, err
}

// Index returns the index that the folder is using.
func (f *Folder) Index() *Index { return f.index }

// Behind says that the last scan or checkout has left changes of the tree that the folder lacks.
func (f *Folder) Behind() bool { return f.behind }

func (f *Folder) readTree(use func(*vfscore.Instant) error) error {
	in, err := f.tree.Instant()
	if err != nil {
		return err
	}
	defer in.Close()
	return use(in)
}

// open starts the work of a scan or a checkout.
func (f *Folder) open(ignore *gitignore.Rules) (*Root, error) {
	host, err := Open(f.dir)
	if err == nil {
		if err = f.identify(host); err != nil {
			host.Close()
		}
	}
	if isAbsent(err) || errors.Is(err, ErrReplaced) {
		return nil, fmt.Errorf("%q %w", f.dir, ErrReplaced)
	} else if err != nil {
		return nil, err
	}
	if !slices.Equal(f.index.Patterns, ignore.Patterns) {
		f.index.dropIgnored("", ignore)
		f.index.Patterns = ignore.Patterns
		f.index.compareAll()
	}
	return host, nil
}

// warn logs what cannot be carried, once for each path.
func (f *Folder) warn(message, path string, why any) {
	if key := message + "\x00" + path; !f.warned[key] {
		f.warned[key] = true
		f.log.Warn(message, "dir", f.dir, "path", path, "why", why)
	}
}

// IgnoreText is the function of that name, for the folder. It may be called at any time.
func (f *Folder) IgnoreText() ([]byte, error) { return IgnoreText(f.dir) }

// IgnoreText returns a folder's file of patterns, or nil if it has none. As in git, a symlink is none.
func IgnoreText(dir string) ([]byte, error) {
	path := filepath.Join(dir, gitignore.File)
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(file, gitignore.MaxFileSize+1))
}

// pathErrors collects the failures of single paths, which do not stop the rest.
type pathErrors struct {
	first []error
	more  int
}

func (p *pathErrors) add(what, dir, path string, err error) {
	if len(p.first) == 10 {
		p.more++
		return
	}
	if errors.Is(err, unix.EACCES) {
		err = fmt.Errorf("%w: change its mode, or ignore it", err)
	}
	p.first = append(p.first, fmt.Errorf("cannot %s %q: %w", what, filepath.Join(dir, path), err))
}

// PathErrors are the failures of some paths, in a scan or a checkout that has done all the others.
type PathErrors struct{ error }

func (p PathErrors) Unwrap() error { return p.error }

func (p *pathErrors) err() error {
	switch {
	case p.more > 0:
		return PathErrors{fmt.Errorf("%w\nand %d more", errors.Join(p.first...), p.more)}
	case len(p.first) > 0:
		return PathErrors{errors.Join(p.first...)}
	}
	return nil
}
