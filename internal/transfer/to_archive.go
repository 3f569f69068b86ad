package transfer

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/internal/rawtext"
)

// A Format is a way to write a tree as one stream.
type Format struct {
	Name, MediaType string
	Write           func(io.Writer, Source) error
}

// FormatOf returns the format of a name, which is also its extension.
func FormatOf(name string) (Format, error) {
	switch name {
	case "tree":
		return Format{name, api.MediaTree, Encode}, nil
	case "tar":
		return Format{name, api.MediaTar, buffered(toTar)}, nil
	case "tar.gz":
		return Format{name, api.MediaGzip, buffered(toTarGzip)}, nil
	case "zip":
		return Format{name, api.MediaZip, buffered(toZip)}, nil
	}
	return Format{}, fmt.Errorf("format must be tree, tar, tar.gz or zip, not %.40q", name)
}

func buffered(write func(io.Writer, Source) error) func(io.Writer, Source) error {
	return func(w io.Writer, src Source) error {
		out := bufio.NewWriterSize(w, 128<<10)
		if err := write(out, src); err != nil {
			return err
		}
		return out.Flush()
	}
}

// strict is the Note of a sink that cannot say what it lacks. So it fails, and the archive gets no end.
type strict struct{}

func (strict) Note(p Problem) error {
	if p.Warning {
		return nil
	}
	return fmt.Errorf("%s: %s; an archive cannot leave that out: export to a folder, which rescues all that can be read", rawtext.Name(string(p.Path)), p.Detail)
}

// writeFilled writes a file's content, with zeros for its holes.
func writeFilled(w io.Writer, e *Entry, content Content) error {
	var written int64
	fillTo := func(offset int64) error {
		_, err := io.CopyN(w, zeros{}, offset-written)
		return err
	}
	err := content(func(offset int64, data []byte) error {
		if err := fillTo(offset); err != nil {
			return err
		}
		written = offset + int64(len(data))
		_, err := w.Write(data)
		return err
	})
	if unreadable, ok := errors.AsType[Unreadable](err); ok {
		return strict{}.Note(failure(string(e.Path), unreadable))
	} else if err != nil {
		return err
	}
	return fillTo(e.Size)
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func toTarGzip(w io.Writer, src Source) error {
	compressed := gzip.NewWriter(w)
	if err := toTar(compressed, src); err != nil {
		return err
	}
	return compressed.Close()
}

func toTar(w io.Writer, src Source) error {
	archive := tar.NewWriter(w)
	if err := src(tarSink{archive: archive}); err != nil {
		return err
	}
	return archive.Close()
}

// tarSink leaves out sockets, which tar cannot hold, and the top folder, whose mode tar would give to the one it unpacks in.
type tarSink struct {
	strict
	archive *tar.Writer
}

func (s tarSink) Put(e *Entry, content Content) error {
	if e.Path == "." || e.Type == filetools.TypeSocket {
		return nil
	}
	h := &tar.Header{
		Name: string(e.Path), Linkname: string(e.Target), Mode: int64(e.Mode), Uid: int(e.UID), Gid: int(e.GID), Size: e.Size,
		ModTime: time.Unix(0, e.Mtime), Devmajor: int64(e.Major), Devminor: int64(e.Minor), Format: tar.FormatPAX, PAXRecords: map[string]string{},
		Typeflag: map[filetools.Type]byte{
			filetools.TypeFile: tar.TypeReg, filetools.TypeDir: tar.TypeDir, filetools.TypeSymlink: tar.TypeSymlink, TypeHardLink: tar.TypeLink,
			filetools.TypeFIFO: tar.TypeFifo, filetools.TypeChar: tar.TypeChar, filetools.TypeBlock: tar.TypeBlock,
		}[e.Type],
	}
	if e.Type == filetools.TypeDir {
		h.Name += "/"
	}
	for _, x := range e.Xattrs {
		if !strings.Contains(string(x.Name), "=") { // which would end a record's key
			h.PAXRecords["SCHILY.xattr."+string(x.Name)] = string(x.Value)
		}
	}
	if err := s.archive.WriteHeader(h); err != nil || content == nil {
		return err
	}
	return writeFilled(s.archive, e, content)
}

func toZip(w io.Writer, src Source) error {
	archive := zip.NewWriter(w)
	if err := src(zipSink{archive: archive}); err != nil {
		return err
	}
	return archive.Close()
}

// zipSink takes files, folders and symlinks, and leaves out the rest.
type zipSink struct {
	strict
	archive *zip.Writer
}

func (zipSink) lacksHardLinks() {}

func (s zipSink) Put(e *Entry, content Content) error {
	h := &zip.FileHeader{Name: string(e.Path), Modified: zipTime(e.Mtime)}
	mode := fs.FileMode(e.Mode).Perm()
	switch {
	case e.Type == filetools.TypeFile:
		h.Method = zip.Deflate
	case e.Type == filetools.TypeSymlink:
		mode |= fs.ModeSymlink
	case e.Type == filetools.TypeDir && e.Path != ".":
		h.Name, mode = h.Name+"/", mode|fs.ModeDir
	default:
		return nil
	}
	h.SetMode(mode)
	member, err := s.archive.CreateHeader(h)
	switch {
	case err != nil:
	case content != nil:
		err = writeFilled(member, e, content)
	case e.Target != "":
		_, err = io.WriteString(member, string(e.Target))
	}
	return err
}

// zipTime keeps a time within those that a zip file can hold.
func zipTime(nanos int64) time.Time {
	first := time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()
	return time.Unix(min(max(nanos/1e9, first), math.MaxUint32), 0).UTC()
}
