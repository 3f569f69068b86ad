package git

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/index"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A workTree is the files that are checked out, and the index. Its paths start at the top.
type workTree struct {
	r          *repo
	index      map[string]*index.Entry
	indexData  []byte // as it was read
	lock       *draft // the index's, or nil
	refreshed  bool   // some entry has been found to describe its file
	attributes *attributes

	// Each folder is listed once, so these do not show the command's own changes.
	listings map[string][]fs.FileInfo
	ignores  map[string][]*gitignore.Rules // by folder, the strongest first
}

func (r *repo) openWorkTree(locked bool) (err error) {
	if r.work != nil {
		return nil
	}
	if r.top == "" {
		return fatal("this operation must be run in a work tree")
	}
	if !r.settings.isOn("core.symlinks", true) {
		return program.Unsupported("git's setting core.symlinks=false")
	}
	if err := cmp.Or(r.refuseUnfinished(), r.refuseSettings(`core\.sparsecheckout`)); err != nil {
		return err
	}
	w := &workTree{r: r, index: map[string]*index.Entry{}, listings: map[string][]fs.FileInfo{}, ignores: map[string][]*gitignore.Rules{}}
	r.work, w.attributes = w, r.newAttributes(nil)
	if locked {
		if err := r.refuseHooks(); err != nil {
			return err
		}
		if w.lock, err = r.lock(r.own("index")); err != nil {
			return err
		}
	}
	return w.readIndex()
}

func (w *workTree) abs(name string) string { return w.r.top + "/" + name }

// list gives what a folder has. A symlink to a folder has nothing.
func (w *workTree) list(dir string) (infos []fs.FileInfo, err error) {
	infos, listed := w.listings[dir]
	if listed {
		return infos, nil
	}
	if dir != "" {
		if info, err := w.stat(dir); info == nil || !info.IsDir() {
			return nil, err
		}
	}
	if infos, err = w.r.list(w.abs(dir)); err == nil {
		w.listings[dir] = infos
	}
	return infos, err
}

// stat describes what is at a path, or returns nil.
func (w *workTree) stat(name string) (fs.FileInfo, error) {
	dir, base := split(name)
	infos, err := w.list(dir)
	at, found := slices.BinarySearchFunc(infos, base, func(info fs.FileInfo, base string) int { return strings.Compare(info.Name(), base) })
	if !found {
		return nil, err
	}
	return infos[at], nil
}

func (w *workTree) isRepository(dir string) bool {
	info, _ := w.stat(dir + "/.git")
	return info != nil && (!info.IsDir() || w.r.isGitDir(w.abs(dir+"/.git")))
}

// modeOf gives the mode that a file would be staged with, or 0 for what git does not track.
func (w *workTree) modeOf(name string, info fs.FileInfo) filemode.FileMode {
	switch {
	case info == nil:
		return 0
	case info.Mode().Type() == fs.ModeSymlink:
		return filemode.Symlink
	case !info.Mode().IsRegular():
		return 0
	case !w.r.settings.isOn("core.filemode", true):
		return choose(w.stagedAt(name).mode == filemode.Executable, filemode.Executable, filemode.Regular)
	}
	return choose(info.Mode()&0o100 != 0, filemode.Executable, filemode.Regular)
}

// current gives the entry that a path would be staged with. It reads the file only if the index cannot tell.
func (w *workTree) current(name string) (e entry, err error) {
	info, err := w.stat(name)
	if err != nil {
		return e, err
	}
	staged := w.stagedAt(name)
	if staged.mode == filemode.Submodule && info != nil && info.IsDir() {
		if w.isRepository(name) {
			return e, program.Unsupported("submodules (%q is one)", name)
		}
		return staged, nil
	}
	if e.mode = w.modeOf(name, info); !e.exists() {
		return e, nil
	}
	if e.mode == staged.mode && looksUnchanged(w.index[name], info) {
		return staged, nil
	}
	e.id, err = w.withContent(name, info, hashBlob)
	if err == nil && e == staged && !w.index[name].IntentToAdd {
		w.stage(name, e, info)
		w.refreshed = true
	}
	return e, err
}

func hashBlob(size int64, in io.Reader) (hash, error) {
	hasher := plumbing.NewHasher(plumbing.BlobObject, size)
	_, err := io.CopyN(hasher, in, size)
	return hasher.Sum(), err
}

// withContent gives use a file's blob. It streams, unless line endings are to be converted.
func (w *workTree) withContent(name string, info fs.FileInfo, use func(size int64, in io.Reader) (hash, error)) (hash, error) {
	how, err := w.attributes.conversion(name)
	if err != nil {
		return hash{}, err
	}
	if how.text || !info.Mode().IsRegular() {
		data, err := w.content(name)
		if err != nil {
			return hash{}, err
		}
		return use(int64(len(data)), strings.NewReader(string(data)))
	}
	file, err := w.r.p.Files.Open(w.abs(name))
	if err != nil {
		return hash{}, pathError(name, err)
	}
	defer file.Close()
	id, err := use(info.Size(), file)
	if errors.Is(err, io.EOF) {
		err = errors.New("it changed while it was read: try again")
	}
	return id, pathError(name, err)
}

// content reads a file or a symlink as the blob that it would be staged as.
func (w *workTree) content(name string) ([]byte, error) {
	if info, _ := w.stat(name); w.modeOf(name, info) == filemode.Symlink {
		target, err := w.r.p.Files.Readlink(w.abs(name))
		return []byte(target), pathError(name, err)
	}
	how, err := w.attributes.conversion(name)
	if err != nil {
		return nil, err
	}
	data, err := w.r.p.ReadInput(w.abs(name))
	if err != nil {
		return nil, pathError(name, err)
	}
	return how.toBlob(data, func() ([]byte, error) {
		if staged := w.stagedAt(name); staged.exists() {
			return w.r.objects.blob(staged.id)
		}
		return nil, nil
	})
}

// add stages what a path has now, which may be nothing.
func (w *workTree) add(name string) error {
	e, err := w.store(name)
	if err == nil {
		info, _ := w.stat(name)
		w.stage(name, e, info)
	}
	return err
}

// store is current, and also puts the content among the objects.
func (w *workTree) store(name string) (entry, error) {
	e, err := w.current(name)
	switch {
	case err != nil || !e.exists():
	case !validPath(name):
		err = invalidPath(name)
	case e.mode != filemode.Submodule && !w.r.objects.has(e.id):
		info, _ := w.stat(name)
		e.id, err = w.withContent(name, info, func(size int64, in io.Reader) (hash, error) {
			return w.r.objects.writeFrom(plumbing.BlobObject, size, in)
		})
	}
	return e, err
}

// tracked gives what the work tree has at the index's paths.
func (w *workTree) tracked(paths *pathspec) (snapshot, error) {
	all := snapshot{}
	for _, name := range sortedKeys(w.index) {
		if paths.matches(name) {
			e, err := w.current(name)
			if err != nil {
				return nil, err
			}
			all.put(name, e)
		}
	}
	return all, nil
}
