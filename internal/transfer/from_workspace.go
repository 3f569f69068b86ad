package transfer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/hostdir"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

// FromWorkspace returns the tree under a folder of view. It goes on past damage,
// down to the single chunk, and notes what it could not read.
func FromWorkspace(ctx context.Context, view *billyfs.FS, folder string) (Source, error) {
	top, err := view.Resolve(folder, true)
	if err == nil && top.Kind != vfscore.KindDir {
		err = fmt.Errorf("%s: %w", folder, vfscore.ErrNotDir)
	}
	if err != nil {
		return nil, err
	}
	return func(sink Sink) error {
		src := &workspaceSource{
			tree: &salvager{live: view.Inodes()}, sink: sink, links: linkTable[vfscore.Ino]{},
			open: map[vfscore.Ino]bool{}, buf: make([]byte, blockSize), fetches: top.Attached,
		}
		defer src.tree.close()
		held, err := view.Inodes().Hold(top.Ino)
		if err != nil {
			return sink.Note(failure(".", err))
		}
		defer view.Inodes().Release(top.Ino, 1)
		if err := src.visit(ctx, ".", held); err != nil || !src.tree.used() {
			return err
		}
		return sink.Note(failure(".", errSalvaged))
	}, nil
}

// linkless is a Sink that needs a file whole under each of its names.
type linkless interface{ lacksHardLinks() }

type workspaceSource struct {
	tree  *salvager
	sink  Sink
	links linkTable[vfscore.Ino]
	open  map[vfscore.Ino]bool // the folders being walked; a damaged file can hold a cycle
	buf   []byte
	// fetches says that the folder is in an attachment. Otherwise those are left out, since they may be huge.
	fetches bool
}

// visit sends a node that the caller holds.
func (s *workspaceSource) visit(ctx context.Context, path string, attr vfscore.Attr) error {
	ino := attr.Ino
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(path) > maxPath {
		return s.sink.Note(failure(path, errLongPath))
	}
	if attr.Attached && !s.fetches {
		return s.sink.Note(warning(path, errors.New("it is an attached bucket, and is left out: export that folder by itself to fetch it")))
	}
	if link, ok := s.links.linkTo(ino, path); ok {
		return s.sink.Put(link, nil)
	}
	inodes := s.tree.live
	var file *vfscore.Pinned
	if attr.Kind == vfscore.KindFile {
		var err error
		if file, err = orSalvaged(s.tree, func(v billyfs.Inodes) (*vfscore.Pinned, error) { return v.Pin(ino, 0, -1) }); err != nil {
			return s.sink.Note(failure(path, err))
		}
		defer file.Close()
		attr = inodes.PinnedAttr(file)
	}

	e := &Entry{
		Path: rawtext.String(path), Type: filetools.TypeOf(attr.Kind), Mode: attr.Perm, UID: attr.UID, GID: attr.GID,
		Major: uint32(attr.Rdev >> 32), Minor: uint32(attr.Rdev), Atime: hostdir.Nanos(attr.Atime), Mtime: hostdir.Nanos(attr.Mtime),
	}
	var err error
	if e.Xattrs, err = s.xattrs(ino); err != nil {
		if err := s.sink.Note(failure(path, fmt.Errorf("reading extended attributes: %w", err))); err != nil {
			return err
		}
	}

	var content Content
	var readErr error
	switch attr.Kind {
	case vfscore.KindDir:
		return s.folder(ctx, e, attr)
	case vfscore.KindFile:
		e.Size = attr.Size
		content = func(write func(int64, []byte) error) error {
			readErr = s.content(file, write)
			return readErr
		}
	case vfscore.KindSymlink:
		target, err := orSalvaged(s.tree, func(v billyfs.Inodes) (string, error) { return v.Readlink(ino) })
		if err != nil {
			return s.sink.Note(failure(path, err))
		}
		e.Target = rawtext.String(target)
	default:
	}
	if err := s.sink.Put(e, content); err != nil || readErr != nil {
		return err
	}
	if _, whole := s.sink.(linkless); !whole {
		s.links.add(ino, e.Path, uint64(attr.Nlink))
	}
	if content == nil {
		return nil
	}
	if now, err := inodes.GetAttr(ino); err == nil && (now.Size != attr.Size || !now.Mtime.Equal(attr.Mtime)) {
		return s.sink.Note(warning(path, errors.New("it changed while it was being read, and the copy has the version from before")))
	}
	return nil
}

func (s *workspaceSource) folder(ctx context.Context, e *Entry, dir vfscore.Attr) error {
	path, ino := string(e.Path), dir.Ino
	if s.open[ino] {
		return s.sink.Note(failure(path, errors.New("the folder contains itself")))
	}
	s.open[ino] = true
	defer delete(s.open, ino)
	if err := s.sink.Put(e, nil); err != nil {
		return err
	}
	found, err := s.children(ctx, path, dir)
	if err != nil {
		return err
	}
	if now, err := orSalvaged(s.tree, func(v billyfs.Inodes) (vfscore.Attr, error) { return v.GetAttr(ino) }); err == nil && now.Rev == dir.Rev && found < dir.Size {
		return s.sink.Note(failure(path, fmt.Errorf("%w: %d of the folder's %d names are lost", vfscore.ErrDamaged, dir.Size-found, dir.Size)))
	}
	return nil
}

