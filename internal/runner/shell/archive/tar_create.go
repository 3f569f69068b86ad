package archive

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

// A packer writes a tar archive. An error that its methods return is the archive's, and ends the work.
type packer struct {
	*tarRun
	file   output
	out    *tar.Writer
	linked map[uint64]string // the first name of each file that has several
	inside map[string]bool   // the real paths of the folders that are being stored, for -h
	buffer []byte
}

func (t *tarRun) write() error {
	for _, o := range t.operands {
		if _, err := t.p.Files.Stat(cmp.Or(o.dir, ".") + "/"); o.dir != "" && err != nil {
			return cannotOpen(o.dir, err)
		}
	}
	k := packer{tarRun: t, file: output{p: t.p}, linked: map[uint64]string{}, inside: map[string]bool{}, buffer: make([]byte, bufferSize)}
	if err := k.file.save(t.archive, k.compressed); err != nil {
		return fmt.Errorf("%s: Cannot write: %w", printable(t.archive), err)
	}
	if t.idle != "" {
		t.complain(t.idle, "has no effect, since it bears only on the names after it")
	}
	return nil
}

func (k *packer) compressed(w io.Writer) error {
	if k.compression == nil {
		return k.pack(w)
	}
	compressor, err := k.compression.writer(w)
	if err != nil {
		return err
	}
	return cmp.Or(k.pack(compressor), compressor.Close())
}

func (k *packer) pack(w io.Writer) error {
	counted := &counter{w: w}
	k.out = tar.NewWriter(counted)
	for _, o := range k.operands {
		if err := k.add(o.stance, trimSlashes(o.name), nil); err != nil {
			return err
		}
	}
	if err := k.out.Close(); err != nil {
		return err
	}
	_, err := w.Write(make([]byte, (recordSize-counted.n%recordSize)%recordSize))
	return err
}

type counter struct {
	w io.Writer
	n int64
}

func (c *counter) Write(data []byte) (int, error) {
	c.n += int64(len(data))
	return c.w.Write(data)
}

func (k *packer) unreadable(name, step string, err error) {
	if k.ignoreUnreadable {
		k.p.Warn("%s: Warning: Cannot %s: %v", printable(name), step, err)
	} else {
		k.complain(name, "Cannot %s: %v", step, err)
	}
}

// add stores a file, and all beneath it. info is what Lstat says of it, or nil if that is not known.
func (k *packer) add(s stance, name string, info fs.FileInfo) (err error) {
	if matchesAny(s.excludes, name) {
		return nil
	}
	p, at := k.p, beneath(s.dir, name)
	if k.dereference {
		info, err = p.Files.Stat(at)
	} else if info == nil {
		info, err = p.Files.Lstat(at)
	}
	switch {
	case err != nil:
		k.unreadable(name, "stat", err)
	case k.file.holds(at):
		if path.Base(at) == path.Base(k.archive) {
			p.Warn("%s: file is the archive; not dumped", printable(name))
		}
	case info.IsDir():
		return k.addFolder(s, name, info)
	case info.Mode().IsRegular():
		return k.addFile(at, name, info)
	default:
		return k.addSpecial(at, name, info)
	}
	return p.Ctx.Err()
}

func (k *packer) addFolder(s stance, name string, info fs.FileInfo) error {
	files, at := k.p.Files, beneath(s.dir, name)
	if k.dereference {
		resolved, _ := files.Realpath(at) // ReadDir reports a failure
		if k.inside[resolved] {
			k.complain(name, "Cannot store a folder inside itself")
			return nil
		}
		k.inside[resolved] = true
		defer delete(k.inside, resolved)
	}
	if err := k.begin(name, info, ""); err != nil || s.flat {
		return err
	}
	entries, err := files.ReadDir(at)
	if err != nil {
		k.unreadable(name, "open", err)
	}
	for _, entry := range entries {
		if err := k.add(s, beneath(name, entry.Name()), entry); err != nil {
			return err
		}
	}
	return nil
}

func (k *packer) addSpecial(at, name string, info fs.FileInfo) (err error) {
	var link string
	if info.Mode()&fs.ModeSymlink != 0 {
		if link, err = k.p.Files.Readlink(at); err != nil {
			k.unreadable(name, "readlink", err)
			return nil
		}
	}
	return k.begin(name, info, link)
}

func (k *packer) addFile(at, name string, info fs.FileInfo) error {
	node := details(info)
	if first, ok := k.linked[node.Ino]; ok {
		return k.begin(name, info, first)
	}
	file, err := k.p.Files.Open(at)
	if err != nil {
		k.unreadable(name, "open", err)
		return nil
	}
	defer file.Close()
	if node.Ino != 0 && (node.Links > 1 || k.dereference) && !k.hardDereference {
		k.linked[node.Ino] = k.relative(name)
	}
	if err := k.begin(name, info, ""); err != nil {
		return err
	}
	// The header has promised a size, so zeros stand for what cannot be read.
	var readErr error
	for left := info.Size(); left > 0 && err == nil; left -= bufferSize {
		piece, n := k.buffer[:min(left, bufferSize)], 0
		if readErr == nil {
			n, readErr = io.ReadFull(file, piece)
		}
		clear(piece[n:])
		_, err = k.out.Write(piece)
	}
	if errors.Is(readErr, io.EOF) || errors.Is(readErr, io.ErrUnexpectedEOF) {
		k.complain(name, "File shrank; padding with zeros")
	} else if readErr != nil {
		k.unreadable(name, "read", readErr)
	}
	return err
}

// begin writes a member's header. A regular file with a link is a hard link.
func (k *packer) begin(name string, info fs.FileInfo, link string) error {
	h, err := tar.FileInfoHeader(info, link)
	if err != nil {
		k.unreadable(name, "store", err)
		return nil
	}
	if h.Typeflag == tar.TypeReg && link != "" {
		h.Typeflag, h.Linkname, h.Size = tar.TypeLink, link, 0
	}
	h.Name = k.relative(name)
	rename(h, k.transforms)
	if h.Name = cmp.Or(h.Name, "."); info.IsDir() {
		name, h.Name = strings.TrimSuffix(name, "/")+"/", strings.TrimSuffix(h.Name, "/")+"/"
	}
	k.describe(h, info)
	k.show(name, h, k.verbose)
	return k.out.WriteHeader(h)
}

func (k *packer) describe(h *tar.Header, info fs.FileInfo) {
	owner, group := cmp.Or(k.owner, accountOf(details(info).UID)), cmp.Or(k.group, accountOf(details(info).GID))
	if h.Uid, h.Gid = owner.id, group.id; !k.numericOwner {
		h.Uname, h.Gname = owner.name, group.name
	}
	h.Format, h.ModTime = tar.FormatPAX, *cmp.Or(k.mtime, &h.ModTime)
	if !k.pax {
		h.Format, h.ModTime = tar.FormatGNU, h.ModTime.Truncate(time.Second)
	}
}
