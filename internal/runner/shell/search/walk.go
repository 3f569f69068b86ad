package search

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A filter chooses among the entries of one folder.
type filter interface {
	admits(path string, info fs.FileInfo) bool
	// inside returns the filter for a folder that this one admitted.
	inside(name string, entries []fs.FileInfo) filter
}

// A walker finds the regular files under a folder.
type walker struct {
	p *program.Process
	// follows is for the symlinks that the walk meets. Without it they are passed over.
	follows  bool
	maxDepth int
	// order is nil for the order of names.
	order func(a, b fs.FileInfo) int
	file  func(path string, info fs.FileInfo)
	fail  func(path string, err error)
	// done ends the walk.
	done bool

	// above identifies the folders that the walk is in, if it follows symlinks.
	above []string
}

var errLoop = errors.New("recursive directory loop")

// walk takes "" for the working folder, whose name is then left out of paths. outer is asked what is inside "".
func (w *walker) walk(root string, outer filter) {
	if w.follows {
		info, err := w.p.Files.Stat(orDot(root))
		if err != nil {
			w.fail(orDot(root), err)
			return
		}
		w.above = []string{w.p.Identity(orDot(root), info)}
	}
	w.folder(root, "", outer, 0)
}

func orDot(path string) string {
	if path == "" {
		return "."
	}
	return path
}

func (w *walker) folder(path, name string, outer filter, depth int) {
	if depth >= w.maxDepth {
		return
	}
	entries, err := w.p.Files.ReadDir(orDot(path))
	if err != nil {
		w.fail(orDot(path), err)
		return
	}
	chooser := outer.inside(name, entries)
	if w.order != nil {
		slices.SortStableFunc(entries, w.order)
	}
	if path != "" {
		path = strings.TrimSuffix(path, "/") + "/"
	}
	for _, info := range entries {
		if w.done = w.done || w.p.Ctx.Err() != nil; !w.done {
			w.entry(path+info.Name(), info, chooser, depth+1)
		}
	}
}

// renamed is what a symlink leads to, under the link's name.
type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }

func (w *walker) entry(path string, own fs.FileInfo, chooser filter, depth int) {
	info, err := own, error(nil)
	if own.Mode()&fs.ModeSymlink != 0 && w.follows {
		if info, err = w.p.Files.Stat(path); err != nil {
			if chooser.admits(path, own) {
				w.fail(path, err)
			}
			return
		}
	}
	switch {
	case !chooser.admits(path, renamed{info, own.Name()}):
	case info.Mode().IsRegular():
		w.file(path, info)
	case info.IsDir() && !w.follows:
		w.folder(path, own.Name(), chooser, depth)
	case info.IsDir():
		identity := w.p.Identity(path, info)
		if slices.Contains(w.above, identity) {
			w.fail(path, errLoop)
			return
		}
		w.above = append(w.above, identity)
		w.folder(path, own.Name(), chooser, depth)
		w.above = w.above[:len(w.above)-1]
	}
}

// open opens a file that a walk found. Its size is known, which saves the read that would find the end.
func open(p *program.Process, path string, info fs.FileInfo) (io.ReadCloser, error) {
	if _, isNode := info.(program.Node); isNode && info.Size() == 0 && info.Mode()&0o444 == 0o444 {
		return io.NopCloser(&bytes.Reader{}), nil
	}
	file, err := p.Files.Open(path)
	if err != nil {
		return nil, err
	}
	return &sized{ReadCloser: file, left: info.Size()}, nil
}

type sized struct {
	io.ReadCloser
	left  int64
	ended bool
}

func (s *sized) Read(block []byte) (int, error) {
	if s.ended {
		return 0, io.EOF
	}
	n, err := s.ReadCloser.Read(block)
	s.left -= int64(n)
	s.ended = s.left == 0 && n < len(block)
	return n, err
}

// An outputGuard knows the file that standard output goes to, a search of which might never end.
type outputGuard struct {
	p        *program.Process
	identity string
}

func guardOutput(p *program.Process) outputGuard {
	if p.OutputFile != "" {
		if info, err := p.Files.Stat(p.OutputFile); err == nil && info.Mode().IsRegular() {
			return outputGuard{p, p.Identity(p.OutputFile, info)}
		}
	}
	return outputGuard{}
}

// isOutput takes a nil info if that is not known.
func (g outputGuard) isOutput(path string, info fs.FileInfo) bool {
	if g.identity == "" {
		return false
	}
	if info == nil {
		info, _ = g.p.Files.Stat(path) // opening it will say what is wrong
	}
	return info != nil && g.p.Identity(path, info) == g.identity
}
