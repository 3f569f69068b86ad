package transfer

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/vfscore"
)

// ImportOptions says what imported entries become.
type ImportOptions struct {
	KeepOwners bool   // otherwise they belong to the view's user
	Umask      uint32 // for folders that the source implies but does not describe
	// Delete removes what the source does not have, if all that it has has arrived.
	Delete bool
}

const (
	// maxListed bounds the daemon's memory; further problems are only counted.
	maxListed = 1000
	// maxPendingFolders is how many folders wait for their times, and how many for their
	// modes. A source that comes back to a folder after so many others leaves it a later mtime.
	maxPendingFolders = 200_000
)

// ToWorkspace merges src into the folder dest of view, making it if need be.
// Each file appears whole or not at all, and replaces anything of its name but a
// folder. Nothing is open to others before it has its mode. The caller commits.
func ToWorkspace(view *billyfs.FS, dest string, src Source, opts ImportOptions) (Result, error) {
	sink := &workspaceSink{view: view, opts: opts, result: Result{Problems: []Problem{}}, private: map[vfscore.Ino]uint32{}}
	err := sink.makeTop(dest)
	if err != nil {
		return Result{}, err
	}
	if err = src(sink); err == nil && opts.Delete && sink.result.Failed == 0 {
		err = sink.prune(sink.top, &sink.source)
	}
	err = cmp.Or(err, sink.openUpFolders(), sink.setFolderTimes())
	return sink.result, err
}

type workspaceSink struct {
	view   *billyfs.FS
	opts   ImportOptions
	top    vfscore.Ino
	result Result
	// A folder's times are set last, since each entry made in it moves them.
	pending []folderTimes
	// private has the new folders that the source has not described, and may yet. Each
	// is open only to its owner, with this mode, until the import ends.
	private map[vfscore.Ino]uint32
	source  named // only for opts.Delete
}

type folderTimes struct {
	ino          vfscore.Ino
	atime, mtime int64
}

// refusal is the failure of one entry.
type refusal struct{ error }

// refuse marks the errors that an entry brings on itself. The others, such as
// a full disk, would meet every later entry too.
func refuse(err error) error {
	for _, own := range []error{
		fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, vfscore.ErrNotDir, vfscore.ErrIsDir,
		vfscore.ErrNotEmpty, fs.ErrInvalid, vfscore.ErrNameTooLong,
	} {
		if errors.Is(err, own) {
			return refusal{err}
		}
	}
	return err
}

func (s *workspaceSink) Note(p Problem) error {
	if names, err := split(p.Path); s.opts.Delete && err == nil && strings.HasPrefix(string(p.Detail), leftOut) {
		s.source.add(names).unseen = true
	} else if s.opts.Delete && err == nil {
		s.source.add(names)
	}
	p.Path, p.Detail = p.Path[:min(len(p.Path), 4096)], p.Detail[:min(len(p.Detail), 4096)]
	s.result.note(p, maxListed)
	return nil
}

func (s *workspaceSink) Put(e *Entry, content Content) error {
	err := s.put(e, content)
	if errors.As(err, new(refusal)) || errors.As(err, new(Unreadable)) {
		return s.Note(failure(string(e.Path), err))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", e.Path, err)
	}
	s.result.count(e)
	return nil
}

func (s *workspaceSink) put(e *Entry, content Content) error {
	names, err := split(e.Path)
	if err != nil {
		return refusal{err}
	}
	if s.opts.Delete {
		s.source.add(names)
	}
	if e.Type == filetools.TypeDir {
		return refuse(s.folder(e, names))
	}
	if len(names) == 0 {
		return refusal{errors.New("refused: only a folder can stand for the destination itself")}
	}
	dir, err := s.descend(names[:len(names)-1], true)
	if err != nil {
		return refuse(err)
	}
	name := names[len(names)-1]
	switch e.Type {
	case filetools.TypeFile:
		return s.file(e, content, dir, name)
	case TypeHardLink:
		return refuse(s.hardLink(e, dir, name))
	default:
		return refuse(s.node(e, dir, name))
	}
}

// descend walks down from the destination, through nothing but real folders.
func (s *workspaceSink) descend(names []string, create bool) (vfscore.Ino, error) {
	inodes := s.view.Inodes()
	dir := s.top
	for i, name := range names {
		attr, err := inodes.Lookup(dir, name)
		if create && errors.Is(err, fs.ErrNotExist) {
			attr, err = s.makeFolder(dir, name)
		}
		if err != nil {
			return 0, err
		}
		if attr.Kind != vfscore.KindDir {
			return 0, refusal{fmt.Errorf("refused: %s is a %s, not a folder", strings.Join(names[:i+1], "/"), filetools.TypeOf(attr.Kind))}
		}
		dir = attr.Ino
	}
	return dir, nil
}

func (s *workspaceSink) folder(e *Entry, names []string) error {
	ino, err := s.descend(names, true)
	if err != nil {
		return err
	}
	delete(s.private, ino)
	if err := s.setAttributes(e, ino); err != nil {
		return err
	}
	if len(s.pending) >= maxPendingFolders {
		if err := s.shedFolderTimes(names); err != nil {
			return err
		}
	}
	s.pending = append(s.pending, folderTimes{ino, e.Atime, e.Mtime})
	return nil
}

