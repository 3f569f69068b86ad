package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
	"github.com/durafs/durafs/internal/rawtext"
)

// download reads a part of one version of a file. When its connection breaks, it asks for the rest of that version.
type download struct {
	ctx  context.Context
	tree transport.Tree
	path string
	// offset is that of the next byte. length counts the bytes still to come, or is negative for all the rest.
	offset, length int64
	// etag names the version. If it starts empty, the first answer sets it, unless the daemon is too old to have tags.
	etag    string
	answer  *transport.Answer // nil between connections
	resumer transport.Resumer
}

// download makes no request yet.
func (w Workspace) download(ctx context.Context, path, etag string, offset, length int64) *download {
	return &download{ctx: ctx, tree: w.tree(), path: path, etag: etag, offset: offset, length: length, resumer: w.tree().Conn().Resumer()}
}

func (d *download) Read(p []byte) (int, error) {
	for {
		n, err := d.readOnce(p)
		if err == nil || err == io.EOF { //nolint:errorlint // a broken connection's error may wrap io.EOF
			return n, err
		}
		d.close()
		if d.etag == "" || !d.resumer.Again(d.ctx, err) {
			return n, err
		}
		if n > 0 {
			return n, nil
		}
	}
}

func (d *download) readOnce(p []byte) (int, error) {
	if d.answer == nil {
		if err := d.open(); err != nil {
			return 0, err
		}
	}
	n, err := d.answer.Read(p)
	if d.offset += int64(n); d.length >= 0 {
		d.length -= int64(n)
	}
	if n > 0 {
		d.resumer.Moved()
	}
	return n, err
}

func (d *download) open() (err error) {
	query := url.Values{"path": {d.path}}
	if d.offset != 0 {
		query["offset"] = transport.Decimal(d.offset)
	}
	if d.length >= 0 {
		query["length"] = transport.Decimal(d.length)
	}
	r := d.tree.Request(http.MethodGet, "/file", query)
	if d.etag != "" {
		r = r.WithHeader("If-Match", d.etag)
	}
	d.answer, err = transport.Open(d.ctx, r)
	switch {
	case err == nil:
		d.etag = d.answer.Header.Get("ETag")
	case d.etag != "" && CodeOf(err) == CodePrecondition:
		return api.Errorf(CodePrecondition, "%s has changed while it was read: read it again, or read it from a snapshot", rawtext.Name(d.path))
	}
	return err
}

func (d *download) close() {
	if d.answer != nil {
		d.answer.Close()
		d.answer = nil
	}
}

// fill reads the next len(p) bytes, which the download must have. After its last it meets the end of
// the answer too, so that the connection is used again.
func (d *download) fill(p []byte) (int, error) {
	n, err := io.ReadFull(d, p)
	if err == io.EOF { //nolint:errorlint // as in Read
		err = io.ErrUnexpectedEOF
	}
	if err == nil && d.length == 0 && d.answer != nil {
		_, _ = io.Copy(io.Discard, d.answer) // all that was asked for is here
		d.close()
	}
	return n, err
}