// children returns how many it has found.
func (s *workspaceSource) children(ctx context.Context, path string, dir vfscore.Attr) (found int64, _ error) {
	noted := false
	for cookie, more := uint64(0), true; more; {
		page, err := s.list(dir.Ino, cookie, 256)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			if !noted {
				if err := s.sink.Note(failure(path, fmt.Errorf("listing the folder: %w", err))); err != nil {
					return found, err
				}
			}
			if noted, more = true, errors.Is(err, vfscore.ErrDamaged); more {
				cookie, more = s.pastDamage(ctx, dir, cookie)
			}
			continue
		}
		for _, entry := range page {
			// It is looked up again: on a live workspace it may have been removed
			// or replaced since it was listed, and neither is a failure.
			var holder billyfs.Inodes
			attr, err := orSalvaged(s.tree, func(v billyfs.Inodes) (vfscore.Attr, error) {
				holder = v
				return hold(v, dir.Ino, entry.Name)
			})
			switch cookie = entry.Cookie; {
			case errors.Is(err, fs.ErrNotExist):
				continue
			case err != nil:
				err = s.sink.Note(failure(childPath(path, entry.Name), err))
			default:
				err = s.visit(ctx, childPath(path, entry.Name), attr)
				holder.Release(attr.Ino, 1)
			}
			if found++; err != nil {
				return found, err
			}
		}
		more = len(page) > 0
	}
	return found, ctx.Err()
}

func (s *workspaceSource) list(dir vfscore.Ino, cookie uint64, limit int) ([]vfscore.Entry, error) {
	return orSalvaged(s.tree, func(v billyfs.Inodes) ([]vfscore.Entry, error) { return v.ReadDir(dir, cookie, limit) })
}

// hold holds the node that has a name now.
func hold(v billyfs.Inodes, dir vfscore.Ino, name string) (vfscore.Attr, error) {
	for {
		attr, err := v.Lookup(dir, name)
		if err != nil {
			return attr, err
		}
		// If it is stale, another node may just have been renamed over it.
		if attr, err = v.Hold(attr.Ino); !errors.Is(err, vfscore.ErrStale) {
			return attr, err
		}
	}
}

// pastDamage finds the next cookie after which a listing works again. Cookies are spread
// evenly, so it takes steps that seldom pass two names, and then halves the last one.
func (s *workspaceSource) pastDamage(ctx context.Context, dir vfscore.Attr, bad uint64) (good uint64, found bool) {
	const lastCookie = vfscore.FirstCookie + 1<<62
	works := func(cookie uint64) bool {
		_, err := s.list(dir.Ino, cookie, 1)
		return err == nil
	}
	step := lastCookie / uint64(min(4*dir.Size+16, 1<<16))
	for good = bad + step; !works(good); bad, good = good, good+step {
		if good > lastCookie || ctx.Err() != nil {
			return 0, false
		}
	}
	for good-bad > 1 {
		if middle := bad + (good-bad)/2; works(middle) {
			good = middle
		} else {
			bad = middle
		}
	}
	return good, true
}

func (s *workspaceSource) content(file *vfscore.Pinned, write func(int64, []byte) error) error {
	attr := file.Attr()
	sparse := attr.Used < attr.Size
	var lost, firstLost int64
	var cause error
	for offset := int64(0); offset < attr.Size; {
		if sparse {
			next, err := file.SeekData(offset)
			if errors.Is(err, vfscore.ErrNoData) {
				break
			}
			if err == nil {
				offset = next
			}
		}
		size := min(blockSize-offset%blockSize, attr.Size-offset)
		n, err := file.ReadAt(s.buf[:size], offset)
		if errors.Is(err, vfscore.ErrDamaged) {
			n, err = s.reread(attr, s.buf[:size], offset, err)
		}
		switch {
		case err != nil:
			if cause == nil {
				cause, firstLost = err, offset
			}
			if attr.Attached {
				size = attr.Size - offset // each further block would wait for the same failure
			}
			lost += size
			err = nil
		case sparse:
			err = hostdir.WriteSparse(offset, s.buf[:n], write)
		default:
			err = write(offset, s.buf[:n])
		}
		if err != nil {
			return err
		}
		offset += size
	}
	if cause != nil {
		return Unreadable(fmt.Sprintf("%d of %d bytes are unreadable, from offset %d (%v)", lost, attr.Size, firstLost, cause))
	}
	return nil
}

// reread tries the salvaged tree for a part of a file, if that has the same version of it.
func (s *workspaceSource) reread(file vfscore.Attr, dest []byte, offset int64, cause error) (int, error) {
	v, ok := s.tree.other()
	if !ok {
		return 0, cause
	}
	if now, err := v.GetAttr(file.Ino); err != nil || now.Rev != file.Rev {
		return 0, cause
	}
	return v.Read(file.Ino, dest, offset)
}

func (s *workspaceSource) xattrs(ino vfscore.Ino) ([]Xattr, error) {
	names, err := orSalvaged(s.tree, func(v billyfs.Inodes) ([]string, error) { return v.ListXattr(ino) })
	var xattrs []Xattr
	for _, name := range names {
		value, getErr := orSalvaged(s.tree, func(v billyfs.Inodes) ([]byte, error) { return v.GetXattr(ino, name) })
		if getErr != nil {
			err = fmt.Errorf("%s: %w", name, getErr)
			continue
		}
		xattrs = append(xattrs, Xattr{Name: rawtext.String(name), Value: value})
	}
	return xattrs, err
}
