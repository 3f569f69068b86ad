package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/hostdir"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

// listBatch is how many names of a folder are in memory at once.
const listBatch = 1024

// leftOut starts the warning about a path that was excluded.
const leftOut = "left out: "

// FromHost returns the tree in a folder of the host, whose path has no symlink
// in it. It leaves out the paths in exclude, each with the reason given there.
func FromHost(dir string, exclude map[string]string) Source {
	return func(sink Sink) error {
		root, err := hostdir.Open(dir)
		if err != nil {
			return sink.Note(failure(".", errors.Unwrap(err)))
		}
		defer root.Close()
		src := &hostSource{sink: sink, root: root, top: dir, exclude: exclude, links: linkTable[hostID]{}, buf: make([]byte, blockSize)}
		top, _ := root.Enter("") // it is open
		st, err := top.File().Stat()
		return src.visit(top, ".", ".", st, err)
	}
}

type hostID struct{ dev, ino uint64 }

type hostSource struct {
	sink    Sink
	root    *hostdir.Root
	top     string
	exclude map[string]string
	links   linkTable[hostID]
	buf     []byte
}

// visit sends the node that has a name in dir, given the outcome of its Stat.
func (s *hostSource) visit(dir hostdir.Dir, name, path string, st hostdir.Stat, err error) error {
	if len(path) > maxPath {
		return s.sink.Note(failure(path, errLongPath))
	}
	if reason, ok := s.exclude[filepath.Join(s.top, path)]; ok {
		return s.sink.Note(warning(path, errors.New(leftOut+reason)))
	}
	if err != nil {
		return s.sink.Note(failure(path, err))
	}
	if link, ok := s.links.linkTo(hostID{st.Dev, st.Ino}, path); ok {
		return s.sink.Put(link, nil)
	}
	e := &Entry{
		Path: rawtext.String(path), Type: filetools.TypeOf(cmp.Or(st.Kind(), vfscore.KindFile)), Mode: st.Mode & 0o7777,
		UID: st.UID, GID: st.GID, Major: st.Major, Minor: st.Minor, Atime: st.Atime, Mtime: st.Mtime,
	}
	switch e.Type {
	case filetools.TypeDir:
		return s.folder(e)
	case filetools.TypeFile:
		return s.file(e, dir, name, st)
	}
	return s.node(e, dir, name, st)
}

func (s *hostSource) folder(e *Entry) error {
	path := string(e.Path)
	inRoot := path
	if path == "." {
		inRoot = ""
	}
	dir, err := s.root.Enter(inRoot)
	if err != nil {
		return s.sink.Note(failure(path, err))
	}
	xattrs, err := dir.File().Xattrs(isOwnXattr)
	if err := s.put(e, xattrs, err, nil); err != nil {
		return err
	}
	var fatal error
	err = dir.Each(listBatch, func(name string, st hostdir.Stat, err error) bool {
		fatal = s.visit(dir, name, childPath(path, name), st, err)
		return fatal == nil
	})
	if err != nil {
		return s.sink.Note(failure(path, err))
	}
	return fatal
}

func (s *hostSource) file(e *Entry, dir hostdir.Dir, name string, st hostdir.Stat) error {
	file, err := dir.Open(name)
	if err != nil {
		return s.sink.Note(failure(string(e.Path), err))
	}
	defer file.Close()
	e.Size = st.Size
	var readErr error
	xattrs, err := file.Xattrs(isOwnXattr)
	err = s.put(e, xattrs, err, func(write func(int64, []byte) error) error {
		readErr = s.content(file, st, write)
		return readErr
	})
	if err != nil || readErr != nil {
		return err
	}
	s.links.add(hostID{st.Dev, st.Ino}, e.Path, st.Links)
	if now, err := file.Stat(); err == nil && (now.Size != st.Size || now.Mtime != st.Mtime) {
		return s.sink.Note(warning(string(e.Path), errors.New("it changed while it was being read")))
	}
	return nil
}

// node sends what is not opened, since that could block or drive a device.
func (s *hostSource) node(e *Entry, dir hostdir.Dir, name string, st hostdir.Stat) error {
	if e.Type == filetools.TypeSymlink {
		target, err := dir.Readlink(name)
		if err != nil {
			return s.sink.Note(failure(string(e.Path), err))
		}
		e.Target = rawtext.String(target)
	}
	s.links.add(hostID{st.Dev, st.Ino}, e.Path, st.Links)
	xattrs, err := dir.Xattrs(name, isOwnXattr)
	return s.put(e, xattrs, err, nil)
}

// isOwnXattr leaves out the label that belongs to the host's policy, not to the file.
func isOwnXattr(name string) bool { return name != "security.selinux" }

// put sends an entry with the xattrs that could be read, and warns of the rest.
func (s *hostSource) put(e *Entry, xattrs []vfscore.Xattr, unread error, content Content) error {
	if unread != nil {
		if err := s.sink.Note(warning(string(e.Path), fmt.Errorf("reading extended attributes: %w", unread))); err != nil {
			return err
		}
	}
	for _, x := range xattrs {
		e.Xattrs = append(e.Xattrs, Xattr{Name: rawtext.String(x.Name), Value: x.Value})
	}
	return s.sink.Put(e, content)
}

func (s *hostSource) content(file hostdir.File, st hostdir.Stat, write func(int64, []byte) error) error {
	for offset := int64(0); offset < st.Size; {
		end := st.Size
		if st.Sparse {
			var found bool
			if offset, found = file.NextData(offset); !found {
				return nil
			}
			end = file.NextHole(offset, st.Size)
		}
		for offset < end {
			data := s.buf[:min(blockSize-offset%blockSize, end-offset)]
			if err := file.Read(offset, data); errors.Is(err, io.EOF) {
				return Unreadable("it shrank while it was being read")
			} else if err != nil {
				return Unreadable(err.Error())
			}
			if err := write(offset, data); err != nil {
				return err
			}
			offset += int64(len(data))
		}
	}
	return nil
}
