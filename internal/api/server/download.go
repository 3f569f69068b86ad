package server

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/filetools"
	"github.com/durafs/durafs/vfscore"
)

// A download is a file, or a part of one, that a call asks for.
type download struct {
	view *billyfs.FS
	path string
	// direct says that a final symlink is not followed.
	direct bool
	// length is negative for all the rest.
	offset, length int64
	presentation
}

func serveCat(c *call) error {
	d := download{path: c.required("path"), offset: c.number("offset", 0), length: c.number("length", -1)}
	d.presentation = presentation{name: d.path, typed: c.flag("typed"), save: c.flag("download")}
	return c.read(func(h Hold) error {
		d.view = h.View
		return c.sendFile(d)
	})
}

// sendFile answers with one version of a file, which its ETag names.
func (c *call) sendFile(d download) error {
	unit, _, _ := strings.Cut(c.r.Header.Get("Range"), "=")
	ranged := unit == "bytes" && c.r.Method == http.MethodGet && d.offset == 0 && d.length < 0
	offset, length := d.offset, d.length
	if ranged {
		offset, length = rangeToPin(c.r.Header)
	} else if c.r.Method == http.MethodHead {
		length = 0
	}
	file, err := d.pin(offset, length)
	if err != nil {
		return err
	}
	defer file.Close()
	if answered, err := c.checkRead(file.Attr()); answered || err != nil {
		return err
	}
	c.w.Header().Set("Last-Modified", lastModified(file.Attr()).Format(http.TimeFormat))
	c.w.Header().Set("Accept-Ranges", "bytes")
	mediaType := d.present(c.w.Header(), d.start)
	if ranged && rangeHolds(c.r.Header, file.Attr()) {
		c.sendRanges(file, mediaType)
		return nil
	}
	return c.sendWhole(d, file, mediaType)
}

func (d download) pin(offset, length int64) (*vfscore.Pinned, error) {
	if d.direct {
		return filetools.PinDirect(d.view, d.path, offset, length)
	}
	return filetools.Pin(d.view, d.path, offset, length)
}

// start returns the first bytes of the file, or none if they cannot be read.
func (d download) start() []byte {
	file, err := d.pin(0, sniffed)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.NewSectionReader(file, 0, sniffed))
	return start
}

func (c *call) sendWhole(d download, file *vfscore.Pinned, mediaType string) error {
	size := max(0, file.Attr().Size-d.offset)
	if d.length >= 0 {
		size = min(size, d.length)
	}
	out := c.stream(mediaType)
	// An answer of a stated length has no trailer, in which to say why it failed. JSON never has one.
	if c.r.Method == http.MethodHead || !c.takesTrailers() || mediaType == api.MediaJSON {
		c.w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	}
	if c.r.Method != http.MethodHead {
		if err := filetools.Cat(c.r.Context(), d.path, file, d.offset, out); err != nil {
			c.w.Header().Del("Content-Length") // for the error, if nothing has gone yet
			return err
		}
	}
	out.begin()
	return nil
}

// sendRanges answers with parts of a file. The answer has a stated length, so a
// read that fails breaks the connection.
func (c *call) sendRanges(file *vfscore.Pinned, mediaType string) {
	c.begun = true
	c.w.Header().Set("Content-Type", mediaType)
	// The conditions have been evaluated.
	bare := &http.Request{Method: http.MethodGet, Header: http.Header{"Range": c.r.Header["Range"]}}
	http.ServeContent(c.w, bare, "", time.Time{}, io.NewSectionReader(file, 0, file.Attr().Size))
}

// rangeToPin returns a range that covers whatever ServeContent may send. That is the whole
// file, unless one range is asked for with no condition.
func rangeToPin(h http.Header) (offset, length int64) {
	from, to, _ := strings.Cut(strings.TrimPrefix(h.Get("Range"), "bytes="), "-")
	first, firstErr := strconv.ParseUint(from, 10, 62)
	last, lastErr := strconv.ParseUint(to, 10, 62)
	switch {
	case h.Get("If-Range") != "":
	case from == "" && lastErr == nil:
		return -int64(last), -1
	case firstErr == nil && to == "":
		return int64(first), -1
	case firstErr == nil && lastErr == nil && first <= last:
		return int64(first), int64(last-first) + 1
	}
	return 0, -1
}