// shedFolderTimes sets the times of all folders but those on the way to names,
// which are still being filled.
func (s *workspaceSink) shedFolderTimes(names []string) error {
	filling := map[vfscore.Ino]bool{}
	for depth := range names {
		ino, err := s.descend(names[:depth], false)
		if err != nil {
			return err
		}
		filling[ino] = true
	}
	kept := slices.DeleteFunc(slices.Clone(s.pending), func(f folderTimes) bool { return !filling[f.ino] })
	err := s.setFolderTimes()
	s.pending = kept[max(0, len(kept)-maxPendingFolders/2):]
	return err
}

func (s *workspaceSink) setFolderTimes() error {
	for _, f := range s.pending {
		atime, mtime := time.Unix(0, f.atime), time.Unix(0, f.mtime)
		_, err := s.view.Inodes().SetAttr(f.ino, vfscore.AttrChange{Atime: &atime, Mtime: &mtime})
		if err != nil && !errors.As(refuse(err), new(refusal)) {
			return err
		}
	}
	return nil
}

func (s *workspaceSink) file(e *Entry, content Content, dir vfscore.Ino, name string) error {
	inodes := s.view.Inodes()
	if e.Size < 0 || e.Size > vfscore.MaxFileSize {
		return refusal{vfscore.ErrTooLarge}
	}
	staged, err := inodes.CreateUnnamed(dir, vfscore.Spec{Kind: vfscore.KindFile, Perm: 0o600})
	if err != nil {
		return refuse(err)
	}
	defer inodes.Release(staged.Ino, 1)
	var end int64
	err = content(func(offset int64, data []byte) error {
		end = offset + int64(len(data))
		_, err := inodes.Write(staged.Ino, data, offset)
		return err
	})
	if err == nil && end != e.Size {
		_, err = inodes.SetAttr(staged.Ino, vfscore.AttrChange{Size: &e.Size})
	}
	if err != nil {
		return err
	}
	if err := s.setAttributes(e, staged.Ino); err != nil {
		return refuse(err)
	}
	return refuse(s.place(dir, name, s.linker(staged.Ino, dir)))
}

func (s *workspaceSink) hardLink(e *Entry, dir vfscore.Ino, name string) error {
	inodes := s.view.Inodes()
	names, err := split(e.Target)
	if err == nil && len(names) == 0 {
		err = vfscore.ErrIsDir
	}
	var targetDir vfscore.Ino
	if err == nil {
		targetDir, err = s.descend(names[:len(names)-1], false)
	}
	var target vfscore.Attr
	if err == nil {
		target, err = inodes.Lookup(targetDir, names[len(names)-1])
	}
	if err != nil {
		return refusal{fmt.Errorf("hard link to %s: %w", e.Target, err)}
	}
	if there, err := inodes.Lookup(dir, name); err == nil && there.Ino == target.Ino {
		return nil
	}
	return s.place(dir, name, s.linker(target.Ino, dir))
}

func (s *workspaceSink) linker(ino, dir vfscore.Ino) func(string) error {
	return func(name string) error {
		_, err := s.view.Inodes().Link(ino, dir, name)
		return err
	}
}

func (s *workspaceSink) node(e *Entry, dir vfscore.Ino, name string) error {
	kind, known := filetools.KindOf(e.Type)
	if !known {
		return refusal{fmt.Errorf("unknown type %q", e.Type)}
	}
	spec := vfscore.Spec{Kind: kind, Perm: e.Mode & 0o777 &^ othersBits, Target: string(e.Target), Rdev: uint64(e.Major)<<32 | uint64(e.Minor)}
	var made vfscore.Attr
	err := s.place(dir, name, func(name string) (err error) {
		made, err = s.view.Inodes().Create(dir, name, spec)
		return err
	})
	if err != nil {
		return err
	}
	return s.setAttributes(e, made.Ino)
}

// place makes an entry, and replaces one of the same name by a rename. Writing
// into the old file would also change its hard links outside the destination.
func (s *workspaceSink) place(dir vfscore.Ino, name string, create func(name string) error) error {
	err := create(name)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	temporary := ".durafs-import-" + rand.Text()
	if err := create(temporary); err != nil {
		return err
	}
	if err = s.view.Inodes().Rename(dir, temporary, dir, name, 0); err != nil {
		return errors.Join(err, s.view.Inodes().Unlink(dir, temporary))
	}
	return nil
}

// setAttributes changes the owner first, since that clears set-id bits and
// capabilities.
func (s *workspaceSink) setAttributes(e *Entry, ino vfscore.Ino) error {
	inodes := s.view.Inodes()
	attr, err := inodes.GetAttr(ino)
	if err == nil && s.opts.KeepOwners && (attr.UID != e.UID || attr.GID != e.GID) {
		attr, err = inodes.SetAttr(ino, vfscore.AttrChange{UID: &e.UID, GID: &e.GID})
	}
	if err != nil {
		return err
	}
	for _, x := range e.Xattrs {
		if err := inodes.SetXattr(ino, string(x.Name), x.Value, 0); err != nil {
			_ = s.Note(warning(string(e.Path), fmt.Errorf("extended attribute %s was left out: %w", x.Name, err)))
		}
	}
	mode, atime, mtime := modeFor(e, attr.UID, attr.GID), time.Unix(0, e.Atime), time.Unix(0, e.Mtime)
	change := vfscore.AttrChange{Perm: &mode, Atime: &atime, Mtime: &mtime}
	if e.Type == filetools.TypeSymlink {
		change.Perm = nil
	}
	_, err = inodes.SetAttr(ino, change)
	return err
}
