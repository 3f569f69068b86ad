package find

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A finder is one run of find.
type finder struct {
	p     *program.Process
	roots []string
	// followRoots and followAll say which symlinks stand for their targets.
	followRoots, followAll bool
	minDepth, maxDepth     int
	contentsFirst          bool
	staysOnVolume          bool
	expression             test
	batches                []*batch
	started                time.Time

	// above identifies the folders that the walk is in, if symlinks can lead back to them.
	above []ancestor
	quit  bool
	exit  int
}

type ancestor struct{ identity, path string }

func find(p *program.Process) int {
	f := &finder{p: p, maxDepth: math.MaxInt, started: time.Now()}
	if len(p.Args) > 0 && p.Args[0] == "--help" {
		f.print(usage())
		return 0
	}
	if len(p.Args) > 0 && p.Args[0] == "--version" {
		return printVersion(p, findutils)
	}
	roots, args := splitRoots(f.readLinkOptions(p.Args))
	f.roots = roots
	if err := f.parse(args); err != nil {
		return p.Fail(1, "%v", err)
	}
	for _, root := range roots {
		if info, err := p.Files.Lstat(root); err != nil {
			f.fail("‘%s’: %v", root, err)
		} else {
			f.visit(&entry{path: root, root: root, own: info})
		}
		if f.quit {
			break
		}
	}
	for _, b := range f.batches {
		f.flush(b)
	}
	return f.exit
}

// findutils is the release that find and xargs follow.
const findutils = "GNU findutils 4.9.0"

func printVersion(p *program.Process, follows string) int {
	fmt.Fprintf(p.Stdout, "%s (durafs, compatible with %s)\n", p.Name, follows)
	return 0
}

// readLinkOptions takes the options that come before the paths, and returns the rest.
func (f *finder) readLinkOptions(args []string) []string {
	for ; len(args) > 0; args = args[1:] {
		switch args[0] {
		case "-P", "-H", "-L":
			f.followRoots, f.followAll = args[0] != "-P", args[0] == "-L"
		case "-O0", "-O1", "-O2", "-O3": // they change only the speed
		case "--":
			return args[1:]
		default:
			return args
		}
	}
	return nil
}

func splitRoots(args []string) (roots, expression []string) {
	n := slices.IndexFunc(args, func(arg string) bool { return arg == "(" || arg == "!" || len(arg) > 1 && arg[0] == '-' })
	if n < 0 {
		n = len(args)
	}
	if n == 0 {
		return []string{"."}, args
	}
	return args[:n], args[n:]
}

func (f *finder) visit(e *entry) {
	var err error
	if e.info = e.own; f.followAll || f.followRoots && e.depth == 0 {
		if e.info, err = f.target(e.path, e.own); err != nil {
			f.fail("‘%s’: %v", e.path, err)
			return
		}
	}
	if f.followAll && e.info.IsDir() {
		identity := f.p.Identity(e.path, e.info)
		if i := slices.IndexFunc(f.above, func(a ancestor) bool { return a.identity == identity }); i >= 0 {
			f.fail("File system loop detected; ‘%s’ is part of the same file system loop as ‘%s’.", e.path, f.above[i].path)
			return
		}
		f.above = append(f.above, ancestor{identity, e.path})
		defer func() { f.above = f.above[:len(f.above)-1] }()
	}
	if !f.contentsFirst {
		f.evaluate(e)
	}
	fenced := f.staysOnVolume && e.depth > 0 && inWorkspace(e.info) != inWorkspace(e.parent)
	if e.info.IsDir() && e.depth < f.maxDepth && !e.pruned && !fenced && !f.quit {
		f.descend(e)
	}
	if f.contentsFirst {
		f.evaluate(e)
	}
}

func (f *finder) evaluate(e *entry) {
	if f.quit = f.quit || f.p.Ctx.Err() != nil; e.depth >= f.minDepth && !f.quit {
		f.expression(e)
	}
}

func (f *finder) descend(e *entry) {
	children, _ := f.list(e)
	e.children = nil // the actions below may change them
	prefix := strings.TrimSuffix(e.path, "/") + "/"
	for _, info := range children {
		if !f.quit {
			f.visit(&entry{path: prefix + info.Name(), root: e.root, depth: e.depth + 1, parent: e.info, own: info})
		}
	}
}

// list reads a folder, once for both -empty and the walk.
func (f *finder) list(e *entry) (children []fs.FileInfo, ok bool) {
	if e.children == nil {
		infos, err := f.p.Files.ReadDir(e.path)
		if err != nil {
			f.fail("‘%s’: %v", e.path, err)
			return nil, false
		}
		e.children = &infos
	}
	return *e.children, true
}

// target describes what a symlink leads to. Anything else, and a dangling link, stands for itself.
func (f *finder) target(name string, own fs.FileInfo) (fs.FileInfo, error) {
	if own.Mode()&fs.ModeSymlink == 0 {
		return own, nil
	}
	info, err := f.p.Files.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return own, nil
	case err != nil:
		return own, err
	}
	return info, nil
}

// reference describes a file that a test compares with.
func (f *finder) reference(name string) (fs.FileInfo, error) {
	info, err := f.p.Files.Lstat(name)
	if err == nil && f.followRoots {
		info, err = f.target(name, info)
	}
	if err != nil {
		return nil, fmt.Errorf("‘%s’: %w", name, err)
	}
	return info, nil
}

func (f *finder) print(text string) bool {
	if _, err := io.WriteString(f.p.Stdout, text); err != nil {
		f.quit = true
	}
	return true
}

func (f *finder) fail(format string, args ...any) { f.exit = f.p.Fail(1, format, args...) }
